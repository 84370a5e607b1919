//! Lists how a function uses its local slots.

use crate::intrinsic::Intrinsic;
use crate::ir::{Function, Inst, Label, Op, SlotSpace, Type, Value};
use crate::passes::edit::each;

/// Where in a local slot a pointer points: at `offset`, or up to `slack` bytes further on.
#[derive(Clone, Copy)]
pub struct Place {
    pub slot: usize,
    pub offset: u64,
    /// `None` if the place is constant.
    pub slack: Option<u64>,
}

/// A load or a store at a constant place.
pub struct Access {
    pub offset: u64,
    pub ty: Type,
    pub is_store: bool,
    /// The pointer that it goes through.
    pub pointer: Value,
    /// Its position among all instructions, in order.
    pub position: u32,
    /// Its region, as an index for [`Survey::scopes`].
    pub scope: usize,
}

#[derive(Default)]
pub struct Usage {
    /// Its address goes where we cannot follow it.
    pub escapes: bool,
    pub accesses: Vec<Access>,
    /// The ranges of bytes that are reached through a variable index.
    pub indexed: Vec<(u64, u64)>,
}

/// A `Copy` that involves a constant place.
pub struct Transfer {
    pub to: Option<Place>,
    pub from: Option<Place>,
    pub size: u64,
    pub align: u32,
}

/// A region: the positions that it spans, and the `Block` or `Loop` whose body it is.
pub struct Scope {
    pub start: u32,
    pub end: u32,
    pub parent: usize,
    pub label: Option<Label>,
}

/// What is known of a value.
#[derive(Clone, Copy)]
enum Fact {
    None,
    Place(Place),
    /// A condition that has the given truth only if the value is at most the number.
    Bounds(bool, Value, u64),
    AtMost(u64),
}

pub struct Survey {
    pub slots: Vec<Usage>,
    pub transfers: Vec<Transfer>,
    /// The first is the function's body.
    pub scopes: Vec<Scope>,
    facts: Box<[Fact]>,
    bounded: Vec<(Value, Fact)>,
    position: u32,
}

impl Survey {
    pub fn new(function: &Function) -> Survey {
        let mut survey = Survey {
            slots: function.slots.iter().map(|_| Usage::default()).collect(),
            transfers: Vec::new(),
            scopes: Vec::new(),
            facts: vec![Fact::None; function.values.len()].into(),
            bounded: Vec::new(),
            position: 0,
        };
        survey.region(function, &function.body, 0, None);
        survey
    }

    /// The constant place that `pointer` names, unless its slot escapes.
    pub fn exact(&self, pointer: Value) -> Option<Place> {
        match self.facts[pointer.index()] {
            Fact::Place(place) if place.slack.is_none() && !self.slots[place.slot].escapes => Some(place),
            _ => None,
        }
    }

    fn region(&mut self, function: &Function, region: &[Inst], parent: usize, label: Option<Label>) {
        let (scope, mark) = (self.scopes.len(), self.bounded.len());
        self.position += 1;
        self.scopes.push(Scope { start: self.position, end: 0, parent, label });
        each!(inst in &*region => {
            self.position += 1;
            self.inst(function, inst, scope);
        });
        self.scopes[scope].end = self.position;
        self.rewind(mark);
    }

    fn rewind(&mut self, mark: usize) {
        while self.bounded.len() > mark
            && let Some((value, fact)) = self.bounded.pop()
        {
            self.facts[value.index()] = fact;
        }
    }

