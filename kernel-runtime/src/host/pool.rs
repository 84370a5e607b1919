//! Keeps the GPU memory of dropped buffers for new ones, because the driver waits for all work to free any.

use super::allocation::{Block, Kind};
use super::gpu::Gpu;
use super::lock;
use crate::error::Result;
use std::collections::BTreeMap;

/// Blocks by lane and size. One from another lane would make the new buffer's work wait for that lane.
#[derive(Default)]
pub(super) struct Pool(BTreeMap<(usize, usize), Vec<Block>>);

/// Rounds up by at most an eighth, so that buffers of nearly one size share their blocks.
pub(super) fn size_for(bytes: usize) -> usize {
    bytes.next_multiple_of((bytes.next_power_of_two() / 16).max(512))
}

impl Pool {
    pub fn take(&mut self, lane: usize, bytes: usize) -> Option<Block> {
        self.0.range_mut((lane, bytes)..=(lane, size_for(bytes))).find_map(|(_, blocks)| blocks.pop())
    }

    pub fn keep(&mut self, lane: usize, block: Block) {
        self.0.entry((lane, block.bytes)).or_default().push(block);
    }
}

/// Frees all that is kept, and says how many bytes that was.
pub(super) fn release(gpu: &Gpu) -> Result<usize> {
    gpu.context.usable()?;
    let pool = std::mem::take(&mut *lock(&gpu.pool));
    pool.0.into_values().flatten().try_fold(0, |sum, block| {
        let bytes = block.bytes;
        block.free(gpu, Kind::Plain).map(|()| sum + bytes)
    })
}
