//! Proves that loops end, and marks those that do. The back end makes each of the others watch for a panic.
//!
//! The proof is a ranking function: a parameter that every `continue` moves the same way, and that cannot wrap.
//!
//! ```text
//! loop l(i = first) {
//!   if le(n, i) { break }
//!   check(lt(i, x.len))          // A length is below 2^63, and a block has 1 to 1,024 threads.
//!   continue l(add(i, block_dim_x()))    // So `i` grows, and the loop ends or panics.
//! }
//! ```
//!
//! Without the check, `n` might be `u64::MAX`, and `i` might step over it for ever. A mark also holds for the copies
//! that later passes make of a loop, though they may lack the check that proved it.

use super::bisection::{Bisection, bisections};
use super::bounds::Bounds;
use super::counters::Counter;
use super::defs::{Def, Defs};
use super::facts::{Claim, Facts, Site};
use super::term::Terms;
use crate::interface::Param;
use crate::intrinsic::Intrinsic::*;
use crate::ir::{Function, Inst, Label, Loc, Module, Op, Value, walk};
use crate::passes::edit::{Emitter, is_speculable, walk_mut};

/// `is_small` tells the values that a fast module's guard keeps from wrapping.
pub fn mark_ending_loops(module: &mut Module, is_small: &dyn Fn(Value) -> bool) {
    let lengths = lengths(module);
    let function = &mut module.functions[0];
    let mut candidates = Vec::new();
    walk(&function.body, &mut |inst| {
        if let Op::Loop { label, body, ends: false, .. } = &inst.op {
            candidates.push((*label, first_exit(*label, body)));
        }
    });
    if candidates.is_empty() {
        return;
    }
    let defs = Defs::new(function, &function.body);
    let facts = &mut Facts::new(function, &function.body, &defs);
    let searches = bisections(function, facts);
    let mut ending = vec![false; function.labels as usize];
    let out = &mut Vec::new();
    let terms = Terms(Emitter { function, out, loc: Loc::CALLER });
    let block = module.options.block;
    let mut bounds = Bounds { facts, terms, block, lengths: &lengths, guard: None, fuel: 0 };
    for (label, exit) in candidates {
        ending[label.index()] = bounds.ends(label, exit, is_small);
    }
    for search in searches {
        ending[search.label.index()] |= is_small(search.middle) || bounds.cannot_wrap(search);
    }
    walk_mut(&mut function.body, &mut |inst| {
        if let Op::Loop { label, ends, .. } = &mut inst.op {
            *ends |= ending[label.index()];
        }
    });
}

/// The lengths of the kernel's slices that memory bounds. A function that stays out of line has none.
fn lengths(module: &Module) -> Vec<Value> {
    let function: &Function = &module.functions[0];
    let slices = Param::slices(&module.params, &function.params).filter(|_| !function.out_of_line);
    let is_bounded = |param: &Param| matches!(param, Param::Slice { element_size: 1.., optional: false, .. });
    slices.filter_map(|(_, len, param)| is_bounded(param).then_some(len)).collect()
}

/// The condition on which a loop is left before it does anything else.
fn first_exit(label: Label, body: &[Inst]) -> Option<Value> {
    let test = body.iter().find(|inst| !is_speculable(&inst.op))?;
    let Op::If(taken) = &test.op else { return None };
    let mut leaves = true;
    walk(taken, &mut |inst| leaves &= inst.op != Op::Continue(label));
    leaves.then_some(test.args[0])
}

impl Bounds<'_, '_> {
    fn ends(&mut self, label: Label, exit: Option<Value>, is_small: &dyn Fn(Value) -> bool) -> bool {
        let count = self.facts.loops[label.index()].params.len();
        let counters: Vec<Counter> = (0..count).filter_map(|at| self.counter(label, at)).collect();
        // `..=` and `step_by` raise a flag in the iteration whose step would pass their end.
        let flagged = exit.and_then(|exit| match self.facts.defs.of(exit) {
            Def::Param(owner, flag) if owner == label => {
                self.facts.unfinished(self.terms.0.function, label, flag).map(|progress| progress.counter)
            }
            _ => None,
        });
        counters.into_iter().any(|counter| {
            let is_small = is_small(counter.param) && is_small(counter.next) && self.keeps_its_way(counter);
            let is_bounded = is_small || flagged == Some(counter.param);
            self.is_ranking(counter, is_bounded)
        })
    }

