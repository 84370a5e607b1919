//! Stack colouring: large local slots whose lifetimes do not overlap share one piece of memory.
//!
//! Inlining gives each call its own temporaries, so 24 swaps of two arrays would take 24 times their size. A slot lives
//! from its first access to its last, in the order of the code, and through all of any loop that holds one of them.
//! A linear scan then hands each the memory of one that has died.

use super::edit::walk_mut;
use super::strip::strip_function;
use crate::analysis::roots::{Root, Roots};
use crate::ir::{Function, Inst, Op, Slot, SlotId, SlotSpace};
use std::ops::RangeInclusive;

/// A smaller slot may yet end up in registers, which sharing would prevent.
pub(super) const MAX_REGISTER_BYTES: u64 = 1024;

pub fn overlay_slots(function: &mut Function) {
    let is_large = |slot: &Slot| slot.space == SlotSpace::Local && slot.size > MAX_REGISTER_BYTES;
    if function.slots.iter().filter(|slot| is_large(slot)).count() < 2 {
        return;
    }
    let roots = Roots::new(function);
    let mut lifetimes: Vec<Option<RangeInclusive<u32>>> = vec![None; function.slots.len()];
    let mut survey = Survey { roots: &roots, lifetimes: &mut lifetimes, position: 0, in_loop: false };
    survey.region(&function.body);

    let lifetimes = (0..).map(SlotId).zip(lifetimes).filter_map(|(slot, lifetime)| Some((slot, lifetime?)));
    let can_share = |slot: SlotId| {
        is_large(&function.slots[slot.index()]) && !roots.escaped().contains(&Root::Slot(slot))
    };
    let mut lifetimes: Vec<_> = lifetimes.filter(|(slot, _)| can_share(*slot)).collect();
    lifetimes.sort_by_key(|(_, lifetime)| *lifetime.start());

    let mut hosts: Vec<SlotId> = (0..function.slots.len() as u32).map(SlotId).collect();
    // The slots that host others, and until when each is taken.
    let mut taken: Vec<(SlotId, u32)> = Vec::new();
    for (slot, lifetime) in lifetimes {
        let Slot { size, align, .. } = function.slots[slot.index()];
        let free = taken.iter_mut().filter(|(_, until)| until < lifetime.start());
        match free.min_by_key(|(host, _)| function.slots[host.index()].size.abs_diff(size)) {
            Some((host, until)) => {
                (hosts[slot.index()], *until) = (*host, *lifetime.end());
                let host = &mut function.slots[host.index()];
                (host.size, host.align) = (host.size.max(size), host.align.max(align));
            }
            None => taken.push((slot, *lifetime.end())),
        }
    }
    walk_mut(&mut function.body, &mut |inst| {
        if let Op::Slot(slot) = &mut inst.op {
            *slot = hosts[slot.index()];
        }
    });
    strip_function(function, true);
}

struct Survey<'a> {
    roots: &'a Roots,
    lifetimes: &'a mut [Option<RangeInclusive<u32>>],
    /// An outermost loop counts as one position.
    position: u32,
    in_loop: bool,
}

impl Survey<'_> {
    fn region(&mut self, region: &[Inst]) {
        for inst in region {
            self.position += u32::from(!self.in_loop);
            if !matches!(inst.op, Op::Field(_) | Op::Element { .. }) {
                for root in inst.args.iter().flat_map(|&arg| self.roots.of(arg)) {
                    if let Root::Slot(slot) = root {
                        let lifetime = &mut self.lifetimes[slot.index()];
                        let first = lifetime.as_ref().map_or(self.position, |known| *known.start());
                        *lifetime = Some(first..=self.position);
                    }
                }
            }
            if let Some(inner) = inst.op.region() {
                let outer = self.in_loop;
                self.in_loop |= matches!(inst.op, Op::Loop { .. });
                self.region(inner);
                self.in_loop = outer;
            }
        }
    }
}
