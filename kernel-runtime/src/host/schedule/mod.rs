//! Keeps the work on a GPU's streams in the order that its buffers need.
//!
//! A *lane* is one of the driver's streams. Each piece of work gets a *time* from one counter, and stamps the
//! allocations that it uses with its lane and time. Work in another lane that conflicts with a stamp first
//! waits for a *mark*, which is an event in the stamp's lane. Marks are recorded when they are needed, so work
//! that stays in its lane costs no call of the driver.

mod records;
mod usage;
mod waiting;

pub(super) use records::RECORD_BYTES;
pub(super) use usage::{Lanes, Usage, Use};

use super::launch::Launch;
use super::ledger::{Ledger, Note, Owner};
use super::lock;
use crate::driver::{Copying, Current, RawEvent, RawStream};
use crate::error::Result;
use records::{MAX_PENDING, Reader, Records};
use std::collections::VecDeque;
use std::sync::Mutex;

pub(super) const DEFAULT_LANE: usize = 0;
/// For each [`Role`]. A GPU has at most 32 queues in hardware, and a [`Lanes`] holds 64.
const MAX_LANES: usize = 31;
/// How many marks a lane keeps. Without the right one, work waits for a later one.
const MAX_MARKS: usize = 16;

/// What a lane is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Default,
    Stream,
    /// It does no work itself, but follows each piece that goes into another library's stream.
    #[cfg(feature = "cudarc-0_19")]
    Shadow,
}

/// Where work goes.
#[derive(Clone, Copy)]
pub(super) struct Route {
    pub lane: usize,
    /// Another library's stream, which gets the work in the lane's stead. It may be gone, or mean another stream
    /// on another thread, by the time that something must wait for the work. So the lane follows it at once.
    pub via: Option<RawStream>,
}

impl Route {
    pub const DEFAULT: Route = Route::to(DEFAULT_LANE);

    pub const fn to(lane: usize) -> Route {
        Route { lane, via: None }
    }
}

#[derive(Clone, Copy)]
struct Mark {
    event: RawEvent,
    /// It follows the lane's work up to this time.
    time: u64,
}

/// It lasts as long as the GPU, because stamps name it.
struct Lane {
    stream: RawStream,
    role: Role,
    users: usize,
    /// The time of its last work.
    last: u64,
    /// The host knows that its work up to this time has ended.
    done: u64,
    /// For each lane, the time up to which this one's later work follows it.
    follows: [u64; 64],
    /// Oldest first.
    marks: VecDeque<Mark>,
    /// The launches since the last mark.
    unmarked: usize,
    records: Records,
}

pub(super) struct Schedule {
    clock: u64,
    lanes: Vec<Lane>,
    reader: Reader,
    /// The event through which a lane and another library's stream follow each other.
    bridge: Option<RawEvent>,
    /// What the faults of pending launches will have missed, with the times.
    journal: VecDeque<(u64, Note)>,
}

impl Schedule {
    pub fn new(current: &Current<'_>) -> Result<Schedule> {
        let reader = Reader::new(current)?;
        let mut schedule =
            Schedule { clock: 0, lanes: Vec::new(), reader, bridge: None, journal: VecDeque::new() };
        schedule.take_lane(current, Role::Default)?;
        Ok(schedule)
    }

    /// A lane that nobody uses, or else the one that fewest do.
    pub fn take_lane(&mut self, current: &Current<'_>, role: Role) -> Result<usize> {
        let fitting = || (0..self.lanes.len()).filter(|&lane| self.lanes[lane].role == role);
        let least_used = fitting().min_by_key(|&lane| self.lanes[lane].users);
        if let Some(lane) =
            least_used.filter(|&lane| self.lanes[lane].users == 0 || fitting().count() == MAX_LANES)
        {
            self.lanes[lane].users += 1;
            return Ok(lane);
        }
        let records = Records::new(current, &self.reader)?;
        let stream = if role == Role::Default { RawStream::DEFAULT } else { current.create_stream()? };
        let (follows, marks) = ([0; 64], VecDeque::with_capacity(MAX_MARKS));
        self.lanes.push(Lane {
            stream,
            role,
            users: 1,
            last: 0,
            done: 0,
            follows,
            marks,
            unmarked: 0,
            records,
        });
        Ok(self.lanes.len() - 1)
    }

    pub fn leave_lane(&mut self, lane: usize) {
        self.lanes[lane].users -= 1;
    }

    pub fn now(&self) -> u64 {
        self.clock
    }

