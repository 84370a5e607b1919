//! Checked mode: finds data races, reads of unwritten shared memory, and threads that wait at different places.
//!
//! A `shadow` keeps earlier accesses by `page`, and `access` holds each new one against them. Two are ordered by
//! barriers, which `order` tracks, or by fences and atomics, which `handover` does.

mod access;
mod bypass;
mod copies;
mod handover;
mod journal;
mod known;
mod ledger;
mod order;
mod page;
mod report;
mod shadow;

pub(super) use page::Access;

use super::code::{Kind, LANES, Scope};
use super::divergence::divergence;
use super::fiber::Fiber;
use super::inputs::Inputs;
use super::memory::{Region, Space, region_of};
use super::{DefectKind, Error};
use crate::intrinsic::Intrinsic;
use bypass::Bypass;
use copies::Copies;
use handover::Handover;
use ledger::Ledger;
use order::{Clock, GridClock};
use shadow::Shadow;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// For how many turns a block may go on after it has read unwritten memory.
const TURNS_AFTER_UNWRITTEN: u32 = 16;

/// What the blocks of a checked launch share.
pub(super) struct LaunchChecker {
    /// By region, for those in global memory.
    shadows: Vec<Shadow>,
    clock: GridClock,
    ledger: Ledger,
}

impl LaunchChecker {
    pub fn new(regions: &[Region]) -> Self {
        LaunchChecker {
            shadows: shadows(regions, Space::Global),
            clock: GridClock::default(),
            ledger: Ledger::default(),
        }
    }
}

#[inline(always)]
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn shadows(regions: &[Region], space: Space) -> Vec<Shadow> {
    let mut shadows = Vec::new();
    for region in regions.iter().filter(|region| region.space == space) {
        shadows.resize_with(region_of(region.start), Shadow::default);
        shadows.push(Shadow::new(region));
    }
    shadows
}

pub(super) struct BlockChecker<'a> {
    inputs: &'a Inputs<'a>,
    launch: &'a LaunchChecker,
    /// By region, for those in shared memory.
    shadows: Vec<Shadow>,
    clock: Clock,
    handover: Handover<'a>,
    bypass: Bypass,
    copies: Copies,
    /// The first read of unwritten memory, and the turns since. It is held back until the next barrier, because
    /// the write may yet come, and then the mistake is a race.
    unwritten: Option<(Error, u32)>,
}

impl<'a> BlockChecker<'a> {
    pub fn new(inputs: &'a Inputs<'a>, launch: &'a LaunchChecker, regions: &[Region]) -> Self {
        BlockChecker {
            inputs,
            launch,
            shadows: shadows(regions, Space::Shared),
            clock: Clock::default(),
            handover: Handover::new(&launch.ledger, &inputs.program.code, inputs.threads),
            bypass: Bypass::default(),
            copies: Copies::default(),
            unwritten: None,
        }
    }

    pub fn start(&mut self, rank: u64) {
        self.clock = Clock::new(rank as u32, self.inputs.threads);
        self.handover.start();
        self.copies = Copies::default();
        self.shadows.iter().for_each(Shadow::restart);
    }

    pub fn fence(&mut self, fiber: &Fiber, scope: Scope) {
        self.handover.fence(&mut self.clock, fiber.first_thread, fiber.active, scope);
    }

    /// All fibers that have not ended wait at a barrier.
    pub fn barrier<'f>(&mut self, mut fibers: impl Iterator<Item = &'f Fiber>) -> Result<(), Error> {
        if let Some((error, _)) = self.unwritten.take() {
            return Err(error);
        }
        let first = fibers.next();
        let bypass = self.bypass.take(&self.inputs.program.code.steps, first.map(|fiber| fiber.next));
        if let Some(first) = first {
            let block = self.clock.block.into();
            if let Some(other) = fibers.find(|fiber| fiber.next != first.next) {
                return Err(divergence(self.inputs, block, first, other.next, other.thread(other.active)));
            }
            if let Some((step, thread)) = bypass {
                return Err(divergence(self.inputs, block, first, step, thread));
            }
            let kind = self.inputs.program.code.steps[first.next as usize].kind;
            if matches!(kind, Kind::Meet(Intrinsic::GridBarrier))
                && self.clock.grid_barrier(&self.launch.clock)
            {
                self.handover.forget();
            }
            self.handover.barrier(&self.clock);
        }
        self.clock.barrier();
        Ok(())
    }

    /// The lanes of `thread`'s warp have met at `warp::sync`.
    pub fn warp_barrier(&mut self, thread: u32) {
        self.handover.warp_barrier(&self.clock, thread as usize / LANES);
        self.clock.warp_barrier(thread as usize / LANES);
    }

    /// The block's turn is over. What it read from unwritten memory may be what keeps it going.
    pub fn pause(&mut self) -> Result<(), Error> {
        match &mut self.unwritten {
            Some((error, TURNS_AFTER_UNWRITTEN)) => return Err(error.clone()),
            Some((_, turns)) => *turns += 1,
            None => {}
        }
        Ok(())
    }

    /// What to report when the block stops with `error`, which may only follow from an unwritten value.
    pub fn cause(&mut self, error: Error) -> Error {
        let is_race = matches!(&error, Error::Defect(defect) if defect.kind == DefectKind::DataRace);
        self.unwritten.take().filter(|_| !is_race).map_or(error, |(unwritten, _)| unwritten)
    }
}
