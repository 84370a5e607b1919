//! The polynomial and the size of each operation's result.

use super::least::Search;
use super::numbers::{Kind, Number, Numbers};
use super::polynomial::{FIRST_VARIABLE, Poly};
use crate::intrinsic::Intrinsic::{self, *};
use crate::ir::{Type, Value};
use crate::passes::checks::{Def, Site};
use std::rc::Rc;

impl Numbers<'_> {
    pub fn operation(&mut self, value: Value, op: Intrinsic, [a, b, c]: [Value; 3]) -> Option<Number> {
        let (ty, site) = (self.function.ty(value), self.site(value));
        let constant = self.function.constant(b).map(|bits| self.function.ty(b).sign_extend(bits) as i64);
        let power = constant.filter(|amount| (0..30).contains(amount)).map(|amount| 1 << amount);
        match op {
            Add | Sub => {
                let (a, b) = (self.of(a)?, self.of(b)?);
                let poly = if op == Add { a.poly.plus(&b.poly)? } else { a.poly.minus(&b.poly)? };
                let is_natural = op == Add && a.is_natural && b.is_natural;
                Some(Number { poly, size: a.size.plus(&b.size)?, is_natural })
            }
            Neg => {
                let a = self.of(a)?;
                Some(Number { poly: a.poly.negated()?, size: a.size, is_natural: false })
            }
            Mul | Shl if self.notes[value.index()].is_index => {
                let b = if op == Shl { Number::constant(power?)? } else { self.factor(b, site)? };
                let a = self.factor(a, site)?;
                let is_natural = a.is_natural && b.is_natural;
                Some(Number { poly: a.poly.times(&b.poly)?, size: a.size.times(&b.size)?, is_natural })
            }
            Div | Rem => {
                let by = self.natural(b, site)?;
                match by.poly.is_variable() {
                    true if op == Rem && !ty.is_signed() => {
                        self.derived(value, &by.poly.offset(-1)?, &by.size)
                    }
                    true => {
                        let a = self.natural(a, site)?;
                        self.loose(value, &a.size)
                    }
                    false => {
                        let by = self.factor(b, site)?;
                        self.divide(value, a, &by, op == Rem)
                    }
                }
            }
            Shr => self.divide(value, a, &Number::constant(power?)?, false),
            And => self.and(value, [a, b], constant),
            Or | Xor => {
                let (a, b) = (self.natural(a, site)?, self.natural(b, site)?);
                self.loose(value, &a.size.plus(&b.size)?)
            }
            Min | Max => self.extreme(value, op, [a, b]),
            Select => self.select(value, a, [b, c]),
            Cast => match self.function.ty(a) {
                Type::U32 if ty.size() == 8 => Some(Number { is_natural: true, ..*self.natural(a, site)? }),
                Type::Bool => match self.condition(a, site) {
                    Some(holds) => Some(Number::natural(holds, Poly::ONE)),
                    None => self.loose(value, &Poly::ONE),
                },
                from if from.size() < 4 && self.notes[a.index()].range.is_some() => self.entry(a),
                from @ (Type::U8 | Type::U16) => self.loose(value, &Poly::constant((1 << from.bits()) - 1)),
                _ => self.of(a).map(|a| *a),
            },
            _ => None,
        }
    }

    /// `value`, if it is small and not negative at `site`.
    pub fn natural(&mut self, value: Value, site: Site) -> Option<Rc<Number>> {
        let number = self.of(value)?;
        (number.is_natural || self.is_natural(&number.poly, site)).then_some(number)
    }

    /// `value` in the form that suits a product at `site`.
    pub fn factor(&mut self, value: Value, site: Site) -> Option<Number> {
        let mut number = *self.of(value)?;
        let Number { poly, .. } = number;
        if !poly.is_variable() && poly.as_constant().is_none() && !poly.only_adds() {
            // The sign of a coefficient says which bound of a variable is needed, so it must have only one.
            self.natural(value, site)?;
            let poly = self.host.name(&poly)?;
            number = Number::natural(poly, poly);
        } else if number.is_natural && matches!(self.facts.defs.of(value), Def::Param(..)) {
            // A counter's last value is a whole step past its end, but is seldom multiplied.
            let tests = self.facts.at(site, |fact| fact.low == value && !fact.checked);
            let end = tests.iter().find(|fact| self.is_uniform(fact.high));
            if let Some(end) = end.and_then(|fact| self.of(fact.high)).filter(|end| end.is_natural) {
                number.size = end.size;
            }
        }
        Some(number)
    }

    pub fn derived(&mut self, from: Value, most: &Poly, size: &Poly) -> Option<Number> {
        let poly = self.add_variable(Kind::Derived { most: *most, from, is_loose: false }, true)?;
        Some(Number::natural(poly, *size))
    }

    /// For a value that correct programs keep well below `size`.
    pub fn loose(&mut self, from: Value, size: &Poly) -> Option<Number> {
        let poly = self.add_variable(Kind::Derived { most: *size, from, is_loose: true }, true)?;
        Some(Number::natural(poly, *size))
    }

    /// `of`, if it is not negative where `value` divides it. In `(x + n - k) % n` the divisor is added to that end, so
    /// the host is asked whether that is enough.
    fn dividend(&mut self, value: Value, of: Value, by: &Number) -> Option<Rc<Number>> {
        let (site, number) = (self.site(value), self.of(of)?);
        if let Some(natural) = self.natural(of, site) {
            return Some(natural);
        }
        let divisor = by.poly.as_constant().is_none().then(|| by.poly.lead().first())?;
        let mut search = Search::new(self.known(site, true));
        let least = self.least(&number.poly, &mut search, 0)?;
        let (times, rest) = least.around(divisor);
        // A condition that was not understood may be all that keeps a large `k` away.
        let is_plain = rest.as_constant().is_some() || (search.doubts == 0 && search.known.doubts == 0);
        let is_sure = search.needs.is_empty() && is_plain;
        (is_sure && !times.is_zero() && times.only_adds() && self.is_natural(&least, site)).then_some(number)
    }

    /// `by` is the same throughout a launch, and above 0.
    fn divide(&mut self, value: Value, of: Value, by: &Number, wants_rest: bool) -> Option<Number> {
        let Some(of) = self.dividend(value, of, by) else {
            if !wants_rest || self.function.ty(value).is_signed() {
                return None;
            }
            let rest = self.add_variable(Kind::Remainder { of: None, by: by.poly, from: value }, true)?;
            return Some(Number::natural(rest, by.size));
        };
        self.divisors.push((value, by.poly));
        if !of.poly.is_variable() {
            let quotient = self.host.div(&of.poly, &by.poly)?;
            return Some(match wants_rest {
                true => Number::natural(of.poly.minus(&quotient.times(&by.poly)?)?, by.size),
                false => Number::natural(quotient, quotient),
            });
        }
        let is_same =
            |kind: &Kind| matches!(kind, Kind::Quotient { of: a, by: b } if *a == of.poly && *b == by.poly);
        let quotient = match self.variables.iter().position(|known| is_same(&known.kind)) {
            Some(at) => FIRST_VARIABLE + at as u8,
            None => {
                let quotient = self.add_variable(Kind::Quotient { of: of.poly, by: by.poly }, true)?;
                let (atom, by) = (quotient.lead().first(), by.poly);
                // The remainder is always the next atom.
                let rest = Kind::Remainder { of: Some((of.poly, atom)), by, from: value };
                if self.add_variable(rest, true).is_none() {
                    self.variables.pop();
                    return None;
                }
                atom
            }
        };
        Some(match wants_rest {
            true => Number::natural(Poly::atom(quotient + 1), by.size),
            false => Number::natural(Poly::atom(quotient), self.host.div(&of.size, &by.poly)?),
        })
    }

    fn and(&mut self, value: Value, [a, b]: [Value; 2], mask: Option<i64>) -> Option<Number> {
        let (site, is_power) = (self.site(value), |number: i64| number < 1 << 30 && number.count_ones() == 1);
        match mask {
            Some(mask @ 0..0x4000_0000) if is_power(mask + 1) && self.natural(a, site).is_some() => {
                self.divide(value, a, &Number::constant(mask + 1)?, true)
            }
            Some(mask @ -0x4000_0000..0) if is_power(-mask) => {
                let by = Number::constant(-mask)?;
                let quotient = self.divide(value, a, &by, false)?;
                Some(Number::natural(quotient.poly.times(&by.poly)?, self.of(a)?.size))
            }
            _ => {
                let mask = if self.is_uniform(a) && !self.is_uniform(b) { a } else { b };
                let mask = self.natural(mask, site)?;
                match mask.poly.is_variable() {
                    true => self.loose(value, &mask.size),
                    false => self.derived(value, &mask.poly, &mask.size),
                }
            }
        }
    }

    fn extreme(&mut self, value: Value, op: Intrinsic, sides: [Value; 2]) -> Option<Number> {
        let (site, is_signed) = (self.site(value), self.function.ty(value).is_signed());
        let (a, b) = match sides.map(|side| if is_signed { self.of(side) } else { self.natural(side, site) })
        {
            [Some(a), Some(b)] => (a, b),
            [Some(most), None] | [None, Some(most)] if op == Min && !is_signed => {
                return self.derived(value, &most.poly, &most.size);
            }
            _ => return None,
        };
        let is_natural =
            !is_signed || if op == Min { a.is_natural && b.is_natural } else { a.is_natural || b.is_natural };
        let poly = match (op, a.poly.is_variable() || b.poly.is_variable()) {
            (Min, false) => self.host.min(&a.poly, &b.poly)?,
            (_, false) => self.host.max(&a.poly, &b.poly)?,
            (Min, true) => self.add_variable(Kind::Min([a.poly, b.poly]), is_natural)?,
            (_, true) => self.add_variable(Kind::Max([a.poly, b.poly]), is_natural)?,
        };
        let size = match op {
            Min if is_natural => {
                let rank = |side: &Number| (side.poly.as_constant().is_none(), side.poly.is_variable());
                if rank(&a) < rank(&b) { a.size } else { b.size }
            }
            _ => a.size.join(&b.size)?,
        };
        Some(Number { poly, size, is_natural })
    }

    fn select(&mut self, value: Value, condition: Value, [a, b]: [Value; 2]) -> Option<Number> {
        let (site, a, b) = (self.site(value), self.of(a)?, self.of(b)?);
        let sites = [true, false].map(|holds| self.facts.assume(self.function, condition, holds, site));
        let mut sides = [&a, &b].into_iter().zip(sites);
        // Nothing needs this yet, so it is not worth a demand on the host.
        let is_natural = sides.all(|(side, site)| {
            side.is_natural || (side.poly.is_variable() && self.is_natural(&side.poly, site))
        });
        let poly = if !a.poly.is_variable()
            && !b.poly.is_variable()
            && let Some(holds) = self.condition(condition, site)
        {
            b.poly.plus_product(&holds, &a.poly.minus(&b.poly)?)?
        } else {
            let [mut chosen, mut otherwise] = sites.map(|inside| self.learnt_between(site, inside));
            // Such a choice seldom keeps an index in range. It depends on an address, as a rule.
            if self.is_uniform(value) {
                (chosen.doubts, otherwise.doubts) = (0, 0);
            }
            self.add_variable(Kind::Select([(a.poly, chosen), (b.poly, otherwise)]), is_natural)?
        };
        Some(Number { poly, size: a.size.join(&b.size)?, is_natural })
    }
}
