//! Finds the branches after which the lanes of a warp may wait at different *meetings*: barriers and warp operations.
//!
//! ```text
//! block l0 {
//!   if lt(lane(), 16) {       // Splits: these lanes wait at the shuffle, and the others at the barrier.
//!     shuffle(v, 0)
//!     break l0
//!   }
//!   break l0
//! }
//! barrier()
//! ```
//!
//! A branch *splits* a warp if its condition may differ between lanes, each side leads to a meeting, and one of those
//! comes before the point where the sides join. Without the barrier above nothing would split, because the other
//! lanes could only return, and a meeting waits for that.
//!
//! Lanes that part in a loop may meet again in different iterations. So the parameters of every loop around a
//! splitting branch differ between lanes, which can make further branches split.
//!
//! Unlike [`super::uniformity`], this takes no promise from the user, and trusts no load that a race could reach.

use super::roots::{Root, Roots};
use crate::interface::Param;
use crate::intrinsic::Intrinsic;
use crate::ir::{Function, Inst, Label, Op, Value, walk};
use crate::varying::{follows_from_arguments, varying};
use std::collections::BTreeSet;

pub struct Divergence {
    varies: Vec<bool>,
    splitting: BTreeSet<*const Inst>,
}

/// Whether lanes may wait for each other at this operation, or in the function that it calls.
pub fn may_meet(op: &Op) -> bool {
    match op {
        Op::Intrinsic(intrinsic) => intrinsic.is_meeting(),
        Op::Foreign(foreign) => foreign.own.is_some_and(|own| own.meets),
        _ => false,
    }
}

impl Divergence {
    /// `params` is `None` for a function that stays out of line, whose arguments may all differ between lanes.
    pub fn new(function: &Function, params: Option<&[Param]>) -> Divergence {
        let mut survey = Survey::default();
        survey.region(&function.body);
        let Survey { forks, loops, mut seeds, .. } = survey;
        if params.is_none() {
            seeds.extend(&function.params);
        }
        let roots = Roots::new(function);
        let declared = Param::of_each_value(params.unwrap_or_default());
        let declared: Vec<&Param> = declared.collect();
        let is_read_only = |root: &Root| match *root {
            Root::Table(_) => true,
            Root::Param(at) => {
                matches!(declared.get(at), Some(Param::Bytes { .. } | Param::Slice { mutable: false, .. }))
            }
            _ => false,
        };
        let may_differ = |inst: &Inst, arguments_differ: bool| match inst.op {
            Op::Intrinsic(Intrinsic::Ballot | Intrinsic::LanesInStep | Intrinsic::SameInWarp) => false,
            Op::Load { .. } => arguments_differ || !roots.of(inst.args[0]).iter().all(is_read_only),
            _ => arguments_differ || !follows_from_arguments(&inst.op),
        };
        loop {
            let varies = varying(function, &seeds, &may_differ);
            let splitting = || forks.iter().filter(|fork| varies[fork.branch.args[0].index()]);
            let known = seeds.len();
            for fork in splitting() {
                seeds.extend(enclosing_params(&loops, fork.innermost).filter(|param| !varies[param.index()]));
            }
            if seeds.len() == known {
                let splitting = splitting().map(|fork| fork.branch as *const Inst).collect();
                return Divergence { varies, splitting };
            }
        }
    }

    pub fn varies(&self, value: Value) -> bool {
        self.varies[value.index()]
    }

    /// `branch` is an `If` of the function.
    pub fn splits(&self, branch: &Inst) -> bool {
        self.splitting.contains(&(branch as *const Inst))
    }

    pub fn any_splits(&self) -> bool {
        !self.splitting.is_empty()
    }
}

/// A branch that splits a warp if its condition varies.
struct Fork<'a> {
    branch: &'a Inst,
    /// The loop around it, as a position in [`Survey::loops`].
    innermost: Option<usize>,
}

struct Nested<'a> {
    params: &'a [Value],
    outer: Option<usize>,
}

fn enclosing_params<'a>(loops: &'a [Nested], innermost: Option<usize>) -> impl Iterator<Item = Value> + 'a {
    std::iter::successors(innermost, |&at| loops[at].outer).flat_map(|at| loops[at].params).copied()
}

/// What lies between a place and the end of its region.
#[derive(Clone, Default)]
struct Ahead {
    has_meeting: bool,
    /// The open labels that it jumps to and that lead to a meeting, as positions in [`Survey::open`].
    exits: BTreeSet<usize>,
}

impl Ahead {
    fn leads_to_meeting(&self) -> bool {
        self.has_meeting || !self.exits.is_empty()
    }

    fn add(&mut self, other: &Ahead) {
        self.has_meeting |= other.has_meeting;
        self.exits.extend(&other.exits);
    }
}

/// The part that depends on control flow alone. It walks each region backwards.
#[derive(Default)]
struct Survey<'a> {
    /// Each enclosing label, and what is ahead of a jump to it.
    open: Vec<(Label, Ahead)>,
    loops: Vec<Nested<'a>>,
    innermost: Option<usize>,
    forks: Vec<Fork<'a>>,
    /// The parameters of the loops around calls, in which lanes may part as well.
    seeds: Vec<Value>,
}

impl<'a> Survey<'a> {
    fn region(&mut self, region: &'a [Inst]) -> Ahead {
        let mut ahead = Ahead::default();
        for inst in region.iter().rev() {
            match &inst.op {
                Op::If(taken) => {
                    let taken = self.region(taken);
                    let both_lead_on = taken.leads_to_meeting() && ahead.leads_to_meeting();
                    ahead.add(&taken);
                    if both_lead_on && self.meets_before_joining(ahead.clone()) {
                        self.forks.push(Fork { branch: inst, innermost: self.innermost });
                    }
                }
                Op::Block(label, body) => ahead = self.labelled(*label, ahead, body),
                Op::Loop { label, params, body, .. } => {
                    let mut whole = Ahead::default();
                    walk(body, &mut |inst| self.note(inst, &mut whole));
                    let outer = self.innermost.replace(self.loops.len());
                    self.loops.push(Nested { params, outer });
                    ahead = self.labelled(*label, whole, body);
                    self.innermost = outer;
                }
                Op::Foreign(_) if may_meet(&inst.op) => {
                    ahead.has_meeting = true;
                    self.seeds.extend(enclosing_params(&self.loops, self.innermost));
                }
                _ => self.note(inst, &mut ahead),
            }
        }
        ahead
    }

    fn note(&self, inst: &Inst, ahead: &mut Ahead) {
        ahead.has_meeting |= may_meet(&inst.op);
        if let Op::Break(label) | Op::Continue(label) = inst.op {
            let exit = self.open.iter().rposition(|(open, after)| *open == label && after.leads_to_meeting());
            ahead.exits.extend(exit);
        }
    }

    fn labelled(&mut self, label: Label, after: Ahead, body: &'a [Inst]) -> Ahead {
        self.open.push((label, after));
        let mut ahead = self.region(body);
        let (_, after) = self.open.pop().expect("it was pushed above");
        if ahead.exits.remove(&self.open.len()) {
            ahead.add(&after);
        }
        ahead
    }

    /// Follows the lanes that are furthest behind, until all are bound for one label.
    fn meets_before_joining(&self, mut ahead: Ahead) -> bool {
        while !ahead.has_meeting && ahead.exits.len() > 1 {
            let nearest = ahead.exits.pop_last().expect("there are several");
            ahead.add(&self.open[nearest].1);
        }
        ahead.has_meeting
    }
}
