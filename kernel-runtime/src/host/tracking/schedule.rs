//! Keeps the work on a GPU's streams in the order that its buffers need.
//!
//! A *timeline* is one of the driver's streams. Each piece of work gets a *time* from one counter, and stamps the
//! buffers that it uses with its timeline and time. Work on another timeline that conflicts with a stamp first waits
//! for a *mark*, which is an event on the stamp's timeline. Marks are recorded when they are needed, so work that
//! stays on its timeline costs no call of the driver.
//!
//! ```text
//! time 1, on A: write x            x was written on A at 1
//! time 2, on A: read x, write y    no wait
//! time 3, on B: read x             A is marked at 2, and B waits for that
//! time 4, on B: read y             no wait: B follows A up to 2
//! ```

use super::faults::{Faults, Flow, Id};
use super::history::{Access, Frontier, Timelines, Use};
use super::journal::Journal;
use super::records::{Failure, MAX_PENDING, Origin, Pending, Records, Staging};
use crate::driver::{Copying, Current, RawEvent, RawStream};
use crate::error::{Error, Result};
use crate::host::backend::gpu::{Gpu, RECORD_BYTES};
use std::collections::VecDeque;

pub(crate) const DEFAULT_TIMELINE: usize = 0;
/// For each [`Role`]. A GPU has at most 32 queues in hardware, and a [`Timelines`] holds 64.
const MAX_TIMELINES: usize = 31;
/// How many marks a timeline keeps. Without the right one, work waits for a later one.
const MAX_MARKS: usize = 16;

/// What a timeline is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Default,
    Stream,
    /// It does no work itself, but follows each piece that goes into another library's stream.
    #[cfg(feature = "cudarc-0_19")]
    Shadow,
}

/// Where work goes.
#[derive(Clone, Copy)]
pub(crate) struct Route {
    pub timeline: usize,
    /// Another library's stream, which gets the work in the timeline's stead. It may be gone, or mean another stream
    /// on another thread, by the time that something must wait for the work. So the timeline follows it at once.
    pub via: Option<RawStream>,
}

impl Route {
    pub const DEFAULT: Route = Route::to(DEFAULT_TIMELINE);

    pub const fn to(timeline: usize) -> Route {
        Route { timeline, via: None }
    }
}

/// A timeline's work up to a time.
#[derive(Clone, Copy)]
pub(crate) struct Point {
    pub timeline: usize,
    pub time: u64,
}

#[derive(Clone, Copy)]
pub(super) struct Mark {
    pub event: RawEvent,
    /// It follows the timeline's work up to this time.
    pub time: u64,
}

/// It lasts as long as the GPU, because stamps name it.
pub(super) struct Timeline {
    pub stream: RawStream,
    role: Role,
    users: usize,
    /// The time of its last work.
    pub last: u64,
    /// The host knows that its work up to this time has ended.
    pub done: u64,
    /// For each timeline, the time up to which this one's later work follows it.
    follows: [u64; 64],
    /// Oldest first.
    marks: VecDeque<Mark>,
    /// The launches since the last mark.
    unmarked: usize,
    pub records: Records,
}

pub(crate) struct Schedule {
    clock: u64,
    pub(super) timelines: Vec<Timeline>,
    staging: Staging,
    /// The event through which two streams follow each other, if one is another library's.
    bridge: Option<RawEvent>,
    pub(super) journal: Journal,
    pub(super) faults: Faults,
}

impl Schedule {
    pub(super) fn new(gpu: &Gpu) -> Result<Schedule> {
        let mut schedule = Schedule {
            clock: 0,
            timelines: Vec::new(),
            staging: Staging::new(gpu)?,
            bridge: None,
            journal: Journal::with_room(),
            faults: Faults::default(),
        };
        schedule.take_timeline(gpu, Role::Default)?;
        Ok(schedule)
    }

