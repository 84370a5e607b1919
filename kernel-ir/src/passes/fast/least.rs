//! Bounds a polynomial from below in terms of what the host knows, by putting a bound in place of each variable.
//!
//! The latest variable goes first. A bound that shares variables with the rest goes in as it is, so that they can
//! cancel: `start + x < n` bounds `row * n + start + x`. Where several bounds may be the best, the host picks.

use super::known::Meaning;
use super::numbers::{Kind, Numbers};
use super::polynomial::{Atom, Poly};
use crate::passes::checks::Site;

/// How many variables one question may replace.
const FUEL: u32 = 160;

pub struct Search {
    pub known: Meaning,
    /// The answer rests on a bound that correct programs stay well within.
    pub is_loose: bool,
    /// The roots of choices that were not understood.
    pub doubts: u64,
    /// What the answer needs not to be negative.
    pub needs: Vec<Poly>,
    fuel: u32,
}

impl Search {
    pub fn new(known: Meaning) -> Search {
        Search { known, is_loose: false, doubts: 0, needs: Vec::new(), fuel: FUEL }
    }
}

/// `rest + times * atom`, or with `is_upper` their difference. `times` is never negative.
struct Goal {
    atom: Atom,
    times: Poly,
    rest: Poly,
    is_upper: bool,
    /// A bit for each fact that may not be used again.
    used: u64,
}

/// `scale * atom` is at most, or at least, `related + other`.
struct Limit {
    scale: Poly,
    /// The variables that have to do with the goal's rest.
    related: Poly,
    other: Poly,
    /// A bit for each fact that it uses up.
    facts: u64,
    /// It comes from a division, and not from a test.
    is_link: bool,
}

impl Limit {
    fn is_direct(&self) -> bool {
        self.related.is_zero() && !self.other.is_variable()
    }

    fn is_about_more(&self) -> bool {
        let mut variables = self.other.terms().iter().filter(|term| term.product.is_variable());
        self.related.is_zero() && self.other.is_variable() && variables.all(|term| term.times < 0)
    }
}

