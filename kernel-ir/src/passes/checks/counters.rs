//! Bounds on a loop's parameters, by induction over its turns.

use super::bounds::Bounds;
use super::facts::Site;
use super::term::Term;
use crate::ir::{Label, Value};

/// A parameter of a loop for which each `Continue` passes the same.
#[derive(Clone, Copy)]
pub(super) struct Counter {
    pub param: Value,
    pub first: Value,
    pub next: Value,
    pub entry: Site,
    pub turn: Site,
}

impl Bounds<'_, '_> {
    pub(super) fn counter(&self, label: Label, at: usize) -> Option<Counter> {
        let this = &self.facts.loops[label.index()];
        let (param, next) = (this.params[at], (*this.next.get(at)?)?);
        let ty = self.ty(param);
        let counter = Counter { param, first: this.first[at], next, entry: this.entry, turn: this.turn };
        (ty.is_int() && ty.size() <= 8).then_some(counter)
    }

    /// Whether it goes up by one, or else down by one, and stops short of its type's limit as that compares.
    pub(super) fn counts(&self, Counter { param, next, turn, .. }: Counter, up: bool) -> bool {
        let step = if up { self.facts.added(next, param) } else { self.facts.taken(next, param) };
        step.is_some_and(|step| self.number(step) == Some(1))
            && !self
                .facts
                .at(turn, |fact| fact.strict && param.0 == if up { fact.low.0 } else { fact.high.0 })
                .is_empty()
    }

    /// `is_untested` says that no fact bounds it, so that counting the turns is worth its cost.
    pub(super) fn upper_of_counter(
        &mut self,
        label: Label,
        at: usize,
        site: Site,
        is_untested: bool,
    ) -> Term {
        let param = self.facts.loops[label.index()].params[at];
        let (top, is_signed) = (self.top(param), self.ty(param).is_signed());
        let Some(counter @ Counter { first, next, entry, turn, .. }) = self.counter(label, at) else {
            return Term::loosely(top);
        };
        if is_signed && self.counts(counter, true) {
            let (start, largest) = (self.upper(first, entry), Term::loosely(top >> 1));
            let is_not_negative = self.terms.below(start, largest, false);
            return self.terms.provided(is_not_negative, largest, top);
        }
        if let Some(step) = self.facts.taken(next, param) {
            let (fits, start) = (self.fits_below(step, param, turn), self.upper(first, entry));
            return self.terms.provided(fits, start, top);
        }
        if is_untested
            && let Some(step) = self.facts.added(next, param)
            && let Some(turns) = self.turns_before(label, site)
        {
            let (start, step) = (self.upper(first, entry), self.upper(step, turn));
            let way = self.terms.mul(turns, step, top);
            return self.terms.add(start, way, top);
        }
        Term::loosely(top)
    }

    /// At most how many turns the loop has finished when a thread gets to `site`.
    fn turns_before(&mut self, label: Label, site: Site) -> Option<Term> {
        let count = self.facts.loops[label.index()].params.len();
        let mut counters = (0..count).filter_map(|at| self.counter(label, at));
        let is_tested =
            |param: Value| !self.facts.at(site, |fact| fact.low == param && !fact.checked).is_empty();
        let counter = counters.find(|&counter| {
            let counts =
                self.counts(counter, false) || (self.counts(counter, true) && is_tested(counter.param));
            counts && !self.ty(counter.param).is_signed()
        })?;
        let (most, least) = if self.counts(counter, true) {
            (self.upper(counter.param, site), self.lower(counter.first, counter.entry))
        } else {
            (self.upper(counter.first, counter.entry), self.lower(counter.param, site))
        };
        Some(self.terms.sub(most, least, u64::MAX).loose_if(most.loose))
    }

    pub(super) fn lower_of_counter(&mut self, label: Label, at: usize) -> Term {
        let rising =
            self.counter(label, at).filter(|counter| self.facts.added(counter.next, counter.param).is_some());
        let Some(counter) = rising else { return Term::loosely(0) };
        let start = self.lower(counter.first, counter.entry);
        if start.max == 0 || (self.counts(counter, true) && !self.ty(counter.param).is_signed()) {
            return start;
        }
        let fits = self.does_not_wrap(counter.next, counter.turn);
        self.terms.provided(fits, start, 0)
    }
}
