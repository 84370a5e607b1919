//! The fault records of launches in graphs that another library captures.
//!
//! Such a graph can be replayed at any time, unseen, so each launch keeps its record for as long as the graph lasts.
//! A graph's records lie in blocks of doubling size. The driver says when the graph is gone, and its blocks are then
//! read a last time and serve later graphs.

use super::faults::Id;
use super::scheduler::Scheduler;
use crate::driver::{Copying, RawStream};
use crate::error::{Error, Result};
use crate::host::backend::Kernel;
use crate::host::backend::gpu::{Gpu, RECORD_BYTES};
use kernel_ir::message::FaultRecord;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

const FIRST_BLOCK: usize = 16;
const LARGEST_BLOCK: usize = 1024;

#[derive(Clone, Copy)]
struct Block {
    address: u64,
    records: usize,
}

/// A block that a graph has.
struct Lease {
    block: Block,
    /// The kernel of each record that is in use.
    kernels: Vec<&'static Kernel>,
    capture: u64,
    /// That of the stream on which the graph was captured.
    handle: Id,
    is_over: Arc<AtomicBool>,
}

#[derive(Default)]
pub(crate) struct Captured {
    leases: Vec<Lease>,
    /// They hold no fault.
    spare: Vec<Block>,
    /// Whether any launch has been captured, with a record here or not.
    pub is_in_use: bool,
}

impl Captured {
    /// The address of a record for a launch of `kernel` that `stream` is about to capture.
    pub fn take_record(
        &mut self,
        scheduler: &Scheduler,
        stream: RawStream,
        kernel: &'static Kernel,
        handle: Id,
    ) -> Result<u64> {
        let current = scheduler.gpu.context.enter()?;
        let capture = current.capture_of(stream)?;
        let is_own = |lease: &Lease| lease.capture == capture.id && lease.handle == handle;
        let last = self.leases.iter().rfind(|lease| is_own(lease));
        if last.is_none_or(|lease| lease.kernels.len() == lease.block.records) {
            let records = last.map_or(FIRST_BLOCK, |lease| LARGEST_BLOCK.min(2 * lease.block.records));
            let is_over = current.watch_graph(capture)?;
            self.reclaim(scheduler)?;
            let block = match self.spare.iter().position(|block| block.records == records) {
                Some(index) => self.spare.swap_remove(index),
                None => Block { address: scheduler.gpu.new_records(records)?, records },
            };
            self.leases.push(Lease { block, kernels: Vec::new(), capture: capture.id, handle, is_over });
        }
        let lease =
            self.leases.iter_mut().rfind(|lease| is_own(lease)).expect("the capture has a block by now");
        lease.kernels.push(kernel);
        Ok(lease.address(lease.kernels.len() - 1))
    }

    /// Learns the faults that the graphs which were captured on `handle`'s `stream` have left.
    pub fn read(&mut self, scheduler: &Scheduler, handle: Id, stream: RawStream) -> Result<()> {
        self.reclaim(scheduler)?;
        self.leases
            .iter()
            .filter(|lease| lease.handle == handle)
            .try_for_each(|lease| lease.read(scheduler, stream))
    }

    /// Adds the faults that the records hold now to `errors`. It changes nothing.
    pub(super) fn peek(&self, gpu: &Gpu, errors: &mut Vec<Error>) -> Result<()> {
        for lease in &self.leases {
            errors.extend(lease.faults(gpu, gpu.side_stream)?.into_iter().map(|(_, error)| error));
        }
        Ok(())
    }

    /// Learns the last faults of the graphs that are gone, and takes back their blocks.
    pub fn reclaim(&mut self, scheduler: &Scheduler) -> Result<()> {
        for index in (0..self.leases.len()).rev() {
            if self.leases[index].is_over.load(Ordering::Acquire) {
                self.leases[index].read(scheduler, scheduler.gpu.side_stream)?;
                self.spare.push(self.leases.remove(index).block);
            }
        }
        Ok(())
    }
}

impl Lease {
    fn address(&self, index: usize) -> u64 {
        self.block.address + (index * RECORD_BYTES) as u64
    }

    /// Each record that holds a fault after the work in `stream`, by its index.
    fn faults(&self, gpu: &Gpu, stream: RawStream) -> Result<Vec<(usize, Error)>> {
        let current = gpu.context.enter()?;
        let mut records = vec![FaultRecord::default(); self.kernels.len()];
        let copying = Copying::ToHost { to: records.as_mut_ptr().cast(), from: self.block.address };
        // SAFETY: both sides have that many records, and any bits are a record. The copy is waited for.
        unsafe { current.queue_copy(stream, copying, records.len() * RECORD_BYTES) }?;
        current.synchronize(stream)?;
        let faulty = records.iter().enumerate().filter(|(_, record)| record.message != 0);
        Ok(faulty.map(|(index, record)| (index, self.kernels[index].fault(record))).collect())
    }

    /// Takes the faults out of the records, and gives them to the handle.
    fn read(&self, scheduler: &Scheduler, stream: RawStream) -> Result<()> {
        let current = scheduler.gpu.context.enter()?;
        for (index, error) in self.faults(&scheduler.gpu, stream)? {
            scheduler.schedule().add_foreign_fault(error, self.handle);
            // SAFETY: the record is in the block, and the graph is gone or is replayed in this stream.
            unsafe { current.queue_copy(stream, Copying::Zeros { to: self.address(index) }, RECORD_BYTES) }?;
            current.synchronize(stream)?;
        }
        Ok(())
    }
}
