//! The host's side of `kprintln!`: gives launches a buffer, and prints what they leave in it.
//!
//! The launches of one handle share a buffer until it is read, so a thread prints no other handle's lines, and a
//! test's output is its own.

use super::engine::Engine;
use super::gpu::Gpu;
use super::kernel::Kernel;
use super::launch::{Arg, Launch};
use super::ledger::Owner;
use super::schedule::{DEFAULT_LANE, Lanes};
use super::{lock, setting, tell_user};
use crate::driver::Copying;
use crate::error::{Error, Result};
use kernel_ir::message::output::{self, HEADER, LOST, MAX_LAUNCHES, ROOM, SLACK, USED};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock};
use std::thread::{self, ThreadId};

const DEFAULT_BYTES: usize = 8 << 20;
/// The most buffers that a GPU keeps.
const MAX_BUFFERS: usize = 16;

/// A buffer on a GPU, and the launches that have had it since it was read.
struct Batch {
    gpu: &'static Gpu,
    address: u64,
    kernels: Vec<&'static Kernel>,
    /// The handle, and then the allocations that the launches could write. Empty for a spare buffer.
    owners: Vec<Owner>,
    lane: usize,
    /// This and the next are those of the last launch.
    time: u64,
    thread: ThreadId,
}

/// Oldest first. Whoever also locks stdout locks that first, as a caller may have.
static BATCHES: Mutex<Vec<Batch>> = Mutex::new(Vec::new());
/// Spares a program that never prints the lock.
static IN_USE: AtomicBool = AtomicBool::new(false);

/// The words that a buffer has for lines.
fn room() -> Result<usize> {
    static ROOM: OnceLock<Result<usize>> = OnceLock::new();
    let read = || {
        let Some(text) = setting("KERNEL_PRINT_BYTES")? else { return Ok(DEFAULT_BYTES / 8) };
        let bytes = text.parse::<u32>().map_err(|_| {
            Error::invalid(format!("`KERNEL_PRINT_BYTES` is `{text}`\nhelp: set it to a number below 2^32"))
        })?;
        Ok(bytes as usize / 8)
    };
    ROOM.get_or_init(read).clone()
}

/// A buffer with no lines, or its first `words`.
fn empty(words: usize) -> Result<Vec<u64>> {
    let mut buffer = vec![0; words];
    buffer[ROOM] = room()? as u64;
    Ok(buffer)
}

/// Launches a kernel that prints, whose arguments lack the last two.
///
/// # Safety
///
/// The arguments have the types that the kernel was compiled for.
pub(super) unsafe fn launch(launch: &Launch<'_>) -> Result<()> {
    let (engine, words) = (launch.device.engine, HEADER + room()? + SLACK);
    let run = |address: u64, number: u64| {
        let args = [launch.args, &[Arg::value(&address), Arg::value(&number)]].concat();
        // SAFETY: the buffer is whole and has a place for that number, and the caller vouches for the rest.
        unsafe { Launch { args: &args, ..*launch }.start() }
    };
    let Some(gpu) = engine.gpu() else {
        let mut buffer = empty(words)?;
        run(buffer.as_mut_ptr().expose_provenance() as u64, 0)?;
        return show(&buffer, &[launch.kernel]);
    };
    // The JIT is slow, so it runs before the lock is taken.
    gpu.load(launch.kernel)?;
    IN_USE.store(true, Ordering::Relaxed);
    let (handle, lane) = (launch.device.owner, launch.route.lane);
    let is_own = |batch: &Batch| batch.owners.first() == Some(&handle) && batch.lane == lane;
    loop {
        let mut batches = lock(&BATCHES);
        let here = || (0..batches.len()).filter(|&index| batches[index].is_on(gpu));
        let own = here().find(|&index| is_own(&batches[index]));
        let spare = || here().find(|&index| batches[index].kernels.is_empty());
        let oldest = || here().next().filter(|_| here().count() == MAX_BUFFERS);
        let index = own.or_else(spare).or_else(oldest).unwrap_or(batches.len());
        if index == batches.len() {
            batches.push(Batch::new(gpu, words)?);
        }
        let batch = &mut batches[index];
        if batch.kernels.len() == MAX_LAUNCHES || !(is_own(batch) || batch.kernels.is_empty()) {
            let address = batch.address;
            drop(batches);
            flush(gpu, |batch| batch.address == address)?;
            continue;
        }
        // The lock is held until the launch is queued, so that a buffer is never read before its launches.
        run(batch.address, batch.kernels.len() as u64)?;
        batch.kernels.push(launch.kernel);
        (batch.lane, batch.time, batch.thread) = (lane, gpu.schedule().now(), thread::current().id());
        for owner in launch.owners() {
            if !batch.owners.contains(&owner) {
                batch.owners.push(owner);
            }
        }
        if batch.kernels.len() == 1 {
            batches[index..].rotate_left(1);
        }
        return Ok(());
    }
}

/// Prints the lines of `owner`'s launches, and those of this thread's that hold up no other stream.
pub(super) fn collect(engine: &Engine, owner: Owner) -> Result<()> {
    let Some(gpu) = engine.gpu() else { return Ok(()) };
    flush(gpu, |batch| {
        let is_at_hand = || batch.lane == DEFAULT_LANE || gpu.has_ended(batch.lane, batch.time);
        batch.owners.contains(&owner) || (batch.thread == thread::current().id() && is_at_hand())
    })
}

