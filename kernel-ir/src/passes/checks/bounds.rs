//! Bounds on a value at one site, in terms of constants and of what is known before a loop starts.
//!
//! Every bound is on the value's bits, read as an unsigned number, and holds whether or not anything wraps: where
//! an operation may wrap, its bound becomes its type's limit.

use super::defs::Def;
use super::facts::{Fact, Facts, Site};
use super::polynomial::{Expander, Product};
use super::term::{Term, Terms};
use crate::analysis::uniformity::Uniformity;
use crate::intrinsic::Intrinsic::{self, *};
use crate::ir::{Type, Value, ValueKind};

/// How many values one question may visit.
const FUEL: u32 = 150;

/// The place just before a loop.
#[derive(Clone, Copy)]
pub struct Guard<'a> {
    pub position: u32,
    pub site: Site,
    /// Given if all threads of a block must take the same side.
    pub uniformity: Option<&'a Uniformity>,
}

pub struct Bounds<'a, 'f> {
    pub facts: &'a mut Facts<'f>,
    pub terms: Terms<'a>,
    pub block: Option<[u32; 3]>,
    /// Values that are known to be at most `isize::MAX`.
    pub lengths: &'a [Value],
    /// Without one, all bounds are constants.
    pub guard: Option<Guard<'a>>,
    pub fuel: u32,
}

fn top_of(ty: Type) -> u64 {
    ty.truncate(u128::MAX) as u64
}

impl Bounds<'_, '_> {
    pub(super) fn ty(&self, value: Value) -> Type {
        self.terms.0.function.ty(value)
    }

    pub(super) fn number(&self, value: Value) -> Option<u64> {
        self.terms.0.function.constant(value).map(|bits| bits as u64)
    }

    pub(super) fn top(&self, value: Value) -> u64 {
        top_of(self.ty(value))
    }

    /// A condition under which `condition` holds whenever a thread gets to `site`.
    pub fn ensure(&mut self, condition: Value, site: Site) -> Term {
        self.refuel().implies(condition, site)
    }

    /// Starts a new question.
    pub(super) fn refuel(&mut self) -> &mut Self {
        self.fuel = FUEL;
        self
    }

    fn implies(&mut self, condition: Value, site: Site) -> Term {
        if let Some(value) = self.fixed(condition) {
            return Term::of(value, 1);
        }
        let Def::Pure(op, [a, b, _]) = self.facts.defs.of(condition) else { return Term::loosely(0) };
        let is_unsigned = self.ty(a).is_int() && !self.ty(a).is_signed() && self.ty(a).size() <= 8;
        match op {
            And if self.burn() => {
                let (a, b) = (self.implies(a, site), self.implies(b, site));
                self.terms.both(a, b)
            }
            Lt | Le if is_unsigned && self.facts.orders(a, b, op == Lt, site) => Term::exactly(1),
            Le if is_unsigned && self.facts.added(b, a).is_some() => self.does_not_wrap(b, site),
            Lt | Le if is_unsigned => {
                let (low, high) = (self.upper(a, site), self.lower(b, site));
                // Two sides that both move are seldom apart in all turns at once.
                let both_move = !self.is_fixed(a) && !self.is_fixed(b);
                self.terms.below(low, high, op == Lt).loose_if(low.loose || high.loose || both_move)
            }
            Ne if is_unsigned && self.number(b) == Some(0) => {
                let least = self.lower(a, site);
                self.terms.below(Term::exactly(0), least, true)
            }
            _ => Term::loosely(0),
        }
    }

    fn burn(&mut self) -> bool {
        self.fuel = self.fuel.saturating_sub(1);
        self.fuel > 0
    }

    pub(super) fn is_fixed(&self, value: Value) -> bool {
        let (function, facts) = (&*self.terms.0.function, &*self.facts);
        match (function.values[value.index()].kind, self.guard) {
            (ValueKind::Const(_), _) => true,
            (ValueKind::Computed, Some(guard)) => {
                guard.uniformity.is_none_or(|uniformity| uniformity.is_uniform(value))
                    && facts.defs.can_copy(function, value, &|value| facts.is_visible(value, guard.position))
            }
            _ => false,
        }
    }

    /// `value` as the guard can compute it, if it is the same in every turn.
    fn fixed(&mut self, value: Value) -> Option<Value> {
        let (position, facts) = (self.guard?.position, &*self.facts);
        let ready = |value: Value| facts.is_visible(value, position);
        self.is_fixed(value).then(|| self.facts.defs.copy(&mut self.terms.0, value, &ready))
    }

