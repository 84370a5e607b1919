//! Finds the values that can differ between the threads of a block, and the barriers that only some reach.
//!
//! A branch on such a value splits the block. It is whole again when no threads wait at the end of an enclosing
//! `Block` or the head of an enclosing `Loop`. Threads that return or fault wait nowhere.

use super::roots::{Root, Roots};
use crate::intrinsic::{Effect, Intrinsic};
use crate::ir::{Function, Inst, Label, Loc, Op, SlotSpace, Value, ValueKind, walk};
use std::collections::BTreeSet;

pub struct Uniformity {
    varies: Vec<bool>,
    barriers: Vec<DivergentBarrier>,
    deserted: Vec<DivergentBarrier>,
    full_ballots: Vec<Value>,
    apart: BTreeSet<*const Inst>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DivergentBarrier {
    pub barrier: Loc,
    /// A branch that keeps some threads from it.
    pub branch: Loc,
}

impl Uniformity {
    /// The function must have no calls.
    pub fn new(function: &Function) -> Uniformity {
        Uniformity::across(function, false)
    }

    /// The same for all threads of a launch, and for the barriers that they must all reach.
    pub fn of_grid(function: &Function) -> Uniformity {
        Uniformity::across(function, true)
    }

    fn across(function: &Function, grid: bool) -> Uniformity {
        let mut analysis = Analysis {
            function,
            grid,
            roots: Roots::new(function),
            varies: vec![false; function.values.len()],
            slot_varies: vec![false; function.slots.len()],
            uneven: vec![None; function.labels as usize],
            depths: vec![0; function.labels as usize],
            loops_around: vec![0; function.values.len()],
            loops: 0,
            open: Vec::new(),
            waits: Vec::new(),
            inside: None,
            jumps: Vec::new(),
            barriers: Vec::new(),
            returned: None,
            returned_before: vec![None; function.labels as usize],
            labels: Vec::new(),
            deserted: Vec::new(),
            full_ballots: Vec::new(),
            apart: Vec::new(),
            changed: true,
        };
        while std::mem::take(&mut analysis.changed) {
            analysis.barriers.clear();
            analysis.deserted.clear();
            analysis.full_ballots.clear();
            analysis.apart.clear();
            analysis.returned = None;
            analysis.region(&function.body);
        }
        let Analysis { varies, barriers, deserted, full_ballots, apart, .. } = analysis;
        Uniformity { varies, barriers, deserted, full_ballots, apart: apart.into_iter().collect() }
    }

    pub fn is_uniform(&self, value: Value) -> bool {
        !self.varies[value.index()]
    }

    /// Whether only some of the running threads may get to `inst`, or for a loop, to one of its iterations.
    pub fn is_split_at(&self, inst: &Inst) -> bool {
        self.apart.contains(&std::ptr::from_ref(inst))
    }

    pub fn divergent_barriers(&self) -> &[DivergentBarrier] {
        &self.barriers
    }

    /// The other full barriers that some threads miss, because they may have returned.
    pub fn deserted_barriers(&self) -> &[DivergentBarrier] {
        &self.deserted
    }

    /// The results of each `ballot(true)` that the whole block takes part in, but for threads that have panicked.
    pub fn full_ballots(&self) -> &[Value] {
        &self.full_ballots
    }
}

/// Some threads have jumped to an open label while others run on.
struct Wait<'a> {
    depth: usize,
    branch: Loc,
    /// What they took there.
    args: &'a [Value],
}

struct Analysis<'a> {
    function: &'a Function,
    /// Whether blocks must agree with each other too.
    grid: bool,
    roots: Roots,
    varies: Vec<bool>,
    /// Whether threads' copies of a local slot can hold different bytes.
    slot_varies: Vec<bool>,
    /// For each loop, a branch by which threads leave it at different times.
    uneven: Vec<Option<Loc>>,
    /// Each open label's position in `open`.
    depths: Vec<usize>,
    /// How many loops enclose each value's definition, and how many are open.
    loops_around: Vec<u32>,
    loops: u32,
    /// The values that each enclosing label merges.
    open: Vec<&'a [Value]>,
    waits: Vec<Wait<'a>>,
    /// The enclosing branch or loop that only some threads are in.
    inside: Option<Loc>,
    /// The depth of each jump so far to a label that is still open.
    jumps: Vec<usize>,
    barriers: Vec<DivergentBarrier>,
    /// A branch by which some threads may have returned while others got here, and the same for each label.
    returned: Option<Loc>,
    returned_before: Vec<Option<Loc>>,
    /// The label at each position of `open`.
    labels: Vec<Label>,
    deserted: Vec<DivergentBarrier>,
    full_ballots: Vec<Value>,
    apart: Vec<*const Inst>,
    changed: bool,
}

