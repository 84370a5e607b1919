//! Makes a panic end the GPU's context, as CUDA's `assert` does, and still brings its message to the host.
//!
//! Another library's reads never ask us for faults, so a dead context is the only thing that makes them fail. A launch
//! that can write such memory runs a copy of its module, in which each panic does more:
//!
//! ```text
//! ...fill in the record; exit;
//! ...fill in the record; claim the mailbox, or else exit; copy the record there; post the kernel's number; trap;
//! ```
//!
//! The *mailbox* is in the host's memory, which can still be read when the context is gone. All other launches run
//! the module as it was built, and pay nothing for this.

use super::{Gpu, RECORD_BYTES};
use crate::error::{Fault, Result};
use crate::host::backend::Kernel;
use crate::host::{lock, tell_user};
use kernel_ir::Valid;
use kernel_ir::message::{FaultRecord, PANIC_END, PANIC_START};
use std::cell::UnsafeCell;
use std::mem::offset_of;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

/// How often the mailboxes are looked at, for a program that goes on without calling us.
const POLL_PERIOD: Duration = Duration::from_millis(100);

/// What a panic in a launch ends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum OnPanic {
    EndThread,
    #[cfg_attr(not(feature = "cudarc-0_19"), allow(dead_code))]
    EndContext,
}

#[repr(C)]
struct Letter {
    record: UnsafeCell<FaultRecord>,
    /// The kernel's number, from 1. It is written last, and once.
    sender: AtomicU32,
}

// SAFETY: the record is read only after `sender` is set, when nothing writes it any more.
unsafe impl Sync for Letter {}

pub(super) struct Mailbox {
    letter: &'static Letter,
    /// The letter's address for kernels.
    address: u64,
    /// A record that such launches can share, since its first fault is the context's last. The word behind it
    /// is the claim on the letter.
    pub shared_record: u64,
    /// The IR of each kernel that has a number.
    senders: Mutex<Vec<&'static [u8]>>,
    reported: OnceLock<String>,
}

impl Mailbox {
    pub fn open(gpu: &Gpu) -> Result<&'static Mailbox> {
        let (page, address) = gpu.context.enter()?.map_page()?;
        let mailbox = &*Box::leak(Box::new(Mailbox {
            // SAFETY: the page is never freed, and its zeros are an empty letter.
            letter: unsafe { &*page.cast() },
            address,
            shared_record: gpu.new_records(2)?,
            senders: Mutex::default(),
            reported: OnceLock::new(),
        }));
        let _ = gpu.context.find_panic.set(Box::new(|| mailbox.report().map(str::to_owned)));
        watch(mailbox);
        Ok(mailbox)
    }

    /// `ptx`, one of `kernel`'s modules, with panics that post their record here and trap.
    ///
    /// `brkpt` is the same instruction as `trap`, but with that ptxas spills more in a kernel that has `setmaxnreg`.
    pub fn rewrite(&self, kernel: &Kernel, ptx: &str) -> String {
        let mut senders = lock(&self.senders);
        senders.push(kernel.ir_bytes);
        let number = senders.len();
        let letter = self.address;
        let claim = self.shared_record + RECORD_BYTES as u64;
        let sender = letter + offset_of!(Letter, sender) as u64;

        let mut parts = ptx.split(PANIC_START);
        let mut rewritten = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let (record, _) = part.split_once(']').expect("a panic starts with its record");
            let (path, rest) = part.split_once(PANIC_END).expect("a panic has an end");
            rewritten += &format!(
                "{PANIC_START}{path}{{ .reg .pred more; .reg .b32 old; .reg .b64 from, to, word; \
                 mov.u64 to, {claim}; atom.global.exch.b32 old, [to], 1; setp.ne.b32 more, old, 0; @more exit; \
                 mov.b64 from, {record}; mov.u64 to, {letter}; \
                 post: ld.volatile.global.b64 word, [from]; st.volatile.global.b64 [to], word; \
                 add.u64 from, from, 8; add.u64 to, to, 8; setp.lt.u64 more, to, {sender}; @more bra post; \
                 membar.sys; st.volatile.global.b32 [to], {number}; membar.sys; brkpt; }} {PANIC_END}{rest}"
            );
        }
        rewritten
    }

    /// The text of the panic that has ended the context, if one has. The first call to find it prints it.
    pub fn report(&self) -> Option<&str> {
        let sender = self.letter.sender.load(Ordering::Acquire).checked_sub(1)?;
        let ir = *lock(&self.senders).get(sender as usize)?;
        Some(self.reported.get_or_init(|| {
            // SAFETY: the kernel wrote the record before `sender`, and any bits are a record.
            let record = unsafe { self.letter.record.get().read_volatile() };
            let panic = match Valid::from_bytes(ir) {
                Ok(valid) => Fault::panic(valid.module(), &record).to_string(),
                Err(_) => "a kernel panicked".to_owned(),
            };
            let text = format!(
                "{panic}\nnote: the launch could write cudarc's memory, so this has ended the GPU's context, as \
                 CUDA's `assert` does\nhelp: restart the process to use the GPU again; to outlive such a panic, \
                 launch on `cudarc_0_19::Recoverable(&stream)`"
            );
            tell_user(format_args!("error: {text}"));
            text
        }))
    }
}

/// Has a thread print the mailbox's panic soon after it comes. Without one, the next call or the exit prints it.
fn watch(mailbox: &'static Mailbox) {
    static WATCHED: Mutex<Vec<&Mailbox>> = Mutex::new(Vec::new());
    let mut watched = lock(&WATCHED);
    watched.push(mailbox);
    if watched.len() == 1 {
        let _ = std::thread::Builder::new().name("kernel-panics".to_owned()).spawn(|| {
            loop {
                std::thread::sleep(POLL_PERIOD);
                lock(&WATCHED).iter().for_each(|mailbox| _ = mailbox.report());
            }
        });
    }
}
