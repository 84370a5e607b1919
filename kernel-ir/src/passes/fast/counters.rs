//! A loop's parameters as polynomials in the number of its turns, and their sizes by induction over those.

use super::numbers::{Kind, Number, Numbers};
use super::polynomial::Poly;
use crate::intrinsic::Intrinsic::{Add, Div, Shr};
use crate::ir::{Label, Value};
use crate::passes::checks::{Bisection, Def};
use std::rc::Rc;

/// A parameter that moves by the same step in each turn.
struct Walk {
    param: Value,
    first: Rc<Number>,
    /// Never negative.
    step: Number,
    rises: bool,
}

impl Numbers<'_> {
    pub fn counter(&mut self, label: Label, at: usize) -> Option<Number> {
        let this = &self.facts.loops[label.index()];
        // What is known inside the loop may rest on this very counter.
        let outer = std::mem::replace(&mut self.horizon, (this.span.start, this.entry));
        let number = self.stepping(label, at).or_else(|| self.shrinking(label, at));
        let number = number.or_else(|| self.bisecting(label, at));
        self.horizon = outer;
        number
    }

    fn is_invariant(&self, value: Value) -> bool {
        let ready = |value: Value| self.facts.born[value.index()] < self.horizon.0 || self.is_uniform(value);
        self.facts.defs.can_copy(self.function, value, &ready)
    }

    fn invariant(&mut self, value: Value) -> Option<Rc<Number>> {
        self.is_invariant(value).then(|| self.of(value))?
    }

    fn walk(&mut self, label: Label, at: usize) -> Option<Walk> {
        let this = &self.facts.loops[label.index()];
        let (param, first, next, entry) =
            (this.params[at], this.first[at], (*this.next.get(at)?)?, this.entry);
        let added = self.facts.added(next, param);
        let by = added.or(self.facts.taken(next, param))?;
        let (first, step) = (self.of(first)?, self.invariant(by)?);
        if let Some(back @ ..0) = step.poly.as_constant() {
            return Some(Walk { param, first, step: Number::constant(-back)?, rises: added.is_none() });
        }
        self.natural(by, entry)?;
        Some(Walk { param, first, step: self.factor(by, entry)?, rises: added.is_some() })
    }

    fn stepping(&mut self, label: Label, at: usize) -> Option<Number> {
        let walk = self.walk(label, at)?;
        let (size, stays_natural) = match self.tested_size(label, &walk) {
            Some(found) => found,
            None => {
                let count = self.facts.loops[label.index()].params.len();
                let turns =
                    (0..count).filter(|&other| other != at).find_map(|at| self.most_turns(label, at))?;
                (walk.first.size.plus_product(&walk.step.size, &turns)?, false)
            }
        };
        let turns = match self.turns[label.index()] {
            Some(turns) => turns,
            None => self.add_variable(Kind::UpTo(None), true)?,
        };
        self.turns[label.index()] = Some(turns);
        let step = if walk.rises { walk.step.poly } else { walk.step.poly.negated()? };
        let is_natural = stays_natural || (walk.rises && walk.first.is_natural);
        Some(Number { poly: walk.first.poly.plus_product(&step, &turns)?, size, is_natural })
    }

    fn most_turns(&mut self, label: Label, at: usize) -> Option<Poly> {
        let walk = self.walk(label, at)?;
        let (size, _) = self.tested_size(label, &walk)?;
        self.host.limit(&size)?;
        let (step, entry) = (walk.step.poly, self.horizon.1);
        if step.is_variable() || !self.is_natural(&step.offset(-1)?, entry) {
            return None;
        }
        self.host.div(&size.plus(&walk.first.size)?, &step)
    }

    /// The size that follows from a test that each turn passes, and whether that also keeps it from going below 0.
    fn tested_size(&mut self, label: Label, walk: &Walk) -> Option<(Poly, bool)> {
        let (this, defs) = (&self.facts.loops[label.index()], self.facts.defs);
        let (entry, is_signed) = (this.entry, self.function.ty(walk.param).is_signed());
        let is_near = |low: Value| {
            low == walk.param
                || matches!(defs.of(low), Def::Pure(Add, [a, b, _]) if [a, b].contains(&walk.param))
        };
        let tests =
            self.facts.at(this.turn, |fact| !fact.checked && (is_near(fact.low) || fact.high == walk.param));
        let beyond = |end: &Poly| walk.first.size.join(end)?.plus(&walk.step.size);
        // The oldest is the loop's own.
        tests.into_iter().rev().find_map(|test| {
            if test.high == walk.param {
                let end = self.invariant(test.low).filter(|_| !walk.rises)?;
                if is_signed {
                    return Some((beyond(&end.size)?, false));
                }
                let last = end.poly.offset(test.strict.into())?.minus(&walk.step.poly)?;
                let stops = end.is_natural && last.only_adds() && !last.is_variable();
                let starts = stops && (walk.first.is_natural || self.is_natural(&walk.first.poly, entry));
                return starts.then_some((walk.first.size, true));
            }
            let end = self.invariant(test.high).filter(|_| walk.rises || !is_signed)?;
            if !is_signed {
                self.natural(test.high, entry)?;
            }
            let ahead = match self.facts.added(test.low, walk.param) {
                Some(ahead) => self.invariant(ahead)?.size,
                None => Poly::ZERO,
            };
            let size = beyond(&end.size.plus(&ahead)?)?;
            self.host.limit(&size.plus(&ahead)?)?;
            Some((size, false))
        })
    }

    /// The first value of a binary search's upper bound, and a size for both bounds. Their sum is small too.
    fn searched(&mut self, Bisection { first: [low, high], entry, .. }: Bisection) -> Option<(Poly, Poly)> {
        let (low, high) = (self.natural(low, entry)?, self.natural(high, entry)?);
        let size = low.size.join(&high.size)?.offset(1)?;
        self.host.limit(&size.plus(&size)?)?;
        Some((high.poly, size))
    }

    fn bisecting(&mut self, label: Label, at: usize) -> Option<Number> {
        let param = self.facts.loops[label.index()].params[at];
        let search = *self.searches.iter().find(|search| search.bounds.contains(&param))?;
        // A signed upper bound may end at -1.
        let may_be_negative = param == search.bounds[1] && self.function.ty(param).is_signed();
        let (_, size) = self.searched(search).filter(|_| !may_be_negative)?;
        self.loose(param, &size)
    }

    pub fn middle(&mut self, search: Bisection) -> Option<Number> {
        let (high, size) = self.searched(search)?;
        // Its operands are then computed in 32 bits too.
        if let Def::Pure(_, [a, b, _]) | Def::Partial(_, a, b) = self.facts.defs.of(search.middle) {
            _ = (self.of(a), self.of(b));
        }
        self.derived(search.middle, &high.offset(-i64::from(search.gap > 0))?, &size)
    }

    /// A parameter that is divided in each turn, as in a tree of sums.
    fn shrinking(&mut self, label: Label, at: usize) -> Option<Number> {
        let this = &self.facts.loops[label.index()];
        let (Def::Pure(Shr, [of, by, _]) | Def::Partial(Div, of, by)) =
            self.facts.defs.of((*this.next.get(at)?)?)
        else {
            return None;
        };
        if of != this.params[at] || !matches!(self.function.constant(by), Some(1..=1024)) {
            return None;
        }
        let first = self.natural(this.first[at], this.entry)?;
        Some(Number::natural(self.add_variable(Kind::UpTo(Some(first.poly)), true)?, first.size))
    }
}
