//! The state of one device, which all its handles and buffers share and which lasts as long as the process.

use super::gpu::Gpu;
use super::ledger::{Ledger, Note, Owner};
use super::plan::Limits;
use super::schedule::{Lanes, Use};
use super::{lock, print, tell_user};
use crate::error::Result;
use std::ffi::c_int;
use std::sync::atomic::AtomicUsize;
use std::sync::{Mutex, Once, PoisonError, RwLock, RwLockReadGuard};

pub(super) enum Backend {
    Cpu { checked: bool },
    Gpu(Box<Gpu>),
}

pub(super) struct Engine {
    pub backend: Backend,
    /// Such as `NVIDIA H100`.
    pub name: String,
    /// How messages refer to it, such as `GPU 0 (NVIDIA H100)`.
    pub label: String,
    /// The device line.
    pub line: String,
    pub memory: usize,
    pub limits: Limits,
    pub ledger: Mutex<Ledger>,
    /// A replay uses its buffers without borrowing them, so it holds this instead.
    pub replays: RwLock<()>,
    /// How many `Device`s there are for it.
    pub handles: AtomicUsize,
}

static ENGINES: Mutex<Vec<&'static Engine>> = Mutex::new(Vec::new());

impl Engine {
    /// Keeps the engine for the rest of the process.
    pub fn install(self) -> &'static Engine {
        unsafe extern "C" {
            safe fn atexit(function: extern "C" fn()) -> c_int;
        }
        static HOOK: Once = Once::new();
        HOOK.call_once(|| _ = atexit(report_at_exit));
        let engine = Box::leak(Box::new(self));
        lock(&ENGINES).push(engine);
        engine
    }

    pub fn gpu(&self) -> Option<&Gpu> {
        match &self.backend {
            Backend::Cpu { .. } => None,
            Backend::Gpu(gpu) => Some(gpu),
        }
    }

    /// Fails once an error has ended the device's context.
    #[inline]
    pub fn usable(&self) -> Result<()> {
        self.gpu().map_or(Ok(()), |gpu| gpu.context.usable())
    }

    /// Keeps graphs from being replayed, if one could touch this memory.
    pub fn hold_off_replays<'a>(
        &self,
        mut uses: impl Iterator<Item = Use<'a>>,
    ) -> Option<RwLockReadGuard<'_, ()>> {
        let captured = uses.any(|used| used.allocation.is_captured());
        captured.then(|| self.replays.read().unwrap_or_else(PoisonError::into_inner))
    }

    /// Waits for all that is in one lane's stream, even what another library has put there.
    pub fn wait(&self, lane: usize) -> Result<()> {
        self.gpu().map_or(Ok(()), |gpu| gpu.drain(lane))
    }

    /// Waits for all of our work, and learns its faults.
    pub fn settle(&self) -> Result<()> {
        self.gpu().map_or(Ok(()), |gpu| {
            gpu.wait(Lanes::ALL, u64::MAX)?;
            gpu.settle(&self.ledger, Lanes::ALL, u64::MAX)
        })
    }

    /// Prints the lines that are due, and fails with the oldest known fault that `owner` may collect.
    pub fn collect(&self, owner: Owner) -> Result<()> {
        self.usable()?;
        print::collect(self, owner)?;
        lock(&self.ledger).collect(owner)
    }

    /// For an owner that is being dropped: prints each fault that only it could have collected.
    pub fn disown(&self, owner: Owner) {
        match self.gpu() {
            Some(gpu) => {
                self.in_drop(|| print::disown(gpu, owner));
                gpu.schedule().note(&self.ledger, Note::Dropped(owner));
                self.in_drop(|| gpu.bound_journal(&self.ledger));
            }
            None => lock(&self.ledger).apply(Note::Dropped(owner)),
        }
        lock(&self.ledger).report_orphans();
    }

    /// Does work whose error has no caller to go to, and prints the error if it is news.
    pub fn in_drop(&self, work: impl FnOnce() -> Result<()>) {
        if self.usable().is_ok()
            && let Err(error) = work()
        {
            tell_user(format_args!("error: on {}: {error}", self.label));
        }
    }
}

/// Prints the faults of handles that are never dropped, such as one in a `static`. It waits for no launch,
/// because another thread or a kernel may never finish.
extern "C" fn report_at_exit() {
    print::report_unread();
    let Ok(engines) = ENGINES.try_lock() else { return };
    for engine in engines.iter() {
        if let Some(gpu) = engine.gpu() {
            let _ = gpu.settle_idle_lanes(&engine.ledger);
        }
        if let Ok(mut ledger) = engine.ledger.try_lock() {
            ledger.report_all();
        }
    }
}