impl<'a> Analysis<'a> {
    /// The branch that has split the block here.
    fn split(&self) -> Option<Loc> {
        self.inside.or(self.waits.first().map(|wait| wait.branch))
    }

    fn mark(&mut self, value: Value) {
        self.changed |= !std::mem::replace(&mut self.varies[value.index()], true);
    }

    fn region(&mut self, region: &'a [Inst]) {
        for (at, inst) in region.iter().enumerate() {
            if self.split().is_some()
                || matches!(inst.op, Op::Loop { label, .. } if self.uneven[label.index()].is_some())
            {
                self.apart.push(inst);
            }
            match &inst.op {
                Op::If(body) => self.branch(inst, body, &region[at + 1..]),
                Op::Block(label, body) => {
                    self.labelled(*label, &inst.results, body);
                    let elsewhere = self.split().and(self.returned);
                    self.returned = self.returned_before[label.index()].or(elsewhere);
                }
                Op::Return => self.leave(),
                Op::Loop { label, params, body, .. } => self.repeat(*label, &inst.args, params, body),
                Op::Break(label) | Op::Continue(label) => self.jump(self.depths[label.index()], &inst.args),
                _ => self.operation(inst),
            }
            self.define(&inst.results);
        }
    }

    fn leave(&mut self) {
        let Some(branch) = self.split() else { return };
        self.returned.get_or_insert(branch);
        for at in 0..self.waits.len() {
            self.arrive(self.waits[at].depth);
        }
    }

    /// Takes what is known of returned threads to an open label.
    fn arrive(&mut self, depth: usize) {
        let known = &mut self.returned_before[self.labels[depth].index()];
        if known.is_none() && self.returned.is_some() {
            (*known, self.changed) = (self.returned, true);
        }
    }

    fn define(&mut self, values: &[Value]) {
        values.iter().for_each(|value| self.loops_around[value.index()] = self.loops);
    }

    fn repeat(&mut self, label: Label, first: &[Value], params: &'a [Value], body: &'a [Inst]) {
        let (outer, waits) = (self.inside, self.waits.len());
        self.inside = outer.or(self.uneven[label.index()]);
        self.returned = self.returned.or(self.returned_before[label.index()]);
        self.loops += 1;
        self.define(params);
        self.flow(first, params);
        self.labelled(label, params, body);
        self.loops -= 1;
        self.inside = outer;
        for at in waits..self.waits.len() {
            let Wait { depth, branch, args } = self.waits[at];
            self.changed |= self.uneven[label.index()].is_none();
            self.uneven[label.index()].get_or_insert(branch);
            // Threads leave in different turns, so what the loop computes differs even if each turn agrees on it.
            for (arg, &merged) in args.iter().zip(self.open[depth]) {
                if self.loops_around[arg.index()] > self.loops {
                    self.mark(merged);
                }
            }
        }
    }

    fn labelled(&mut self, label: Label, merged: &'a [Value], body: &'a [Inst]) {
        let (depth, jumps) = (self.open.len(), self.jumps.len());
        self.depths[label.index()] = depth;
        self.open.push(merged);
        self.labels.push(label);
        self.region(body);
        self.labels.pop();
        self.open.pop();
        self.waits.retain(|wait| wait.depth != depth);
        let inner = self.jumps.split_off(jumps);
        self.jumps.extend(inner.into_iter().filter(|&target| target != depth));
    }

    fn branch(&mut self, inst: &Inst, body: &'a [Inst], rest: &[Inst]) {
        let (outer, whole, jumps) = (self.inside, self.split().is_none(), self.jumps.len());
        let splits = self.varies[inst.args[0].index()] && !(only_ends(rest) && jumps_out(body));
        let (varies, returned) = (self.varies[inst.args[0].index()], self.returned);
        if splits {
            self.inside = outer.or(Some(inst.loc));
        } else if varies && rest[0].op == Op::Return {
            self.returned.get_or_insert(inst.loc);
        }
        self.region(body);
        self.inside = outer;
        if whole && !varies {
            self.returned = returned;
        }
        // The whole block went in or none of it did, and all who went in meet again at one label.
        if whole && !splits && self.jumps[jumps..].windows(2).all(|pair| pair[0] == pair[1]) {
            self.waits.clear();
        }
    }

