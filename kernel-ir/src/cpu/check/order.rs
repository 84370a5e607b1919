//! The order that needs no atomics: a thread's own, and that of the barriers of a warp, a block and the grid.
//!
//! Each block has a clock, which every barrier and fence moves on. A barrier *closes* the time before it.

use crate::cpu::code::LANES;
use crate::ir::Loc;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

/// One access by one thread.
#[derive(Clone, Copy)]
pub(super) struct Stamp {
    /// The thread's rank in the launch plus one, or 0 for no access.
    pub thread: u32,
    /// Its block's clock, which starts at 1.
    pub time: u32,
    pub loc: Loc,
}

impl Stamp {
    pub const NONE: Stamp = Stamp { thread: 0, time: 0, loc: Loc::CALLER };
}

/// The latest time at which a block reached a `grid::sync`. Calls use the two in turn, because one block may reach
/// the next call before another has left this one.
pub(super) type GridClock = [AtomicU32; 2];

/// One block's clock.
#[derive(Default)]
pub(super) struct Clock {
    pub threads: u32,
    pub block: u32,
    pub time: u32,
    /// The block's accesses up to this time are behind a barrier.
    pub closed: u32,
    /// The same for each warp's.
    pub warp_closed: [u32; 32],
    /// The same for all of the grid's.
    grid_closed: u32,
    /// `grid::sync` has a barrier before its wait and one after.
    grid_barriers: usize,
}

impl Clock {
    pub fn new(block: u32, threads: u32) -> Self {
        Clock { threads, block, time: 1, ..Clock::default() }
    }

    /// Gives the time that has just ended.
    pub fn advance(&mut self) -> u32 {
        let ended = self.time;
        self.time = ended.saturating_add(1);
        ended
    }

    pub fn barrier(&mut self) {
        self.closed = self.advance();
    }

    pub fn warp_barrier(&mut self, warp: usize) {
        self.warp_closed[warp] = self.advance();
    }

    /// Comes before `barrier` for those of `grid::sync`. Gives whether the whole grid has now met.
    pub fn grid_barrier(&mut self, grid: &GridClock) -> bool {
        let (latest, met) = (&grid[self.grid_barriers / 2 % 2], self.grid_barriers % 2 == 1);
        self.grid_barriers += 1;
        if met {
            self.grid_closed = latest.load(SeqCst);
            self.time = self.time.max(self.grid_closed);
        } else {
            latest.fetch_max(self.time, SeqCst);
        }
        met
    }

    /// The block's rank, and the thread's in it.
    pub fn ranks(&self, stamp: Stamp) -> (u32, u32) {
        ((stamp.thread - 1) / self.threads, (stamp.thread - 1) % self.threads)
    }

    /// For an access by the warp that starts at `first_thread`.
    #[inline(always)]
    pub fn horizon(&self, first_thread: u32, loc: Loc, shared: bool) -> Horizon {
        let first = self.block * self.threads + 1;
        Horizon {
            now: Stamp { thread: first + first_thread, time: self.time, loc },
            first,
            threads: self.threads,
            closed: self.closed,
            warp_closed: self.warp_closed[first_thread as usize / LANES],
            // In shared memory, another block's stamp is a leftover.
            others_closed: if shared { u32::MAX } else { self.grid_closed },
        }
    }
}

/// What barriers put before one access by a warp.
#[derive(Clone, Copy)]
pub(super) struct Horizon {
    /// The access by lane 0.
    now: Stamp,
    /// What a stamp has for the block's first thread.
    first: u32,
    threads: u32,
    pub closed: u32,
    warp_closed: u32,
    others_closed: u32,
}

impl Horizon {
    #[inline(always)]
    pub fn stamp(&self, lane: usize) -> Stamp {
        Stamp { thread: self.now.thread.wrapping_add(lane as u32), ..self.now }
    }

    #[inline(always)]
    pub fn is_own(&self, stamp: Stamp) -> bool {
        stamp.thread.wrapping_sub(self.first) < self.threads
    }

    /// Whether `earlier` is plainly no danger to `now`.
    #[inline(always)]
    pub fn is_settled(&self, earlier: Stamp, now: Stamp) -> bool {
        if self.is_own(earlier) {
            earlier.time <= self.closed
                || earlier.thread == now.thread
                || (earlier.time <= self.warp_closed
                    && earlier.thread.wrapping_sub(self.now.thread) < LANES as u32)
        } else {
            earlier.time <= self.others_closed
        }
    }
}
