//! Loop-invariant motion of pure blocks.
//!
//! A block moves only if the first iteration is sure to run it once it has passed the exits and checks before it. Those
//! are repeated ahead of the loop, so the block runs exactly when it did, and the loop still finds each fault itself:
//!
//! ```text
//!                                     c = block first {
//! loop again(k = 0) {                   if le(n, 0) { break first(any) }
//!   if le(n, k) { break done }          if not(lt(i, len)) { break first(any) }
//!   check(lt(i, len))           =>      break first(block { .. load(x + i) .. })
//!   c = block { .. load(x + i) .. }   }
//!   ..                                loop again(k = 0) { if le(n, k) { break done }; check(lt(i, len)); .. }
//! }
//! ```
//!
//! The search stops at a branch that stays in the loop, and at an exit that needs a load which the loop changes. Past
//! such a check, it takes only what is defined for all operands. A block's own checks move with it. They may then fail
//! before a store, but not before another check, a barrier, an atomic or a line of output.

use super::{MIN_SIZE, Purity, closed_size, computes, is_opaque, may_be_pure};
use crate::intrinsic::Intrinsic;
use crate::ir::{Function, Inst, Label, Op, Region, Type, Value, ValueKind, walk};
use crate::passes::edit::{Emitter, Renaming, duplicate_with, effect, is_speculable, walk_mut};
use std::collections::BTreeMap;

/// Each value that was copied, with its copy.
type Copies = Vec<(Value, Value)>;

pub(super) fn hoist(function: &mut Function, purity: &mut Purity) -> Copies {
    let mut copies = Vec::new();
    let mut body = std::mem::take(&mut function.body);
    within(function, purity, &mut body, &mut copies);
    function.body = body;
    copies
}

/// Inner loops come first, so that a block can leave several.
fn within(function: &mut Function, purity: &mut Purity, region: &mut Region, copies: &mut Copies) {
    for inner in region.iter_mut().filter_map(|inst| inst.op.region_mut()) {
        within(function, purity, inner, copies);
    }
    if let Some(ahead) = region.last_mut().and_then(|last| take_invariants(function, purity, last, copies)) {
        region.insert(region.len() - 1, ahead);
    }
}

/// What can be said of a value ahead of the loop.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Known {
    Always,
    AtFirst,
    Never,
}

/// Follows the first iteration.
struct Search<'a> {
    purity: &'a Purity,
    /// For the loop's own values.
    known: BTreeMap<Value, Known>,
    /// The loop, and the blocks in it that the search has entered.
    labels: Vec<Label>,
    /// The pure operations and the tests on the way.
    steps: Vec<&'a Inst>,
    /// What is to move, as positions in `steps`.
    invariant: Vec<usize>,
    invariant_size: usize,
    /// The search has passed something that no fault may overtake.
    is_observed: bool,
    /// It has passed a check.
    is_checked: bool,
    /// It has passed one that cannot be repeated ahead of the loop.
    speculates: bool,
}

impl<'a> Search<'a> {
    /// What can be said of the results of a pure operation.
    fn ahead(&self, inst: &Inst) -> Known {
        let mut least = Known::Always;
        walk(std::slice::from_ref(inst), &mut |inst| {
            let is_total =
                is_speculable(&inst.op) || matches!(inst.op, Op::Block(..) | Op::If(_) | Op::Break(_));
            if self.speculates && !is_total {
                least = Known::Never;
            }
            least = inst.args.iter().filter_map(|arg| self.known.get(arg)).fold(least, |a, b| a.max(*b));
        });
        least
    }

    fn region(&mut self, region: &'a [Inst]) {
        for inst in region {
            let known = match (&inst.op, self.purity.size(inst)) {
                (Op::If(_) | Op::Check(_), _) => {
                    let is_check = only_faults(inst);
                    match self.known.get(&inst.args[0]) {
                        Some(Known::Never) if is_check => self.speculates = true,
                        Some(Known::Never) => return,
                        _ if self.leaves_loop(inst) => self.steps.push(inst),
                        _ => return,
                    }
                    self.is_checked |= is_check;
                    continue;
                }
                (_, Some(size)) if self.is_one_step(inst, size) => self.pure(inst, size),
                (Op::Block(label, body), _) => {
                    self.labels.push(*label);
                    self.region(body);
                    if closed_size(inst, &goes_on).is_none() {
                        return;
                    }
                    self.is_observed |= closed_size(inst, &is_plain).is_none();
                    Known::Never
                }
                _ if goes_on(inst) => {
                    self.is_observed |= !is_plain(inst);
                    Known::Never
                }
                _ => return,
            };
            self.known.extend(inst.results.iter().map(|&result| (result, known)));
        }
    }