    fn jump(&mut self, depth: usize, args: &'a [Value]) {
        let merged = self.open[depth];
        self.jumps.push(depth);
        self.arrive(depth);
        self.flow(args, merged);
        let Some(branch) = self.split() else { return };
        let Some(wait) = self.waits.iter().find(|wait| wait.depth == depth) else {
            return self.waits.push(Wait { depth, branch, args });
        };
        for ((&earlier, &arg), &value) in wait.args.iter().zip(args).zip(merged) {
            let data = |value: Value| self.function.values[value.index()];
            if earlier != arg && (data(arg).kind == ValueKind::Computed || data(earlier) != data(arg)) {
                self.mark(value);
            }
        }
    }

    fn flow(&mut self, from: &[Value], to: &[Value]) {
        for (from, &to) in from.iter().zip(to) {
            if self.varies[from.index()] {
                self.mark(to);
            }
        }
    }

    fn operation(&mut self, inst: &Inst) {
        let mut varies = inst.args.iter().any(|arg| self.varies[arg.index()]);
        match inst.op {
            Op::Intrinsic(Intrinsic::AssumeUniform) => varies = false,
            Op::Intrinsic(Intrinsic::InlinePtx) => {
                varies = true;
                inst.args.iter().for_each(|&arg| self.write(arg, true));
            }
            Op::Intrinsic(Intrinsic::Ballot)
                if self.split().or(self.returned).is_none()
                    && self.function.constant(inst.args[0]) == Some(1) =>
            {
                varies = true;
                self.full_ballots.push(inst.results[0]);
            }
            Op::Intrinsic(intrinsic) => match intrinsic.info().effect {
                Effect::PerThread | Effect::Warp => varies = true,
                Effect::Memory => {
                    varies = true;
                    inst.args.iter().for_each(|&arg| self.write(arg, true));
                }
                Effect::PerBlock if self.grid => varies = true,
                Effect::Block if self.grid != (intrinsic == Intrinsic::GridBarrier) => {}
                Effect::Block => {
                    let missed = |branch| DivergentBarrier { barrier: inst.loc, branch };
                    match self.split() {
                        Some(branch) => self.barriers.push(missed(branch)),
                        None if intrinsic != Intrinsic::Barrier => {
                            self.deserted.extend(self.returned.map(missed))
                        }
                        None => {}
                    }
                }
                Effect::Pure | Effect::Partial | Effect::PerLaunch | Effect::PerBlock | Effect::Target => {}
            },
            Op::Foreign(_) => {
                varies = true;
                for root in self.roots.escaped() {
                    if let Root::Slot(slot) = root {
                        self.changed |= !std::mem::replace(&mut self.slot_varies[slot.index()], true);
                    }
                }
            }
            Op::Load { .. } => varies |= self.contents_vary(inst.args[0]),
            Op::Store { .. } => self.write(inst.args[0], varies),
            Op::Copy { .. } => self.write(inst.args[0], varies || self.contents_vary(inst.args[1])),
            _ => {}
        }
        if varies {
            inst.results.iter().for_each(|&result| self.mark(result));
        }
    }

    fn contents_vary(&self, pointer: Value) -> bool {
        self.roots.reach(pointer).any(|root| match root {
            Root::Slot(slot) if self.function.slots[slot.index()].space == SlotSpace::Shared => self.grid,
            Root::Slot(slot) => self.slot_varies[slot.index()],
            _ => false,
        })
    }

    fn write(&mut self, pointer: Value, varies: bool) {
        if !varies && self.split().is_none() {
            return;
        }
        for root in self.roots.reach(pointer) {
            if let Root::Slot(slot) = root
                && self.function.slots[slot.index()].space == SlotSpace::Local
            {
                self.changed |= !std::mem::replace(&mut self.slot_varies[slot.index()], true);
            }
        }
    }
}

/// Whether the threads that run `region` do nothing but end, as those that fail to match a pattern may.
fn only_ends(region: &[Inst]) -> bool {
    matches!(region, [Inst { op: Op::Return | Op::Fault(_) | Op::Unreachable, .. }])
}

fn jumps_out(region: &[Inst]) -> bool {
    let (mut inner, mut leaves) = (Vec::new(), false);
    walk(region, &mut |inst| match inst.op {
        Op::Block(label, _) | Op::Loop { label, .. } => inner.push(label),
        Op::Break(label) | Op::Continue(label) => leaves |= !inner.contains(&label),
        _ => {}
    });
    leaves
}
