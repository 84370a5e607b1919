//! The order that fences and atomics give, after PTX's memory model.
//!
//! A fence and a later atomic write *release* what came before the fence. An atomic read of that value, or of an update
//! of it, and a later fence *acquire* it. Each fence's scope must hold the other thread, so the two scopes are tracked
//! apart. Beyond the model, and as GPUs behave, a fence and its atomic may be in two threads with a barrier between.

use super::known::{Known, Link};
use super::ledger::{Group, Ledger, Log};
use super::lock;
use super::order::{Clock, Stamp};
use crate::cpu::code::{Code, LANES, Mask, Scope, for_lanes};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

/// What the atomics in a page hold besides their values: by address, scope and, if only one block sees it, that block.
pub(super) type Flags = BTreeMap<(u64, Scope, u32), Flag>;

#[derive(Default)]
pub(super) struct Flag {
    /// The last release on it, or tick 0.
    last: Link,
    known: Known,
}

/// What a thread has learnt since its block's last barrier, or the block before that. The arrays go by scope.
#[derive(Clone, Default)]
struct View {
    known: Known,
    /// What atomic reads have found, and the next fence acquires.
    found: [Known; 2],
    /// The releases of fences before a barrier, which any atomic write passes on.
    carried: [Known; 2],
    /// The last fence's time, and what was known then.
    fence: [Option<(u32, Known)>; 2],
}

impl View {
    fn add(&mut self, other: &View) {
        self.known.add(&other.known);
        for scope in 0..2 {
            self.found[scope].add(&other.found[scope]);
            self.carried[scope].add(&other.carried[scope]);
        }
    }
}

/// What an atomic did.
#[derive(Clone, Copy)]
pub(super) struct Touch {
    pub address: u64,
    pub shared: bool,
    /// The kernel uses the value that it found. Only that can hold a thread back, and so order anything.
    pub polls: bool,
    pub writes: bool,
    /// It wrote without reading, which ends the releases that the old value held.
    pub overwrites: bool,
}

pub(super) struct Handover<'a> {
    ledger: &'a Ledger,
    /// The scopes of the kernel's fences.
    scopes: &'a [Scope],
    /// For each thread. It is empty if the kernel uses no result of an atomic.
    views: Vec<View>,
    /// For each warp, the lanes whose views may not be empty.
    touched: [Mask; 32],
    common: View,
    /// Whether a thread of the block has used the result of an atomic.
    pub has_polled: bool,
    own: Option<Arc<Mutex<Log>>>,
    /// The block that was last looked up, its log, and how far `common` was found to reach into it.
    other: Option<(u32, Arc<Mutex<Log>>, u32)>,
}

impl<'a> Handover<'a> {
    pub fn new(ledger: &'a Ledger, code: &'a Code, threads: u32) -> Self {
        Handover {
            ledger,
            scopes: if code.polls { &code.fence_scopes } else { &[] },
            views: vec![View::default(); if code.polls { threads as usize } else { 0 }],
            touched: [0; 32],
            common: View::default(),
            has_polled: false,
            own: None,
            other: None,
        }
    }

    pub fn start(&mut self) {
        self.forget();
        (self.has_polled, self.own) = (false, None);
    }

    /// For a block whose whole past a `grid::sync` has closed.
    pub fn forget(&mut self) {
        for warp in 0..self.views.len().div_ceil(LANES) {
            for_lanes!(lane in std::mem::take(&mut self.touched[warp]), {
                self.views[warp * LANES + lane] = View::default();
            });
        }
        (self.common, self.other) = (View::default(), None);
    }

    pub fn fence(&mut self, clock: &mut Clock, first_thread: u32, lanes: Mask, reach: Scope) {
        if self.scopes.is_empty() {
            return;
        }
        let (time, scopes) = (clock.advance(), self.scopes.iter().filter(|&&scope| scope <= reach));
        self.touched[first_thread as usize / LANES] |= lanes;
        for_lanes!(lane in lanes, {
            let view = &mut self.views[first_thread as usize + lane];
            view.known.add(&self.common.known);
            for &scope in scopes.clone() {
                view.known.add(&std::mem::take(&mut view.found[scope as usize]));
                view.known.add(&self.common.found[scope as usize]);
            }
            for &scope in scopes.clone() {
                view.fence[scope as usize] = Some((time, view.known.clone()));
            }
        });
    }

    /// Whether `atomic` has anything to do for such an access.
    pub fn cares(&self, polls: bool) -> bool {
        polls || !self.scopes.is_empty()
    }

