//! A GPU with its schedule. It makes the host wait for timelines, and lets go of the lock meanwhile, so that other
//! threads can queue work.

use super::faults::Id;
use super::history::{History, Timelines};
use super::output::Output;
use super::records::MAX_PENDING;
use super::schedule::{Point, Schedule};
use crate::error::Result;
use crate::host::backend::gpu::Gpu;
use crate::host::lock;
use std::sync::{Mutex, MutexGuard};

pub(crate) struct Scheduler {
    pub gpu: Gpu,
    /// Locked after `output` and `captured`.
    schedule: Mutex<Schedule>,
    pub output: Output,
    #[cfg(feature = "cudarc-0_19")]
    pub captured: Mutex<super::captured::Captured>,
    /// That of other libraries' memory. It carries faults, and orders nothing.
    pub foreign: History,
}

impl Scheduler {
    pub(super) fn new(gpu: Gpu) -> Result<Scheduler> {
        Ok(Scheduler {
            schedule: Mutex::new(Schedule::new(&gpu)?),
            gpu,
            output: Output::default(),
            #[cfg(feature = "cudarc-0_19")]
            captured: Mutex::default(),
            foreign: History::new(Id::FOREIGN),
        })
    }

    #[inline]
    pub fn schedule(&self) -> MutexGuard<'_, Schedule> {
        lock(&self.schedule)
    }

    fn existing(&self, timelines: Timelines) -> impl Iterator<Item = usize> {
        let count = self.schedule().timelines.len();
        timelines.take_while(move |&timeline| timeline < count)
    }

    /// Waits for the work of `timelines` up to `time`.
    pub fn wait(&self, timelines: Timelines, time: u64) -> Result<()> {
        self.existing(timelines).try_for_each(|timeline| {
            let schedule = self.schedule();
            let state = &schedule.timelines[timeline];
            let time = time.min(state.last);
            if time <= state.done {
                return Ok(());
            }
            let mark = state.find_mark(time);
            drop(schedule);
            let Some(mark) = mark else { return self.drain(timeline) };
            // If the event is used again meanwhile, it moves to a later point of the same timeline.
            self.gpu.context.enter()?.wait_for(mark.event)?;
            self.reached(Point { timeline, time: mark.time });
            Ok(())
        })
    }

    /// Waits until the host could read a buffer, or write it.
    pub fn wait_for_rivals(&self, history: &History, writes: bool) -> Result<()> {
        history.rivals(writes).into_iter().try_for_each(|rivals| self.wait(rivals.timelines, rivals.time))
    }

    /// Waits for all that is in a timeline's stream, even what another library has put there.
    pub fn drain(&self, timeline: usize) -> Result<()> {
        let current = self.gpu.context.enter()?;
        let schedule = self.schedule();
        let stream = schedule.timelines[timeline].stream;
        let time = schedule.timelines[timeline].last;
        drop(schedule);
        current.synchronize(stream)?;
        self.reached(Point { timeline, time });
        Ok(())
    }

    /// Whether the work up to `point` is known to have ended.
    pub(super) fn has_ended(&self, point: Point) -> bool {
        let timeline = &self.schedule().timelines[point.timeline];
        point.time.min(timeline.last) <= timeline.done
    }

    /// Notes that the work up to `point` has ended.
    pub fn reached(&self, point: Point) {
        let done = &mut self.schedule().timelines[point.timeline].done;
        *done = point.time.max(*done);
    }

    /// Waits for the launches of `timelines` up to `time`, and learns their faults.
    #[inline(never)]
    pub fn resolve(&self, timelines: Timelines, time: u64) -> Result<()> {
        self.existing(timelines).try_for_each(|timeline| {
            let Some(time) = self.schedule().timelines[timeline].records.last_until(time) else {
                return Ok(());
            };
            self.wait(Timelines::only(timeline), time)?;
            self.schedule().read_records(&self.gpu, timeline)
        })
    }

    /// The schedule, once `timeline` has fault records for this many launches, or for half of all that it can have,
    /// and the journal has room for this many uses of buffers.
    #[inline]
    pub fn schedule_with_room(
        &self,
        timeline: usize,
        launches: usize,
        uses: usize,
    ) -> Result<MutexGuard<'_, Schedule>> {
        loop {
            let schedule = self.schedule();
            let records = &schedule.timelines[timeline].records;
            let (timelines, time) = if !records.has_room(launches.min(MAX_PENDING / 2)) {
                (Timelines::only(timeline), records.oldest().unwrap_or_default())
            } else if let Some(middle) = schedule.journal.overflow(uses) {
                (Timelines::ALL, middle)
            } else {
                return Ok(schedule);
            };
            drop(schedule);
            self.resolve(timelines, time)?;
        }
    }
}
