//! Recognises binary searches: loops that move one of two bounds to their middle in each iteration.
//!
//! ```text
//! loop l(low = 0, high = n) {
//!   if le(high, low) { break }
//!   middle = div(add(low, high), 2)
//!   continue l(select(c, add(middle, 1), low), select(c, high, middle))
//! }
//! ```
//!
//! Suppose that neither first value is negative, and that twice either does not wrap. Then by induction the loop ends,
//! `low` and `high` never pass the larger first value by more than 1, and `low <= middle <= high` where that is computed.

use super::defs::Def;
use super::facts::{Fact, Facts, Site};
use crate::intrinsic::Intrinsic::*;
use crate::ir::{Function, Inst, Label, Op, Value, walk};

/// How many ways through an iteration are followed.
const MAX_PATHS: u32 = 32;

#[derive(Clone, Copy)]
pub struct Bisection {
    pub label: Label,
    pub bounds: [Value; 2],
    pub first: [Value; 2],
    pub entry: Site,
    pub middle: Value,
    /// The least that `high - low` is where the middle is computed: 0, 1 or 2.
    pub gap: u8,
    /// It is computed from `high - low` and unsigned, and so ends whatever the first values are.
    pub cannot_wrap: bool,
}

pub fn bisections(function: &Function, facts: &Facts) -> Vec<Bisection> {
    let (matcher, mut found) = (Matcher { function, facts }, Vec::new());
    walk(&function.body, &mut |inst| {
        if let (Op::Intrinsic(Add | Div | Shr), &[middle]) = (&inst.op, &inst.results[..]) {
            found.extend(matcher.around(middle));
        }
    });
    found
}

struct Matcher<'a> {
    function: &'a Function,
    facts: &'a Facts<'a>,
}

impl Matcher<'_> {
    fn is(&self, value: Value, number: i128) -> bool {
        self.function.constant(value).is_some_and(|bits| self.function.ty(value).sign_extend(bits) == number)
    }

    /// Whether `value` is `from + step`.
    fn is_step(&self, value: Value, from: Value, step: i128) -> bool {
        self.facts.added(value, from).is_some_and(|by| self.is(by, step))
            || self.facts.taken(value, from).is_some_and(|by| self.is(by, -step))
    }

    /// The definition of what `value` is half of.
    fn doubled(&self, value: Value) -> Option<Def> {
        match self.facts.defs.of(value) {
            Def::Partial(Div, of, by) if self.is(by, 2) => Some(self.facts.defs.of(of)),
            Def::Pure(Shr, [of, by, _]) if self.is(by, 1) => Some(self.facts.defs.of(of)),
            _ => None,
        }
    }

    fn around(&self, middle: Value) -> Option<Bisection> {
        if let Def::Pure(Add, [a, b, _]) = self.doubled(middle).unwrap_or(Def::Opaque) {
            return [[a, b], [b, a]].into_iter().find_map(|bounds| self.between(bounds, middle, false));
        }
        let Def::Pure(Add, [a, b, _]) = self.facts.defs.of(middle) else { return None };
        [[a, b], [b, a]].into_iter().find_map(|[low, half]| match self.doubled(half)? {
            Def::Pure(Sub, [high, from, _]) if from == low => self.between([low, high], middle, true),
            _ => None,
        })
    }

    fn between(&self, [low, high]: [Value; 2], middle: Value, by_distance: bool) -> Option<Bisection> {
        let [Def::Param(label, at_low), Def::Param(other, at_high)] =
            [low, high].map(|it| self.facts.defs.of(it))
        else {
            return None;
        };
        let (this, ty) = (&self.facts.loops[label.index()], self.function.ty(middle));
        if label != other || !ty.is_int() || ty.size() > 8 {
            return None;
        }
        let first = [at_low, at_high].map(|at| this.first[at]);
        let gap_by = |fact: Fact| match self.facts.taken(fact.high, high) {
            _ if fact.high == high && fact.low == low => Some(fact.strict.into()),
            _ if fact.high == high && fact.strict && self.is_step(fact.low, low, 1) => Some(2),
            // The bounds start in order, and stay so.
            Some(from) if from == low && fact.strict && self.is(fact.low, 1) && self.is(first[0], 0) => {
                Some(2)
            }
            _ => None,
        };
        let gap =
            self.facts.at(self.facts.sites[middle.index()], |_| true).into_iter().filter_map(gap_by).max()?;

        let raises = |next| self.is_step(next, middle, 1) || (next == middle && gap == 2);
        let lowers = |next| {
            (next == middle && gap > 0) || (self.is_step(next, middle, -1) && (gap == 2 || ty.is_signed()))
        };
        let narrows =
            |[below, above]: [Value; 2]| (below == low && lowers(above)) || (above == high && raises(below));
        let mut room = MAX_PATHS;
        let mut nexts = self.jumps(label).into_iter().map(|jump| [at_low, at_high].map(|at| jump.args[at]));
        let cannot_wrap = by_distance && gap == 1 && !ty.is_signed();
        nexts.all(|next| self.on_every_path(next, &narrows, &mut room)).then_some(Bisection {
            label,
            bounds: [low, high],
            first,
            entry: this.entry,
            middle,
            gap,
            cannot_wrap,
        })
    }

    fn find(&self, is_wanted: impl Fn(&Inst) -> bool) -> Vec<&Inst> {
        let mut found = Vec::new();
        walk(&self.function.body, &mut |inst| found.extend(is_wanted(inst).then_some(inst)));
        found
    }

    fn jumps(&self, label: Label) -> Vec<&Inst> {
        self.find(|inst| inst.op == Op::Break(label) || inst.op == Op::Continue(label))
    }

    /// Whether `pair` passes `test`, however the `select`s and blocks that give it choose.
    fn on_every_path(&self, pair: [Value; 2], test: &dyn Fn([Value; 2]) -> bool, room: &mut u32) -> bool {
        if test(pair) || *room == 0 {
            return test(pair);
        }
        *room -= 1;
        // The later choice may give the earlier one's result.
        let latest = pair.into_iter().max_by_key(|value| self.facts.born[value.index()]).unwrap_or(pair[0]);
        if let Def::Pure(Select, [condition, ..]) = self.facts.defs.of(latest) {
            let side = |value, side: usize| match self.facts.defs.of(value) {
                Def::Pure(Select, args) if args[0] == condition => args[side],
                _ => value,
            };
            return [1, 2].into_iter().all(|at| self.on_every_path(pair.map(|it| side(it, at)), test, room));
        }
        let [Inst { op: Op::Block(label, _), results, .. }] =
            self.find(|inst| inst.results.contains(&latest))[..]
        else {
            return false;
        };
        self.jumps(*label).into_iter().all(|jump| {
            let given = |value| results.iter().position(|&it| it == value).map_or(value, |at| jump.args[at]);
            self.on_every_path(pair.map(given), test, room)
        })
    }
}
