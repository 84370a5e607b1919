//! The memory behind buffers: allocating it, waiting for the work that uses it, and freeing it.

use super::cpu::{self, pointer};
use super::engine::Engine;
use super::gpu::Gpu;
use super::ledger::{Note, Owner};
use super::schedule::{Schedule, Usage};
use super::{lock, pool};
use crate::error::{Error, LimitError, Result, code};
use std::alloc::Layout;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, PoisonError};

/// What NVIDIA's driver gives, and so what the CPU devices give too.
pub(super) const ALIGN: usize = 256;

/// On the CPU devices, all three are ordinary memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Plain,
    /// From the pool of this lane.
    Pooled(usize),
    /// On the host.
    Pinned,
}

pub(super) struct Allocation {
    pub engine: &'static Engine,
    pub owner: Owner,
    pub kind: Kind,
    /// The aligned start.
    pub address: u64,
    pub usage: Usage,
    /// The start and size of what was reserved. Nothing is, for an empty allocation.
    reserved: Option<(u64, usize)>,
    /// Whether a graph has ever used it.
    captured: AtomicBool,
    /// How many [`Loan`]s there are.
    loans: AtomicUsize,
    /// Whether a copy has written it since its `bool`s were last made valid.
    pub raw: AtomicBool,
}

impl Allocation {
    /// Room for `len` values of this layout. On the CPU it is zeros, and on a GPU unspecified.
    pub fn new(engine: &'static Engine, kind: Kind, len: usize, element: Layout) -> Result<Arc<Allocation>> {
        engine.usable()?;
        let on_host = engine.gpu().is_none() || kind == Kind::Pinned;
        let home = if kind == Kind::Pinned { cpu::engine(false) } else { engine };
        let place = if kind == Kind::Pinned { "the host" } else { &engine.label };
        // Values of no size still count, so that a length always fits an `isize`.
        let counted = len as u128 * element.size().max(1) as u128;
        let limit = if element.size() == 0 { isize::MAX as usize } else { home.memory };
        if counted > limit as u128 {
            return Err(out_of_memory(place, counted, limit, "in all"));
        }
        let (bytes, align) = (len * element.size(), element.align().max(ALIGN));
        let (mut reserved, mut usage) = (None, Usage::default());
        if bytes > 0 {
            let padded = bytes + if on_host { align - 1 } else { align - ALIGN };
            let Some(block) = reserve(engine, kind, padded)? else {
                return Err(out_of_memory(place, counted, free_memory(home)?, "free"));
            };
            (reserved, usage) = (Some((block.start, block.bytes)), block.usage);
        }
        let address = reserved.map_or(1, |(start, _)| start).next_multiple_of(align as u64);
        let (owner, captured, loans, raw) = (Owner::new(), false.into(), 0.into(), false.into());
        Ok(Arc::new(Allocation { engine, owner, kind, address, usage, reserved, captured, loans, raw }))
    }

    /// Waits for the launches that could have written it, and fails with the oldest fault among them.
    pub fn collect(&self) -> Result<()> {
        self.engine.usable()?;
        self.settle()?;
        self.engine.collect(self.owner)
    }

    fn settle(&self) -> Result<()> {
        let Some(gpu) = self.engine.gpu() else { return Ok(()) };
        let (lanes, time) = self.usage.suspects();
        gpu.settle(&self.engine.ledger, lanes, time)
    }

    /// After a copy from `from` was stamped on it: lets a read of it return the faults that one of `from` would.
    /// A GPU has a `schedule`.
    pub fn inherit_faults(&self, from: &Allocation, schedule: Option<&mut Schedule>) {
        let (note, (suspects, _)) =
            (Note::Copied { from: from.owner, to: self.owner }, from.usage.suspects());
        match schedule {
            Some(_) if suspects.is_empty() => {}
            Some(schedule) => {
                self.usage.suspect(suspects);
                schedule.note(&self.engine.ledger, note);
            }
            None => lock(&self.engine.ledger).apply(note),
        }
    }

    /// Waits until the host could read the memory, or write it.
    pub fn wait(&self, writes: bool) -> Result<()> {
        self.engine.gpu().map_or(Ok(()), |gpu| wait(gpu, &self.usage, writes))
    }

    /// The caller borrows the memory as the graph will use it, so no rival work is under way on the host.
    pub fn capture(&self) {
        self.captured.store(true, Ordering::Relaxed);
    }

    pub fn is_captured(&self) -> bool {
        self.captured.load(Ordering::Relaxed)
    }

