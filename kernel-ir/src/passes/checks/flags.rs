//! Recognises the loops over `..=` and `step_by`. Their counter could step past its type's end, so they test a flag
//! that says they are done, and never the counter.

use super::defs::Def;
use super::facts::Facts;
use crate::intrinsic::Intrinsic::{Cast, Eq, Le, Lt, Sub};
use crate::ir::{Function, Label, Type, Value};

/// While the flag is clear, `low <= counter <= high`, or `counter < high` if it is strict.
pub struct Progress {
    pub low: Value,
    pub counter: Value,
    pub high: Value,
    pub strict: bool,
}

impl Facts<'_> {
    /// What it means that the loop's parameter at `flag` is false.
    pub(super) fn unfinished(&self, function: &Function, label: Label, flag: usize) -> Option<Progress> {
        let this = &self.loops[label.index()];
        let next = |at: usize| *this.next.get(at)?;
        let test = self.defs.of(next(flag)?);
        let (counter, end, step) = match test {
            Def::Pure(Eq, [a, b, _]) if this.params.contains(&a) => (a, b, None),
            Def::Pure(Eq, [a, b, _]) => (b, a, None),
            Def::Pure(Le | Lt, [left, step, _]) => {
                let Def::Pure(Sub, [end, counter, _]) = self.defs.of(self.as_distance(function, left)?)
                else {
                    return None;
                };
                (counter, end, Some(step))
            }
            _ => return None,
        };
        let (at, ty) = (this.params.iter().position(|&param| param == counter)?, function.ty(counter));
        if !ty.is_int() || ty.size() > 8 || self.born[end.index()] >= self.born[counter.index()] {
            return None;
        }

        let is = |a: Value, b: Value| {
            a == b || function.constant(a).is_some_and(|a| function.constant(b) == Some(a))
        };
        let is_one = |step: Option<Value>| step.is_some_and(|step| function.constant(step) == Some(1));
        let is_step = |added: Value, step: Value| {
            let source = |value| match self.defs.of(value) {
                Def::Pure(Cast, [from, ..]) => Some(from),
                _ => None,
            };
            // The simplifier makes one cast of `step as usize as i32`.
            let is_widened = |from: Value| is_unsigned(function.ty(from)) && source(step) == Some(from);
            is(added, step)
                || is_widened(added)
                || source(added).is_some_and(|from| from == step || is_widened(from))
        };
        let (low, high) = match step {
            Some(step) if is_step(self.added(next(at)?, counter)?, step) => (this.first[at], end),
            None if is_one(self.added(next(at)?, counter)) => (this.first[at], end),
            None if is_one(self.taken(next(at)?, counter)) => (end, this.first[at]),
            _ => return None,
        };

        let strict = matches!(test, Def::Pure(Le, _));
        let starts_in_range =
            match (self.defs.of(this.first[flag]), function.constant(low), function.constant(high)) {
                (_, Some(0), _) if !strict && !ty.is_signed() => true,
                (Def::Pure(op @ (Le | Lt), [a, b, _]), ..) => {
                    is(a, high) && is(b, low) && (op == Le || !strict)
                }
                (Def::Pure(Eq, [a, b, _]), ..) if !ty.is_signed() => {
                    let (a, b) = match (self.defs.of(a), function.constant(b)) {
                        (Def::Pure(Sub, [a, b, _]), Some(0)) if a == high && b == low => (a, b),
                        _ => (a, b),
                    };
                    ((is(a, high) && is(b, low)) || (is(a, low) && is(b, high)))
                        && (function.constant(low) == Some(0) || self.orders(low, high, false, this.entry))
                }
                (_, Some(low), Some(high)) if ty.is_signed() => ty.sign_extend(low) < ty.sign_extend(high),
                (_, Some(low), Some(high)) => low < high,
                _ => false,
            };
        starts_in_range.then_some(Progress { low, counter, high, strict })
    }

    /// The value whose bits `distance` reads as an unsigned number.
    fn as_distance(&self, function: &Function, mut distance: Value) -> Option<Value> {
        let is_unsigned = |value| is_unsigned(function.ty(value));
        if !is_unsigned(distance) {
            return None;
        }
        while let Def::Pure(Cast, [from, ..]) = self.defs.of(distance) {
            let (narrow, wide) = (function.ty(from).size(), function.ty(distance).size());
            if !is_unsigned(distance) || narrow > wide || (narrow < wide && !is_unsigned(from)) {
                return None;
            }
            distance = from;
        }
        Some(distance)
    }
}

fn is_unsigned(ty: Type) -> bool {
    ty.is_int() && !ty.is_signed()
}