    fn exact(&mut self, value: Value) -> Option<Term> {
        if let Some(number) = self.number(value) {
            return Some(Term::exactly(number));
        }
        let (mut copy, ty) = (self.fixed(value)?, self.ty(value));
        if ty.is_signed() {
            let unsigned = [Type::U8, Type::U16, Type::U32, Type::U64][ty.size().ilog2() as usize];
            copy = self.terms.0.intrinsic(Cast, &[copy], unsigned);
        }
        if ty.size() < 8 {
            copy = self.terms.0.intrinsic(Cast, &[copy], Type::U64);
        }
        let (guard, fuel) = (self.guard.take()?, std::mem::replace(&mut self.fuel, FUEL / 8));
        let max = self.upper(value, guard.site).max;
        (self.guard, self.fuel) = (Some(guard), fuel);
        Some(Term::of(copy, max))
    }

    /// A guard that rested on another check would fail for reasons that the program knows nothing of.
    fn facts_at(&self, site: Site, wanted: impl Fn(&Fact) -> bool) -> Vec<Fact> {
        let with_checks = self.guard.is_none();
        self.facts.at(site, |fact| (with_checks || !fact.checked) && wanted(fact))
    }

    /// For a sum or a product.
    pub(super) fn does_not_wrap(&mut self, value: Value, site: Site) -> Term {
        let (most, top) = (self.upper_of_operation(value, site), Term::exactly(self.top(value)));
        self.terms.below(most, top, true)
    }

    fn is_not_negative(&mut self, most: Term, ty: Type) -> Term {
        self.terms.below(most, Term::exactly(if ty.is_signed() { top_of(ty) >> 1 } else { u64::MAX }), false)
    }

    pub(super) fn upper(&mut self, value: Value, site: Site) -> Term {
        if let Some(exact) = self.exact(value) {
            return exact;
        }
        let (ty, top) = (self.ty(value), self.top(value));
        if !self.burn() {
            return Term::loosely(top);
        }
        let facts = self.facts_at(site, |fact| fact.low.0 == value.0);
        let mut best = match self.facts.defs.of(value) {
            Def::Param(label, at) => self.upper_of_counter(label, at, site, facts.is_empty()),
            Def::Pure(Add, _) => {
                self.upper_of_tested_sums(value, site).unwrap_or_else(|| self.upper_of_operation(value, site))
            }
            _ => self.upper_of_operation(value, site),
        };
        let above_zero =
            |fact: &Fact| fact.high.0 == value.0 && self.number(fact.low).is_some_and(|low| low <= top >> 1);
        if ty.is_signed() && !self.facts_at(site, above_zero).is_empty() {
            best = self.terms.tighter(best, Term::loosely(top >> 1), true);
        }
        let is_not_negative = self.is_not_negative(best, ty);
        // What the program tests is seldom worse than what its arithmetic gives, and is cheaper to compute.
        if !facts.is_empty() && !best.is_constant() {
            best.loose = true;
        }
        for fact in facts {
            let bound = self.upper_by(fact);
            let bound = self.terms.provided(is_not_negative, bound, top);
            best = self.terms.tighter(best, bound, true);
        }
        best
    }

    fn upper_by(&mut self, fact: Fact) -> Term {
        let high = self.upper(fact.high, fact.before);
        self.terms.sub(high, Term::exactly(fact.strict as u64), self.top(fact.high))
    }

