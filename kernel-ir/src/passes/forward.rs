//! Copy propagation for memory: a local that only holds a copy of read-only bytes is replaced by those bytes.
//!
//! ```text
//! copy(&s0, spacing, 648)                 =>
//! load.f64(element(&s0, i, 8))                load.f64(element(spacing, i, 8))
//! ```
//!
//! It runs once scalar replacement has had its way, so the slots that are left are those that a variable indexes. The
//! copy must fill the slot, be its only write, and come before each of its reads in the same region. Addresses in the
//! slot are computed ahead of that, and so are computed again from the source.

use super::edit::{Emitter, Renaming};
use crate::analysis::roots::{Root, Roots};
use crate::interface::Param;
use crate::ir::{Function, Inst, Module, Op, Region, SlotId, SlotSpace, Type, Value, walk};

/// A smaller element of a buffer is better loaded whole, and may yet end up in registers.
const MAX_ELEMENT_BYTES: u64 = 128;

/// Gives whether anything changed.
pub fn forward_copies(module: &mut Module) -> bool {
    let mut changed = false;
    // A copy of a copy takes another round.
    while let Some(slots) = Some(candidates(module)).filter(|slots| !slots.is_empty()) {
        let function = &mut module.functions[0];
        let mut forwarder = Forwarder { offsets: offsets(function, &slots), renaming: Renaming::default() };
        let mut body = std::mem::take(&mut function.body);
        forwarder.region(function, &mut body);
        function.body = body;
        changed = true;
    }
    changed
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Unwritten,
    /// The walk is in the region of its copy, after that.
    Filled,
    Done,
    Refused,
}

struct Survey<'a> {
    function: &'a Function,
    params: Vec<Param>,
    roots: Roots,
    /// The pointers that are a slot's own address.
    starts: Vec<Option<SlotId>>,
    states: Vec<State>,
}

fn candidates(module: &Module) -> Vec<SlotId> {
    let function = &module.functions[0];
    if function.slots.iter().all(|slot| slot.space != SlotSpace::Local) {
        return Vec::new();
    }
    let declared = Param::of_each_value(&module.params).copied();
    let mut survey = Survey {
        function,
        params: declared.filter(|_| !function.out_of_line).collect(),
        roots: Roots::new(function),
        starts: vec![None; function.values.len()],
        states: vec![State::Unwritten; function.slots.len()],
    };
    survey.region(&function.body);
    (0..)
        .map(SlotId)
        .zip(survey.states)
        .filter_map(|(slot, state)| (state == State::Done).then_some(slot))
        .collect()
}

impl Survey<'_> {
    fn region(&mut self, region: &[Inst]) {
        let mut filled = Vec::new();
        for inst in region {
            match inst.op {
                Op::Slot(slot) => self.starts[inst.results[0].index()] = Some(slot),
                Op::Field(_) => {}
                Op::Element { .. } | Op::Load { .. } => self.require_filled(inst.args[0]),
                Op::Copy { size, align } => {
                    self.require_filled(inst.args[1]);
                    match self.starts[inst.args[0].index()]
                        .filter(|&slot| self.may_forward(slot, inst.args[1], size, align))
                    {
                        Some(slot) => {
                            self.states[slot.index()] = State::Filled;
                            filled.push(slot);
                        }
                        None => self.refuse(inst.args[0]),
                    }
                }
                // That includes the merging of pointers, which could take one to another iteration.
                _ => inst.args.iter().for_each(|&arg| self.refuse(arg)),
            }
            if let Some(inner) = inst.op.region() {
                self.region(inner);
            }
        }
        for slot in filled {
            if self.states[slot.index()] == State::Filled {
                self.states[slot.index()] = State::Done;
            }
        }
    }

    fn may_forward(&self, id: SlotId, source: Value, size: u64, align: u32) -> bool {
        let slot = self.function.slots[id.index()];
        let is_worth = |root: &Root| match *root {
            Root::Table(_) => true,
            Root::Param(at) => match self.params.get(at) {
                Some(Param::Bytes { .. }) => true,
                Some(Param::Slice { mutable: false, .. }) => size > MAX_ELEMENT_BYTES,
                _ => false,
            },
            _ => false,
        };
        let is_only_write =
            self.states[id.index()] == State::Unwritten && slot.size == size && slot.align <= align;
        slot.space == SlotSpace::Local && is_only_write && self.roots.of(source).iter().all(is_worth)
    }

    fn update(&mut self, pointer: Value, is_fine: impl Fn(State) -> bool) {
        for root in self.roots.of(pointer) {
            if let Root::Slot(slot) = root
                && !is_fine(self.states[slot.index()])
            {
                self.states[slot.index()] = State::Refused;
            }
        }
    }

    fn require_filled(&mut self, pointer: Value) {
        self.update(pointer, |state| state == State::Filled);
    }

    fn refuse(&mut self, pointer: Value) {
        self.update(pointer, |_| false);
    }
}

/// A constant address in a slot that goes.
struct Offset {
    pointer: Value,
    slot: SlotId,
    bytes: u64,
}

fn offsets(function: &Function, slots: &[SlotId]) -> Vec<Offset> {
    let mut offsets: Vec<Offset> = Vec::new();
    walk(&function.body, &mut |inst| match inst.op {
        Op::Slot(slot) if slots.contains(&slot) => {
            offsets.push(Offset { pointer: inst.results[0], slot, bytes: 0 })
        }
        Op::Field(further) => {
            if let Some(&Offset { slot, bytes, .. }) =
                offsets.iter().find(|known| known.pointer == inst.args[0])
            {
                offsets.push(Offset { pointer: inst.results[0], slot, bytes: bytes.wrapping_add(further) });
            }
        }
        _ => {}
    });
    offsets
}

struct Forwarder {
    offsets: Vec<Offset>,
    renaming: Renaming,
}

impl Forwarder {
    fn region(&mut self, function: &mut Function, region: &mut Region) {
        let mut rest = std::mem::take(region).into_iter();
        while let Some(mut inst) = rest.next() {
            let filled = self.offsets.iter().find(|offset| inst.args.first() == Some(&offset.pointer));
            let (Op::Copy { .. }, Some(&Offset { slot, .. })) = (&inst.op, filled) else {
                if let Some(inner) = inst.op.region_mut() {
                    self.region(function, inner);
                }
                region.push(inst);
                continue;
            };
            let mut emitter = Emitter { function, out: region, loc: inst.loc };
            let own = || self.offsets.iter().filter(|offset| offset.slot == slot);
            let old: Vec<Value> = own().map(|offset| offset.pointer).collect();
            let new: Vec<Value> =
                own().map(|it| emitter.value(Op::Field(it.bytes), &inst.args[1..], Type::Ptr)).collect();
            self.renaming.substitute(rest.as_mut_slice(), &old, &new);
        }
    }
}
