//! The faults that are known, and the handles and buffers that have yet to return each.
//!
//! A fault starts at its launch's handle and at the buffers that the launch could write. Later work gives each buffer
//! that it writes the faults of all that it could read:
//!
//! | Call | `dev` | `x` | `y` | `z` |
//! | --- | --- | --- | --- | --- |
//! | `first(&mut x)` panics | F | F | | |
//! | `second(&x, &mut y, &mut z)` | F | F | F | F |
//! | `x.fill(0)` overwrites all of `x` | F | | F | F |
//! | `y.to_vec()` returns F, so `synchronize` need not | | | | F |
//!
//! `synchronize` returning a fault takes it from all. One that is left nowhere, and was never returned, is printed.
//! A fault is named by the time of its launch.

use super::history::Access;
use crate::error::{Error, Result};
use crate::host::tell_user;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicU64, Ordering};

/// How many uncollected faults are printed in full at a time.
const MAX_PRINTED: usize = 8;
/// A buffer keeps this many of its oldest faults, and the newest of each handle.
const MAX_PER_BUFFER: usize = 64;
/// A handle with more faults than this lets go of the older half.
const MAX_PER_HANDLE: usize = 1 << 16;

/// Names a handle or a buffer. Never reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Id(u64);

impl Id {
    /// All memory of other libraries, as one buffer, since they copy within it unseen.
    pub const FOREIGN: Id = Id(0);

