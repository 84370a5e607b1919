//! The record of a launch's releases: whose accesses each one holds, and up to what time.

use super::known::Link;
use super::lock;
use super::order::Clock;
use crate::cpu::code::{LANES, Scope};
use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

#[derive(Default)]
pub(super) struct Ledger {
    ticks: AtomicU64,
    /// For each block that has released anything.
    logs: Mutex<HashMap<u32, Arc<Mutex<Log>>>>,
}

impl Ledger {
    pub fn next_tick(&self) -> u64 {
        self.ticks.fetch_add(1, SeqCst) + 1
    }

    pub fn open(&self, clock: &Clock) -> Arc<Mutex<Log>> {
        let latest = vec![[0; 2]; Group::Thread(clock.threads).index()];
        let log = Arc::new(Mutex::new(Log { entries: vec![Entry::default()], latest }));
        lock(&self.logs).insert(clock.block, log.clone());
        log
    }

    pub fn log(&self, block: u32) -> Option<Arc<Mutex<Log>>> {
        lock(&self.logs).get(&block).cloned()
    }
}

/// Some threads of a block.
#[derive(Clone, Copy)]
pub(super) enum Group {
    Block,
    Warp(u32),
    Thread(u32),
}

impl Group {
    fn index(self) -> usize {
        match self {
            Group::Block => 0,
            Group::Warp(warp) => 1 + warp as usize,
            Group::Thread(thread) => 1 + 32 + thread as usize,
        }
    }
}

/// One block's releases, as a list for each group and scope. Time never goes back along a list.
pub(super) struct Log {
    /// The first has time 0, and ends every list.
    entries: Vec<Entry>,
    latest: Vec<[u32; 2]>,
}

#[derive(Clone, Copy, Default)]
struct Entry {
    link: Link,
    time: u32,
    previous: u32,
}

impl Log {
    /// Notes that `link` holds a thread's accesses up to `time`, and so all that barriers put before them. No
    /// barrier has come since.
    pub fn add(&mut self, clock: &Clock, thread: u32, time: u32, scope: Scope, link: Link) {
        let warp = thread / LANES as u32;
        let warp_closed = clock.warp_closed[warp as usize];
        self.push(Group::Thread(thread), scope, time, link);
        if warp_closed > clock.closed {
            self.push(Group::Warp(warp), scope, warp_closed, link);
        }
        self.push(Group::Block, scope, clock.closed, link);
    }

    fn push(&mut self, group: Group, scope: Scope, time: u32, link: Link) {
        let latest = &mut self.latest[group.index()][scope as usize];
        let last = self.entries[*latest as usize];
        if time > 0 && (last.time, last.link.chain) != (time, link.chain) {
            let previous = std::mem::replace(latest, self.entries.len() as u32);
            self.entries.push(Entry { link, time, previous });
        }
    }

    /// How far the releases that are `known` hold a group's accesses, if that is as far as `time`.
    pub fn reach(&self, group: Group, time: u32, known: impl Fn(Link) -> bool) -> Option<u32> {
        for mut index in self.latest[group.index()] {
            while self.entries[index as usize].time >= time {
                let entry = self.entries[index as usize];
                if known(entry.link) {
                    return Some(entry.time);
                }
                index = entry.previous;
            }
        }
        None
    }
}
