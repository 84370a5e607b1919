//! Takes an address apart into a slice, terms and a constant, and finds what a launch must promise for it to be aligned.
//!
//! `&x[row * n + k + 1]` of `f32`s is `x + 4 * (row * n) + 4 * k + 4`. For a `k` that goes up in fours, all but the
//! constant is a multiple of 16 if `x` starts at one and `n` is a multiple of 4.

use crate::guard::Input;
use crate::interface::Param;
use crate::intrinsic::Intrinsic::*;
use crate::ir::{Function, Inst, Label, Module, Op, Value, walk};
use crate::passes::stride::constant_turns;
use std::collections::BTreeMap;

/// A loop with at most this many iterations is likely to be unrolled.
const SHORT_LOOP: u64 = 32;
/// How many operations are followed back from one address.
const FUEL: u32 = 48;

/// What each input must be a multiple of.
#[derive(Clone, Default)]
pub struct Promises(BTreeMap<Input, u64>);

impl Promises {
    fn only(input: Input, of: u64) -> Promises {
        Promises(BTreeMap::from([(input, of)]))
    }

    pub fn add(&mut self, more: &Promises) {
        for (&input, &of) in &more.0 {
            let known = self.0.entry(input).or_insert(of);
            *known = of.max(*known);
        }
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn to_vec(&self) -> Vec<(Input, u8)> {
        self.0.iter().map(|(&input, &of)| (input, of as u8)).collect()
    }
}

#[derive(Clone, Copy)]
enum Def<'a> {
    Opaque,
    Inst(&'a Inst),
    Input(Input),
    /// It points this far into the argument at this position.
    Member(u16, u64),
    /// A loop's parameter, and what every `Continue` passes for it if they agree.
    Counter {
        label: Label,
        first: Value,
        next: Option<Value>,
    },
}

/// A slice's start, plus each term's value times its factor, plus a constant. The arithmetic wraps.
#[derive(Clone, Default)]
pub struct Address {
    /// The slice's position among the kernel's parameters.
    pub slice: Option<u16>,
    pub terms: BTreeMap<Value, u64>,
    pub offset: u64,
    /// For each short loop of a guess, the bytes from one iteration to the next, and the iterations.
    pub steps: Vec<(u64, u64)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Precision {
    Exact,
    /// It looks through casts that may wrap, and takes short loops for unrolled.
    Guess,
}

pub struct Addresses<'a> {
    function: &'a Function,
    precision: Precision,
    defs: Vec<Def<'a>>,
    /// For each loop, its iterations if they are few.
    short: Vec<Option<u64>>,
    fuel: u32,
}

impl<'a> Addresses<'a> {
    pub fn new(module: &'a Module, precision: Precision) -> Self {
        let function = &module.functions[0];
        let defs = vec![Def::Opaque; function.values.len()];
        let mut this =
            Addresses { function, precision, defs, short: vec![None; function.labels as usize], fuel: 0 };
        let mut values = function.params.iter();
        for (param, declared) in (0..).zip(&module.params) {
            let first = values.next().expect("a valid kernel has a value for each parameter");
            this.defs[first.index()] = match *declared {
                Param::Scalar(ty) => Def::Input(Input::Argument { param, offset: 0, ty }),
                Param::Bytes { .. } => Def::Member(param, 0),
                Param::Slice { .. } => {
                    values.next();
                    Def::Input(Input::Address(param))
                }
            };
        }
        let mut loops: Vec<(&[Value], bool)> = vec![(&[], false); function.labels as usize];
        walk(&function.body, &mut |inst| match inst.op {
            Op::Loop { label, ref params, .. } => {
                loops[label.index()].0 = params;
                let turns = constant_turns(function, inst, &|value| this.inst(value));
                this.short[label.index()] = turns.filter(|&turns| turns <= SHORT_LOOP);
                for (param, &first) in params.iter().zip(&inst.args) {
                    this.defs[param.index()] = Def::Counter { label, first, next: None };
                }
            }
            Op::Continue(label) => {
                let (params, was_seen) = &mut loops[label.index()];
                let is_first = !std::mem::replace(was_seen, true);
                for (param, &arg) in params.iter().zip(&inst.args) {
                    if let Def::Counter { next, .. } = &mut this.defs[param.index()] {
                        *next = (is_first || *next == Some(arg)).then_some(arg);
                    }
                }
            }
            _ => this.define(inst),
        });
        this
    }

