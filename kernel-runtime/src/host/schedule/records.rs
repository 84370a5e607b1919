//! A lane's launches whose fault records have not been read.

use crate::driver::{Copying, Current, RawStream};
use crate::error::{Error, Fault, Result};
use crate::host::cpu::pointer;
use crate::host::kernel::Kernel;
use crate::host::ledger::Owner;
use kernel_ir::message::FaultRecord;
use std::collections::VecDeque;

/// How many launches can be pending in a lane. The next waits for the older half, so the GPU stays busy.
pub(super) const MAX_PENDING: usize = 2048;
const MAX_OWNERS: usize = 4 * MAX_PENDING;
pub(in crate::host) const RECORD_BYTES: usize = size_of::<FaultRecord>();

struct Pending {
    kernel: &'static Kernel,
    time: u64,
    handle: Owner,
    /// How many of [`Records::owners`] are its. They are the allocations that it could write.
    owners: usize,
}

pub(super) struct Records {
    /// Of a ring of [`MAX_PENDING`] records on the GPU. Those that are not in use hold no fault.
    address: u64,
    /// The oldest launch's place in the ring.
    first: usize,
    /// These two have all the room that they need, so that a launch does not allocate.
    pending: VecDeque<Pending>,
    owners: VecDeque<Owner>,
}

/// Reads and clears records beside the work of the lanes.
pub(super) struct Reader {
    pub stream: RawStream,
    /// The address of [`MAX_PENDING`] records in pinned memory, to which the GPU copies several times as fast.
    copies: u64,
}

impl Reader {
    pub fn new(current: &Current<'_>) -> Result<Reader> {
        Ok(Reader {
            stream: current.create_stream()?,
            copies: current.allocate_pinned(MAX_PENDING * RECORD_BYTES)?,
        })
    }

    /// The address of `count` records that hold no fault. They are never freed.
    pub fn new_records(&self, current: &Current<'_>, count: usize) -> Result<u64> {
        let address = current.allocate(count * RECORD_BYTES)?;
        // SAFETY: that much was just allocated.
        unsafe { self.copy(current, Copying::Zeros { to: address }, count) }.map(|()| address)
    }

    /// # Safety
    ///
    /// As for [`Current::queue_copy`].
    unsafe fn copy(&self, current: &Current<'_>, copying: Copying, records: usize) -> Result<()> {
        // SAFETY: the contract is the same.
        unsafe { current.queue_copy(self.stream, copying, records * RECORD_BYTES) }?;
        current.synchronize(self.stream)
    }
}

impl Records {
    pub fn new(current: &Current<'_>, reader: &Reader) -> Result<Records> {
        let address = reader.new_records(current, MAX_PENDING)?;
        let (pending, owners) = (VecDeque::with_capacity(MAX_PENDING), VecDeque::with_capacity(MAX_OWNERS));
        Ok(Records { address, first: 0, pending, owners })
    }

    pub fn has_room(&self, launches: usize, owners: usize) -> bool {
        self.pending.is_empty()
            || (self.pending.len() + launches <= MAX_PENDING && self.owners.len() + owners <= MAX_OWNERS)
    }

    /// The address of the next launch's record, and how many free ones lie in a row from there.
    pub fn next(&self) -> (u64, usize) {
        let place = (self.first + self.pending.len()) % MAX_PENDING;
        (self.address + (place * RECORD_BYTES) as u64, MAX_PENDING - place.max(self.pending.len()))
    }

    /// The launch's owners are its `handle`, and the allocations that it could have `written`.
    #[inline]
    pub fn add(
        &mut self,
        kernel: &'static Kernel,
        time: u64,
        handle: Owner,
        written: impl Iterator<Item = Owner>,
    ) {
        let before = self.owners.len();
        for owner in written {
            self.owners.push_back(owner);
        }
        self.pending.push_back(Pending { kernel, time, handle, owners: self.owners.len() - before });
    }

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

    /// Whether `owner` is the only one of some launch.
    pub fn has_sole_owner(&self, owner: Owner) -> bool {
        self.pending.iter().any(|launch| launch.owners == 0 && launch.handle == owner)
    }

    /// Forgets the launches up to the time `done`, which have ended. `found` gets the time, the fault and the
    /// owners of each that left one.
    pub fn read(
        &mut self,
        current: &Current<'_>,
        reader: &mut Reader,
        done: u64,
        mut found: impl FnMut(u64, Error, Vec<Owner>),
    ) -> Result<()> {
        while let count @ 1.. = self.count_until(done).min(MAX_PENDING - self.first) {
            let (from, to) = (self.address + (self.first * RECORD_BYTES) as u64, pointer(reader.copies));
            // SAFETY: both sides have `count` records, whose launches have ended, and any bits are a record.
            let copies = unsafe {
                reader.copy(current, Copying::ToHost { to, from }, count)?;
                std::slice::from_raw_parts(to.cast::<FaultRecord>(), count)
            };
            if copies.iter().fold(0, |any, record| any | record.message) != 0 {
                // SAFETY: as above.
                unsafe { reader.copy(current, Copying::Zeros { to: from }, count) }?;
                let mut end = 0;
                for (launch, record) in self.pending.iter().zip(copies) {
                    end += launch.owners;
                    if record.message != 0 {
                        let fault = launch.kernel.valid().map(|valid| Fault::panic(valid.module(), record));
                        let written = self.owners.range(end - launch.owners..end).copied();
                        let owners = std::iter::once(launch.handle).chain(written).collect();
                        found(launch.time, fault.map_or_else(|error| error, Error::Fault), owners);
                    }
                }
            }
            let owners: usize = self.pending.drain(..count).map(|launch| launch.owners).sum();
            self.owners.drain(..owners);
            self.first = if self.pending.is_empty() { 0 } else { (self.first + count) % MAX_PENDING };
        }
        Ok(())
    }
}