    pub fn lend(&self) -> Loan<'_> {
        let _no_replay = self.engine.replays.read().unwrap_or_else(PoisonError::into_inner);
        self.loans.fetch_add(1, Ordering::Relaxed);
        Loan(self)
    }

    pub fn is_lent(&self) -> bool {
        self.loans.load(Ordering::Acquire) > 0
    }
}

/// While it lasts, the user's code can reach the memory, and no graph that uses that can be replayed.
pub(super) struct Loan<'a>(&'a Allocation);

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        self.0.loans.fetch_sub(1, Ordering::Release);
    }
}

/// Reserved memory, with the work that may still be using it.
pub(super) struct Block {
    pub start: u64,
    pub bytes: usize,
    pub usage: Usage,
}

impl Block {
    /// Waits for that work, and gives the memory back to the driver. If the wait fails, the memory is lost.
    pub fn free(self, gpu: &Gpu, kind: Kind) -> Result<()> {
        wait(gpu, &self.usage, true)?;
        let current = gpu.context.enter()?;
        // SAFETY: `reserve` gave the block for this kind, and its work has ended.
        unsafe {
            if kind == Kind::Pinned {
                current.free_pinned(pointer(self.start))
            } else {
                current.free(self.start)
            }
        }
    }
}

fn wait(gpu: &Gpu, usage: &Usage, writes: bool) -> Result<()> {
    usage.rivals(writes).into_iter().try_for_each(|(lanes, time)| gpu.wait(lanes, time))
}

/// At least `bytes`, or `None` if there is no room.
fn reserve(engine: &Engine, kind: Kind, bytes: usize) -> Result<Option<Block>> {
    let block = |start, bytes| Block { start, bytes, usage: Usage::default() };
    let Some(gpu) = engine.gpu() else {
        // With no alignment to meet, the system can hand out zeroed pages without touching them.
        let Ok(layout) = Layout::array::<u8>(bytes) else { return Ok(None) };
        // SAFETY: the size is not zero.
        let start = unsafe { std::alloc::alloc_zeroed(layout) };
        return Ok((!start.is_null()).then(|| block(start.expose_provenance() as u64, bytes)));
    };
    let allocate = |bytes| {
        let current = gpu.context.enter()?;
        match if kind == Kind::Pinned { current.allocate_pinned(bytes) } else { current.allocate(bytes) } {
            Err(error) if error.driver_code() == Some(code::OUT_OF_MEMORY) => Ok(None),
            start => start.map(|start| Some(block(start, bytes))),
        }
    };
    let mut block = match kind {
        Kind::Pooled(lane) => {
            let (size, kept) = (pool::size_for(bytes), lock(&gpu.pool).take(lane, bytes));
            if kept.is_some() { kept } else { allocate(size)? }
        }
        _ => allocate(bytes)?,
    };
    if block.is_none() && kind != Kind::Pinned {
        pool::release(gpu)?;
        block = allocate(bytes)?;
    }
    Ok(block)
}

pub(super) fn free_memory(engine: &Engine) -> Result<usize> {
    match engine.gpu() {
        Some(gpu) => gpu.context.enter()?.free_memory(),
        None => Ok(cpu::free_memory().unwrap_or(engine.memory)),
    }
}

pub(super) fn out_of_memory(place: &str, bytes: u128, limit: usize, which: &str) -> Error {
    let text = format!(
        "out of memory: cannot allocate {bytes} bytes on {place}, which has {limit} bytes {which}\nhelp: drop \
         buffers that are no longer needed, or work in smaller pieces"
    );
    Error::OutOfMemory(LimitError::new(text, bytes, limit as u64))
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let engine = self.engine;
        if !matches!(self.kind, Kind::Pooled(_)) {
            // Freeing waits for the launches anyway, and a fault that is known can be reported at exit.
            engine.in_drop(|| self.settle());
        }
        if engine.gpu().is_none() || !self.usage.suspects().0.is_empty() {
            engine.disown(self.owner);
        }
        let Some((start, bytes)) = self.reserved else { return };
        let block = Block { start, bytes, usage: std::mem::take(&mut self.usage).without_suspects() };
        match (engine.gpu(), self.kind) {
            (Some(gpu), Kind::Pooled(lane)) => lock(&gpu.pool).keep(lane, block),
            (Some(gpu), kind) => engine.in_drop(|| block.free(gpu, kind)),
            // SAFETY: `reserve` gave this address for this layout, and launches on the CPU have ended.
            (None, _) => unsafe {
                std::alloc::dealloc(pointer(start), Layout::from_size_align_unchecked(bytes, 1))
            },
        }
    }
}