    pub fn new() -> Id {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Id(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// What a piece of work does to one buffer.
#[derive(Clone, Copy)]
pub(super) struct Flow {
    pub buffer: Id,
    pub access: Access,
}

/// The faults of each buffer that has any, oldest first.
pub(super) type Reach = BTreeMap<Id, Vec<u64>>;

struct Known {
    error: Error,
    /// The handle that has yet to return it.
    handle: Option<Id>,
    /// How many buffers have it.
    buffers: usize,
    /// Whether the user has seen it.
    shown: bool,
}

#[derive(Default)]
pub(crate) struct Faults {
    known: BTreeMap<u64, Known>,
    /// It has each handle that is alive.
    handles: BTreeMap<Id, BTreeSet<u64>>,
    /// It may still name faults that are settled.
    buffers: Reach,
    /// The faults that have been left nowhere, and are yet to be printed.
    orphans: Vec<Error>,
}

impl Faults {
    pub fn open_handle(&mut self, handle: Id) {
        self.handles.insert(handle, BTreeSet::new());
    }

    pub fn close_handle(&mut self, handle: Id) {
        self.handles.remove(&handle).into_iter().flatten().for_each(|time| self.detach(time));
        self.print_orphans();
    }

    /// Gives the fault of the launch at `time` to its handle. [`extend`](Self::extend) must follow.
    pub(super) fn add(&mut self, time: u64, error: Error, handle: Id) {
        let times = self.handles.get_mut(&handle);
        self.known.insert(
            time,
            Known { error, handle: times.is_some().then_some(handle), buffers: 0, shown: false },
        );
        let Some(times) = times else { return };
        times.insert(time);
        if times.len() > MAX_PER_HANDLE {
            let older: Vec<_> = (0..MAX_PER_HANDLE / 2).filter_map(|_| times.pop_first()).collect();
            older.into_iter().for_each(|time| self.detach(time));
        }
    }

    /// Gives buffers the faults that were just `added`, as far as those have come.
    pub(super) fn extend(&mut self, added: &[u64], reach: Reach) {
        for (buffer, mut times) in reach {
            times.extend(self.buffers.get(&buffer).into_iter().flatten());
            self.assign(buffer, self.tidy(times));
        }
        added.iter().for_each(|&time| self.forget_if_unreachable(time));
        self.print_orphans();
    }

    /// Passes the known faults through one piece of work.
    #[inline]
    pub(super) fn follow(&mut self, flows: impl Iterator<Item = Flow> + Clone) {
        if !self.buffers.is_empty() {
            self.follow_slowly(flows);
        }
    }

    #[cold]
    fn follow_slowly(&mut self, flows: impl Iterator<Item = Flow> + Clone) {
        let times = self.inherited(&self.buffers, flows.clone(), None);
        flows.filter(|flow| flow.access.writes()).for_each(|flow| self.assign(flow.buffer, times.clone()));
        self.print_orphans();
    }

    /// The faults of a piece of work's outputs: its `own`, and those that `reach` has for its inputs.
    pub(super) fn inherited(
        &self,
        reach: &Reach,
        flows: impl Iterator<Item = Flow>,
        own: Option<u64>,
    ) -> Vec<u64> {
        let inputs = flows.filter(|flow| flow.access != Access::Overwrite);
        self.tidy(inputs.filter_map(|flow| reach.get(&flow.buffer)).flatten().copied().chain(own).collect())
    }

    /// Sorts and bounds a buffer's faults. A handle settles its faults in order, so a buffer that keeps the newest
    /// of each handle has a fault for as long as it would with all of them.
    fn tidy(&self, mut times: Vec<u64>) -> Vec<u64> {
        times.sort();
        times.dedup();
        times.retain(|time| self.known.contains_key(time));
        if times.len() > MAX_PER_BUFFER {
            let newest: BTreeMap<_, _> =
                times.drain(MAX_PER_BUFFER..).map(|time| (self.known[&time].handle, time)).collect();
            times.extend(newest.into_values());
            times.sort();
        }
        times
    }

    fn assign(&mut self, buffer: Id, times: Vec<u64>) {
        for time in &times {
            self.known.entry(*time).and_modify(|known| known.buffers += 1);
        }
        let before =
            if times.is_empty() { self.buffers.remove(&buffer) } else { self.buffers.insert(buffer, times) };
        for time in before.into_iter().flatten() {
            self.known.entry(time).and_modify(|known| known.buffers -= 1);
            self.forget_if_unreachable(time);
        }
    }

    /// The buffer's oldest fault, which it keeps.
    #[cfg(feature = "nccl")]
    pub fn peek(&self, buffer: Id) -> Option<Error> {
        self.oldest(buffer).map(|time| self.known[&time].error.clone())
    }

    fn oldest(&self, buffer: Id) -> Option<u64> {
        self.buffers.get(&buffer)?.iter().copied().find(|time| self.known.contains_key(time))
    }

    /// Fails with the buffer's oldest fault, which other buffers keep.
    pub fn take_from_buffer(&mut self, buffer: Id) -> Result<()> {
        let Some(time) = self.oldest(buffer) else { return Ok(()) };
        // No read of foreign memory returns a fault, so one that is there stays with the handle.
        let is_foreign = self.buffers.get(&Id::FOREIGN).is_some_and(|times| times.contains(&time));
        let known = self.known.get_mut(&time).expect("it was just found");
        let error = known.error.clone();
        known.shown = true;
        match known.handle {
            Some(_) if is_foreign => {}
            None if is_foreign => self.remove_from(Id::FOREIGN, time),
            Some(handle) => {
                known.handle = None;
                self.handles.entry(handle).and_modify(|times| _ = times.remove(&time));
            }
            None => {}
        }
        self.remove_from(buffer, time);
        Err(error)
    }

    fn remove_from(&mut self, buffer: Id, time: u64) {
        let others = self.buffers[&buffer].iter().copied().filter(|&other| other != time).collect();
        self.assign(buffer, self.tidy(others));
    }

    /// Fails with the handle's oldest fault, and settles that for all buffers.
    pub fn take_from_handle(&mut self, handle: Id) -> Result<()> {
        let oldest = self.handles.get_mut(&handle).and_then(BTreeSet::pop_first);
        let Some(known) = oldest.and_then(|time| self.known.remove(&time)) else { return Ok(()) };
        if self.known.is_empty() {
            self.buffers.clear();
        }
        Err(known.error)
    }

    fn detach(&mut self, time: u64) {
        self.known.entry(time).and_modify(|known| known.handle = None);
        self.forget_if_unreachable(time);
    }

    fn forget_if_unreachable(&mut self, time: u64) {
        if self.known.get(&time).is_some_and(|known| known.handle.is_none() && known.buffers == 0) {
            self.orphans
                .extend(self.known.remove(&time).filter(|known| !known.shown).map(|known| known.error));
        }
    }

    fn print_orphans(&mut self) {
        print_uncollected(&std::mem::take(&mut self.orphans));
    }

    /// The faults that the user has not seen, for the end of the process. Other threads' reads still return them.
    pub(super) fn show_all(&mut self) -> Vec<Error> {
        let unseen = self.known.values_mut().filter_map(|known| {
            let was_shown = std::mem::replace(&mut known.shown, true);
            (!was_shown).then(|| known.error.clone())
        });
        unseen.collect()
    }
}

pub(super) fn print_uncollected(errors: &[Error]) {
    for error in errors.iter().take(MAX_PRINTED) {
        tell_user(format_args!("error: a fault was never collected: {error}"));
    }
    if errors.len() > MAX_PRINTED {
        tell_user(format_args!("error: {} more faults were never collected", errors.len() - MAX_PRINTED));
    }
    if !errors.is_empty() {
        tell_user(format_args!(
            "help: call `synchronize` on the device or stream to get a fault as an `Err`"
        ));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A launch at `time` that reads `input`, writes `output` and panics.
    fn fail(faults: &mut Faults, time: u64, handle: Id, input: Id, output: Id) {
        let flows =
            [Flow { buffer: input, access: Access::Read }, Flow { buffer: output, access: Access::Write }];
        faults.follow(flows.into_iter());
        faults.add(time, Error::invalid(time.to_string()), handle);
        faults.extend(&[time], Reach::from([(output, vec![time])]));
    }

    #[test]
    fn a_pipeline_that_keeps_failing_takes_bounded_memory() {
        let mut faults = Faults::default();
        let [handle, input, output] = [(); 3].map(|()| Id::new());
        faults.open_handle(handle);
        (0..200).for_each(|time| fail(&mut faults, time, handle, input, output));
        assert_eq!(faults.buffers[&output].len(), MAX_PER_BUFFER + 1);
        for time in 200..MAX_PER_HANDLE as u64 + 10 {
            faults.follow([Flow { buffer: output, access: Access::Overwrite }].into_iter());
            fail(&mut faults, time, handle, input, output);
        }
        assert_eq!(faults.known.len(), MAX_PER_HANDLE / 2 + 10);
    }

    #[test]
    fn a_buffer_with_too_many_faults_fails_until_the_last_is_settled() {
        let mut faults = Faults::default();
        let [one, other, input, output] = [(); 4].map(|()| Id::new());
        faults.open_handle(one);
        faults.open_handle(other);
        (0..300)
            .for_each(|time| fail(&mut faults, time, if time == 200 { other } else { one }, input, output));
        assert_eq!(std::iter::from_fn(|| faults.take_from_handle(one).err()).count(), 299);
        assert_eq!(faults.take_from_buffer(output).unwrap_err().to_string(), "200");
        assert!(faults.known.is_empty() && faults.buffers.is_empty());
    }
}
