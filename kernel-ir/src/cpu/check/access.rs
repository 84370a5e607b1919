//! Takes a warp's access apart by page, and asks of each part whether it races or reads what nobody wrote.

use super::handover::{Handover, Touch};
use super::order::Clock;
use super::page::{PAGE_BYTES, Page, Rival, Visit};
use super::shadow::Shadow;
use super::{Access, BlockChecker};
use crate::cpu::Error;
use crate::cpu::atomic::Atomic;
use crate::cpu::code::{LANES, Mask, Step, for_lanes};
use crate::cpu::memory::{Memory, Owner, Region, Request, Space, is_dense, region_of};
use std::sync::atomic::Ordering::Relaxed;

/// With no more lanes than this in a page, the rest of the warp is quicker taken lane by lane.
const SCATTERED_LANES: u32 = 4;

impl BlockChecker<'_> {
    /// Comes before a plain access, which itself reports a bad address.
    pub fn access(
        &mut self,
        memory: &Memory,
        request: &Request,
        access: Access,
        step: &Step,
    ) -> Result<(), Error> {
        if self.copies.any_in_flight() {
            self.avoid_copies(request, step)?;
        }
        let mut rest = request.mask;
        while rest != 0 {
            let Some((region, lanes)) = next_lanes(memory, request, rest) else { return Ok(()) };
            rest &= !lanes;
            if !region.written.is_null() {
                self.follow_writes(region, request, lanes, matches!(access, Access::Read), step)?;
            }
            if !matches!(region.space, Space::Shared | Space::Global) {
                continue;
            }
            let mut visit = self.prepare(region, request, lanes, access, step);
            let first = lanes.trailing_zeros() as usize;
            let (shadow, start) =
                (shadow(&self.shadows, &self.launch.shadows, region), request.addresses[first]);
            if region.written.is_null() && is_scattered(shadow, region, &visit, request.mask, rest) {
                let left = shadow.visit_scattered(region, &visit, request.align, rest | lanes);
                if left != rest | lanes {
                    rest = left;
                    continue;
                }
            }
            let mut look =
                |page: &mut Page, visit: &Visit| look(page, visit, &self.clock, &mut self.handover, request);
            let written = if start + request.size <= visit.base + PAGE_BYTES {
                let page = &mut *shadow.lock(start - region.start);
                if lanes == Mask::MAX && is_row(&visit) && page.visit_row(&visit) {
                    continue;
                }
                look(page, &visit)
            } else {
                // One lane's copy goes on into further pages.
                let (mut addresses, mut written) = (*request.addresses, Ok(0));
                while addresses[first] < start + request.size && written.is_ok() {
                    let size = (start + request.size).min(visit.base + PAGE_BYTES) - addresses[first];
                    let mut page = shadow.lock(addresses[first] - region.start);
                    let part = look(&mut page, &Visit { addresses: &addresses, size, ..visit });
                    written = part.and_then(|part| Ok(part | written?));
                    addresses[first] += size;
                    visit.base += PAGE_BYTES;
                }
                written
            };
            self.conclude(region, &visit, written, matches!(access, Access::Read))?;
        }
        Ok(())
    }

    /// Has `run` do an atomic for some lanes at a time. It gives those whose comparison failed. Their page stays
    /// locked meanwhile, so that the checker sees atomics in the order in which they took effect.
    pub fn atomic(
        &mut self,
        memory: &Memory,
        request: &Request,
        atomic: Atomic,
        step: &Step,
        run: &mut dyn FnMut(Mask) -> Option<Mask>,
    ) -> Result<(), Error> {
        if self.copies.any_in_flight() {
            self.avoid_copies(request, step)?;
        }
        let mut rest = request.mask;
        while rest != 0 {
            let Some((region, lanes)) = next_lanes(memory, request, rest) else {
                run(rest);
                return Ok(());
            };
            rest &= !lanes;
            if !region.written.is_null() {
                self.follow_writes(region, request, lanes, atomic.reads, step)?;
            }
            // The clock knows what `grid::sync` orders. By its atomics, a block that is slow to leave one call
            // would acquire what a fast one did before the next.
            if !matches!(region.space, Space::Shared | Space::Global) || region.owner == Owner::GridCounter {
                run(lanes);
                continue;
            }
            let access = if request.writes { Access::AtomicWrite } else { Access::AtomicRead };
            let mut visit =
                Visit { follows_updates: atomic.polls, ..self.prepare(region, request, lanes, access, step) };
            let shadow = shadow(&self.shadows, &self.launch.shadows, region);
            let scattered = is_scattered(shadow, region, &visit, request.mask, rest);
            let mut guard = shadow.lock(visit.base - region.start);
            let page = &mut *guard;
            let failed = run(lanes).unwrap_or(0);
            let mut written = Ok(0);
            for (access, lanes) in [(access, lanes & !failed), (Access::AtomicRead, failed)] {
                if let (Ok(before), 1..) = (written, lanes) {
                    let part = Visit { access, lanes, ..visit };
                    written =
                        look(page, &part, &self.clock, &mut self.handover, request).map(|more| before | more);
                    visit.access = access;
                }
            }
            if self.handover.cares(atomic.polls) {
                for_lanes!(lane in lanes, {
                    let touch = Touch {
                        address: request.addresses[lane],
                        shared: visit.shared,
                        polls: atomic.polls,
                        writes: request.writes && failed >> lane & 1 == 0,
                        overwrites: atomic.overwrites,
                    };
                    self.handover.atomic(&self.clock, request.first_thread + lane as u32, &mut page.flags, touch);
                });
            }
            if scattered {
                shadow.hint(visit.base - region.start, page, &visit);
            }
            drop(guard);
            self.conclude(region, &visit, written, atomic.reads)?;
        }
        Ok(())
    }

    /// In a buffer that started unwritten. One written byte is enough for a read, since a copy also moves padding.
    fn follow_writes(
        &self,
        region: &Region,
        request: &Request,
        lanes: Mask,
        reads: bool,
        step: &Step,
    ) -> Result<(), Error> {
        for_lanes!(lane in lanes, {
            let offset = request.addresses[lane] - region.start;
            // SAFETY: the lane's bytes are within the region, which has a flag for each.
            let flags = unsafe { std::slice::from_raw_parts(region.written.add(offset as usize), request.size as usize) };
            if reads && !flags.iter().any(|flag| flag.load(Relaxed)) {
                return Err(self.unwritten_element(region, request, lane, step));
            }
            if request.writes {
                flags.iter().for_each(|flag| flag.store(true, Relaxed));
            }
        });
        Ok(())
    }

    #[inline(always)]
    fn prepare<'r>(
        &mut self,
        region: &Region,
        request: &Request<'r>,
        lanes: Mask,
        access: Access,
        step: &Step,
    ) -> Visit<'r> {
        let (first, shared) = (lanes.trailing_zeros(), matches!(region.space, Space::Shared));
        if request.writes {
            self.bypass.wrote(step.index, request.first_thread + first);
        }
        Visit {
            addresses: request.addresses,
            base: page_start(region, request.addresses[first as usize]),
            lanes,
            size: request.size,
            unit: 1 << (request.unit() | region.start as u32).trailing_zeros(),
            access,
            follows_updates: false,
            shared,
            horizon: self.clock.horizon(request.first_thread, step.loc, shared),
        }
    }

    #[inline(always)]
    fn conclude(
        &mut self,
        region: &Region,
        visit: &Visit,
        written: Result<Mask, Rival>,
        reads: bool,
    ) -> Result<(), Error> {
        // One written cell is enough for a lane, since a copy also moves padding.
        let unwritten = match written {
            Ok(written) => visit.lanes & !written,
            Err(rival) => return Err(self.race(region, visit, rival)),
        };
        if visit.shared && reads && unwritten != 0 && self.unwritten.is_none() {
            self.unwritten =
                Some((self.unwritten_read(region, visit, unwritten.trailing_zeros() as usize), 0));
        }
        Ok(())
    }
}

