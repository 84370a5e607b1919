//! Allocating a buffer's memory, lending it out, and freeing it.

use super::ALIGN;
use super::pool::{self, Block};
use crate::error::{Error, LimitError, Result, code};
use crate::host::backend::{cpu, pointer};
use crate::host::tracking::{Access, DeviceState, History, Id, Use};
use std::alloc::Layout;
use std::any::TypeId;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

/// On the CPU devices, all three are ordinary memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Storage {
    Device,
    /// From the pool of this timeline.
    Pooled(usize),
    /// On the host.
    Pinned,
}

pub(crate) struct Allocation {
    pub device: &'static DeviceState,
    pub storage: Storage,
    /// The aligned start.
    pub address: u64,
    pub bytes: usize,
    pub history: History,
    /// What was reserved, which is nothing for an empty allocation.
    reserved: Option<std::ops::Range<u64>>,
    /// How many [`Loan`]s there are.
    loans: AtomicUsize,
    /// Whether a copy has written it since its `bool`s were last made valid.
    pub raw: AtomicBool,
    /// The type and the layout of its elements, while they may need [repairs](super::Repairs) that are not learnt yet.
    pub unrepaired: Mutex<Option<(TypeId, Layout)>>,
    /// For each byte, on the checked device, if any may be unwritten.
    pub(super) written: OnceLock<Box<[AtomicBool]>>,
}

/// An allocation that a launch or a copy can reach.
#[derive(Clone, Copy)]
pub(crate) struct Operand<'a> {
    pub allocation: &'a Arc<Allocation>,
    pub access: Access,
}

impl<'a> Operand<'a> {
    #[inline]
    pub fn tracked(self) -> Use<'a> {
        self.allocation.used(self.access)
    }
}

impl Allocation {
    /// Room for `len` values of this layout. On the CPU it is zeros, and on a GPU unspecified.
    pub fn new(
        device: &'static DeviceState,
        storage: Storage,
        len: usize,
        element: Layout,
    ) -> Result<Arc<Allocation>> {
        device.usable()?;
        let is_pinned = storage == Storage::Pinned;
        let home = if is_pinned { DeviceState::of_cpu(false) } else { device };
        let place = if is_pinned { "the host" } else { device.label() };
        // Values of no size still count, so that a length always fits an `isize`.
        let counted = len as u128 * element.size().max(1) as u128;
        let limit = if element.size() == 0 { isize::MAX as usize } else { home.description().memory };
        if counted > limit as u128 {
            return Err(out_of_memory(place, counted, limit, "in all"));
        }
        let bytes = len * element.size();
        let align = element.align().max(ALIGN);
        let mut reserved = None;
        let mut history = History::new(Id::new());
        if bytes > 0 {
            let padded = bytes + if home.gpu().is_none() { align - 1 } else { align - ALIGN };
            let Some(block) = reserve(device, storage, padded)? else {
                return Err(out_of_memory(place, counted, free_memory(home)?, "free"));
            };
            reserved = Some(block.start..block.start + block.bytes as u64);
            history = block.history;
        }
        let address = reserved.as_ref().map_or(1, |range| range.start).next_multiple_of(align as u64);
        device.resources.fetch_add(1, Ordering::Relaxed);
        Ok(Arc::new(Allocation {
            device,
            storage,
            address,
            bytes,
            history,
            reserved,
            loans: 0.into(),
            raw: false.into(),
            unrepaired: Mutex::new(None),
            written: OnceLock::new(),
        }))
    }

    #[inline]
    pub fn used(&self, access: Access) -> Use<'_> {
        Use { history: &self.history, access }
    }

    /// What work does to it by setting `bytes` of its bytes without reading them.
    pub fn access_to_set(&self, bytes: usize) -> Access {
        if bytes == self.bytes { Access::Overwrite } else { Access::Write }
    }

    /// Waits for the launches that its contents came from, and fails with its oldest fault.
    pub fn collect(&self) -> Result<()> {
        self.device.collect_buffer(&self.history)
    }

    /// Waits until the host could read the memory, or write it.
    pub fn wait(&self, writes: bool) -> Result<()> {
        self.device.scheduler().map_or(Ok(()), |scheduler| scheduler.wait_for_rivals(&self.history, writes))
    }

    pub fn lend(&self) -> Loan<'_> {
        let _no_replay = self.device.replays.read().unwrap_or_else(PoisonError::into_inner);
        self.loans.fetch_add(1, Ordering::Relaxed);
        Loan(self)
    }

    pub fn is_lent(&self) -> bool {
        self.loans.load(Ordering::Acquire) > 0
    }
}

/// While it lasts, the user's code can reach the memory, and no graph that uses that can be replayed.
pub(crate) struct Loan<'a>(&'a Allocation);

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        self.0.loans.fetch_sub(1, Ordering::Release);
    }
}

/// At least `bytes`, or `None` if there is no room.
fn reserve(device: &DeviceState, storage: Storage, bytes: usize) -> Result<Option<Block>> {
    let block = |start, bytes| Block { start, bytes, history: History::new(Id::new()) };
    let Some(scheduler) = device.scheduler() else {
        // With no alignment to meet, the system can hand out zeroed pages without touching them.
        let Ok(layout) = Layout::array::<u8>(bytes) else { return Ok(None) };
        // SAFETY: the size is not zero.
        let start = unsafe { std::alloc::alloc_zeroed(layout) };
        return Ok((!start.is_null()).then(|| block(start.expose_provenance() as u64, bytes)));
    };
    let allocate = |bytes| {
        let current = scheduler.gpu.context.enter()?;
        match if storage == Storage::Pinned {
            current.allocate_pinned(bytes)
        } else {
            current.allocate(bytes)
        } {
            Err(error) if error.driver_code() == Some(code::OUT_OF_MEMORY) => Ok(None),
            start => start.map(|start| Some(block(start, bytes))),
        }
    };
    let mut block = match storage {
        Storage::Pooled(timeline) => match pool::take(scheduler, timeline, bytes) {
            None => allocate(pool::size_for(bytes))?,
            kept => kept,
        },
        _ => allocate(bytes)?,
    };
    if block.is_none() && storage != Storage::Pinned {
        pool::release(scheduler)?;
        block = allocate(bytes)?;
    }
    Ok(block)
}

pub(crate) fn free_memory(device: &DeviceState) -> Result<usize> {
    match device.gpu() {
        Some(gpu) => gpu.context.enter()?.free_memory(),
        None => Ok(cpu::free_memory().unwrap_or(device.description().memory)),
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
        let device = self.device;
        if !matches!(self.storage, Storage::Pooled(_)) {
            // Freeing waits for the launches anyway, and a fault that is known can be printed now.
            device.in_drop(|| device.resolve_buffer(&self.history));
        }
        device.forget_buffer(&self.history);
        if let Some(std::ops::Range { start, end }) = self.reserved {
            let block = Block { start, bytes: (end - start) as usize, history: self.history.successor() };
            match (device.scheduler(), self.storage) {
                (Some(scheduler), Storage::Pooled(timeline)) => pool::keep(scheduler, timeline, block),
                (Some(scheduler), storage) => {
                    device.in_drop(|| block.free(scheduler, storage == Storage::Pinned))
                }
                // SAFETY: `reserve` gave this address for this layout, and launches on the CPU have ended.
                (None, _) => unsafe {
                    std::alloc::dealloc(pointer(start), Layout::from_size_align_unchecked(block.bytes, 1))
                },
            }
        }
        device.resources.fetch_sub(1, Ordering::Release);
    }
}
