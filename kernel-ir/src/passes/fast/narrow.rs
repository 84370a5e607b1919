//! Computes the small values in 32 bits, which halves their cost on a GPU.

use super::numbers::Numbers;
use super::reassociate::{Sums, Term};
use crate::intrinsic::Intrinsic::{self, *};
use crate::ir::{Function, Inst, Loc, Op, Region, Type, Value, ValueKind, walk};
use crate::passes::checks::Def;
use crate::passes::edit::Emitter;
use std::collections::BTreeMap;

/// What the guard makes sure of for a `u32` operation.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Guarantee {
    #[default]
    None,
    /// A sum, difference or product gives the same as on whole numbers, with its operands and its result read as `i32`.
    NoSignedWrap,
    /// And none of the three is negative.
    NoWrap,
    /// A quotient or remainder is of a number below 2^31, by this one of [`Guard::divisors`](crate::guard::Guard).
    Divisor(u8),
}

#[derive(Default)]
pub struct Plan {
    pub sizes: Vec<Size>,
    /// The quotients and remainders whose operands are not negative, by their results.
    pub divisions: BTreeMap<Value, Guarantee>,
    pub sums: Sums,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Size {
    Any,
    Small,
    /// Small and never negative.
    Natural,
}

/// The size of each value. Looks only at those that it pays to have in 32 bits.
pub fn sizes(numbers: &mut Numbers) -> Vec<Size> {
    let (function, mut naturals, mut converted) = (numbers.function, Vec::new(), Vec::new());
    walk(&function.body, &mut |inst| match (&inst.op, inst.args.as_slice()) {
        (Op::Element { .. }, &[_, index]) => drop(numbers.of(index)),
        (Op::Intrinsic(Div | Rem), _) => drop(numbers.of(inst.results[0])),
        (Op::Intrinsic(Lt | Le | Eq | Ne), &[a, b]) if is_wide(function.ty(a)) => {
            let left = numbers.of(a).filter(|_| numbers.of(b).is_some());
            if numbers.notes[b.index()].length.is_some() {
                numbers.of(b);
            }
            // `step_by` tests the distance to its end. As a signed test, that lets LLVM count the turns.
            let is_distance = matches!(numbers.facts.defs.of(a), Def::Pure(Sub, [_, from, _])
                if matches!(numbers.facts.defs.of(from), Def::Param(..)));
            if left.is_some_and(|left| is_distance && left.poly.is_variable()) {
                naturals.extend(numbers.natural(a, numbers.site(a)).map(|_| a));
            }
        }
        (Op::Intrinsic(Cast), &[a]) if function.ty(inst.results[0]).is_float() && is_wide(function.ty(a)) => {
            converted.push(a);
        }
        _ => {}
    });
    // Converting 64 bits is slow.
    for value in converted {
        if numbers.found(value).is_some_and(|number| !number.is_natural) && !function.ty(value).is_signed() {
            naturals.extend(numbers.natural(value, numbers.site(value)).map(|_| value));
        }
    }
    // The step of a small counter is small too.
    for label in 0..function.labels as usize {
        let this = numbers.facts.loops[label].clone();
        for (&param, next) in this.params.iter().zip(this.next) {
            if let (Some(_), Some(next)) = (numbers.found(param), next) {
                numbers.of(next);
            }
        }
    }
    let size = |value| match numbers.found(Value(value)) {
        Some(number) if number.is_natural => Size::Natural,
        Some(_) => Size::Small,
        None => Size::Any,
    };
    let mut sizes: Vec<Size> = (0..function.values.len() as u32).map(size).collect();
    naturals.into_iter().for_each(|value| sizes[value.index()] = Size::Natural);
    sizes
}

/// Follows [`sizes`]. If it `may_ask`, the host gives the reciprocals of the divisors that it knows.
pub fn divisions(numbers: &mut Numbers, may_ask: bool) -> BTreeMap<Value, Guarantee> {
    let mut found = BTreeMap::new();
    for (result, divisor) in std::mem::take(&mut numbers.divisors) {
        if matches!(numbers.facts.defs.of(result), Def::Partial(..)) && numbers.found(result).is_some() {
            let index = (may_ask && divisor.as_constant().is_none()).then(|| numbers.host.divisor(&divisor));
            found.insert(result, index.flatten().map_or(Guarantee::None, Guarantee::Divisor));
        }
    }
    found
}

pub fn is_wide(ty: Type) -> bool {
    matches!(ty, Type::U64 | Type::I64)
}

/// Gives a promise for each value. They hold only where the values are computed, so no pass may move one after this.
pub fn narrow(function: &mut Function, Plan { sizes, divisions, sums }: &Plan) -> Vec<Guarantee> {
    let (body, loops) = (std::mem::take(&mut function.body), vec![Vec::new(); function.labels as usize]);
    let lows = vec![None; sizes.len()];
    let mut narrower = Narrower { function, sizes, divisions, sums, lows, loops, guarantees: Vec::new() };
    let mut out = Vec::new();
    for param in narrower.function.params.clone() {
        narrower.cut(param, Loc::CALLER, &mut out);
    }
    narrower.region(body, &mut out);
    narrower.function.body = out;
    narrower.guarantees
}

struct Narrower<'a> {
    function: &'a mut Function,
    sizes: &'a [Size],
    divisions: &'a BTreeMap<Value, Guarantee>,
    sums: &'a Sums,
    /// The `u32` that holds each small value. What nothing uses is swept later.
    lows: Vec<Option<Value>>,
    /// For each loop, which of its parameters are cut.
    loops: Vec<Vec<bool>>,
    guarantees: Vec<Guarantee>,
}