#[inline(always)]
fn shadow<'s>(shared: &'s [Shadow], global: &'s [Shadow], region: &Region) -> &'s Shadow {
    &(if matches!(region.space, Space::Shared) { shared } else { global })[region_of(region.start)]
}

/// Whether a visit to global memory is one of many small ones. If it is the first, prefetches for the `rest`.
#[inline(always)]
fn is_scattered(shadow: &Shadow, region: &Region, visit: &Visit, all: Mask, rest: Mask) -> bool {
    let scattered = !visit.shared && rest != 0 && visit.lanes.count_ones() <= SCATTERED_LANES;
    if cfg!(optimised) && scattered && rest | visit.lanes == all {
        shadow.prefetch(region, visit, rest);
    }
    scattered
}

#[inline(always)]
fn look(
    page: &mut Page,
    visit: &Visit,
    clock: &Clock,
    handover: &mut Handover,
    request: &Request,
) -> Result<Mask, Rival> {
    page.visit(visit, |Rival { access, stamp, lane, address }| {
        let thread = request.first_thread + lane as u32;
        // An atomic has 2, 4 or 8 bytes.
        let loaded = |low_bits: u64| handover.may_have_loaded(thread, address & !low_bits);
        (access == Access::AtomicWrite && (loaded(1) || loaded(3) || loaded(7)))
            || handover.has_acquired(clock, thread, stamp)
    })
}

#[inline(always)]
fn page_start(region: &Region, address: u64) -> u64 {
    address - (address - region.start) % PAGE_BYTES
}

/// The first of `lanes` and those after it whose accesses are as well allowed, and in the same page if that matters.
#[inline(always)]
fn next_lanes<'m>(memory: &'m Memory, request: &Request, lanes: Mask) -> Option<(&'m Region, Mask)> {
    let first = lanes.trailing_zeros() as usize;
    let Ok(region) = memory.locate(request, first) else { return None };
    let (mut start, mut end) = (region.start, region.start + region.len);
    if matches!(region.space, Space::Shared | Space::Global) {
        start = page_start(region, request.addresses[first]);
        end = end.min(start + PAGE_BYTES);
    }
    if request.addresses[first] + request.size > end {
        return Some((region, 1 << first));
    }
    let last = end - request.size;
    if lanes == Mask::MAX
        && request.addresses[LANES - 1].wrapping_sub(start) <= last - start
        && request.is_within(start, last)
    {
        return Some((region, lanes));
    }
    for_lanes!(lane in lanes, {
        let address = request.addresses[lane];
        if address < start || address > last || address & (request.align as u64 - 1) != 0 {
            return Some((region, lanes & ((1 << lane) - 1)));
        }
    });
    Some((region, lanes))
}

/// Whether a whole warp's access is to one aligned run of bytes, whose length is a power of two.
#[inline(always)]
fn is_row(visit: &Visit) -> bool {
    let size = visit.size;
    size & (size - 1) == 0
        && (visit.addresses[0] - visit.base) & (size * LANES as u64 - 1) == 0
        && is_dense(visit.addresses, size)
}
