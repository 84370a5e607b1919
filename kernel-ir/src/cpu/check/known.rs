//! Sets of releases: what a thread has acquired, or what it would acquire from an atomic.
//!
//! A vector clock has an entry for each thread, and a launch has millions. This has one for each *chain*, which is a
//! series of releases such that whoever acquires one acquires all before it, as on a counter or a lock.

use std::sync::Arc;

/// Beyond this many chains, the oldest give way to a floor. That can hide a race, but never invents one.
const MAX_CHAINS: usize = 64;

/// A release. Ticks count all the releases of a launch, from 1.
#[derive(Clone, Copy, Default)]
pub(super) struct Link {
    pub chain: u64,
    pub tick: u64,
}

#[derive(Clone, Default)]
pub(super) struct Known {
    /// One chain, or tick 0. Most sets have no other, and then need no allocation.
    newest: Link,
    releases: Option<Arc<Releases>>,
    /// The addresses that were read with an atomic load, a bit for each hash.
    loaded: u64,
}

#[derive(Clone, Default)]
struct Releases {
    /// Every release up to this tick.
    floor: u64,
    /// The last release of each chain, in the order of the chains.
    links: Vec<Link>,
}

fn bit(address: u64) -> u64 {
    1 << ((address >> 2).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 58)
}

impl Known {
    pub fn is_empty(&self) -> bool {
        self.newest.tick == 0 && self.releases.is_none() && self.loaded == 0
    }

    pub fn has(&self, link: Link) -> bool {
        (link.chain == self.newest.chain && link.tick <= self.newest.tick)
            || self.releases.as_ref().is_some_and(|releases| releases.has(link))
    }

    pub fn insert(&mut self, link: Link) {
        if link.tick == 0 || self.has(link) {
            return;
        }
        let older =
            if link.tick > self.newest.tick { std::mem::replace(&mut self.newest, link) } else { link };
        if older.tick != 0 && !self.has(older) {
            Arc::make_mut(self.releases.get_or_insert_default()).insert(older);
        }
    }

    pub fn may_have_loaded(&self, address: u64) -> bool {
        self.loaded & bit(address) != 0
    }

    pub fn insert_load(&mut self, address: u64) {
        self.loaded |= bit(address);
    }

    pub fn add(&mut self, other: &Known) {
        self.loaded |= other.loaded;
        if let Some(theirs) = &other.releases {
            self.add_releases(theirs);
        }
        self.insert(other.newest);
    }

    fn add_releases(&mut self, theirs: &Arc<Releases>) {
        match &mut self.releases {
            Some(ours) if Arc::ptr_eq(ours, theirs) || ours.covers(theirs) => {}
            Some(ours) if !theirs.covers(ours) => {
                let ours = Arc::make_mut(ours);
                ours.raise(theirs.floor);
                theirs.links.iter().for_each(|&link| ours.insert(link));
            }
            ours => *ours = Some(theirs.clone()),
        }
    }
}

impl Releases {
    fn find(&self, chain: u64) -> Result<usize, usize> {
        self.links.binary_search_by_key(&chain, |link| link.chain)
    }

    fn has(&self, link: Link) -> bool {
        link.tick <= self.floor
            || self.find(link.chain).is_ok_and(|index| link.tick <= self.links[index].tick)
    }

    fn covers(&self, other: &Releases) -> bool {
        other.floor <= self.floor && other.links.iter().rev().all(|&link| self.has(link))
    }

    fn insert(&mut self, link: Link) {
        match self.find(link.chain) {
            _ if link.tick <= self.floor => {}
            Ok(index) => self.links[index].tick = link.tick.max(self.links[index].tick),
            Err(index) => self.links.insert(index, link),
        }
        if self.links.len() > MAX_CHAINS {
            // Dropping half at once makes this rare.
            let mut ticks: Vec<u64> = self.links.iter().map(|link| link.tick).collect();
            self.raise(*ticks.select_nth_unstable(MAX_CHAINS / 2).1);
        }
    }

    fn raise(&mut self, floor: u64) {
        if floor > self.floor {
            self.floor = floor;
            self.links.retain(|link| link.tick > floor);
        }
    }
}