    /// A timeline that nobody uses, or else the one that fewest do.
    pub fn take_timeline(&mut self, gpu: &Gpu, role: Role) -> Result<usize> {
        let fitting = || (0..self.timelines.len()).filter(|&timeline| self.timelines[timeline].role == role);
        let least_used = fitting().min_by_key(|&timeline| self.timelines[timeline].users);
        if let Some(timeline) = least_used
            .filter(|&timeline| self.timelines[timeline].users == 0 || fitting().count() == MAX_TIMELINES)
        {
            self.timelines[timeline].users += 1;
            return Ok(timeline);
        }
        let records = Records::new(gpu)?;
        let stream =
            if role == Role::Default { RawStream::DEFAULT } else { gpu.context.enter()?.create_stream()? };
        self.timelines.push(Timeline {
            stream,
            role,
            users: 1,
            last: 0,
            done: 0,
            follows: [0; 64],
            marks: VecDeque::with_capacity(MAX_MARKS),
            unmarked: 0,
            records,
        });
        Ok(self.timelines.len() - 1)
    }

    pub fn leave_timeline(&mut self, timeline: usize) {
        self.timelines[timeline].users -= 1;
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
        // A timeline's own stream keeps its work in order.
        let in_order =
            if route.via.is_none() { Timelines::only(route.timeline) } else { Timelines::default() };
        for used in uses {
            for Frontier { timelines, time } in used.history.rivals(used.access.writes()) {
                for other in timelines.without(in_order) {
                    if time > self.timelines[other].done {
                        self.follow(current, route, other, time)?;
                    }
                }
            }
        }
        Ok(route.via.unwrap_or(self.timelines[route.timeline].stream))
    }

    /// Makes the later work of `route` wait for that of the timeline `other` up to `time`.
    #[inline(never)]
    fn follow(&mut self, current: &Current<'_>, route: Route, other: usize, time: u64) -> Result<()> {
        let time = time.min(self.timelines[other].last);
        let in_order = other == route.timeline || time <= self.timelines[route.timeline].follows[other];
        if time <= self.timelines[other].done || (in_order && route.via.is_none()) {
            return Ok(());
        }
        let mark = self.timelines[other].mark(current, time)?;
        match route.via {
            Some(stream) => current.follow(stream, mark.event),
            None => self.follow_event(
                current,
                route.timeline,
                mark.event,
                Point { timeline: other, time: mark.time },
            ),
        }
    }

    /// Makes the later work of the stream `behind` wait for all that is in the stream `ahead`.
    pub fn bridge(&mut self, current: &Current<'_>, ahead: RawStream, behind: RawStream) -> Result<()> {
        let event = *self.bridge.insert(self.bridge.map_or_else(|| current.create_event(false), Ok)?);
        current.record(event, ahead)?;
        current.follow(behind, event)
    }

    /// Makes another library's stream wait for all that is in `timeline`.
    #[cfg(feature = "cudarc-0_19")]
    pub fn lead(&mut self, current: &Current<'_>, timeline: usize, via: RawStream) -> Result<()> {
        self.bridge(current, self.timelines[timeline].stream, via)
    }

    /// Makes `timeline` wait for an event that [`record`](Self::record) put at `point`.
    pub fn follow_event(
        &mut self,
        current: &Current<'_>,
        timeline: usize,
        event: RawEvent,
        Point { timeline: other, time }: Point,
    ) -> Result<()> {
        let timeline = &mut self.timelines[timeline];
        current.follow(timeline.stream, event)?;
        timeline.follows[other] = timeline.follows[other].max(time);
        Ok(())
    }

    /// Puts `event` at the end of `timeline`, and gives that point.
    pub fn record(&self, current: &Current<'_>, timeline: usize, event: RawEvent) -> Result<Point> {
        current
            .record(event, self.timelines[timeline].stream)
            .map(|()| Point { timeline, time: self.timelines[timeline].last })
    }