/// Prints the lines of an owner that is being dropped, if it is a handle.
pub(super) fn disown(gpu: &Gpu, owner: Owner) -> Result<()> {
    let flush = || flush(gpu, |batch| batch.owners[0] == owner);
    // `print!` panics if stdout is closed, which a drop must not.
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(flush)).unwrap_or(Ok(()))
}

/// At exit it is too late to wait for a GPU.
pub(super) fn report_unread() {
    let Ok(batches) = BATCHES.try_lock() else { return };
    if let Some(kernel) = batches.iter().find_map(|batch| batch.kernels.first()) {
        tell_user(format_args!(
            "warning: the program ended before it read what kernel `{}` may have printed\nhelp: call \
             `synchronize` on the device first",
            kernel.name()
        ));
    }
}

fn flush(gpu: &Gpu, is_due: impl Fn(&Batch) -> bool) -> Result<()> {
    if !IN_USE.load(Ordering::Relaxed) {
        return Ok(());
    }
    let is_due = |batch: &Batch| batch.is_on(gpu) && !batch.kernels.is_empty() && is_due(batch);
    let due: Vec<_> =
        lock(&BATCHES).iter().filter(|batch| is_due(batch)).map(|batch| (batch.lane, batch.time)).collect();
    if due.is_empty() {
        return Ok(());
    }
    // Most of the waiting is done without the locks.
    due.into_iter().try_for_each(|(lane, time)| gpu.wait(Lanes::only(lane), time))?;
    let _stdout = std::io::stdout().lock();
    lock(&BATCHES).iter_mut().filter(|batch| is_due(batch)).try_for_each(Batch::read)
}

impl Batch {
    fn new(gpu: &'static Gpu, words: usize) -> Result<Batch> {
        let address = gpu.context.enter()?.allocate(8 * words)?;
        let (kernels, owners, thread) = (Vec::new(), Vec::new(), thread::current().id());
        let batch = Batch { gpu, address, kernels, owners, lane: DEFAULT_LANE, time: 0, thread };
        batch.clear().map(|()| batch)
    }

    fn is_on(&self, gpu: &Gpu) -> bool {
        std::ptr::eq(self.gpu, gpu)
    }

    fn clear(&self) -> Result<()> {
        let header = empty(HEADER)?;
        // SAFETY: the buffer starts with a header, and no launch is using it.
        unsafe {
            self.gpu
                .copy_aside(Copying::ToDevice { to: self.address, from: header.as_ptr().cast() }, 8 * HEADER)
        }
    }

    fn read(&mut self) -> Result<()> {
        self.gpu.wait(Lanes::only(self.lane), self.time)?;
        let download = |words: usize| {
            let mut copy = vec![0u64; words];
            let copying = Copying::ToHost { to: copy.as_mut_ptr().cast(), from: self.address };
            // SAFETY: the launches have ended, no call asks for more than the buffer has, and any bits are words.
            unsafe { self.gpu.copy_aside(copying, 8 * words) }?;
            Ok::<_, Error>(copy)
        };
        let mut buffer = download(HEADER)?;
        if buffer[USED] > 0 {
            buffer = download(HEADER + (buffer[USED] as usize).min(room()? + SLACK))?;
            self.clear()?;
        }
        self.owners.clear();
        show(&buffer, &std::mem::take(&mut self.kernels))
    }
}

/// Prints the lines in `buffer`, launch by launch, and says which are missing.
fn show(buffer: &[u64], kernels: &[&'static Kernel]) -> Result<()> {
    if buffer[USED] == 0 {
        return Ok(());
    }
    let launches = kernels.iter().map(|kernel| Ok((kernel.valid()?.module(), String::new())));
    let (mut launches, room) = (launches.collect::<Result<Vec<_>>>()?, room()?);
    let is_sound = output::read(&buffer[HEADER..], (buffer[USED] as usize).min(room), &mut launches);
    // Unlike a write to `stdout()`, this is captured in a test.
    launches.iter().for_each(|(_, text)| print!("{text}"));
    if !is_sound {
        tell_user(format_args!(
            "warning: lines of `kprintln!` were lost, because unsafe code overwrote them"
        ));
    }
    let mut losses: Vec<(&str, u64)> = Vec::new();
    for (kernel, &lost) in kernels.iter().zip(&buffer[LOST..]).filter(|(_, lost)| **lost > 0) {
        match losses.iter_mut().find(|(name, _)| *name == kernel.name()) {
            Some((_, total)) => *total = total.saturating_add(lost),
            None => losses.push((kernel.name(), lost)),
        }
    }
    for (name, lost) in &losses {
        let (lines, were) = if *lost == 1 { ("line", "was") } else { ("lines", "were") };
        tell_user(format_args!("warning: {lost} {lines} that kernel `{name}` printed {were} lost"));
    }
    if !losses.is_empty() {
        tell_user(format_args!(
            "help: the buffer of {} bytes was full: print less, synchronize more often, or set \
             `KERNEL_PRINT_BYTES={}`",
            8 * room,
            buffer[USED].saturating_mul(8)
        ));
    }
    Ok(())
}