    fn define(&mut self, inst: &'a Inst) {
        let &[result] = &inst.results[..] else { return };
        let is_exact = self.precision == Precision::Exact;
        self.defs[result.index()] = match (&inst.op, inst.args.first().map(|arg| self.defs[arg.index()])) {
            (&Op::Field(further), Some(Def::Member(param, offset))) => {
                Def::Member(param, offset.saturating_add(further))
            }
            (Op::Load { .. }, Some(Def::Member(param, offset @ ..0x1_0000))) if is_exact => {
                Def::Input(Input::Argument { param, offset: offset as u16, ty: self.function.ty(result) })
            }
            (Op::Intrinsic(BlockDimX), _) if is_exact => Def::Input(Input::Threads(0)),
            (Op::Intrinsic(Add | Sub | Mul | Shl | And | Min | Max | Cast | ThreadIdxX), _) => {
                Def::Inst(inst)
            }
            (Op::Field(_) | Op::Element { .. }, _) => Def::Inst(inst),
            _ => return,
        };
    }

    pub fn is_short(&self, label: Label) -> bool {
        self.short[label.index()].is_some()
    }

    /// Whether it loads something other than a part of an argument.
    pub fn loads_data(&self, inst: &Inst) -> bool {
        matches!(inst.op, Op::Load { .. }) && !matches!(self.defs[inst.args[0].index()], Def::Member(..))
    }

    /// Whether it is `thread_idx().x`, as a `usize`.
    pub fn is_thread_x(&self, value: Value) -> bool {
        let from = self.inst(value).filter(|inst| inst.op == Op::Intrinsic(Cast)).map(|cast| cast.args[0]);
        from.and_then(|from| self.inst(from)).is_some_and(|inst| inst.op == Op::Intrinsic(ThreadIdxX))
    }

    fn inst(&self, value: Value) -> Option<&'a Inst> {
        if let Def::Inst(inst) = self.defs[value.index()] { Some(inst) } else { None }
    }

