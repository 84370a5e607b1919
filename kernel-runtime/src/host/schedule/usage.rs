//! What an allocation remembers of the work that used it.

use crate::host::allocation::Allocation;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// A set of lanes, as bits.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(in crate::host) struct Lanes(u64);

impl Lanes {
    pub const ALL: Lanes = Lanes(u64::MAX);

    pub fn only(lane: usize) -> Lanes {
        Lanes(1 << lane)
    }

    pub fn without(self, others: Lanes) -> Lanes {
        Lanes(self.0 & !others.0)
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }
}

impl Iterator for Lanes {
    type Item = usize;

    fn next(&mut self) -> Option<usize> {
        let lowest = (self.0 != 0).then(|| self.0.trailing_zeros() as usize)?;
        self.0 &= self.0 - 1;
        Some(lowest)
    }
}

/// Memory that a launch or a copy can reach.
#[derive(Clone, Copy)]
pub(in crate::host) struct Use<'a> {
    pub allocation: &'a Arc<Allocation>,
    pub writes: bool,
}

impl<'a> Use<'a> {
    pub fn read(allocation: &'a Arc<Allocation>) -> Self {
        Use { allocation, writes: false }
    }

    pub fn write(allocation: &'a Arc<Allocation>) -> Self {
        Use { allocation, writes: true }
    }
}

/// It changes only under the schedule's lock, so its fields need no ordering of their own.
#[derive(Default)]
pub(in crate::host) struct Usage {
    /// The lane of the last write, and its time.
    writer: AtomicU64,
    written: AtomicU64,
    /// The lanes of the reads since then, and the time of the last.
    readers: AtomicU64,
    read: AtomicU64,
    /// The lanes of the launches whose faults a read must look for.
    suspects: AtomicU64,
}

impl Usage {
    /// The work that must end before a read or a write: that of these lanes, up to these times.
    #[inline]
    pub fn rivals(&self, writes: bool) -> [(Lanes, u64); 2] {
        let readers = if writes { self.readers.load(Relaxed) } else { 0 };
        [
            (Lanes(self.writer.load(Relaxed)), self.written.load(Relaxed)),
            (Lanes(readers), self.read.load(Relaxed)),
        ]
    }

    /// The lanes of the launches that may have left a fault, and a time by which all had been queued.
    pub fn suspects(&self) -> (Lanes, u64) {
        (Lanes(self.suspects.load(Relaxed)), self.written.load(Relaxed))
    }

    pub fn suspect(&self, lanes: Lanes) {
        self.suspects.store(self.suspects.load(Relaxed) | lanes.0, Relaxed);
    }

    /// The same work as that of another allocation, whose faults are not this one's.
    pub fn without_suspects(self) -> Usage {
        Usage { suspects: 0.into(), ..self }
    }

    /// For work that follows its rivals.
    #[inline]
    pub(super) fn stamp(&self, lane: usize, time: u64, writes: bool) {
        if writes {
            self.writer.store(1 << lane, Relaxed);
            self.written.store(time, Relaxed);
            self.readers.store(0, Relaxed);
        } else {
            self.readers.store(self.readers.load(Relaxed) | 1 << lane, Relaxed);
            self.read.store(time, Relaxed);
        }
    }
}
