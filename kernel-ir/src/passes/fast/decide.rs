//! Decides which checks the host takes over.
//!
//! One demand that a correct launch fails costs that launch the whole fast module. So a check stays on the device
//! wherever the program may keep it from failing in a way that was not understood.

use super::least::Search;
use super::numbers::Numbers;
use super::polynomial::Poly;
use crate::intrinsic::Intrinsic::*;
use crate::ir::Value;
use crate::passes::checks::{Def, Site};

/// How deep in `&&` and `||` a comparison may lie.
const MAX_NESTING: u32 = 4;

/// A check passes if none of `polys` is negative, or if one of `gates` is 0.
struct Demand {
    polys: Vec<Poly>,
    gates: Vec<Poly>,
    is_doubtful: bool,
}

impl Numbers<'_> {
    /// For each check, whether the guard now makes sure that it passes.
    pub fn decide(&mut self) -> Vec<bool> {
        let checks = self.facts.checks.clone().into_iter();
        let demands: Vec<_> = checks.map(|(condition, site)| self.demand(condition, site)).collect();
        for demand in demands.iter().flatten().filter(|demand| !demand.is_doubtful) {
            demand.polys.iter().for_each(|poly| self.host.require(poly, &demand.gates));
        }
        let is_met = |demand: &Demand| demand.polys.iter().all(|poly| self.host.implies(poly, &demand.gates));
        demands.iter().map(|demand| demand.as_ref().is_some_and(is_met)).collect()
    }

    fn demand(&mut self, condition: Value, site: Site) -> Option<Demand> {
        let goals = self.goals(condition, true, site, MAX_NESTING)?;
        let (known, roots) = (self.known(site, false), self.notes[condition.index()].roots);
        // A condition on the launch alone may guard anything.
        let is_doubtful = known.doubts & roots != 0 || known.doubts == u64::MAX;
        let mut demand = Demand { polys: Vec::new(), gates: known.gates.clone(), is_doubtful };
        let tested = known.bounds.iter().fold(0, |all, bound| all | self.family(&bound.poly));
        for goal in goals {
            let mut search = Search::new(known.clone());
            let least = self.least(&goal, &mut search, 0)?;
            let parts = self.host.parts(&least);
            if parts.iter().any(|part| self.host.is_hopeless(part)) {
                return None;
            }
            demand.is_doubtful |= !least.only_adds() && (search.is_loose || search.doubts != 0);
            // A kernel that tests where it is in the grid expects a grid that is larger than its data.
            let grows = |size| parts.iter().any(|part| !part.around(size).0.only_adds());
            demand.is_doubtful |= self.grid_sizes(tested).any(grows);
            demand.polys.extend(search.needs.into_iter().chain(parts));
        }
        Some(demand)
    }

    /// Polynomials such that `condition` is `holds` if none is negative.
    fn goals(&mut self, condition: Value, holds: bool, site: Site, nesting: u32) -> Option<Vec<Poly>> {
        let deeper = nesting.checked_sub(1)?;
        let compared = match (self.facts.defs.of(condition), holds) {
            (Def::Pure(Not, [a, ..]), _) => return self.goals(a, !holds, site, deeper),
            (Def::Pure(And, [a, b, _]), true) | (Def::Pure(Or, [a, b, _]), false) => {
                return Some(
                    [self.goals(a, holds, site, deeper)?, self.goals(b, holds, site, deeper)?].concat(),
                );
            }
            (Def::Pure(And | Or, [a, b, _]), _) => {
                let sides = [a, b].map(|side| self.goals(side, holds, site, deeper));
                sides.into_iter().flatten().find(Vec::is_empty)
            }
            (Def::Pure(op @ (Lt | Le), [a, b, _]), true) => self.ordered(a, b, op == Lt),
            (Def::Pure(op @ (Lt | Le), [a, b, _]), false) => self.ordered(b, a, op == Le),
            (Def::Pure(op @ (Eq | Ne), [a, b, _]), _) if holds == (op == Ne) => self.differs(a, b),
            _ => None,
        };
        compared.or_else(|| {
            let truth = self.condition(condition, site)?;
            Some(vec![if holds { truth.offset(-1)? } else { truth.negated()? }])
        })
    }

    fn ordered(&mut self, low: Value, high: Value, strict: bool) -> Option<Vec<Poly>> {
        let (least, most) = (self.of(low)?, self.of(high)?);
        let mut goals = vec![most.poly.minus(&least.poly)?.offset(-i64::from(strict))?];
        if !least.is_natural && !self.function.ty(low).is_signed() {
            goals.push(least.poly);
        }
        Some(goals)
    }

    /// For the checks of a division.
    fn differs(&mut self, value: Value, constant: Value) -> Option<Vec<Poly>> {
        let constant = self.function.ty(constant).sign_extend(self.function.constant(constant)?);
        let number = self.of(value)?;
        match constant {
            0 => Some(vec![number.poly.offset(-1)?]),
            _ if constant.unsigned_abs() > i32::MAX as u128 || (constant < 0 && number.is_natural) => {
                Some(Vec::new())
            }
            _ => None,
        }
    }
}