    fn cannot_wrap(&mut self, Bisection { first, entry, middle, cannot_wrap, .. }: Bisection) -> bool {
        let most = self.top(middle) >> if self.ty(middle).is_signed() { 2 } else { 1 };
        cannot_wrap || first.into_iter().all(|first| self.refuel().upper(first, entry).max <= most)
    }

    /// Whether its step has one sign throughout.
    fn keeps_its_way(&mut self, Counter { param, next, turn, .. }: Counter) -> bool {
        let step = self.facts.added(next, param).or(self.facts.taken(next, param));
        step.is_some_and(|step| self.is_before(step, param) || self.is_natural(step, turn))
    }

    /// Whether `value` is defined before the loop that has `param`.
    fn is_before(&self, value: Value, param: Value) -> bool {
        self.facts.born[value.index()] < self.facts.born[param.index()]
    }

    fn is_natural(&mut self, value: Value, site: Site) -> bool {
        self.refuel().upper(value, site).max <= self.top(value) >> 1
    }

    fn is_ranking(&mut self, counter: Counter, is_bounded: bool) -> bool {
        let Counter { param, first, next, entry, turn } = counter;
        if self.counts(counter, true) || self.counts(counter, false) {
            return true;
        }
        if let Some(step) = self.facts.added(next, param) {
            return self.least(step, turn) > 0
                && (is_bounded || self.visits_its_end(counter, step) || self.fits(next, turn));
        }
        if let Some(step) = self.facts.taken(next, param) {
            return self.least(step, turn) > 0
                && (is_bounded
                    || self.visits_its_end(counter, step)
                    || self.stays_above_minimum(counter, step));
        }
        let is_at_least =
            |value: Value, least: u64| self.number(value).is_some_and(|it| least <= it && it < 64);
        let is_shift = |amount: Value| {
            is_at_least(amount, 1) && self.number(amount) < Some(self.ty(param).bits().into())
        };
        match self.facts.defs.of(next) {
            Def::Pure(Mul, [from, by, _]) if from == param && is_at_least(by, 2) => {
                self.least(first, entry) > 0 && self.fits(next, turn)
            }
            Def::Pure(Shl, [from, by, _]) if from == param && is_shift(by) => {
                self.least(first, entry) > 0 && self.fits(next, turn)
            }
            Def::Pure(Shr, [from, by, _]) if from == param && is_shift(by) => self.is_positive(param, turn),
            Def::Partial(Div, from, by) if from == param && is_at_least(by, 2) => {
                self.is_positive(param, turn)
            }
            _ => false,
        }
    }

    fn least(&mut self, value: Value, site: Site) -> u64 {
        self.refuel().lower(value, site).min
    }

    fn fits(&mut self, value: Value, site: Site) -> bool {
        self.refuel().does_not_wrap(value, site).min == 1
    }

    fn is_positive(&mut self, value: Value, site: Site) -> bool {
        (!self.ty(value).is_signed() || self.is_natural(value, site)) && self.least(value, site) > 0
    }

    /// For a counter that goes down, as in `while i >= 0 { i -= 1 }`.
    fn stays_above_minimum(&mut self, Counter { param, turn, .. }: Counter, step: Value) -> bool {
        if !self.ty(param).is_signed() {
            return self.refuel().fits_below(step, param, turn).min == 1;
        }
        self.is_natural(step, turn) && self.is_natural(param, turn)
    }

    /// A counter that moves by one takes every value, so also the one that it is tested to differ from.
    fn visits_its_end(&self, Counter { param, next, turn, .. }: Counter, step: Value) -> bool {
        let is_test = |a: Value, b: Value| (a == param || a == next) && self.is_before(b, param);
        let mut site = turn;
        while self.number(step) == Some(1) && site != Site::default() {
            let fact = self.facts.newest(site);
            let compared = match (fact.claim, self.facts.defs.of(fact.low)) {
                (Claim::Is(false), Def::Pure(Eq, [a, b, _]))
                | (Claim::Is(true), Def::Pure(Ne, [a, b, _])) => Some((a, b)),
                (Claim::Order, _) if fact.strict => Some((fact.low, fact.high)),
                _ => None,
            };
            if compared.is_some_and(|(a, b)| is_test(a, b) || is_test(b, a)) {
                return true;
            }
            site = fact.before;
        }
        false
    }
}