    /// The page of `flags` has been locked since before the atomic ran.
    pub fn atomic(&mut self, clock: &Clock, thread: u32, flags: &mut Flags, touch: Touch) {
        if touch.polls {
            self.has_polled = true;
            self.touched[thread as usize / LANES] |= 1 << (thread as usize % LANES);
            if !touch.writes {
                self.views[thread as usize].known.insert_load(touch.address);
            }
        }
        for &scope in self.scopes {
            let block = if touch.shared || scope == Scope::Block { clock.block } else { u32::MAX };
            let (key, view) = ((touch.address, scope, block), &mut self.views[thread as usize]);
            if touch.polls
                && let Some(flag) = flags.get(&key)
            {
                view.found[scope as usize].add(&flag.known);
            }
            if !touch.writes {
                continue;
            }
            let (time, mut sent) = view.fence[scope as usize].clone().unwrap_or_default();
            sent.add(&view.carried[scope as usize]);
            sent.add(&self.common.carried[scope as usize]);
            if time == 0 && sent.is_empty() {
                if touch.overwrites {
                    flags.remove(&key);
                }
                continue;
            }
            let flag = flags.entry(key).or_default();
            if touch.overwrites {
                // A lock's holder knows all before it, so a lock needs only one chain.
                *flag = Flag {
                    last: if sent.has(flag.last) { flag.last } else { Link::default() },
                    ..Flag::default()
                };
            }
            flag.known.add(&sent);
            if time > 0 {
                let tick = self.ledger.next_tick();
                flag.last = Link { chain: if flag.last.tick == 0 { tick } else { flag.last.chain }, tick };
                flag.known.insert(flag.last);
                self.release(clock, thread, time, scope, flag.last);
            }
        }
    }

    fn release(&mut self, clock: &Clock, thread: u32, time: u32, scope: Scope, link: Link) {
        lock(self.own.get_or_insert_with(|| self.ledger.open(clock))).add(clock, thread, time, scope, link);
    }

    /// Comes before the clock's barrier, as the next does.
    pub fn barrier(&mut self, clock: &Clock) {
        for warp in 0..self.views.len().div_ceil(LANES) {
            if self.touched[warp] != 0 {
                let view = self.gather(clock, warp, 32);
                self.common.add(&view);
            }
        }
    }

    pub fn warp_barrier(&mut self, clock: &Clock, warp: usize) {
        if self.touched[warp] != 0 {
            let view = self.gather(clock, warp, warp);
            let lanes = self.views.chunks_mut(LANES).nth(warp).unwrap_or_default();
            self.touched[warp] = Mask::MAX >> (LANES - lanes.len());
            lanes.fill(view);
        }
    }

    /// Empties the views of a warp into one. Their fences release onto the block's own chain with this `number`.
    fn gather(&mut self, clock: &Clock, warp: usize, number: usize) -> View {
        let mut all = View::default();
        for_lanes!(lane in std::mem::take(&mut self.touched[warp]), {
            let thread = warp * LANES + lane;
            let view = std::mem::take(&mut self.views[thread]);
            all.add(&view);
            for &scope in self.scopes {
                if let Some((time, known)) = &view.fence[scope as usize] {
                    // The chain of a flag is named by its first tick, which has no top bit.
                    let chain = 1 << 63 | u64::from(clock.block) << 8 | (number as u64) << 1 | scope as u64;
                    let link = Link { chain, tick: self.ledger.next_tick() };
                    self.release(clock, thread as u32, *time, scope, link);
                    all.carried[scope as usize].add(known);
                    all.carried[scope as usize].insert(link);
                }
            }
        });
        all
    }

    /// Whether an atomic load of `address` may come before what `thread` does now. That puts the write that it
    /// read there too, without a fence.
    pub fn may_have_loaded(&self, thread: u32, address: u64) -> bool {
        let own = self.views.get(thread as usize).is_some_and(|view| view.known.may_have_loaded(address));
        own || self.common.known.may_have_loaded(address)
    }

    /// Whether `thread` has acquired a release that holds `earlier`.
    pub fn has_acquired(&mut self, clock: &Clock, thread: u32, earlier: Stamp) -> bool {
        let Some(view) = self.views.get(thread as usize) else { return false };
        let (block, author) = clock.ranks(earlier);
        if self.other.as_ref().is_none_or(|&(known, ..)| known != block) {
            self.other = self.ledger.log(block).map(|log| (block, log, 0));
        }
        let Some((_, log, reach)) = &mut self.other else { return false };
        if earlier.time <= *reach {
            return true;
        }
        let (log, common) = (lock(log), &self.common.known);
        if let Some(time) = log.reach(Group::Block, earlier.time, |link| common.has(link)) {
            *reach = time;
            return true;
        }
        [Group::Thread(author), Group::Warp(author / LANES as u32), Group::Block].into_iter().any(|group| {
            log.reach(group, earlier.time, |link| view.known.has(link) || common.has(link)).is_some()
        })
    }
}
