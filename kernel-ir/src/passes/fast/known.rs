//! What the conditions around a place in a kernel say about its small values.

use super::numbers::{Kind, Numbers};
use super::polynomial::Poly;
use crate::guard::Input;
use crate::intrinsic::Intrinsic::*;
use crate::ir::{Type, Value};
use crate::passes::checks::{Claim, Def, Fact, Site};
use std::rc::Rc;

/// A search keeps a bit for each fact.
pub const MAX_FACTS: usize = 48;
/// How many of the checks before a place are looked at.
const MAX_CHECKS: usize = 6;

/// A polynomial with a variable that is not negative.
#[derive(Clone, Copy)]
pub struct Bound {
    pub poly: Poly,
    /// It only ties a number to its quotient and remainder.
    pub is_link: bool,
}

#[derive(Clone, Default)]
pub struct Meaning {
    pub bounds: Vec<Bound>,
    /// Each is 1 in launches that can get here, and 0 in the others.
    pub gates: Vec<Poly>,
    /// The roots of conditions that were not understood. What depends on those may be in range only thanks to them.
    pub doubts: u64,
}

impl Meaning {
    pub fn extend(&mut self, other: &Meaning) {
        self.bounds.extend(other.bounds.iter().take(MAX_FACTS - self.bounds.len()));
        self.gates.extend(&other.gates);
        self.doubts |= other.doubts;
    }
}