    fn inst(&mut self, function: &Function, inst: &Inst, scope: usize) {
        let (args, results) = (inst.args.as_slice(), inst.results.as_slice());
        match &inst.op {
            Op::Slot(slot) if matches!(function.slots[slot.index()].space, SlotSpace::Local) => {
                self.facts[results[0].index()] =
                    Fact::Place(Place { slot: slot.index(), offset: 0, slack: None });
            }
            Op::Field(offset) => self.step(args[0], results[0], Some((*offset, None))),
            Op::Element { stride } => {
                let step = match (function.constant(args[1]), self.facts[args[1].index()]) {
                    (Some(index), _) => stride.checked_mul(index as u64).map(|offset| (offset, None)),
                    (None, Fact::AtMost(last)) => stride.checked_mul(last).map(|slack| (0, Some(slack))),
                    _ => None,
                };
                self.step(args[0], results[0], step);
            }
            Op::Load { .. } => self.access(function, args[0], results[0], false, scope),
            Op::Store { .. } => {
                self.access(function, args[0], args[1], true, scope);
                self.escape(args[1]);
            }
            &Op::Copy { size, align } => {
                let (to, from) = (self.touch(function, args[0], size), self.touch(function, args[1], size));
                if to.is_some() || from.is_some() {
                    self.transfers.push(Transfer { to, from, size, align });
                }
            }
            Op::Intrinsic(compare @ (Intrinsic::Lt | Intrinsic::Le))
                if matches!(function.ty(args[0]), Type::U64) =>
            {
                let strict = matches!(compare, Intrinsic::Lt) as u64;
                self.facts[results[0].index()] =
                    match (function.constant(args[0]), function.constant(args[1])) {
                        (None, Some(end)) => Fact::Bounds(true, args[0], (end as u64).saturating_sub(strict)),
                        (Some(end), None) => {
                            Fact::Bounds(false, args[1], (end as u64).saturating_sub(1 - strict))
                        }
                        _ => Fact::None,
                    };
            }
            Op::If(body) => {
                let mark = self.bounded.len();
                self.learn(args[0], true);
                self.region(function, body, scope, None);
                self.rewind(mark);
                self.learn(args[0], false);
            }
            op => {
                each!(arg in &*args => self.escape(*arg));
                match op {
                    Op::Check(_) => self.learn(args[0], true),
                    Op::Block(label, body) | Op::Loop { label, body, .. } => {
                        self.region(function, body, scope, Some(*label))
                    }
                    _ => {}
                }
            }
        }
    }

    fn learn(&mut self, condition: Value, holds: bool) {
        if let Fact::Bounds(when, value, last) = self.facts[condition.index()]
            && when == holds
            && let before = self.facts[value.index()]
            && !matches!(before, Fact::AtMost(known) if known <= last)
        {
            self.bounded.push((value, before));
            self.facts[value.index()] = Fact::AtMost(last);
        }
    }

    fn escape(&mut self, value: Value) {
        if let Fact::Place(place) = self.facts[value.index()] {
            self.slots[place.slot].escapes = true;
        }
    }

    /// `to` is `from` plus an offset and up to some slack, or anywhere.
    fn step(&mut self, from: Value, to: Value, step: Option<(u64, Option<u64>)>) {
        let Fact::Place(place) = self.facts[from.index()] else { return };
        let Some((offset, slack)) = step else { return self.escape(from) };
        let offset = place.offset.saturating_add(offset);
        let slack = place.slack.into_iter().chain(slack).reduce(u64::saturating_add);
        if offset.saturating_add(slack.unwrap_or(0)) > u64::MAX / 4 {
            return self.escape(from);
        }
        self.facts[to.index()] = Fact::Place(Place { slot: place.slot, offset, slack });
    }

    /// Notes that `size` bytes at `pointer` are read or written, and gives their place if it is constant.
    fn touch(&mut self, function: &Function, pointer: Value, size: u64) -> Option<Place> {
        let Fact::Place(place) = self.facts[pointer.index()] else { return None };
        let end = (place.offset + place.slack.unwrap_or(0)).saturating_add(size);
        if place.slack.is_none() && end <= function.slots[place.slot].size {
            return Some(place);
        }
        if place.slack.is_none() {
            self.escape(pointer);
        }
        self.slots[place.slot].indexed.push((place.offset, end));
        None
    }

    fn access(&mut self, function: &Function, pointer: Value, value: Value, is_store: bool, scope: usize) {
        let ty = function.ty(value);
        if let Some(Place { slot, offset, .. }) = self.touch(function, pointer, ty.size() as u64) {
            self.slots[slot].accesses.push(Access {
                offset,
                ty,
                is_store,
                pointer,
                position: self.position,
                scope,
            });
        }
    }
}
