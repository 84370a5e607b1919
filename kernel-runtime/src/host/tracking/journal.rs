//! What has been done to which buffers since the oldest launch whose fault is not known yet.
//!
//! The host queues work long before it learns that a launch has panicked. It then walks the journal from that launch
//! on, and so gives the fault to the buffers that would have it if it had been known at once:
//!
//! ```text
//! time 7: write x                  found to have panicked      x
//! time 8: read x, write y                                      x, y
//! time 9: overwrite x              as dropping it does too     y
//! ```

use super::faults::{Faults, Flow, Reach};
use std::collections::VecDeque;

/// Once it has this many entries, the next piece of work waits for the launches in the older half.
const CAPACITY: usize = 1 << 15;

struct Entry {
    time: u64,
    flow: Flow,
}

/// Oldest first.
#[derive(Default)]
pub(super) struct Journal(VecDeque<Entry>);

impl Journal {
    /// One with all the room that it needs, so that a launch does not allocate.
    pub fn with_room() -> Journal {
        Journal(VecDeque::with_capacity(CAPACITY))
    }

    #[inline]
    pub fn push(&mut self, time: u64, flow: Flow) {
        self.0.push_back(Entry { time, flow });
    }

    /// If that many more entries do not fit, the time of the middle one.
    #[inline]
    pub fn overflow(&self, entries: usize) -> Option<u64> {
        if self.0.len() + entries <= CAPACITY {
            None
        } else {
            self.0.get(self.0.len() / 2).map(|entry| entry.time)
        }
    }

    pub fn forget_before(&mut self, time: u64) {
        self.0.drain(..self.start_of(time));
    }

    fn start_of(&self, time: u64) -> usize {
        self.0.partition_point(|entry| entry.time < time)
    }

    /// The buffers that the faults at `times`, which are sorted, have reached by now.
    pub fn trace(&self, faults: &Faults, times: &[u64]) -> Reach {
        let mut reach = Reach::new();
        let mut start = times.first().map_or(self.0.len(), |&first| self.start_of(first));
        while let Some(&Entry { time, .. }) = self.0.get(start) {
            let flows = self.0.range(start..).take_while(|entry| entry.time == time).map(|entry| entry.flow);
            let own = times.binary_search(&time).is_ok().then_some(time);
            let inherited = faults.inherited(&reach, flows.clone(), own);
            for flow in flows {
                start += 1;
                if flow.access.writes() && inherited.is_empty() {
                    reach.remove(&flow.buffer);
                } else if flow.access.writes() {
                    reach.insert(flow.buffer, inherited.clone());
                }
            }
        }
        reach
    }
}