impl Numbers<'_> {
    /// All that the branches before `site` say, and with `checks` the last few checks too.
    pub fn known(&mut self, site: Site, checks: bool) -> Meaning {
        self.gather(Site::default(), site, if checks { MAX_CHECKS } else { 0 })
    }

    pub fn learnt_between(&mut self, outer: Site, inner: Site) -> Meaning {
        self.gather(outer, inner, 0)
    }

    fn gather(&mut self, outer: Site, mut site: Site, mut checks: usize) -> Meaning {
        let mut all = Meaning::default();
        while site != outer {
            let fact = self.facts.newest(site);
            if !fact.checked {
                all.extend(&self.meaning(site));
            } else if checks > 0 {
                all.extend(&Meaning { bounds: self.meaning(site).bounds.clone(), ..Meaning::default() });
                checks -= 1;
            }
            site = fact.before;
        }
        all
    }

    /// Of the newest fact at `site`.
    fn meaning(&mut self, site: Site) -> Rc<Meaning> {
        if self.meanings.len() <= site.index() {
            self.meanings.resize(2 * site.index(), None);
        }
        if let Some(known) = &self.meanings[site.index()] {
            return known.clone();
        }
        self.meanings[site.index()] = Some(Rc::default());
        let fact = self.facts.newest(site);
        let (low, high) = (self.notes[fact.low.index()], self.notes[fact.high.index()]);
        let is_uniform = self.is_uniform(fact.low) && self.is_uniform(fact.high);
        let meaning = match is_uniform {
            true if fact.checked => None,
            true => self.gate(fact).map(|gate| Meaning { gates: vec![gate], ..Meaning::default() }),
            false => self.bounds(fact),
        };
        let doubts = if is_uniform { u64::MAX } else { low.roots | high.roots };
        let meaning = Rc::new(meaning.unwrap_or(Meaning { doubts, ..Meaning::default() }));
        self.meanings[site.index()] = Some(meaning.clone());
        meaning
    }

    fn gate(&mut self, fact: Fact) -> Option<Poly> {
        match fact.claim {
            Claim::Order => self.order(fact.low, fact.high, fact.strict, fact.before),
            Claim::Is(true) => self.condition(fact.low, fact.before),
            Claim::Is(false) => Poly::ONE.minus(&self.condition(fact.low, fact.before)?),
            Claim::Unclear => None,
        }
    }

    /// `high - low`, if that says how they compare.
    fn gap(&mut self, low: Value, high: Value, site: Site) -> Option<Poly> {
        let least = self.of(low)?;
        let most = if self.function.ty(low).is_signed() { self.of(high)? } else { self.natural(high, site)? };
        most.poly.minus(&least.poly)
    }

    fn bounds(&mut self, fact: Fact) -> Option<Meaning> {
        let mut polys = Vec::new();
        match (fact.claim, self.facts.defs.of(fact.low)) {
            (Claim::Order, _) => {
                polys.push(self.gap(fact.low, fact.high, fact.before)?.offset(-i64::from(fact.strict))?);
                let low = self.of(fact.low)?;
                if !low.is_natural && !self.function.ty(fact.low).is_signed() {
                    polys.push(low.poly);
                }
            }
            (Claim::Is(holds), Def::Pure(op @ (Eq | Ne), [a, b, _])) => {
                let difference = self.of(a)?.poly.minus(&self.of(b)?.poly)?;
                let both = [difference, difference.negated()?];
                if holds == (op == Eq) {
                    polys.extend(both);
                } else {
                    let mut sides = both.into_iter().filter(Poly::is_variable);
                    polys.push(sides.find(|side| self.is_natural(side, fact.before))?.offset(-1)?);
                }
            }
            _ => return None,
        }
        let mut meaning = Meaning::default();
        for poly in polys.into_iter().filter(Poly::is_variable) {
            let both = [poly].into_iter().chain(self.without_minimum(&poly));
            meaning.bounds.extend(both.map(|poly| Bound { poly, is_link: false }));
            self.trace(&poly, &mut meaning)?;
        }
        Some(meaning)
    }

    /// `min(a, b) < b`, as `nth` leaves it, says that `a < b`.
    fn without_minimum(&self, poly: &Poly) -> Option<Poly> {
        let atom = poly.lead().first();
        let (Kind::Min([a, b]), (times, rest)) = (&self.variable(atom).kind, poly.around(atom)) else {
            return None;
        };
        let fails =
            |side: &Poly| rest.minus(side).and_then(|gap| gap.as_constant()).is_some_and(|gap| gap < 0);
        let other = if fails(a) { b } else { Some(a).filter(|_| fails(b))? };
        rest.minus(other).filter(|poly| times.as_constant() == Some(-1) && poly.is_variable())
    }

    /// Adds what a test of `poly` says about the numbers that its variables come from, or else a doubt.
    fn trace(&self, poly: &Poly, meaning: &mut Meaning) -> Option<()> {
        for term in poly.terms().iter().filter(|term| term.product.is_variable()) {
            let atom = term.product.first();
            let (of, by, quotient) = match &self.variable(atom).kind {
                Kind::Quotient { of, by } => (of, by, atom),
                Kind::Remainder { of: Some((of, quotient)), by, .. } => (of, by, *quotient),
                Kind::Derived { from, .. } | Kind::Remainder { from, .. } => {
                    meaning.doubts |= self.notes[from.index()].roots;
                    continue;
                }
                _ => continue,
            };
            let zero = Poly::atom(quotient + 1).plus_product(&Poly::atom(quotient), by)?.minus(of)?;
            if !meaning.bounds.iter().any(|known| known.poly == zero) && meaning.bounds.len() < MAX_FACTS / 4
            {
                meaning.bounds.extend([zero, zero.negated()?].map(|poly| Bound { poly, is_link: true }));
                self.trace(of, meaning)?;
            }
        }
        Some(())
    }

    /// 1 where `condition` holds and 0 elsewhere, if the host can tell.
    pub fn condition(&mut self, condition: Value, site: Site) -> Option<Poly> {
        if !self.is_uniform(condition) {
            return None;
        }
        if let Some(input) = self.notes[condition.index()].input {
            return Poly::ONE.minus(&self.host.input_is(input, 0)?);
        }
        let Def::Pure(op, [a, b, _]) = self.facts.defs.of(condition) else { return None };
        match op {
            Lt | Le => self.order(a, b, op == Lt, site),
            Eq => self.equality(a, b),
            Ne => Poly::ONE.minus(&self.equality(a, b)?),
            // Deeper conditions are rare, and could take long.
            Not | And | Or
                if self.facts.defs.can_copy(self.function, condition, &|value| self.is_leaf(value)) =>
            {
                let (a, b) = (self.condition(a, site)?, self.condition(b, site)?);
                match op {
                    Not => Poly::ONE.minus(&a),
                    And => a.times(&b),
                    _ => a.plus(&b)?.minus(&a.times(&b)?),
                }
            }
            _ => None,
        }
    }

    fn is_leaf(&self, value: Value) -> bool {
        self.function.ty(value) != Type::Bool || !matches!(self.facts.defs.of(value), Def::Pure(..))
    }

    fn equality(&mut self, a: Value, b: Value) -> Option<Poly> {
        if let (Some(input @ Input::Argument { ty, .. }), Some(bits)) =
            (self.notes[a.index()].input, self.function.constant(b))
            && ty.is_int()
        {
            return self
                .host
                .input_is(input, if ty.is_signed() { ty.sign_extend(bits) } else { bits as i128 } as i64);
        }
        let (a, b) = (self.of(a)?.poly, self.of(b)?.poly);
        if a.is_variable() || b.is_variable() {
            return None;
        }
        self.host.at_most(&a, &b)?.times(&self.host.at_most(&b, &a)?)
    }

    fn order(&mut self, low: Value, high: Value, strict: bool, site: Site) -> Option<Poly> {
        let ty = self.function.ty(low);
        if ty.is_int() && !ty.is_signed() {
            if strict && self.function.constant(low) == Some(0) {
                return Poly::ONE.minus(&self.equality(high, low)?);
            }
            self.natural(low, site)?;
        }
        let gap = self.gap(low, high, site).filter(|gap| !gap.is_variable())?;
        self.host.at_most(&Poly::constant(strict.into()), &gap)
    }
}