    fn upper_of_operation(&mut self, value: Value, site: Site) -> Term {
        let (ty, top) = (self.ty(value), self.top(value));
        // A byte often indexes a table of 256.
        let unknown = Term::exactly(top).loose_if(ty.size() > 1);
        let (op, a, b, c) = match self.facts.defs.of(value) {
            Def::Pure(op, [a, b, c]) => (op, a, b, c),
            Def::Partial(op, a, b) => (op, a, b, b),
            Def::Opaque if self.lengths.contains(&value) => return Term::loosely(top >> 1),
            Def::Opaque | Def::Param(..) => return unknown,
        };
        match op {
            Add | Mul | And | Or | Xor | Min | Max if !(matches!(op, Min | Max) && ty.is_signed()) => {
                let (a, b) = (self.upper(a, site), self.upper(b, site));
                match op {
                    Add => self.terms.add(a, b, top),
                    Mul => self.terms.mul(a, b, top),
                    And | Min => self.terms.tighter(a, b, true),
                    Max => self.terms.max(a, b).loose_if(a.loose || b.loose),
                    _ if a.is_constant() && b.is_constant() => {
                        Term::exactly(u64::MAX >> (a.max | b.max | 1).leading_zeros())
                            .loose_if(a.loose || b.loose)
                    }
                    _ => self.terms.add(a, b, top).loose_if(true),
                }
            }
            Sub => {
                let (fits, most, least) =
                    (self.fits_below(b, a, site), self.upper(a, site), self.lower(b, site));
                let difference = self.terms.sub(most, least, top).loose_if(most.loose || fits.loose);
                self.terms.provided(fits, difference, top)
            }
            Shl => {
                let Some(amount) = self.number(b) else { return unknown };
                let most = self.upper(a, site);
                self.terms.mul(most, Term::exactly(1 << (amount % u64::from(ty.bits()))), top)
            }
            Shr | Div | Rem => {
                let most = self.upper(a, site);
                let bound = match (op, self.number(b)) {
                    (Shr, Some(amount)) => self.terms.div(most, 1 << (amount % u64::from(ty.bits()))),
                    (Div, Some(divisor @ 1..)) if !ty.is_signed() || divisor <= top >> 1 => {
                        self.terms.div(most, divisor)
                    }
                    (Rem, _) => {
                        let divisor = self.upper(b, site);
                        let last = self.terms.sub(divisor, Term::exactly(1), top);
                        self.terms.tighter(most, last, true)
                    }
                    (Div, _) if ty.is_signed() => return unknown,
                    _ => most.loose_if(true),
                };
                let is_not_negative = self.is_not_negative(most, ty);
                self.terms.provided(is_not_negative, bound, top)
            }
            Select => {
                let (b, c) = self.sides(a, [b, c], site, Self::upper);
                self.terms.max(b, c).loose_if(b.loose || c.loose)
            }
            Cast if self.ty(a) == Type::Bool => Term::exactly(1),
            Cast if self.ty(a).is_int() && self.ty(a).size() <= 8 => {
                let most = self.upper(a, site);
                let kept = self.terms.min(most, Term::exactly(top)).loose_if(most.loose);
                let is_not_negative = self.is_not_negative(most, self.ty(a));
                self.terms.provided(is_not_negative, kept, top)
            }
            _ => self.upper_of_position(op).unwrap_or(unknown),
        }
    }

    fn upper_of_position(&mut self, op: Intrinsic) -> Option<Term> {
        let (axis, size) = match op {
            ThreadIdxX => (0, BlockDimX),
            ThreadIdxY => (1, BlockDimY),
            ThreadIdxZ => (2, BlockDimZ),
            Lane => return Some(Term::exactly(31)),
            BlockDimX | BlockDimY | BlockDimZ => return Some(Term::loosely(1024)),
            BlockIdxX | GridDimX => return Some(Term::loosely(i32::MAX as u64)),
            BlockIdxY | BlockIdxZ | GridDimY | GridDimZ => return Some(Term::loosely(65_535)),
            StrideStart | StrideStep => return Some(Term::loosely(1 << 62)),
            _ => return None,
        };
        Some(match (self.block, self.guard) {
            (Some(block), _) => Term::exactly(block[axis].saturating_sub(1).into()),
            (None, None) => Term::loosely(1023),
            (None, Some(_)) => {
                let size = self.terms.0.intrinsic(size, &[], Type::U32);
                let size = Term::of(self.terms.0.intrinsic(Cast, &[size], Type::U64), 1024);
                self.terms.sub(size, Term::exactly(1), 1023)
            }
        })
    }

    /// Regroups a sum around the sums that the program has tested.
    fn upper_of_tested_sums(&mut self, value: Value, site: Site) -> Option<Term> {
        let (ty, top, defs) = (self.ty(value), self.top(value), self.facts.defs);
        let is_sum = |fact: &Fact| fact.low.0 != value.0 && matches!(defs.of(fact.low), Def::Pure(Add, _));
        let tested = self.facts_at(site, |fact| is_sum(fact) && !fact.checked && self.ty(fact.low) == ty);
        if tested.is_empty() || ty.is_signed() || self.guard.is_none() {
            return None;
        }
        let whole: Vec<Value> = self.facts_at(site, |_| true).iter().map(|fact| fact.low).collect();
        let expander = Expander { function: self.terms.0.function, defs, whole: &whole };
        let mut rest = expander.expand(value)?;
        let parts =
            tested.into_iter().filter_map(|fact| Some((fact, rest.remove(&expander.expand(fact.low)?)?)));
        let parts: Vec<(Fact, Product)> = parts.collect();
        if parts.is_empty() {
            return None;
        }
        let mut sum = Term::exactly(0);
        for (fact, product) in parts
            .into_iter()
            .map(|(fact, by)| (Some(fact), by))
            .chain(rest.0.into_iter().map(|product| (None, product)))
        {
            let mut factors: Vec<Term> =
                product.factors.iter().map(|&factor| self.upper(factor, site)).collect();
            factors.extend(fact.map(|fact| self.upper_by(fact)));
            let product =
                factors.into_iter().fold(Term::exactly(product.number), |a, b| self.terms.mul(a, b, top));
            sum = self.terms.add(sum, product, top);
        }
        Some(sum)
    }

