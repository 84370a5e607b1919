//! A timeline's launches whose fault records have not been read.

use super::faults::Id;
use crate::driver::Copying;
use crate::error::{Error, Result};
use crate::host::backend::gpu::{Gpu, RECORD_BYTES};
use crate::host::backend::{Kernel, pointer};
use kernel_ir::message::FaultRecord;
use std::collections::VecDeque;

/// How many launches can be pending on a timeline. The next waits for the older half, so the GPU stays busy.
pub(super) const MAX_PENDING: usize = 2048;

/// Says how work other than a kernel of ours has ended, given what it left in its record.
#[cfg(feature = "nccl")]
type Verdict = Box<dyn Fn(&FaultRecord) -> Option<Error> + Send>;

/// The work that has a record.
pub(crate) enum Origin {
    Kernel(&'static Kernel),
    #[cfg(feature = "nccl")]
    Collective(Verdict),
}

pub(super) struct Pending {
    pub origin: Origin,
    pub time: u64,
    pub handle: Id,
    /// Whether it could write a buffer.
    pub has_outputs: bool,
}

impl Pending {
    /// Whether the record must be judged and cleared.
    fn is_suspect(&self, record: &FaultRecord) -> bool {
        record.message != 0 || !matches!(self.origin, Origin::Kernel(_))
    }

    fn failure(&self, record: &FaultRecord) -> Option<Failure> {
        let error = match &self.origin {
            Origin::Kernel(kernel) => (record.message != 0).then(|| kernel.fault(record)),
            #[cfg(feature = "nccl")]
            Origin::Collective(verdict) => verdict(record),
        };
        Some(Failure { error: error?, time: self.time, handle: self.handle })
    }
}

pub(super) struct Failure {
    pub error: Error,
    pub time: u64,
    pub handle: Id,
}

/// Room for [`MAX_PENDING`] records in pinned memory, to which the GPU copies several times as fast.
pub(super) struct Staging(u64);

impl Staging {
    pub fn new(gpu: &Gpu) -> Result<Staging> {
        gpu.context.enter()?.allocate_pinned(MAX_PENDING * RECORD_BYTES).map(Staging)
    }

    /// # Safety
    ///
    /// `from` is the address of `count` records, which is at most [`MAX_PENDING`].
    unsafe fn download(&mut self, gpu: &Gpu, from: u64, count: usize) -> Result<&[FaultRecord]> {
        let to = pointer(self.0);
        // SAFETY: both sides have that many records, and any bits are a record.
        unsafe {
            gpu.copy_aside(Copying::ToHost { to, from }, count * RECORD_BYTES)?;
            Ok(std::slice::from_raw_parts(to.cast(), count))
        }
    }
}

pub(super) struct Records {
    /// Of a ring of [`MAX_PENDING`] records on the GPU. Those that are not in use hold no fault.
    address: u64,
    /// The oldest launch's place in the ring.
    first: usize,
    /// It has all the room that it needs, so that a launch does not allocate.
    pending: VecDeque<Pending>,
}

impl Records {
    pub fn new(gpu: &Gpu) -> Result<Records> {
        Ok(Records {
            address: gpu.new_records(MAX_PENDING)?,
            first: 0,
            pending: VecDeque::with_capacity(MAX_PENDING),
        })
    }

    pub fn has_room(&self, launches: usize) -> bool {
        self.pending.len() + launches <= MAX_PENDING
    }

    fn place(&self, index: usize) -> usize {
        (self.first + index) % MAX_PENDING
    }

    fn address(&self, index: usize) -> u64 {
        self.address + (self.place(index) * RECORD_BYTES) as u64
    }

    /// The address of the next launch's record.
    pub fn next(&self) -> u64 {
        self.address(self.pending.len())
    }

    /// How many free records lie in a row from [`next`](Self::next).
    pub fn free_in_a_row(&self) -> usize {
        MAX_PENDING - self.place(self.pending.len()).max(self.pending.len())
    }

    #[inline]
    pub fn add(&mut self, pending: Pending) {
        self.pending.push_back(pending);
    }

    #[inline]
    pub fn oldest(&self) -> Option<u64> {
        self.pending.front().map(|launch| launch.time)
    }

    /// The time of the last pending launch that is not later than `time`.
    pub fn last_until(&self, time: u64) -> Option<u64> {
        self.count_until(time).checked_sub(1).map(|index| self.pending[index].time)
    }

    fn count_until(&self, time: u64) -> usize {
        self.pending.partition_point(|launch| launch.time <= time)
    }

    /// Whether some launch's fault could go to `handle` alone.
    pub fn depend_on(&self, handle: Id) -> bool {
        self.pending.iter().any(|launch| !launch.has_outputs && launch.handle == handle)
    }

    /// Forgets the launches up to the time `done`, which have ended, and adds their failures to `found`.
    pub fn read(
        &mut self,
        gpu: &Gpu,
        staging: &mut Staging,
        done: u64,
        found: &mut Vec<Failure>,
    ) -> Result<()> {
        while let count @ 1.. = self.count_until(done).min(MAX_PENDING - self.first) {
            // SAFETY: that many records lie in a row there.
            let records = unsafe { staging.download(gpu, self.address(0), count) }?;
            let launches = self.pending.iter().zip(records);
            if launches.clone().any(|(launch, record)| launch.is_suspect(record)) {
                // SAFETY: as above, and their launches have ended.
                unsafe { gpu.copy_aside(Copying::Zeros { to: self.address(0) }, count * RECORD_BYTES) }?;
                found.extend(launches.filter_map(|(launch, record)| launch.failure(record)));
            }
            self.pending.drain(..count);
            self.first = if self.pending.is_empty() { 0 } else { self.place(count) };
        }
        Ok(())
    }

    /// The errors that the records hold now, whether or not their launches have ended. It changes nothing.
    pub fn peek(&self, gpu: &Gpu, staging: &mut Staging) -> Result<Vec<Error>> {
        if self.pending.is_empty() {
            return Ok(Vec::new());
        }
        // SAFETY: that is the whole ring.
        let ring = unsafe { staging.download(gpu, self.address, MAX_PENDING) }?;
        let failures =
            (0..).zip(&self.pending).filter_map(|(index, launch)| launch.failure(&ring[self.place(index)]));
        Ok(failures.map(|failure| failure.error).collect())
    }
}