    /// Opaque once the fuel is used up.
    fn def(&mut self, value: Value) -> Def<'a> {
        self.fuel = self.fuel.saturating_sub(1);
        if self.fuel == 0 { Def::Opaque } else { self.defs[value.index()] }
    }

    fn constant(&self, value: Value) -> Option<u64> {
        self.function.constant(value).map(|bits| bits as u64)
    }

    /// What each iteration adds to a loop's parameter.
    pub fn step(&self, counter: Value) -> Option<Value> {
        let Def::Counter { next, .. } = self.defs[counter.index()] else { return None };
        let args = &self.inst(next?).filter(|inst| inst.op == Op::Intrinsic(Add))?.args;
        Some(args[1 - args.iter().position(|&arg| arg == counter)?])
    }

    pub fn of(&mut self, pointer: Value) -> Address {
        let mut address = Address::default();
        self.extend(&mut address, pointer, 1);
        address
    }

    /// Adds `value * factor` to the address.
    pub fn extend(&mut self, address: &mut Address, value: Value, factor: u64) {
        self.fuel = FUEL;
        self.add(value, factor, address);
        address.terms.retain(|_, factor| *factor != 0);
    }

    fn add(&mut self, value: Value, factor: u64, address: &mut Address) {
        if let Some(number) = self.constant(value) {
            return address.offset = address.offset.wrapping_add(number.wrapping_mul(factor));
        }
        let is_guess = self.precision == Precision::Guess;
        let parts = match self.def(value) {
            Def::Input(Input::Address(param)) => return address.slice = Some(param),
            Def::Counter { label, first, .. } if is_guess => {
                let step = self.step(value).and_then(|step| self.constant(step));
                let steps = step.map(|step| step.wrapping_mul(factor)).zip(self.short[label.index()]);
                address.steps.extend(steps);
                steps.map(|_| [(first, 1), (first, 0)])
            }
            Def::Inst(Inst { op, args, .. }) if !args.is_empty() => {
                let (a, b) = (args[0], args[args.len() - 1]);
                match (op, self.constant(b)) {
                    (Op::Intrinsic(Add), _) => Some([(a, 1), (b, 1)]),
                    (Op::Intrinsic(Sub), _) => Some([(a, 1), (b, u64::MAX)]),
                    (Op::Intrinsic(Mul), Some(by)) => Some([(a, by), (b, 0)]),
                    (Op::Intrinsic(Shl), Some(by)) => Some([(a, 1 << (by % 64)), (b, 0)]),
                    (Op::Intrinsic(Cast), _) if is_guess || self.is_wide(a) && self.is_wide(value) => {
                        Some([(a, 1), (b, 0)])
                    }
                    (&Op::Element { stride }, _) => Some([(a, 1), (b, stride)]),
                    (&Op::Field(bytes), _) => {
                        address.offset = address.offset.wrapping_add(bytes);
                        Some([(a, 1), (b, 0)])
                    }
                    _ => None,
                }
            }
            _ => None,
        };
        let Some(parts) = parts else {
            let known = address.terms.entry(value).or_insert(0);
            return *known = known.wrapping_add(factor);
        };
        for (part, times) in parts.into_iter().filter(|part| part.1 != 0) {
            self.add(part, factor.wrapping_mul(times), address);
        }
    }

    fn is_wide(&self, value: Value) -> bool {
        super::narrow::is_wide(self.function.ty(value))
    }

    /// What makes the address a multiple of `width`, a power of two, apart from its constant.
    pub fn promises(&mut self, address: &Address, width: u64) -> Option<Promises> {
        let mut promises = Promises::only(Input::Address(address.slice?), width);
        self.fuel = FUEL;
        for (&value, factor) in &address.terms {
            promises.add(&self.multiple(value, width >> factor.trailing_zeros().min(width.ilog2()))?);
        }
        Some(promises)
    }

    /// The promises that make `value` a multiple of `of`. That is about its low bits, and so holds whatever wraps.
    fn multiple(&mut self, value: Value, of: u64) -> Option<Promises> {
        if let Some(number) = self.constant(value).or((of <= 1).then_some(0)) {
            return (number % of.max(1) == 0).then(Promises::default);
        }
        let ty = self.function.ty(value);
        if !ty.is_int() || ty.size() > 8 {
            return None;
        }
        let (a, b) = match self.def(value) {
            Def::Input(input) => return Some(Promises::only(input, of)),
            Def::Counter { first, .. } => (first, self.step(value)?),
            Def::Inst(Inst { op, args, .. }) if !args.is_empty() => {
                let (a, b) = (args[0], args[args.len() - 1]);
                match (op, self.constant(b)) {
                    (Op::Intrinsic(Mul | And), Some(by)) if by % of == 0 => return Some(Promises::default()),
                    (Op::Intrinsic(Mul), Some(by)) => return self.multiple(a, of >> by.trailing_zeros()),
                    (Op::Intrinsic(Shl), Some(by)) => {
                        return self.multiple(a, of >> (by % u64::from(ty.bits())));
                    }
                    (Op::Intrinsic(Mul), None) => {
                        return [a, b]
                            .into_iter()
                            .filter_map(|factor| self.multiple(factor, of))
                            .min_by_key(Promises::len);
                    }
                    (Op::Intrinsic(Cast), _) => return self.multiple(a, of),
                    (Op::Intrinsic(Add | Sub | Min | Max), _) => (a, b),
                    _ => return None,
                }
            }
            _ => return None,
        };
        let mut promises = self.multiple(a, of)?;
        promises.add(&self.multiple(b, of)?);
        Some(promises)
    }
}
