//! Removes what nothing needs: operations without effects, and the values that blocks and loops merge.
//!
//! An unused load stays unless it is from a local slot or a table, so that the race checker sees it.

use super::edit::each;
use crate::intrinsic::Effect;
use crate::ir::{Function, Inst, Op, Region, SlotSpace, Value};

/// Gives whether that could let another pass do more.
pub fn sweep(function: &mut Function) -> bool {
    let count = function.values.len();
    let mut marker = Marker {
        function,
        origins: vec![0; count].into(),
        sources: Vec::new(),
        jumps: vec![Vec::new(); function.labels as usize],
        private: vec![false; count].into(),
        live: vec![false; count].into(),
        needed: Vec::new(),
    };
    marker.region(&function.body);
    marker.propagate();
    let Marker { live, origins, .. } = marker;
    let mut sweeper =
        Sweeper { live, origins, kept: vec![Vec::new(); function.labels as usize], again: false };
    sweeper.region(&mut function.body);
    sweeper.again
}

/// What a value needs if it is needed itself.
enum Source<'a> {
    Args(&'a [Value]),
    /// The argument at this position of each jump to this label.
    Merge(usize, usize),
}

struct Marker<'a> {
    function: &'a Function,
    /// For each value that can be removed, its position in `sources` plus one.
    origins: Box<[u32]>,
    sources: Vec<Source<'a>>,
    jumps: Vec<Vec<&'a [Value]>>,
    /// The pointers into memory that no other thread writes.
    private: Box<[bool]>,
    live: Box<[bool]>,
    needed: Vec<Value>,
}

impl<'a> Marker<'a> {
    fn region(&mut self, region: &'a [Inst]) {
        each!(inst in &*region => {
            let (args, results) = (inst.args.as_slice(), inst.results.as_slice());
            let removable = match &inst.op {
                Op::Intrinsic(intrinsic) => {
                    !matches!(intrinsic.info().effect, Effect::Memory | Effect::Warp | Effect::Block)
                }
                Op::Slot(_) | Op::Table(_) | Op::Field(_) | Op::Element { .. } => {
                    self.private[results[0].index()] = match inst.op {
                        Op::Slot(slot) => matches!(self.function.slots[slot.index()].space, SlotSpace::Local),
                        Op::Table(_) => true,
                        _ => self.private[args[0].index()],
                    };
                    true
                }
                Op::Load { .. } => self.private[args[0].index()],
                Op::Block(label, body) => {
                    self.merge(label.index(), results, body);
                    continue;
                }
                Op::Loop { label, params, body, .. } => {
                    self.jumps[label.index()].push(args);
                    self.merge(label.index(), params, body);
                    continue;
                }
                Op::Break(label) | Op::Continue(label) => {
                    self.jumps[label.index()].push(args);
                    continue;
                }
                Op::If(body) => {
                    self.region(body);
                    false
                }
                _ => false,
            };
            if removable {
                self.define(results[0], Source::Args(args));
            } else {
                each!(arg in &*args => self.need(*arg));
            }
        });
    }

    fn merge(&mut self, label: usize, values: &[Value], body: &'a [Inst]) {
        for (at, &value) in values.iter().enumerate() {
            self.define(value, Source::Merge(label, at));
        }
        self.region(body);
    }

    fn define(&mut self, value: Value, source: Source<'a>) {
        self.sources.push(source);
        self.origins[value.index()] = self.sources.len() as u32;
    }

    fn need(&mut self, value: Value) {
        if !self.live[value.index()] && self.origins[value.index()] != 0 {
            self.live[value.index()] = true;
            self.needed.push(value);
        }
    }

    fn propagate(&mut self) {
        let (sources, jumps) = (std::mem::take(&mut self.sources), std::mem::take(&mut self.jumps));
        let (sources, jumps) = (sources.as_slice(), jumps.as_slice());
        while let Some(value) = self.needed.pop() {
            match sources[self.origins[value.index()] as usize - 1] {
                Source::Args(args) => each!(arg in &*args => self.need(*arg)),
                Source::Merge(label, at) => each!(args in &jumps[label] => self.need(args[at])),
            }
        }
    }
}

struct Sweeper {
    live: Box<[bool]>,
    origins: Box<[u32]>,
    /// For each label, which of its values stay. Empty if all do.
    kept: Vec<Vec<bool>>,
    again: bool,
}

impl Sweeper {
    fn region(&mut self, region: &mut Region) {
        let mut dead = false;
        each!(inst in &mut *region => match &mut inst.op {
            Op::Block(label, body) => {
                self.narrow(label.index(), &mut inst.results);
                self.region(body);
            }
            Op::Loop { label, params, body, .. } => {
                self.narrow(label.index(), params);
                keep(&mut inst.args, &self.kept[label.index()]);
                self.region(body);
            }
            Op::Break(label) | Op::Continue(label) => keep(&mut inst.args, &self.kept[label.index()]),
            Op::If(body) => self.region(body),
            _ => dead = dead || self.is_dead(inst),
        });
        if dead {
            region.retain(|inst| matches!(inst.op, Op::Block(..)) || !self.is_dead(inst));
            // A branch may be empty now, or stand just before a terminator.
            self.again |= matches!(region.as_slice(), [_] | [.., Inst { op: Op::If(_), .. }, _]);
        }
    }

    fn is_dead(&self, inst: &Inst) -> bool {
        matches!(inst.results.as_slice(), [result] if !self.live[result.index()] && self.origins[result.index()] != 0)
    }

    fn narrow(&mut self, label: usize, values: &mut Vec<Value>) {
        if values.iter().any(|value| !self.live[value.index()]) {
            self.kept[label] = values.iter().map(|value| self.live[value.index()]).collect();
            keep(values, &self.kept[label]);
        }
    }
}

fn keep(values: &mut Vec<Value>, kept: &[bool]) {
    if !kept.is_empty() {
        let mut kept = kept.iter();
        values.retain(|_| kept.next() == Some(&true));
    }
}