    /// Bounds each side of a `select` where it is chosen.
    fn sides(
        &mut self,
        condition: Value,
        [a, b]: [Value; 2],
        site: Site,
        bound: fn(&mut Self, Value, Site) -> Term,
    ) -> (Term, Term) {
        let mut side = |value, holds| {
            let site = self.facts.assume(self.terms.0.function, condition, holds, site);
            bound(self, value, site)
        };
        (side(a, true), side(b, false))
    }

    /// A condition under which `low <= high`.
    pub(super) fn fits_below(&mut self, low: Value, high: Value, site: Site) -> Term {
        if !self.ty(low).is_signed() && self.facts.orders(low, high, false, site) {
            return Term::exactly(1);
        }
        let (low, high) = (self.upper(low, site), self.lower(high, site));
        self.terms.below(low, high, false)
    }

    pub(super) fn lower(&mut self, value: Value, site: Site) -> Term {
        if let Some(exact) = self.exact(value) {
            return exact;
        }
        if !self.burn() {
            return Term::loosely(0);
        }
        let (ty, top) = (self.ty(value), self.top(value));
        let mut best = self.lower_of_operation(value, site);
        for fact in self.facts_at(site, |fact| fact.high.0 == value.0) {
            let low = self.lower(fact.low, fact.before);
            let mut bound = self
                .terms
                .add(low, Term::exactly(fact.strict as u64), top)
                .loose_if(low.loose && !fact.strict);
            if ty.is_signed() {
                let most = self.upper(fact.low, fact.before);
                let is_not_negative = self.is_not_negative(most, ty);
                bound = self.terms.provided(is_not_negative, bound, 0);
            }
            best = self.terms.tighter(best, bound, false);
        }
        best
    }

    fn lower_of_operation(&mut self, value: Value, site: Site) -> Term {
        let (ty, top) = (self.ty(value), self.top(value));
        let (fits, least) = match self.facts.defs.of(value) {
            Def::Param(label, at) => return self.lower_of_counter(label, at),
            Def::Pure(op @ (Add | Mul), [a, b, _]) => {
                let (a, b) = (self.lower(a, site), self.lower(b, site));
                let least = match op {
                    Add => self.terms.add(a, b, top).loose_if(a.loose && b.loose),
                    _ => self.terms.mul(a, b, top),
                };
                if least.max == 0 {
                    return least;
                }
                (self.does_not_wrap(value, site), least)
            }
            Def::Pure(Sub, [a, b, _]) => {
                let (least, most) = (self.lower(a, site), self.upper(b, site));
                (self.terms.below(most, least, false), self.terms.sub(least, most, top))
            }
            Def::Pure(op @ Shr, [a, b, _]) | Def::Partial(op @ Div, a, b)
                if self.guard.is_none() && !ty.is_signed() =>
            {
                let by =
                    self.number(b).map(|by| if op == Shr { 1 << (by % u64::from(ty.bits())) } else { by });
                return Term::loosely(by.and_then(|by| self.lower(a, site).min.checked_div(by)).unwrap_or(0));
            }
            Def::Pure(Select, [condition, a, b]) => {
                let (a, b) = self.sides(condition, [a, b], site, Self::lower);
                return self.terms.min(a, b);
            }
            Def::Pure(op @ (Min | Max), [a, b, _]) if !ty.is_signed() => {
                let (a, b) = (self.lower(a, site), self.lower(b, site));
                return if op == Min { self.terms.min(a, b) } else { self.terms.tighter(a, b, false) };
            }
            Def::Pure(Cast, [a, ..]) if self.ty(a).is_int() && self.ty(a).size() <= ty.size() => {
                return self.lower(a, site);
            }
            // To a narrower type, as in `block_dim().x as i32`.
            Def::Pure(Cast, [a, ..]) if self.guard.is_none() && self.ty(a) == Type::U64 => {
                let most = self.upper(a, site);
                (self.terms.below(most, Term::exactly(top), false), self.lower(a, site))
            }
            Def::Pure(BlockDimX | BlockDimY | BlockDimZ | GridDimX | GridDimY | GridDimZ | StrideStep, _) => {
                return Term::loosely(1);
            }
            _ => return Term::loosely(0),
        };
        self.terms.provided(fits, least, 0)
    }
}