    /// Otherwise the search goes into this pure block. It passes a block's checks only by moving them.
    fn is_one_step(&self, inst: &Inst, size: usize) -> bool {
        let Op::Block(..) = inst.op else { return true };
        let may_fault = closed_size(inst, &goes_on).is_none();
        match self.ahead(inst) {
            Known::Always => !(may_fault && self.is_observed),
            Known::AtFirst => !may_fault && size < MIN_SIZE,
            Known::Never => false,
        }
    }

    fn pure(&mut self, inst: &'a Inst, size: usize) -> Known {
        let known = self.ahead(inst);
        if known == Known::Never || (known == Known::AtFirst && matches!(inst.op, Op::Load { .. })) {
            return Known::Never;
        }
        let is_stuck = self.is_checked && is_opaque(&inst.op);
        if known == Known::Always && (is_stuck || matches!(inst.op, Op::Block(..))) {
            self.invariant.push(self.steps.len());
            self.invariant_size += if is_stuck { MIN_SIZE } else { size };
        }
        self.steps.push(inst);
        known
    }

    fn leaves_loop(&self, test: &Inst) -> bool {
        let mut stays = false;
        walk(std::slice::from_ref(test), &mut |inst| {
            stays |= matches!(inst.op, Op::Break(to) | Op::Continue(to) if self.labels.contains(&to));
        });
        !stays
    }
}

/// Whether a test is a check, or a branch to several that were merged.
fn only_faults(test: &Inst) -> bool {
    test.op.region().is_none_or(|body| body.iter().all(|inst| may_be_pure(&inst.op)))
}

fn is_plain(inst: &Inst) -> bool {
    computes(&inst.op) || matches!(inst.op, Op::Load { .. } | Op::Store { .. } | Op::Copy { .. })
}

/// Whether a thread always gets past this operation, and so learns nothing by it.
fn goes_on(inst: &Inst) -> bool {
    is_plain(inst)
        || matches!(inst.op, Op::Print { .. })
        || matches!(inst.op, Op::Intrinsic(op) if op != Intrinsic::InlinePtx)
}

/// Takes the invariant blocks out of `inst` if it is a loop, and gives the block that computes their results.
fn take_invariants(
    function: &mut Function,
    purity: &mut Purity,
    inst: &mut Inst,
    copies: &mut Copies,
) -> Option<Inst> {
    let Op::Loop { label, params, body, .. } = &inst.op else { return None };
    let mut search = Search {
        purity,
        known: params.iter().map(|&param| (param, Known::AtFirst)).collect(),
        labels: vec![*label],
        steps: Vec::new(),
        invariant: Vec::new(),
        invariant_size: 0,
        is_observed: false,
        is_checked: false,
        speculates: false,
    };
    search.region(body);
    let Search { steps, invariant, invariant_size, .. } = search;
    let last = *invariant.last().filter(|_| invariant_size >= MIN_SIZE)?;
    let results: Vec<Value> = invariant.iter().flat_map(|&at| &steps[at].results).copied().collect();

    let first = function.new_label();
    let code = with_tests_as_breaks(function, &steps[..=last], first, &results);
    let mut renaming = Renaming::default();
    params.iter().zip(&inst.args).for_each(|(&param, &value)| renaming.set(param, value));
    let start = copies.len();
    let code = duplicate_with(function, &code, &mut renaming, &mut |old, new| copies.push((old, new)));
    purity.read_only.resize(function.values.len(), false);
    copies[start..]
        .iter()
        .for_each(|(old, new)| purity.read_only[new.index()] = purity.read_only[old.index()]);

    walk_mut(std::slice::from_mut(inst), &mut |inst| {
        if let Some(region) = inst.op.region_mut() {
            region.retain(|inst| !inst.results.first().is_some_and(|result| results.contains(result)));
        }
    });
    Some(Inst { op: Op::Block(first, code), args: Vec::new(), results, loc: inst.loc })
}

/// The body of the block `exit`. It gives those of `results` that come before the first test that fails.
fn with_tests_as_breaks(function: &mut Function, steps: &[&Inst], exit: Label, results: &[Value]) -> Region {
    let mut so_far: Vec<Value> =
        results.iter().map(|&result| function.new_value(function.ty(result), ValueKind::Any)).collect();
    let mut out = Vec::new();
    for &step in steps {
        let leaves = match step.op {
            Op::If(_) => step.args[0],
            Op::Check(_) => {
                let mut emitter = Emitter { function, out: &mut out, loc: step.loc };
                emitter.intrinsic(Intrinsic::Not, &step.args[..1], Type::Bool)
            }
            _ => {
                for (given, result) in so_far.iter_mut().zip(results) {
                    if step.results.contains(result) {
                        *given = *result;
                    }
                }
                out.push(step.clone());
                continue;
            }
        };
        let jump = effect(Op::Break(exit), so_far.clone(), step.loc);
        out.push(effect(Op::If(vec![jump]), vec![leaves], step.loc));
    }
    out.push(effect(Op::Break(exit), so_far, steps[0].loc));
    out
}
