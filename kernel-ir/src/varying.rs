//! Finds the values that may differ between the lanes of a warp that compute them together.
//!
//! A value varies if its operation says so, or if it is merged from several jumps after lanes may have parted. The CPU
//! device computes each of the others once for a warp, and the back end knows that a branch on one splits no warp.

use crate::intrinsic::Effect;
use crate::ir::{Function, Inst, Label, Op, Value};

/// Says whether an operation's results may differ between lanes, given whether its arguments may.
pub type Rule<'a> = &'a dyn Fn(&Inst, bool) -> bool;

/// For each value, whether it may differ between lanes. The `seeds` do.
pub fn varying(function: &Function, seeds: &[Value], rule: Rule) -> Vec<bool> {
    let mut analysis = Analysis {
        rule,
        varying: vec![false; function.values.len()],
        merges: vec![Merge::default(); function.labels as usize],
        forks: 0,
        depth: 0,
        changed: true,
    };
    analysis.mark(seeds);
    while std::mem::take(&mut analysis.changed) {
        analysis.region(&function.body);
    }
    analysis.varying
}

struct Analysis<'a> {
    rule: Rule<'a>,
    varying: Vec<bool>,
    merges: Vec<Merge<'a>>,
    /// How many `If`s so far may part lanes.
    forks: usize,
    /// How many loops are open.
    depth: usize,
    changed: bool,
}

#[derive(Clone, Copy, Default)]
struct Merge<'a> {
    values: &'a [Value],
    depth: usize,
    /// How often lanes may jump here before they go on together. Above 1, the number does not matter.
    arrivals: usize,
}

impl<'a> Analysis<'a> {
    fn region(&mut self, region: &'a [Inst]) {
        for inst in region {
            match &inst.op {
                Op::Block(label, body) => self.merge(*label, &inst.results, body),
                Op::Loop { label, params, body, .. } => {
                    self.pass(&inst.args, params);
                    self.depth += 1;
                    self.merge(*label, params, body);
                    self.depth -= 1;
                }
                Op::If(body) => {
                    self.forks += usize::from(self.varying[inst.args[0].index()]);
                    self.region(body);
                }
                Op::Break(label) | Op::Continue(label) => {
                    let merge = &mut self.merges[label.index()];
                    merge.arrivals += if merge.depth == self.depth { 1 } else { 2 };
                    let values = merge.values;
                    self.pass(&inst.args, values);
                }
                _ => {
                    if (self.rule)(inst, inst.args.iter().any(|arg| self.varying[arg.index()])) {
                        self.mark(&inst.results);
                    }
                }
            }
        }
    }

    fn merge(&mut self, label: Label, values: &'a [Value], body: &'a [Inst]) {
        self.merges[label.index()] = Merge { values, depth: self.depth, arrivals: 0 };
        let forks = self.forks;
        self.region(body);
        if self.forks > forks && self.merges[label.index()].arrivals > 1 {
            self.mark(values);
        }
    }

    fn pass(&mut self, args: &[Value], params: &[Value]) {
        for (arg, &param) in args.iter().zip(params) {
            if self.varying[arg.index()] {
                self.mark(&[param]);
            }
        }
    }

    fn mark(&mut self, values: &[Value]) {
        for value in values {
            self.changed |= !std::mem::replace(&mut self.varying[value.index()], true);
        }
    }
}

/// Whether uniform arguments give a uniform result.
pub fn follows_from_arguments(op: &Op) -> bool {
    match op {
        Op::Intrinsic(intrinsic) => matches!(
            intrinsic.info().effect,
            Effect::Pure | Effect::Partial | Effect::PerLaunch | Effect::PerBlock | Effect::Target
        ),
        _ => matches!(op, Op::Slot(_) | Op::Table(_) | Op::Field(_) | Op::Element { .. }),
    }
}
