//! Removes the checks that constant bounds prove, and takes those that a guard can prove out of their loops.
//!
//! A guarded loop has two copies. The one that runs when the guard fails keeps its checks, so a fault is found
//! where the source finds it. A guard around a barrier or a warp operation is the same for the whole block.

use super::bounds::{Bounds, Guard};
use super::defs::Defs;
use super::facts::Facts;
use super::term::{Term, Terms};
use crate::analysis::uniformity::Uniformity;
use crate::intrinsic::Intrinsic;
use crate::ir::{Function, Inst, Label, Loc, Op, Region, Type, Value, walk};
use crate::passes::edit::{Emitter, duplicate, effect};

/// A loop is copied only if it has at most this many instructions for each check that the copy loses.
const SIZE_FOR_EACH_CHECK: u32 = 60;
/// For a check that is the same in every iteration. While it stays, so do the load and the store that it guards.
const SIZE_FOR_EACH_INVARIANT: u32 = 500;
const MAX_SIZE: u32 = 1500;

#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Stays,
    Proved,
    Guarded,
}

/// The code before a loop, and the condition that it computes for running the checked copy.
type Prelude = (Region, Value);

/// Makes no guards unless `may_copy`. Gives the loops that run when a guard fails.
pub fn hoist(function: &mut Function, block: Option<[u32; 3]>, may_copy: bool) -> Vec<Label> {
    let body = std::mem::take(&mut function.body);
    let defs = Defs::new(function, &body);
    let mut facts = Facts::new(function, &body, &defs);
    function.body = body;
    let is_convergent = facts.loops.iter().any(|this| this.is_convergent && !this.checks.is_empty());
    let uniformity = (may_copy && is_convergent).then(|| Uniformity::new(function));
    let mut loops = Vec::new();
    walk(&function.body, &mut |inst| {
        if let (Op::Loop { label, body, .. }, true) = (&inst.op, may_copy)
            && !moves_tiles(body)
        {
            loops.push((*label, inst.loc));
        }
    });

    let mut fates = vec![Fate::Stays; facts.checks.len()];
    let out = &mut Vec::new();
    let terms = Terms(Emitter { function, out, loc: Loc::CALLER });
    let mut bounds = Bounds { facts: &mut facts, terms, block, lengths: &[], guard: None, fuel: 0 };
    for (at, fate) in fates.iter_mut().enumerate() {
        let (condition, site) = bounds.facts.checks[at];
        if bounds.ensure(condition, site).min == 1 {
            *fate = Fate::Proved;
        }
    }

    // Outer loops come first, so each check goes as far out as it can.
    let mut preludes = vec![None; function.labels as usize];
    for (label, loc) in loops {
        let (this, mut code) = (&facts.loops[label.index()], Vec::new());
        let uniformity = uniformity.as_ref().filter(|_| this.is_convergent);
        let guard = Some(Guard { position: this.span.start, site: this.entry, uniformity });
        let terms = Terms(Emitter { function, out: &mut code, loc });
        let bounds = Bounds { facts: &mut facts, terms, block, lengths: &[], guard, fuel: 0 };
        let fails = plan(bounds, label, &mut fates);
        preludes[label.index()] = fails.map(|fails| (code, fails));
    }

    let mut body = std::mem::take(&mut function.body);
    let mut rewriter = Rewriter { function, fates, preludes, next_check: 0, fallbacks: Vec::new() };
    rewriter.region(&mut body, true);
    rewriter.function.body = body;
    rewriter.fallbacks
}

/// Builds the guard of one loop, if that pays, and gives its negation.
fn plan(mut bounds: Bounds, label: Label, fates: &mut [Fate]) -> Option<Value> {
    let this = &bounds.facts.loops[label.index()];
    let (size, checks) = (this.span.end - this.span.start, this.checks.clone());
    if size > MAX_SIZE {
        return None;
    }
    let (mut all, mut guarded, mut worth) = (Term::exactly(1), Vec::new(), 0);
    for at in checks.filter(|&at| fates[at] == Fate::Stays) {
        let ((condition, site), emitted) = (bounds.facts.checks[at], bounds.terms.0.out.len());
        let holds = bounds.ensure(condition, site);
        if holds.loose || holds.max == 0 {
            bounds.terms.0.out.truncate(emitted);
        } else {
            all = bounds.terms.both(all, holds);
            guarded.push(at);
            worth += if bounds.is_fixed(condition) { SIZE_FOR_EACH_INVARIANT } else { SIZE_FOR_EACH_CHECK };
        }
    }
    if size > worth {
        return None;
    }
    guarded.into_iter().for_each(|at| fates[at] = Fate::Guarded);
    let all = bounds.terms.finish(all);
    Some(bounds.terms.0.intrinsic(Intrinsic::Not, &[all], Type::Bool))
}

struct Rewriter<'a> {
    function: &'a mut Function,
    fates: Vec<Fate>,
    preludes: Vec<Option<Prelude>>,
    next_check: usize,
    fallbacks: Vec<Label>,
}

impl Rewriter<'_> {
    fn region(&mut self, region: &mut Region, is_guarded: bool) {
        let prelude = match region.last() {
            Some(Inst { op: Op::Loop { label, .. }, .. }) if is_guarded => {
                self.preludes[label.index()].take()
            }
            _ => None,
        };
        let Some((mut code, fails)) = prelude else { return self.insts(region, is_guarded) };
        let mut unchecked = region.split_off(region.len() - 1);
        self.insts(region, true);
        let (mut checked, first_check) = (duplicate(self.function, &unchecked), self.next_check);
        self.insts(&mut checked, false);
        if let Op::Loop { label, .. } = checked[0].op {
            self.fallbacks.push(label);
        }
        self.next_check = first_check;
        self.insts(&mut unchecked, true);
        region.append(&mut code);
        region.push(effect(Op::If(checked), vec![fails], unchecked[0].loc));
        region.append(&mut unchecked);
    }

    fn insts(&mut self, insts: &mut Region, is_guarded: bool) {
        insts.retain_mut(|inst| {
            if let Some(inner) = inst.op.region_mut() {
                self.region(inner, is_guarded);
            } else if matches!(inst.op, Op::Check(_)) {
                let fate = self.fates[self.next_check];
                self.next_check += 1;
                return fate == Fate::Stays || (fate == Fate::Guarded && !is_guarded);
            }
            true
        });
    }
}

/// Such a loop takes far longer than its checks, and has much code.
fn moves_tiles(body: &[Inst]) -> bool {
    let mut moves = false;
    walk(body, &mut |inst| {
        moves |= matches!(inst.op, Op::Intrinsic(Intrinsic::MapAddress | Intrinsic::TileMeet))
    });
    moves
}