impl Narrower<'_> {
    fn is_small(&self, value: Value) -> bool {
        self.sizes[value.index()] != Size::Any
    }

    fn emit(&mut self, op: Intrinsic, args: &[Value], ty: Type, loc: Loc, out: &mut Region) -> Value {
        Emitter { function: self.function, out, loc }.intrinsic(op, args, ty)
    }

    /// The low half of `value`, as `ty`.
    fn low(&mut self, value: Value, ty: Type, loc: Loc, out: &mut Region) -> Value {
        match (self.function.constant(value), self.lows[value.index()].unwrap_or(value)) {
            (Some(bits), _) => self.function.new_value(ty, ValueKind::Const(ty.truncate(bits))),
            (_, low) if self.function.ty(low) == ty => low,
            (_, low) => self.emit(Cast, &[low], ty, loc, out),
        }
    }

    /// For a small value that is computed as it was.
    fn cut(&mut self, value: Value, loc: Loc, out: &mut Region) {
        if self.is_small(value) {
            self.lows[value.index()] = Some(self.low(value, Type::U32, loc, out));
        }
    }

    /// Defines `value` from its low half.
    fn extend(&mut self, value: Value, mut low: Value, loc: Loc, out: &mut Region) {
        self.lows[value.index()] = Some(low);
        if self.sizes[value.index()] != Size::Natural {
            low = self.emit(Cast, &[low], Type::I32, loc, out);
        }
        out.push(Inst { op: Op::Intrinsic(Cast), args: vec![low], results: vec![value], loc });
    }

    fn jump(&mut self, label: usize, args: &mut [Value], loc: Loc, out: &mut Region) {
        for (arg, is_cut) in args.iter_mut().zip(self.loops[label].clone()) {
            if is_cut {
                *arg = self.low(*arg, Type::U32, loc, out);
            }
        }
    }

    fn region(&mut self, region: Region, out: &mut Region) {
        for mut inst in region {
            let (loc, mut inner) = (inst.loc, Vec::new());
            match &mut inst.op {
                Op::Loop { label, params, .. } => {
                    self.loops[label.index()] = params.iter().map(|&param| self.is_small(param)).collect();
                    self.jump(label.index(), &mut inst.args, loc, out);
                    for param in params.iter_mut().filter(|param| self.sizes[param.index()] != Size::Any) {
                        let low = self.function.new_value(Type::U32, ValueKind::Computed);
                        self.extend(std::mem::replace(param, low), low, loc, &mut inner);
                    }
                }
                Op::Continue(label) => self.jump(label.index(), &mut inst.args, loc, out),
                Op::Element { .. } if self.is_small(inst.args[1]) => self.element(&mut inst, out),
                &mut Op::Intrinsic(op) => {
                    if let Some(low) = self.intrinsic(op, &mut inst, out) {
                        self.extend(inst.results[0], low, loc, out);
                        continue;
                    }
                }
                _ => {}
            }
            if let Some(body) = inst.op.region_mut() {
                self.region(std::mem::take(body), &mut inner);
                *body = inner;
            }
            let result = inst.results.first().copied();
            out.push(inst);
            if let Some(result) = result {
                self.cut(result, loc, out);
            }
        }
    }

    fn element(&mut self, inst: &mut Inst, out: &mut Region) {
        let whole = [vec![Term { value: inst.args[1], is_negated: false }]];
        let groups = self.sums.get(&inst.results[0]).map_or(&whole[..], Vec::as_slice);
        for (at, group) in groups.iter().enumerate() {
            if at > 0 {
                let mut emitter = Emitter { function: self.function, out, loc: inst.loc };
                inst.args[0] = emitter.value(inst.op.clone(), &inst.args, Type::Ptr);
            }
            let low = self.sum(group, inst.loc, out);
            // With one way of extending, LLVM sees that `i - 1` and `i + 1` are next to `i`.
            inst.args[1] = self.emit(Cast, &[low], Type::U64, inst.loc, out);
        }
    }

    /// As an `i32`.
    fn sum(&mut self, terms: &[Term], loc: Loc, out: &mut Region) -> Value {
        let mut sum = None;
        for term in terms {
            let low = self.low(term.value, Type::I32, loc, out);
            sum = Some(match (sum, term.is_negated) {
                (None, false) => low,
                (None, true) => self.emit(Neg, &[low], Type::I32, loc, out),
                (Some(sum), is_negated) => {
                    self.emit(if is_negated { Sub } else { Add }, &[sum, low], Type::I32, loc, out)
                }
            });
        }
        sum.expect("a group has a term")
    }

    /// Cheapens a product or a comparison of any `u64`, such as an index from memory, with a natural number.
    fn mixed(&mut self, op: Intrinsic, inst: &mut Inst, out: &mut Region) {
        let (&[a, b], loc) = (inst.args.as_slice(), inst.loc) else { return };
        let is_natural =
            |value: Value| self.sizes[value.index()] == Size::Natural && self.lows[value.index()].is_some();
        match (op, self.function.ty(a)) {
            (Mul, Type::U64) => {
                if let Some(at) = [a, b].into_iter().position(is_natural) {
                    let low = self.low(inst.args[at], Type::U32, loc, out);
                    inst.args[at] = self.emit(Cast, &[low], Type::U64, loc, out);
                }
            }
            // Of several such tests as they stand, LLVM would make a chain of maxima in 64 bits.
            (Lt, Type::U64) if is_natural(b) => {
                let [low, end] = [a, b].map(|value| self.low(value, Type::U32, loc, out));
                let mut emitter = Emitter { function: self.function, out, loc };
                let (half, zero) = (emitter.constant(Type::U32, 32), emitter.constant(Type::U32, 0));
                let high = emitter.intrinsic(Shr, &[a, half], Type::U64);
                let high = emitter.intrinsic(Cast, &[high], Type::U32);
                let fits = emitter.intrinsic(Eq, &[high, zero], Type::Bool);
                let is_below = emitter.intrinsic(Lt, &[low, end], Type::Bool);
                (inst.op, inst.args) = (Op::Intrinsic(And), vec![fits, is_below]);
            }
            _ => {}
        }
    }

    /// Gives the low half of the result, if it computed that in place of the instruction.
    fn intrinsic(&mut self, mut op: Intrinsic, inst: &mut Inst, out: &mut Region) -> Option<Value> {
        let (&[result], &[first, ..], loc) = (inst.results.as_slice(), inst.args.as_slice(), inst.loc) else {
            return None;
        };
        let operands =
            &inst.args[usize::from(op == Select)..inst.args.len() - usize::from(matches!(op, Shl | Shr))];
        if !operands.iter().all(|&operand| self.is_small(operand)) {
            self.mixed(op, inst, out);
            return None;
        }
        let division = self.divisions.get(&result).copied();
        let are_natural =
            division.is_some() || operands.iter().all(|operand| self.sizes[operand.index()] == Size::Natural);
        // Extending a sign keeps the order of unsigned numbers too.
        let as_written = if self.function.ty(first).is_signed() { Type::I32 } else { Type::U32 };
        if matches!(op, Lt | Le | Eq | Ne) {
            let ty = if are_natural { Type::I32 } else { as_written };
            inst.args = inst.args.iter().map(|&arg| self.low(arg, ty, loc, out)).collect();
            return None;
        }
        if op == Cast && self.function.ty(result).is_float() && (are_natural || as_written == Type::I32) {
            inst.args[0] = self.low(first, Type::I32, loc, out);
            return None;
        }
        if !self.is_small(result) {
            return None;
        }
        let ty =
            if matches!(op, Min | Max | Div | Rem | Shr) && !are_natural { as_written } else { Type::U32 };
        let mut args: Vec<Value> = operands.iter().map(|&operand| self.low(operand, ty, loc, out)).collect();
        match op {
            Cast => return Some(args[0]),
            Select => args.insert(0, first),
            Shr => args.push(inst.args[1]),
            Shl => {
                let factor = ValueKind::Const(1 << self.function.constant(inst.args[1])?);
                args.push(self.function.new_value(ty, factor));
                op = Mul;
            }
            // The remainder of a negative number's bits depends on how many there are.
            Rem if !are_natural && !self.function.ty(first).is_signed() => return None,
            _ => {}
        }
        let low = self.emit(op, &args, ty, loc, out);
        self.guarantees.resize(low.index() + 1, Guarantee::None);
        self.guarantees[low.index()] = match op {
            Add | Mul if are_natural => Guarantee::NoWrap,
            Add | Sub | Mul => Guarantee::NoSignedWrap,
            _ => division.unwrap_or_default(),
        };
        Some(if ty == Type::U32 { low } else { self.emit(Cast, &[low], Type::U32, loc, out) })
    }
}