impl Numbers<'_> {
    /// Whether `poly` is not negative at `site`. The host is asked only about one without variables.
    pub fn is_natural(&mut self, poly: &Poly, site: Site) -> bool {
        if !poly.is_variable() {
            if !poly.only_adds() && !self.host.is_hopeless(poly) {
                let gates = self.known(site, false).gates;
                self.host.require(poly, &gates);
            }
            return poly.only_adds() || !self.host.is_hopeless(poly);
        }
        if poly.only_adds() && self.has_no_signs(poly) {
            return true;
        }
        let mut search = Search::new(self.known(site, true));
        let least = self.least(poly, &mut search, 0);
        least.is_some_and(|least| least.only_adds()) && search.needs.is_empty()
    }

    fn has_no_signs(&self, poly: &Poly) -> bool {
        poly.terms().iter().all(|term| self.variables_of(term.product).all(|variable| variable.is_natural))
    }

    pub fn least(&mut self, poly: &Poly, search: &mut Search, used: u64) -> Option<Poly> {
        if !poly.is_variable() {
            return Some(*poly);
        }
        search.fuel = search.fuel.checked_sub(1)?;
        let atom = poly.lead().first();
        let (factor, rest) = poly.around(atom);
        let (taken, added) = factor.partition(|term| term.times < 0);
        let goal = match taken.is_zero() {
            true => Goal { atom, times: added, rest, is_upper: false, used },
            false => {
                let rest = rest.plus_product(&added, &Poly::atom(atom))?;
                Goal { atom, times: taken.negated()?, rest, is_upper: true, used }
            }
        };
        let variable = self.variable(atom).clone();
        let by_cases = match (&variable.kind, goal.is_upper) {
            (Kind::Select(sides), _) => self.by_cases(poly, sides, search, used),
            (Kind::Min([a, b]), false) | (Kind::Max([b, a]), true)
                if goal.is_upper || !variable.is_natural || !goal.rest.only_adds() =>
            {
                let sides = [(*a, Meaning::default()), (*b, Meaning::default())];
                self.by_cases(poly, &sides, search, used)
            }
            _ => None,
        };
        let by_limits = self.has_no_signs(&goal.times).then(|| self.by_limits(&goal, search)).flatten();
        self.larger(by_cases, by_limits)
    }

    fn larger(&mut self, a: Option<Poly>, b: Option<Poly>) -> Option<Poly> {
        match (a, b) {
            (Some(a), Some(b)) => self.host.max(&a, &b).or(Some(a)),
            _ => a.or(b),
        }
    }

    /// For a polynomial whose latest variable is one of two `sides`.
    fn by_cases(
        &mut self,
        poly: &Poly,
        sides: &[(Poly, Meaning); 2],
        search: &mut Search,
        used: u64,
    ) -> Option<Poly> {
        let (factor, rest) = poly.around(poly.lead().first());
        let [first, second] = sides.each_ref().map(|(side, meaning)| {
            let count = search.known.bounds.len();
            search.known.extend(&Meaning { bounds: meaning.bounds.clone(), ..Meaning::default() });
            search.doubts |= meaning.doubts;
            let least = rest.plus_product(&factor, side).and_then(|case| self.least(&case, search, used));
            search.known.bounds.truncate(count);
            least
        });
        match (sides[0].1.gates.as_slice(), sides[1].1.gates.as_slice()) {
            // A condition that gives both sides one gate is a single test on the launch.
            ([is_first], [_]) => second?.plus_product(is_first, &first?.minus(&second?)?),
            _ => self.host.min(&first?, &second?),
        }
    }

    fn limits(&mut self, goal: &Goal, search: &mut Search) -> Option<Vec<Limit>> {
        let (family, mut limits) = (self.family(&goal.rest), Vec::new());
        let limit = |scale: &Poly, bound: &Poly, facts: u64, is_link: bool| {
            let is_related =
                |product| self.variables_of(product).any(|variable| variable.family & family != 0);
            let (related, other) = bound.partition(|term| is_related(term.product));
            Limit { scale: *scale, related, other, facts, is_link }
        };
        for (at, bound) in search.known.bounds.iter().enumerate() {
            // A link bounds only the parts of the dividend, which come before its quotient and remainder.
            let latest = bound.poly.lead().first() - 2 * u8::from(bound.is_link);
            if goal.used >> at & 1 == 1 || latest < goal.atom {
                continue;
            }
            let (factor, rest) = bound.poly.around(goal.atom);
            if !factor.is_zero() && !factor.is_variable() {
                let (scale, rest) =
                    if goal.is_upper { (factor.negated()?, rest) } else { (factor, rest.negated()?) };
                limits.extend(scale.only_adds().then(|| limit(&scale, &rest, 1 << at, bound.is_link)));
            }
        }
        // A test of the very sum that is wanted is as good as a bound gets.
        let is_exact = |limit: &Limit| !limit.is_link && !limit.other.is_variable() && goal.cancels(limit);
        let is_tested = limits.iter().any(is_exact);
        if is_tested {
            limits.retain(|limit| limit.is_link || is_exact(limit));
        }

        let (variable, tests) = (self.variable(goal.atom), limits.len());
        let is_bounded = is_tested || limits.iter().any(|limit| !limit.is_link && limit.is_direct());
        let plain = |bound: &Poly| limit(&Poly::ONE, bound, 0, false);
        match (&variable.kind, goal.is_upper) {
            (Kind::UpTo(Some(most)), true) if !is_tested => limits.push(plain(most)),
            (Kind::Derived { most, is_loose, .. }, true) if !is_tested => {
                search.is_loose |= is_loose;
                limits.push(plain(most));
            }
            (Kind::Quotient { of, by }, is_upper) => {
                let bound = if is_upper { *of } else { of.minus(by)?.offset(1)? };
                limits.extend(Some(limit(by, &bound, 0, false)).filter(|limit| goal.cancels(limit)));
                if !is_bounded && (is_upper || !goal.rest.only_adds()) {
                    // A link would only lead back here.
                    let links =
                        search.known.bounds.iter().rfold(0, |links, it| links << 1 | u64::from(it.is_link));
                    limits.push(Limit {
                        scale: *by,
                        related: Poly::ZERO,
                        other: bound,
                        facts: links,
                        is_link: true,
                    });
                }
            }
            (Kind::Remainder { of, by, .. }, true) => {
                limits.push(plain(&by.offset(-1)?));
                if let Some((of, quotient)) = of
                    && goal.rest.around(*quotient).0.plus_product(&goal.times, by)?.is_zero()
                {
                    limits.push(plain(&of.minus(&by.times(&Poly::atom(*quotient))?)?));
                }
            }
            (Kind::Min(sides), true) | (Kind::Max(sides), false) => limits.extend(sides.iter().map(plain)),
            _ => {}
        }
        if !goal.is_upper && variable.is_natural && !is_tested {
            limits.push(plain(&Poly::ZERO));
        }
        // A test of a larger sum says little about one part, and would lengthen the guard.
        if limits.len() > tests || limits.iter().any(|limit| !limit.is_about_more()) {
            let mut at = 0..;
            limits.retain(|limit| at.next() >= Some(tests) || !limit.is_about_more());
        }
        Some(limits)
    }

    fn by_limits(&mut self, goal: &Goal, search: &mut Search) -> Option<Poly> {
        // For each kind of limit, its multiplier, its variables, the best of the rest, and the facts that it uses up.
        let mut ways: Vec<(Poly, Poly, Poly, u64)> = Vec::new();
        for limit in self.limits(goal, search)? {
            let used = goal.used | limit.facts;
            let multiplier =
                goal.times.over(&limit.scale).filter(|by| by.only_adds() && !limit.related.is_zero());
            let way = match multiplier {
                Some(by) => {
                    self.extreme_of(&limit.other, goal, search, used).map(|end| (by, limit.related, end))
                }
                None => self.alone(&limit, goal, search).map(|end| (goal.times, Poly::ZERO, end)),
            };
            let Some((by, related, end)) = way else { continue };
            let used = if related.lead().first() > goal.atom { limit.facts } else { 0 };
            match ways.iter_mut().find(|way| way.0 == by && way.1 == related) {
                Some(way) => {
                    let best = match goal.is_upper {
                        // Wherever a thread gets here, the other is no lower.
                        true if way.2.is_zero() || end.is_zero() => Some(Poly::ZERO),
                        true => self.host.min(&way.2, &end),
                        false => self.host.max(&way.2, &end),
                    };
                    (way.2, way.3) = (best.unwrap_or(end), way.3 | used);
                }
                None => ways.push((by, related, end, used)),
            }
        }
        ways.into_iter().fold(None, |best, (by, related, end, used)| {
            let poly = related.plus(&end).and_then(|bound| goal.with(&by, &bound));
            let least = poly.and_then(|poly| self.least(&poly, search, goal.used | used));
            self.larger(best, least)
        })
    }

    /// Bounds `poly` on the side on which the goal needs its variable bounded.
    fn extreme_of(&mut self, poly: &Poly, goal: &Goal, search: &mut Search, used: u64) -> Option<Poly> {
        match goal.is_upper {
            true => self.least(&poly.negated()?, search, used)?.negated(),
            false => self.least(poly, search, used),
        }
    }

    /// What `limit` says about the goal's variable, in terms of what the host knows.
    fn alone(&mut self, limit: &Limit, goal: &Goal, search: &mut Search) -> Option<Poly> {
        let end =
            self.extreme_of(&limit.related.plus(&limit.other)?, goal, search, goal.used | limit.facts)?;
        if limit.scale == Poly::ONE {
            return Some(end);
        }
        if !goal.is_upper && !self.variable(goal.atom).is_natural {
            return None;
        }
        // A divisor is above 0 wherever its quotient exists.
        let is_divisor =
            matches!(&self.variable(goal.atom).kind, Kind::Quotient { by, .. } if *by == limit.scale);
        if !is_divisor && limit.scale.as_constant().is_none() {
            search.needs.push(limit.scale.offset(-1)?);
        }
        let end = if goal.is_upper { end } else { end.plus(&limit.scale)?.offset(-1)? };
        if end.negated()?.only_adds() { Some(Poly::ZERO) } else { self.host.div(&end, &limit.scale) }
    }
}

impl Goal {
    /// The goal with `by * bound` in place of its term with the variable.
    fn with(&self, by: &Poly, bound: &Poly) -> Option<Poly> {
        self.rest.plus_product(&if self.is_upper { by.negated()? } else { *by }, bound)
    }

    /// Whether the limit has variables, and takes all of them out of the goal.
    fn cancels(&self, limit: &Limit) -> bool {
        let by = self.times.over(&limit.scale).filter(|by| by.only_adds() && !limit.related.is_zero());
        by.and_then(|by| Some((by.times(&limit.related)?, self.with(&by, &limit.related)?)))
            .is_some_and(|(gone, left)| left.terms().len() + gone.terms().len() == self.rest.terms().len())
    }
}
