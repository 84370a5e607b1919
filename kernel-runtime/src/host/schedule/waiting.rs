//! Makes the host wait for a GPU's lanes. The lock is let go meanwhile, so that other threads can queue work.

use super::{Lanes, MAX_PENDING, Schedule};
use crate::driver::Copying;
use crate::error::Result;
use crate::host::gpu::Gpu;
use crate::host::ledger::Ledger;
use std::sync::{Mutex, MutexGuard};

/// With this many notes, the launches that they are kept for are waited for.
const MAX_JOURNAL: usize = 4 * MAX_PENDING;

impl Gpu {
    fn existing(&self, lanes: Lanes) -> impl Iterator<Item = usize> {
        let count = self.schedule().lanes.len();
        lanes.take_while(move |&lane| lane < count)
    }

    /// Waits for the work of `lanes` up to `time`.
    pub(in crate::host) fn wait(&self, lanes: Lanes, time: u64) -> Result<()> {
        self.existing(lanes).try_for_each(|lane| {
            let schedule = self.schedule();
            let time = time.min(schedule.lanes[lane].last);
            if time <= schedule.lanes[lane].done {
                return Ok(());
            }
            let mark = schedule.lanes[lane].find_mark(time);
            drop(schedule);
            let Some(mark) = mark else { return self.drain(lane) };
            // If the event is used again meanwhile, it moves to a later point of the same lane.
            self.context.enter()?.wait_for(mark.event)?;
            self.reached((lane, mark.time));
            Ok(())
        })
    }

    /// Waits for all that is in a lane's stream.
    pub(in crate::host) fn drain(&self, lane: usize) -> Result<()> {
        let schedule = self.schedule();
        let (stream, last) = (schedule.lanes[lane].stream, schedule.lanes[lane].last);
        drop(schedule);
        self.context.enter()?.synchronize(stream)?;
        self.reached((lane, last));
        Ok(())
    }

    /// Whether a lane's work up to a time is known to have ended.
    pub(in crate::host) fn has_ended(&self, lane: usize, time: u64) -> bool {
        let lane = &self.schedule().lanes[lane];
        time.min(lane.last) <= lane.done
    }

    /// Makes a copy beside the work of the lanes, and waits for it.
    ///
    /// # Safety
    ///
    /// Both sides are good for that many bytes, and no work that has yet to end uses them.
    pub(in crate::host) unsafe fn copy_aside(&self, copying: Copying, bytes: usize) -> Result<()> {
        let (current, stream) = (self.context.enter()?, self.schedule().reader.stream);
        // SAFETY: the contract is the same.
        unsafe { current.queue_copy(stream, copying, bytes) }?;
        current.synchronize(stream)
    }

    /// Notes that a lane's work up to a time has ended.
    pub(in crate::host) fn reached(&self, (lane, time): (usize, u64)) {
        let done = &mut self.schedule().lanes[lane].done;
        *done = time.max(*done);
    }

    /// Waits for the launches of `lanes` up to `time`, and moves their faults into the ledger.
    #[inline(never)]
    pub(in crate::host) fn settle(&self, ledger: &Mutex<Ledger>, lanes: Lanes, time: u64) -> Result<()> {
        self.existing(lanes).try_for_each(|lane| {
            let Some(time) = self.schedule().lanes[lane].records.last_until(time) else { return Ok(()) };
            self.wait(Lanes::only(lane), time)?;
            self.schedule().read_records(&self.context.enter()?, ledger, lane)
        })
    }

    /// Moves the faults of the lanes whose work has all ended into the ledger, unless another thread is in the way.
    pub(in crate::host) fn settle_idle_lanes(&self, ledger: &Mutex<Ledger>) -> Result<()> {
        let Some(mut schedule) = self.try_schedule() else { return Ok(()) };
        for index in 0..schedule.lanes.len() {
            let lane = &mut schedule.lanes[index];
            if lane.records.oldest().is_some() && self.context.enter()?.is_idle(lane.stream)? {
                lane.done = lane.last;
                schedule.read_records(&self.context.enter()?, ledger, index)?;
            }
        }
        Ok(())
    }

    /// The schedule, once `lane` has fault records for this many launches, or for half of all that it can have.
    #[inline]
    pub(in crate::host) fn schedule_with_room(
        &self,
        ledger: &Mutex<Ledger>,
        lane: usize,
        launches: usize,
        owners: usize,
    ) -> Result<MutexGuard<'_, Schedule>> {
        loop {
            let schedule = self.schedule();
            let records = &schedule.lanes[lane].records;
            if records.has_room(launches.min(MAX_PENDING / 2), owners) {
                return Ok(schedule);
            }
            let oldest = records.oldest().unwrap_or_default();
            drop(schedule);
            self.settle(ledger, Lanes::only(lane), oldest)?;
        }
    }

    /// Keeps the journal from growing for ever behind a launch that nobody waits for.
    pub(in crate::host) fn bound_journal(&self, ledger: &Mutex<Ledger>) -> Result<()> {
        let schedule = self.schedule();
        if schedule.journal.len() < MAX_JOURNAL {
            return Ok(());
        }
        let middle = schedule.journal[MAX_JOURNAL / 2].0;
        drop(schedule);
        self.settle(ledger, Lanes::ALL, middle)
    }
}
