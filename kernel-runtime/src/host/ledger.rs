//! The faults that are known, and who may still collect each.

use super::tell_user;
use crate::error::{Error, Result};
use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};

/// How many uncollected faults are printed in full at a time.
const MAX_PRINTED: usize = 8;

/// Names a device handle or an allocation, either of which can collect a fault. Never reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Owner(u64);

impl Owner {
    pub fn new() -> Owner {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Owner(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// A change in who may collect the faults of earlier launches.
#[derive(Clone, Copy)]
pub(super) enum Note {
    /// A copy that did not wait for the launches, and so could not return their faults.
    Copied {
        from: Owner,
        to: Owner,
    },
    Dropped(Owner),
}

impl Note {
    pub fn apply(self, owners: &mut Vec<Owner>) {
        match self {
            Note::Copied { from, to } if owners.contains(&from) && !owners.contains(&to) => owners.push(to),
            Note::Copied { .. } => {}
            Note::Dropped(owner) => owners.retain(|&other| other != owner),
        }
    }
}

struct Uncollected {
    /// When its launch was queued.
    time: u64,
    error: Error,
    /// Those of its launch's owners that are alive.
    owners: Vec<Owner>,
}

/// One device's faults. A launch's owners are its handle and the allocations that it could write.
#[derive(Default)]
pub(super) struct Ledger {
    /// Oldest first.
    faults: VecDeque<Uncollected>,
}

impl Ledger {
    /// Of faults with one `time`, the first to be added is the oldest.
    pub fn add(&mut self, time: u64, error: Error, owners: Vec<Owner>) {
        let index = self.faults.partition_point(|fault| fault.time <= time);
        self.faults.insert(index, Uncollected { time, error, owners });
    }

    pub fn apply(&mut self, note: Note) {
        self.faults.iter_mut().for_each(|fault| note.apply(&mut fault.owners));
    }

    /// Hands over the oldest fault that `owner` may collect.
    pub fn collect(&mut self, owner: Owner) -> Result<()> {
        let index = self.faults.iter().position(|fault| fault.owners.contains(&owner));
        index.and_then(|index| self.faults.remove(index)).map_or(Ok(()), |fault| Err(fault.error))
    }

    /// Prints and forgets the faults that nobody is left to collect.
    pub fn report_orphans(&mut self) {
        self.report(|fault| fault.owners.is_empty());
    }

    pub fn report_all(&mut self) {
        self.report(|_| true);
    }

    fn report(&mut self, due: impl Fn(&Uncollected) -> bool) {
        let mut count = 0;
        self.faults.retain(|fault| {
            if due(fault) {
                count += 1;
                if count <= MAX_PRINTED {
                    tell_user(format_args!("error: a fault was never collected: {}", fault.error));
                }
            }
            !due(fault)
        });
        if count > MAX_PRINTED {
            tell_user(format_args!("error: {} more faults were never collected", count - MAX_PRINTED));
        }
        if count > 0 {
            tell_user(format_args!(
                "help: call `synchronize` on the device or stream to get a fault as an `Err`"
            ));
        }
    }
}
