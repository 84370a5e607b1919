//! A copy that is queued without waiting for it.

use super::allocation::{Allocation, Kind};
use super::cpu::pointer;
use super::engine::Engine;
use super::queue::Place;
use super::schedule::{Route, Schedule, Use};
use super::span::Span;
use crate::driver::{Copying, Current, RawStream};
use crate::error::{Error, Result};
use std::alloc::Layout;
use std::sync::Arc;
use std::sync::atomic::Ordering;

/// Its two ranges lie within their allocations, and do not overlap.
#[derive(Clone)]
pub(super) struct Transfer {
    to: (Arc<Allocation>, u64),
    /// `None` for zeros.
    from: Option<(Arc<Allocation>, u64)>,
    bytes: usize,
}

impl Transfer {
    /// # Safety
    ///
    /// The caller borrows `to` exclusively, until the transfer is submitted.
    pub unsafe fn new<T>(to: Span<'_, T>, from: Option<Span<'_, T>>) -> Result<Transfer> {
        from.map_or(Ok(()), |from| to.same_len(from.len, "one"))?;
        let end = |span: Span<'_, T>| (Arc::clone(span.allocation), span.address);
        Ok(Transfer { to: end(to), from: from.map(end), bytes: to.bytes() })
    }

    pub fn uses(&self) -> impl Iterator<Item = Use<'_>> + Clone {
        self.from.iter().map(|from| Use::read(&from.0)).chain([Use::write(&self.to.0)])
    }

    pub fn submit(self, place: Place<'_>) -> Result<()> {
        let engine = place.device.engine;
        engine.usable()?;
        if let Some(stray) = self.uses().find(|used| !std::ptr::eq(used.allocation.engine, engine)) {
            return Err(Error::invalid(format!(
                "a stream of {} cannot copy the memory of another device, {}\nhelp: make buffers, pinned memory \
                 and streams from one device",
                engine.label, stray.allocation.engine.label
            )));
        }
        if let Some(recorder) = place.recorder {
            recorder.transfer(self);
            return Ok(());
        }
        let _no_replay = engine.hold_off_replays(self.uses());
        self.run(engine, place.route)
    }

    /// No replay is under way, unless this is part of it.
    pub fn run(&self, engine: &Engine, route: Route) -> Result<()> {
        let Some(gpu) = engine.gpu() else {
            let to = pointer(self.to.1);
            // SAFETY: the ranges are valid, and only a replay could use them without a borrow.
            unsafe {
                match &self.from {
                    Some(from) => to.copy_from_nonoverlapping(pointer(from.1), self.bytes),
                    None => to.write_bytes(0, self.bytes),
                }
            }
            self.pass_on_faults(None);
            return Ok(());
        };
        let current = gpu.context.enter()?;
        let mut schedule = gpu.schedule();
        let stream = schedule.admit(&current, route, self.uses())?;
        // SAFETY: the copy was admitted, and is stamped on the allocations, which wait for it before they go.
        unsafe { self.issue(&current, stream) }?;
        schedule.stamp(&current, route, self.uses())?;
        self.pass_on_faults(Some(&mut schedule));
        if self.uses().any(|used| used.allocation.kind == Kind::Pinned) {
            // The host or another stream is about to wait for this copy, and should wait for nothing later.
            schedule.mark(&current, route.lane)?;
        }
        drop(schedule);
        gpu.bound_journal(&engine.ledger)
    }

    /// # Safety
    ///
    /// The allocations last until the copy is made, and no rival work uses them.
    pub unsafe fn issue(&self, current: &Current<'_>, stream: RawStream) -> Result<()> {
        let to = self.to.1;
        let copying = match &self.from {
            None => Copying::Zeros { to },
            Some((source, from)) if source.kind == Kind::Pinned => {
                Copying::ToDevice { to, from: pointer(*from) }
            }
            Some((_, from)) if self.to.0.kind == Kind::Pinned => {
                Copying::ToHost { to: pointer(to), from: *from }
            }
            Some((_, from)) => Copying::Within { to, from: *from },
        };
        // SAFETY: the ranges are valid, and the caller vouches for the rest.
        unsafe { current.queue_copy(stream, copying, self.bytes) }
    }

    /// Lets a read of the copy return the faults that a read of its source would.
    pub fn pass_on_faults(&self, schedule: Option<&mut Schedule>) {
        if let Some((from, _)) = &self.from {
            self.to.0.raw.store(true, Ordering::Relaxed);
            self.to.0.inherit_faults(from, schedule);
        }
    }

    /// A new buffer for `bytes` bytes at `address`, with the transfers that save them there and bring them back.
    ///
    /// # Safety
    ///
    /// The bytes lie within `allocation`, and are borrowed exclusively whenever the second is submitted.
    pub unsafe fn backup(allocation: &Arc<Allocation>, address: u64, bytes: usize) -> Result<[Transfer; 2]> {
        let copy = Allocation::new(allocation.engine, Kind::Plain, bytes, Layout::new::<u8>())?;
        let (original, copy) = ((Arc::clone(allocation), address), (Arc::clone(&copy), copy.address));
        let save = Transfer { to: copy.clone(), from: Some(original.clone()), bytes };
        Ok([save, Transfer { to: original, from: Some(copy), bytes }])
    }

    /// The allocation, address and size of what it writes.
    pub fn target(&self) -> (&Arc<Allocation>, u64, usize) {
        (&self.to.0, self.to.1, self.bytes)
    }
}
