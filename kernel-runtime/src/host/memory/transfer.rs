//! A copy that is queued without waiting for it.

use super::allocation::{Allocation, Operand, Storage};
use super::region::Region;
use crate::driver::{Copying, Current, RawStream};
use crate::error::{Error, Result};
use crate::host::backend::pointer;
use crate::host::tracking::{Access, DeviceState, Route, Use};
use std::alloc::Layout;
use std::sync::Arc;
use std::sync::atomic::Ordering;

/// An address in an allocation, which it keeps alive.
#[derive(Clone)]
pub(crate) struct Location {
    pub allocation: Arc<Allocation>,
    pub address: u64,
}

/// Its two ranges lie within their allocations, and do not overlap.
#[derive(Clone)]
pub(crate) struct Transfer {
    pub to: Location,
    /// `None` for zeros.
    from: Option<Location>,
    pub bytes: usize,
}

impl Transfer {
    /// # Safety
    ///
    /// The caller borrows `to` exclusively, until the transfer is run or recorded.
    pub unsafe fn new<T>(
        device: &DeviceState,
        to: Region<'_, T>,
        from: Option<Region<'_, T>>,
    ) -> Result<Transfer> {
        from.map_or(Ok(()), |from| to.same_len(from.len, "one"))?;
        device.usable()?;
        let mut owners = from.into_iter().chain([to]).map(|region| region.allocation.device);
        if let Some(other) = owners.find(|&owner| !std::ptr::eq(owner, device)) {
            return Err(Error::invalid(format!(
                "a stream of {} cannot copy the memory of another device, {}\nhelp: make buffers, pinned memory \
                 and streams from one device",
                device.label(),
                other.label()
            )));
        }
        from.map_or(Ok(()), |from| super::repair(from.allocation))?;
        let start = |region: Region<'_, T>| Location {
            allocation: Arc::clone(region.allocation),
            address: region.address,
        };
        Ok(Transfer { to: start(to), from: from.map(start), bytes: to.bytes() })
    }

    pub fn operands(&self) -> impl Iterator<Item = Operand<'_>> + Clone {
        let to = &self.to.allocation;
        let source =
            self.from.iter().map(|from| Operand { allocation: &from.allocation, access: Access::Read });
        source.chain([Operand { allocation: to, access: to.access_to_set(self.bytes) }])
    }

    pub fn uses(&self) -> impl Iterator<Item = Use<'_>> + Clone {
        self.operands().map(Operand::tracked)
    }

    /// No replay is under way, unless this is part of it.
    pub fn run(&self, route: Route) -> Result<()> {
        let device = self.to.allocation.device;
        if self.from.is_some() {
            self.to.allocation.raw.store(true, Ordering::Relaxed);
        }
        let Some(scheduler) = device.scheduler() else {
            let source = self.from.as_ref().map(|from| (&*from.allocation, from.address));
            self.to.allocation.note_write(self.to.address, self.bytes, source);
            let to = pointer(self.to.address);
            // SAFETY: the ranges are valid, and only a replay could use them without a borrow.
            unsafe {
                match &self.from {
                    Some(from) => to.copy_from_nonoverlapping(pointer(from.address), self.bytes),
                    None => to.write_bytes(0, self.bytes),
                }
            }
            device.ran_on_cpu(self.uses(), None);
            return Ok(());
        };
        let current = scheduler.gpu.context.enter()?;
        let mut schedule = scheduler.schedule_with_room(route.timeline, 0, 2)?;
        let stream = schedule.admit(&current, route, self.uses())?;
        // SAFETY: the copy was admitted, and is stamped on the allocations, which wait for it before they go.
        unsafe { self.issue(&current, stream) }?;
        schedule.queued(&current, route, self.uses())?;
        if self.operands().any(|operand| operand.allocation.storage == Storage::Pinned) {
            // The host or another stream is about to wait for this copy, and should wait for nothing later.
            schedule.mark(&current, route.timeline)?;
        }
        Ok(())
    }

    /// # Safety
    ///
    /// The allocations last until the copy is made, and no rival work uses them.
    pub unsafe fn issue(&self, current: &Current<'_>, stream: RawStream) -> Result<()> {
        let to = self.to.address;
        let is_pinned = |location: &Location| location.allocation.storage == Storage::Pinned;
        let copying = match &self.from {
            None => Copying::Zeros { to },
            Some(from) if is_pinned(from) => Copying::ToDevice { to, from: pointer(from.address) },
            Some(from) if is_pinned(&self.to) => Copying::ToHost { to: pointer(to), from: from.address },
            Some(from) => Copying::Within { to, from: from.address },
        };
        // SAFETY: the ranges are valid, and the caller vouches for the rest.
        unsafe { current.queue_copy(stream, copying, self.bytes) }
    }

    /// A new buffer for `bytes` bytes at `original`, with the transfers that save them there and bring them back.
    ///
    /// # Safety
    ///
    /// The bytes lie within their allocation, and are borrowed exclusively whenever the second is run.
    pub unsafe fn backup(original: Location, bytes: usize) -> Result<[Transfer; 2]> {
        let allocation =
            Allocation::new(original.allocation.device, Storage::Device, bytes, Layout::new::<u8>())?;
        let copy = Location { address: allocation.address, allocation };
        let save = Transfer { to: copy.clone(), from: Some(original.clone()), bytes };
        Ok([save, Transfer { to: original, from: Some(copy), bytes }])
    }
}
