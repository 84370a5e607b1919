//! What a buffer remembers of the work that used it.

use super::faults::{Flow, Id};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

/// A set of timelines, as bits.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Timelines(u64);

impl Timelines {
    pub const ALL: Timelines = Timelines(u64::MAX);

    pub fn only(timeline: usize) -> Timelines {
        Timelines(1 << timeline)
    }

    pub fn without(self, others: Timelines) -> Timelines {
        Timelines(self.0 & !others.0)
    }
}

impl Iterator for Timelines {
    type Item = usize;

    fn next(&mut self) -> Option<usize> {
        let lowest = (self.0 != 0).then(|| self.0.trailing_zeros() as usize)?;
        self.0 &= self.0 - 1;
        Some(lowest)
    }
}

/// The work of some timelines, up to a time.
#[derive(Clone, Copy, Default)]
pub(crate) struct Frontier {
    pub timelines: Timelines,
    pub time: u64,
}

impl Frontier {
    #[inline]
    pub fn include(&mut self, timeline: usize, time: u64) {
        self.timelines.0 |= 1 << timeline;
        self.time = self.time.max(time);
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    /// The work may read the buffer too, or leave some of it as it was.
    Write,
    /// Nothing is left of what the buffer held.
    Overwrite,
}

impl Access {
    #[inline]
    pub fn writes(self) -> bool {
        self != Access::Read
    }
}

/// A buffer that a launch or a copy can reach.
#[derive(Clone, Copy)]
pub(crate) struct Use<'a> {
    pub history: &'a History,
    pub access: Access,
}

impl Use<'_> {
    #[inline]
    pub(super) fn flow(self) -> Flow {
        Flow { buffer: self.history.id, access: self.access }
    }
}

/// A [`Frontier`] that changes only under the schedule's lock, and so needs no ordering of its own.
#[derive(Default)]
struct SharedFrontier {
    timelines: AtomicU64,
    time: AtomicU64,
}

impl SharedFrontier {
    #[inline]
    fn get(&self) -> Frontier {
        Frontier { timelines: Timelines(self.timelines.load(Relaxed)), time: self.time.load(Relaxed) }
    }

    #[inline]
    fn set(&self, frontier: Frontier) {
        self.timelines.store(frontier.timelines.0, Relaxed);
        self.time.store(frontier.time, Relaxed);
    }
}

pub(crate) struct History {
    pub id: Id,
    /// The last write.
    write: SharedFrontier,
    /// The reads since then.
    reads: SharedFrontier,
    /// It covers the launches on other timelines that the last write's data came from, if their faults were not known.
    upstream: SharedFrontier,
    /// Whether a graph has ever used the buffer.
    captured: AtomicBool,
}

impl History {
    pub fn new(id: Id) -> History {
        let [write, reads, upstream] = Default::default();
        History { id, write, reads, upstream, captured: false.into() }
    }

    /// That of the next buffer in the same memory, which must wait for this one's work but has none of its faults.
    pub fn successor(&self) -> History {
        let next = History::new(Id::new());
        next.write.set(self.write.get());
        next.reads.set(self.reads.get());
        next
    }

    /// The work that must end before a read or a write.
    #[inline]
    pub fn rivals(&self, writes: bool) -> [Frontier; 2] {
        [self.write.get(), if writes { self.reads.get() } else { Frontier::default() }]
    }

    /// It covers each launch that the contents came from, and whose fault may not be known.
    #[inline]
    pub(super) fn sources(&self) -> [Frontier; 2] {
        [self.write.get(), self.upstream.get()]
    }

    /// For work that follows its rivals.
    #[inline]
    pub(super) fn stamp(&self, timeline: usize, time: u64, access: Access, upstream: Frontier) {
        if access.writes() {
            self.write.set(Frontier { timelines: Timelines::only(timeline), time });
            self.reads.set(Frontier::default());
            self.upstream.set(upstream);
        } else {
            let mut reads = self.reads.get();
            reads.include(timeline, time);
            self.reads.set(reads);
        }
    }

    /// The caller borrows the buffer as the graph will use it, so no rival work is under way on the host.
    pub fn capture(&self) {
        self.captured.store(true, Relaxed);
    }

    pub fn is_captured(&self) -> bool {
        self.captured.load(Relaxed)
    }
}