    /// Makes the default timeline wait for each that has had work after the time `since`.
    pub fn gather(&mut self, current: &Current<'_>, since: u64) -> Result<()> {
        for other in 0..self.timelines.len() {
            if self.timelines[other].last > since {
                self.follow(current, Route::DEFAULT, other, u64::MAX)?;
            }
        }
        Ok(())
    }

    /// Notes work that was admitted and has been queued, and that has no fault record.
    pub fn queued<'a>(
        &mut self,
        current: &Current<'_>,
        route: Route,
        uses: impl Iterator<Item = Use<'a>> + Clone,
    ) -> Result<()> {
        self.shadow(current, route)?;
        self.add_step(route.timeline, uses.clone());
        self.stamp(route.timeline, uses);
        Ok(())
    }

    /// As `queued`, for a launch that was given [`next_record`](Self::next_record).
    #[inline]
    pub fn launched<'a>(
        &mut self,
        current: &Current<'_>,
        route: Route,
        origin: Origin,
        handle: Id,
        uses: impl Iterator<Item = Use<'a>> + Clone,
    ) -> Result<()> {
        // Its record is taken, whatever else fails.
        let shadowed = self.shadow(current, route);
        self.add_launch(route.timeline, origin, handle, uses.clone());
        self.stamp(route.timeline, uses);
        shadowed?;
        self.mark_if_due(current, route.timeline)
    }

    /// If the route is another library's stream, makes its timeline wait for all that is there.
    #[inline]
    pub fn shadow(&mut self, current: &Current<'_>, route: Route) -> Result<()> {
        let Some(via) = route.via else { return Ok(()) };
        // The work is under way, so if the timeline cannot wait for it, the host must.
        self.bridge(current, via, self.timelines[route.timeline].stream).or_else(|_| current.synchronize(via))
    }

    /// Gives a piece of work its time, and passes faults through it. A [`stamp`](Self::stamp) must follow.
    pub fn add_step<'a>(&mut self, timeline: usize, uses: impl Iterator<Item = Use<'a>> + Clone) {
        self.timelines[timeline].last = self.pass_faults(uses.map(Use::flow));
    }

    /// Lets faults follow `flows`, which happen at a new time, and gives that.
    pub(super) fn pass_faults(&mut self, flows: impl Iterator<Item = Flow> + Clone) -> u64 {
        self.clock += 1;
        self.faults.follow(flows.clone());
        if self.oldest_pending().is_some() {
            flows.for_each(|flow| self.journal.push(self.clock, flow));
        }
        self.clock
    }

    /// As `add_step`, for work that has the timeline's next record.
    #[inline]
    pub fn add_launch<'a>(
        &mut self,
        timeline: usize,
        origin: Origin,
        handle: Id,
        uses: impl Iterator<Item = Use<'a>> + Clone,
    ) {
        self.clock += 1;
        let time = self.clock;
        self.faults.follow(uses.clone().map(Use::flow));
        let mut has_outputs = false;
        uses.for_each(|used| {
            self.journal.push(time, used.flow());
            has_outputs |= used.access.writes();
        });
        let timeline = &mut self.timelines[timeline];
        timeline.last = time;
        timeline.unmarked += 1;
        timeline.records.add(Pending { origin, time, handle, has_outputs });
    }

    /// Notes in each buffer's history that the timeline's last work uses it.
    #[inline]
    pub fn stamp<'a>(&mut self, timeline: usize, uses: impl Iterator<Item = Use<'a>> + Clone) {
        let mut upstream = Frontier::default();
        uses.clone().filter(|used| used.access != Access::Overwrite).for_each(|input| {
            for Frontier { timelines, time } in input.history.sources() {
                for other in timelines.without(Timelines::only(timeline)) {
                    if self.timelines[other].records.oldest().is_some_and(|oldest| oldest <= time) {
                        upstream.include(other, time);
                    }
                }
            }
        });
        let time = self.timelines[timeline].last;
        uses.for_each(|used| used.history.stamp(timeline, time, used.access, upstream));
    }

    /// Marks the end of `timeline`, so that others can wait for this much of it and no more.
    #[inline(never)]
    pub fn mark(&mut self, current: &Current<'_>, timeline: usize) -> Result<()> {
        let timeline = &mut self.timelines[timeline];
        timeline.mark(current, timeline.last).map(drop)
    }

    /// Keeps a mark in the middle of the pending launches, for when their records run out.
    #[inline]
    pub fn mark_if_due(&mut self, current: &Current<'_>, timeline: usize) -> Result<()> {
        if self.timelines[timeline].unmarked >= MAX_PENDING / 2 {
            self.mark(current, timeline)
        } else {
            Ok(())
        }
    }

    /// The address of the fault record for the next launch on `timeline`, which has room.
    #[inline]
    pub fn next_record(&self, timeline: usize) -> u64 {
        self.timelines[timeline].records.next()
    }

    /// Queues a copy of some of the `count` records at `from` to those of `timeline`'s next launches, and says of
    /// how many. The caller adds that many launches before it lets go of the lock.
    ///
    /// # Safety
    ///
    /// The records stay as they are until the copy is made.
    pub unsafe fn copy_records(
        &mut self,
        gpu: &Gpu,
        timeline: usize,
        from: u64,
        count: usize,
    ) -> Result<usize> {
        let current = gpu.context.enter()?;
        let stream = self.timelines[timeline].stream;
        if !self.timelines[timeline].records.has_room(1) {
            current.synchronize(stream)?;
            self.timelines[timeline].done = self.timelines[timeline].last;
            self.read_records(gpu, timeline)?;
        }
        let records = &self.timelines[timeline].records;
        let count = count.min(records.free_in_a_row());
        // SAFETY: that many of the ring's records are free, and the caller vouches for the others.
        unsafe {
            current.queue_copy(stream, Copying::Within { to: records.next(), from }, count * RECORD_BYTES)
        }?;
        Ok(count)
    }

    /// Learns the faults of `timeline`'s launches that are known to have ended.
    pub(super) fn read_records(&mut self, gpu: &Gpu, timeline: usize) -> Result<()> {
        let Timeline { records, done, .. } = &mut self.timelines[timeline];
        let mut found = Vec::new();
        let read = records.read(gpu, &mut self.staging, *done, &mut found);
        let times: Vec<_> = found.iter().map(|failure| failure.time).collect();
        found.into_iter().for_each(|Failure { error, time, handle }| self.faults.add(time, error, handle));
        self.faults.extend(&times, self.journal.trace(&self.faults, &times));
        self.journal.forget_before(self.oldest_pending().unwrap_or(u64::MAX));
        read
    }

    /// Gives `handle`, and foreign memory, the fault of a launch that ran unseen.
    #[cfg(feature = "cudarc-0_19")]
    pub(super) fn add_foreign_fault(&mut self, error: Error, handle: Id) {
        self.clock += 1;
        self.faults.add(self.clock, error, handle);
        self.faults.extend(&[self.clock], [(Id::FOREIGN, vec![self.clock])].into());
    }

    /// For the end of the process: the faults that the user has not seen, known or not.
    pub(super) fn show_all(&mut self, gpu: &Gpu, errors: &mut Vec<Error>) -> Result<()> {
        errors.extend(self.faults.show_all());
        for timeline in &self.timelines {
            errors.extend(timeline.records.peek(gpu, &mut self.staging)?);
        }
        Ok(())
    }

    /// Frees the host's memory, once the context is gone.
    #[cfg(feature = "cudarc-0_19")]
    pub fn close(&mut self) {
        self.timelines = Vec::new();
        self.journal = Journal::default();
    }

    fn oldest_pending(&self) -> Option<u64> {
        self.timelines.iter().filter_map(|timeline| timeline.records.oldest()).min()
    }
}

impl Timeline {
    /// The earliest mark that follows the work up to `time`.
    pub fn find_mark(&self, time: u64) -> Option<Mark> {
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
