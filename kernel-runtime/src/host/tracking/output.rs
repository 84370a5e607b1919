//! Gives a GPU's launches that print a buffer, and has it printed when their handle or their outputs are waited for.
//!
//! The launches of one handle share a buffer until it is read, so a thread prints no other handle's lines, and a
//! test's output is its own.

use super::faults::Id;
use super::history::Timelines;
use super::schedule::{DEFAULT_TIMELINE, Point};
use super::scheduler::Scheduler;
use crate::driver::Copying;
use crate::error::{Error, Result};
use crate::host::backend::gpu::Gpu;
use crate::host::backend::{Kernel, print};
use crate::host::lock;
use kernel_ir::message::output::{HEADER, MAX_LAUNCHES, USED};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, ThreadId};

/// The most buffers that a GPU keeps.
const MAX_BUFFERS: usize = 16;

/// A buffer on a GPU, and the launches that have had it since it was read.
struct Batch {
    address: u64,
    kernels: Vec<&'static Kernel>,
    /// The handle, and then the buffers that the launches could write. Empty for a spare batch.
    owners: Vec<Id>,
    /// This and the next are those of the last launch.
    end: Point,
    thread: ThreadId,
}

#[derive(Default)]
pub(crate) struct Output {
    /// Oldest first. Whoever also locks stdout locks that first, as a caller may have.
    batches: Mutex<Vec<Batch>>,
    /// Spares a program that never prints the lock.
    in_use: AtomicBool,
}

impl Output {
    /// Has `launch` queue `kernel` on `timeline`, given a buffer's address and its number there. `owners` are its
    /// handle, and then the buffers that it could write.
    pub fn launch(
        &self,
        scheduler: &Scheduler,
        kernel: &'static Kernel,
        timeline: usize,
        owners: &[Id],
        launch: impl FnOnce(u64, u64) -> Result<()>,
    ) -> Result<()> {
        self.in_use.store(true, Ordering::Relaxed);
        let is_own = |batch: &Batch| batch.owners.first() == owners.first() && batch.end.timeline == timeline;
        loop {
            let mut batches = lock(&self.batches);
            let spare = || batches.iter().position(|batch| batch.kernels.is_empty());
            let oldest_or_new = batches.len() % MAX_BUFFERS;
            let index = batches.iter().position(is_own).or_else(spare).unwrap_or(oldest_or_new);
            if index == batches.len() {
                batches.push(Batch::new(&scheduler.gpu)?);
            }
            let batch = &mut batches[index];
            if batch.kernels.len() == MAX_LAUNCHES || !(is_own(batch) || batch.kernels.is_empty()) {
                let address = batch.address;
                drop(batches);
                self.flush(scheduler, |batch| batch.address == address)?;
                continue;
            }
            // The lock is held until the launch is queued, so that a buffer is never read before its launches.
            launch(batch.address, batch.kernels.len() as u64)?;
            batch.kernels.push(kernel);
            batch.end = Point { timeline, time: scheduler.schedule().now() };
            batch.thread = thread::current().id();
            for owner in owners {
                if !batch.owners.contains(owner) {
                    batch.owners.push(*owner);
                }
            }
            if batch.kernels.len() == 1 {
                batches[index..].rotate_left(1);
            }
            return Ok(());
        }
    }

    /// Prints the lines of `owner`'s launches, and those of this thread's that hold up no other stream.
    pub(super) fn flush_due(&self, scheduler: &Scheduler, owner: Id) -> Result<()> {
        self.flush(scheduler, |batch| {
            let is_at_hand = || batch.end.timeline == DEFAULT_TIMELINE || scheduler.has_ended(batch.end);
            batch.owners.contains(&owner) || (batch.thread == thread::current().id() && is_at_hand())
        })
    }

    /// Prints the lines of a handle that is being dropped.
    pub(super) fn flush_handle(&self, scheduler: &Scheduler, handle: Id) -> Result<()> {
        self.flush_quietly(scheduler, |batch| batch.owners[0] == handle)
    }

    pub(super) fn flush_all(&self, scheduler: &Scheduler) -> Result<()> {
        self.flush_quietly(scheduler, |_| true)
    }

    /// `print!` panics if stdout is closed, which a drop must not.
    fn flush_quietly(&self, scheduler: &Scheduler, is_due: impl Fn(&Batch) -> bool) -> Result<()> {
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| self.flush(scheduler, is_due)))
            .unwrap_or(Ok(()))
    }

    fn flush(&self, scheduler: &Scheduler, is_due: impl Fn(&Batch) -> bool) -> Result<()> {
        if !self.in_use.load(Ordering::Relaxed) {
            return Ok(());
        }
        let is_due = |batch: &Batch| !batch.kernels.is_empty() && is_due(batch);
        let wait = |end: Point| scheduler.wait(Timelines::only(end.timeline), end.time);
        let ends: Vec<_> =
            lock(&self.batches).iter().filter(|batch| is_due(batch)).map(|batch| batch.end).collect();
        if ends.is_empty() {
            return Ok(());
        }
        // Most of the waiting is done without the locks.
        ends.into_iter().try_for_each(wait)?;
        let _stdout = std::io::stdout().lock();
        let mut batches = lock(&self.batches);
        batches.iter_mut().filter(|batch| is_due(batch)).try_for_each(|batch| {
            wait(batch.end)?;
            batch.read(&scheduler.gpu)
        })
    }
}

impl Batch {
    fn new(gpu: &Gpu) -> Result<Batch> {
        let batch = Batch {
            address: gpu.context.enter()?.allocate(8 * print::words()?)?,
            kernels: Vec::new(),
            owners: Vec::new(),
            end: Point { timeline: DEFAULT_TIMELINE, time: 0 },
            thread: thread::current().id(),
        };
        batch.clear(gpu).map(|()| batch)
    }

    fn clear(&self, gpu: &Gpu) -> Result<()> {
        let header = print::empty(HEADER)?;
        // SAFETY: the buffer starts with a header, and no launch is using it.
        unsafe {
            gpu.copy_aside(Copying::ToDevice { to: self.address, from: header.as_ptr().cast() }, 8 * HEADER)
        }
    }

    /// Its launches have ended.
    fn read(&mut self, gpu: &Gpu) -> Result<()> {
        let download = |words: usize| {
            let mut copy = vec![0u64; words];
            let copying = Copying::ToHost { to: copy.as_mut_ptr().cast(), from: self.address };
            // SAFETY: no call asks for more than the buffer has, and any bits are words.
            unsafe { gpu.copy_aside(copying, 8 * words) }?;
            Ok::<_, Error>(copy)
        };
        let mut buffer = download(HEADER)?;
        if buffer[USED] > 0 {
            buffer = download(HEADER.saturating_add(buffer[USED] as usize).min(print::words()?))?;
            self.clear(gpu)?;
        }
        self.owners.clear();
        print::show(&buffer, &std::mem::take(&mut self.kernels))
    }
}
