//! Keeps the GPU memory of dropped buffers for new ones, because the driver waits for all work to free any.

use crate::error::Result;
use crate::host::backend::pointer;
use crate::host::lock;
use crate::host::tracking::{History, Scheduler};
use std::collections::BTreeMap;
use std::sync::Mutex;

/// Reserved memory, with the work that may still be using it.
pub(super) struct Block {
    pub start: u64,
    pub bytes: usize,
    pub history: History,
}

impl Block {
    /// Waits for that work, and gives the memory back to the driver. If the wait fails, the memory is lost.
    pub fn free(self, scheduler: &Scheduler, is_pinned: bool) -> Result<()> {
        scheduler.wait_for_rivals(&self.history, true)?;
        let current = scheduler.gpu.context.enter()?;
        // SAFETY: the driver gave the block as that kind of memory, and its work has ended.
        unsafe { if is_pinned { current.free_pinned(pointer(self.start)) } else { current.free(self.start) } }
    }
}

/// Blocks by timeline and size. One from another timeline would make the new buffer's work wait for that.
type Pool = BTreeMap<(usize, usize), Vec<Block>>;

fn with_pool<R>(scheduler: &Scheduler, work: impl FnOnce(&mut Pool) -> R) -> R {
    /// By the address of their GPU's scheduler, which never moves.
    static POOLS: Mutex<BTreeMap<usize, Pool>> = Mutex::new(BTreeMap::new());
    work(lock(&POOLS).entry(std::ptr::from_ref(scheduler).addr()).or_default())
}

/// Rounds up by at most an eighth, so that buffers of nearly one size share their blocks.
pub(super) fn size_for(bytes: usize) -> usize {
    bytes.next_multiple_of((bytes.next_power_of_two() / 16).max(512))
}

pub(super) fn take(scheduler: &Scheduler, timeline: usize, bytes: usize) -> Option<Block> {
    let sizes = (timeline, bytes)..=(timeline, size_for(bytes));
    with_pool(scheduler, |pool| pool.range_mut(sizes).find_map(|(_, blocks)| blocks.pop()))
}

pub(super) fn keep(scheduler: &Scheduler, timeline: usize, block: Block) {
    with_pool(scheduler, |pool| pool.entry((timeline, block.bytes)).or_default().push(block));
}

/// Frees all that is kept, and says how many bytes that was.
pub(crate) fn release(scheduler: &Scheduler) -> Result<usize> {
    scheduler.gpu.context.usable()?;
    with_pool(scheduler, std::mem::take).into_values().flatten().try_fold(0, |sum, block| {
        let bytes = block.bytes;
        block.free(scheduler, false).map(|()| sum + bytes)
    })
}