    /// Makes `route` wait for the earlier work that conflicts with `uses`, and gives the stream for the new.
    #[inline]
    pub fn admit<'a>(
        &mut self,
        current: &Current<'_>,
        route: Route,
        uses: impl Iterator<Item = Use<'a>>,
    ) -> Result<RawStream> {
        // A lane's own stream keeps its work in order.
        let in_order = if route.via.is_none() { Lanes::only(route.lane) } else { Lanes::default() };
        for used in uses {
            for (lanes, time) in used.allocation.usage.rivals(used.writes) {
                for other in lanes.without(in_order) {
                    if time > self.lanes[other].done {
                        self.follow(current, route, other, time)?;
                    }
                }
            }
        }
        Ok(route.via.unwrap_or(self.lanes[route.lane].stream))
    }

    /// Makes the later work of `route` wait for that of the lane `other` up to `time`.
    #[inline(never)]
    fn follow(&mut self, current: &Current<'_>, route: Route, other: usize, time: u64) -> Result<()> {
        let time = time.min(self.lanes[other].last);
        let in_order = other == route.lane || time <= self.lanes[route.lane].follows[other];
        if time <= self.lanes[other].done || (in_order && route.via.is_none()) {
            return Ok(());
        }
        let mark = self.lanes[other].mark(current, time)?;
        match route.via {
            Some(stream) => current.follow(stream, mark.event),
            None => self.follow_event(current, route.lane, mark.event, (other, mark.time)),
        }
    }

    /// Makes the later work of the stream `behind` wait for all that is in the stream `ahead`.
    fn bridge(&mut self, current: &Current<'_>, ahead: RawStream, behind: RawStream) -> Result<()> {
        let event = *self.bridge.insert(self.bridge.map_or_else(|| current.create_event(false), Ok)?);
        current.record(event, ahead)?;
        current.follow(behind, event)
    }

    /// Makes another library's stream wait for all that is in `lane`.
    #[cfg(feature = "cudarc-0_19")]
    pub fn lead(&mut self, current: &Current<'_>, lane: usize, via: RawStream) -> Result<()> {
        self.bridge(current, self.lanes[lane].stream, via)
    }

    /// Makes `lane` wait for an event that [`record`](Self::record) put at `point`.
    pub fn follow_event(
        &mut self,
        current: &Current<'_>,
        lane: usize,
        event: RawEvent,
        (other, time): (usize, u64),
    ) -> Result<()> {
        let lane = &mut self.lanes[lane];
        current.follow(lane.stream, event)?;
        lane.follows[other] = lane.follows[other].max(time);
        Ok(())
    }

    /// Puts `event` at the end of `lane`, and gives that point.
    pub fn record(&self, current: &Current<'_>, lane: usize, event: RawEvent) -> Result<(usize, u64)> {
        current.record(event, self.lanes[lane].stream).map(|()| (lane, self.lanes[lane].last))
    }

    /// Makes the default lane wait for each that has had work after the time `since`.
    pub fn gather(&mut self, current: &Current<'_>, since: u64) -> Result<()> {
        for other in 0..self.lanes.len() {
            if self.lanes[other].last > since {
                self.follow(current, Route::DEFAULT, other, u64::MAX)?;
            }
        }
        Ok(())
    }

    /// Notes work that was admitted and has been queued, and gives its time.
    #[inline]
    pub fn stamp<'a>(
        &mut self,
        current: &Current<'_>,
        route: Route,
        uses: impl Iterator<Item = Use<'a>>,
    ) -> Result<u64> {
        if let Some(via) = route.via {
            self.shadow(current, route.lane, via)?;
        }
        Ok(self.stamp_lane(route.lane, uses))
    }

    /// Makes `lane` wait for all that is in another library's stream.
    #[inline(never)]
    fn shadow(&mut self, current: &Current<'_>, lane: usize, via: RawStream) -> Result<()> {
        // The work is under way, so if the lane cannot wait for it, the host must.
        self.bridge(current, via, self.lanes[lane].stream).or_else(|_| current.synchronize(via))
    }

    /// As `stamp`, for work that is in the lane's own stream.
    #[inline]
    pub fn stamp_lane<'a>(&mut self, lane: usize, uses: impl Iterator<Item = Use<'a>>) -> u64 {
        let time = self.tick(lane);
        uses.for_each(|used| used.allocation.usage.stamp(lane, time, used.writes));
        time
    }

    /// A time for new work in `lane`.
    #[inline]
    pub fn tick(&mut self, lane: usize) -> u64 {
        self.clock += 1;
        self.lanes[lane].last = self.clock;
        self.clock
    }

    /// Marks the end of `lane`, so that others can wait for this much of it and no more.
    #[inline(never)]
    pub fn mark(&mut self, current: &Current<'_>, lane: usize) -> Result<()> {
        let lane = &mut self.lanes[lane];
        lane.mark(current, lane.last).map(drop)
    }

    /// The address of `count` fault records that are no lane's.
    #[cfg(feature = "cudarc-0_19")]
    pub fn new_records(&self, current: &Current<'_>, count: usize) -> Result<u64> {
        self.reader.new_records(current, count)
    }

    /// The address of the fault record for the next launch in `lane`, which has room.
    #[inline]
    pub fn next_record(&self, lane: usize) -> u64 {
        self.lanes[lane].records.next().0
    }

    /// Notes a launch that was given [`next_record`](Self::next_record).
    #[inline]
    pub fn launched(&mut self, current: &Current<'_>, launch: &Launch<'_>) -> Result<()> {
        let Route { lane, via } = launch.route;
        via.map_or(Ok(()), |via| self.shadow(current, lane, via))?;
        let time = self.tick(lane);
        let stamped = launch.uses().inspect(|used| used.allocation.usage.stamp(lane, time, used.writes));
        self.lanes[lane].add_pending(launch, time, stamped);
        self.mark_if_due(current, lane)
    }

    /// As `launched`, for a launch within work that is stamped as a whole.
    pub fn add_pending(&mut self, launch: &Launch<'_>, time: u64) {
        self.lanes[launch.route.lane].add_pending(launch, time, launch.uses());
    }

    /// Keeps a mark in the middle of the pending launches, for when their records run out.
    #[inline]
    pub fn mark_if_due(&mut self, current: &Current<'_>, lane: usize) -> Result<()> {
        if self.lanes[lane].unmarked >= MAX_PENDING / 2 { self.mark(current, lane) } else { Ok(()) }
    }

    /// Queues a copy of some of the `count` records at `from` to those of `lane`'s next launches, and says of
    /// how many. The caller adds that many launches before it lets go of the lock.
    ///
    /// # Safety
    ///
    /// The records stay as they are until the copy is made.
    pub unsafe fn copy_records(
        &mut self,
        current: &Current<'_>,
        ledger: &Mutex<Ledger>,
        lane: usize,
        from: u64,
        count: usize,
    ) -> Result<usize> {
        if self.lanes[lane].records.next().1 == 0 {
            current.synchronize(self.lanes[lane].stream)?;
            self.lanes[lane].done = self.lanes[lane].last;
            self.read_records(current, ledger, lane)?;
        }
        let (to, room) = self.lanes[lane].records.next();
        let count = count.min(room);
        // SAFETY: that many of the ring's records are free, and the caller vouches for the others.
        unsafe {
            current.queue_copy(self.lanes[lane].stream, Copying::Within { to, from }, count * RECORD_BYTES)
        }?;
        Ok(count)
    }

    /// Moves the faults of `lane`'s launches that are known to have ended into the ledger.
    fn read_records(&mut self, current: &Current<'_>, ledger: &Mutex<Ledger>, lane: usize) -> Result<()> {
        let Lane { records, done, .. } = &mut self.lanes[lane];
        records.read(current, &mut self.reader, *done, |time, error, mut owners| {
            self.journal.iter().filter(|entry| entry.0 >= time).for_each(|entry| entry.1.apply(&mut owners));
            lock(ledger).add(time, error, owners);
        })?;
        let oldest = self.oldest_pending().unwrap_or(u64::MAX);
        self.journal.drain(..self.journal.partition_point(|entry| entry.0 < oldest));
        lock(ledger).report_orphans();
        Ok(())
    }

    fn oldest_pending(&self) -> Option<u64> {
        self.lanes.iter().filter_map(|lane| lane.records.oldest()).min()
    }

    /// Applies `note` to the faults of all launches so far, known or not.
    pub fn note(&mut self, ledger: &Mutex<Ledger>, note: Note) {
        lock(ledger).apply(note);
        if self.oldest_pending().is_some() {
            self.journal.push_back((self.clock, note));
        }
    }

    /// Whether a pending launch has no owner but `owner`.
    pub fn has_sole_owner(&self, owner: Owner) -> bool {
        self.lanes.iter().any(|lane| lane.records.has_sole_owner(owner))
    }
}

impl Lane {
    /// It goes through all of `uses`, which are the launch's.
    #[inline]
    fn add_pending<'a>(&mut self, launch: &Launch<'_>, time: u64, uses: impl Iterator<Item = Use<'a>>) {
        let written = uses.filter(|used| used.writes).map(|used| {
            used.allocation.usage.suspect(Lanes::only(launch.route.lane));
            used.allocation.owner
        });
        self.records.add(launch.kernel, time, launch.device.owner, written);
        self.unmarked += 1;
    }

    /// The earliest mark that follows the work up to `time`.
    fn find_mark(&self, time: u64) -> Option<Mark> {
        self.marks.iter().find(|mark| mark.time >= time).copied()
    }

    fn mark(&mut self, current: &Current<'_>, time: u64) -> Result<Mark> {
        if let Some(mark) = self.find_mark(time) {
            return Ok(mark);
        }
        let oldest = if self.marks.len() == MAX_MARKS { self.marks.pop_front() } else { None };
        let event = oldest.map_or_else(|| current.create_event(false), |mark| Ok(mark.event))?;
        current.record(event, self.stream)?;
        let mark = Mark { event, time: self.last };
        self.marks.push_back(mark);
        self.unmarked = 0;
        Ok(mark)
    }
}
