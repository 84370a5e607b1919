//! Finds what a launch must promise for adjacent accesses to slices to merge into wide ones: that some slices are
//! aligned, and that some arguments, such as the length of a row, are multiples of a power of two.
//!
//! This only chooses. The guard tests each promise and LLVM proves each merge, so a wrong guess only costs speed.

use crate::guard::Input;
use crate::interface::Param;
use crate::intrinsic::Intrinsic::*;
use crate::ir::{Function, Inst, Module, Op, Value};
use crate::passes::stride::constant_turns;
use std::collections::BTreeMap;

const ACCESS_BYTES: u64 = 16;
/// A loop with at most this many turns is likely to be unrolled.
const SHORT_LOOP: u64 = 32;
/// How many operations are followed back from one address.
const FUEL: u32 = 48;

/// For the position of a parameter of the function, what it must be a multiple of.
type Promises = BTreeMap<usize, u64>;

#[derive(Clone, Copy)]
enum Def<'a> {
    Opaque,
    Inst(&'a Inst),
    Param(usize),
    /// A loop's parameter, and how many turns that takes if they are few.
    Counter {
        first: Value,
        next: Option<Value>,
        turns: Option<u64>,
    },
}

/// A slice's start, plus each term's value times its factor, plus what is constant once loops are unrolled.
#[derive(Default)]
struct Address {
    root: Option<usize>,
    terms: Vec<(Value, u64)>,
    offset: u64,
    /// For each short loop, the bytes from one turn to the next, and the turns.
    steps: Vec<(u64, u64)>,
}

struct Access {
    pointer: Value,
    size: u64,
    align: u32,
    is_store: bool,
    /// How many loops that are not short enclose it.
    depth: u32,
}

struct Survey<'a> {
    function: &'a Function,
    /// For each parameter of the function, which of the kernel's it starts.
    declared: Vec<Option<(u16, Param)>>,
    defs: Vec<Def<'a>>,
    /// The parameters of each loop.
    loops: Vec<&'a [Value]>,
    accesses: Vec<Access>,
    fuel: u32,
}

/// Each input, and what it must be a multiple of.
pub fn wanted(module: &Module) -> Vec<(Input, u8)> {
    let function = &module.functions[0];
    let values =
        |(at, param): (u16, &Param)| [Some((at, *param)), None].into_iter().take(param.types().count());
    let declared = (0..).zip(&module.params).flat_map(values).collect();
    let (defs, loops) = (vec![Def::Opaque; function.values.len()], vec![&[][..]; function.labels as usize]);
    let mut survey = Survey { function, declared, defs, loops, accesses: Vec::new(), fuel: 0 };
    function.params.iter().enumerate().for_each(|(at, param)| survey.defs[param.index()] = Def::Param(at));
    survey.region(&function.body, 0);

    // The accesses that differ only by constants, and the stretches of bytes that those cover.
    let (mut groups, mut deepest) = (BTreeMap::<_, Vec<(u64, u64)>>::new(), 0);
    for Access { pointer, mut size, align, is_store, depth } in std::mem::take(&mut survey.accesses) {
        let mut address = Address::default();
        survey.fuel = FUEL;
        survey.add(pointer, 1, &mut address);
        // A few accesses at fixed places are not worth a second module.
        let Some(root) = address.root.filter(|_| !address.terms.is_empty()) else { continue };
        address.steps.sort_unstable();
        for (step, turns) in address.steps {
            size = if step == size { size.saturating_mul(turns) } else { size };
        }
        address.terms.sort_unstable();
        deepest = deepest.max(depth);
        groups.entry((root, address.terms, align, is_store, depth)).or_default().push((address.offset, size));
    }

    let mut promises = Promises::new();
    for ((root, terms, align, _, depth), stretches) in groups {
        let widest = 1 << longest(stretches).clamp(1, ACCESS_BYTES).ilog2();
        let widths = std::iter::successors(Some(widest), |width| Some(width / 2));
        let mut options = widths
            .take_while(|&width| width > align.into())
            .filter_map(|width| survey.promises(root, &terms, width));
        // Odd sizes are common, and cost a launch all that the fast module gives. Only the hottest accesses are worth it.
        for (at, of) in options.find(|more| depth == deepest || more.len() == 1).into_iter().flatten() {
            promise(&mut promises, at, of);
        }
    }
    let input = |at: usize| match survey.declared[at]? {
        (param, Param::Scalar(ty)) => Some(Input::Argument { param, offset: 0, ty }),
        (param, _) => Some(Input::Address(param)),
    };
    promises.into_iter().filter_map(|(at, of)| Some((input(at)?, of as u8))).collect()
}

fn promise(promises: &mut Promises, at: usize, of: u64) {
    promises.insert(at, promises.get(&at).map_or(of, |&known| known.max(of)));
}

/// The most bytes in a row among stretches, each with its start and size.
fn longest(mut stretches: Vec<(u64, u64)>) -> u64 {
    stretches.sort_unstable();
    let (mut start, mut end, mut most) = (0, 0, 0);
    for (offset, size) in stretches {
        start = if offset > end { offset } else { start };
        end = end.max(offset.saturating_add(size));
        most = most.max(end - start);
    }
    most
}

impl<'a> Survey<'a> {
    fn region(&mut self, region: &'a [Inst], depth: u32) {
        let function = self.function;
        for inst in region {
            let size = |value: Value| u64::from(function.ty(value).size());
            let mut access = |at: usize, size, align, is_store| {
                self.accesses.push(Access { pointer: inst.args[at], size, align, is_store, depth })
            };
            match inst.op {
                Op::Load { align } => access(0, size(inst.results[0]), align, false),
                Op::Store { align } => access(0, size(inst.args[1]), align, true),
                Op::Copy { size, align } => (0..2).for_each(|at| access(at, size, align, at == 0)),
                Op::Block(_, ref body) | Op::If(ref body) => self.region(body, depth),
                Op::Loop { label, ref params, ref body, .. } => {
                    self.loops[label.index()] = params;
                    let turns = constant_turns(function, inst, &|value| self.inst(value));
                    let turns = turns.filter(|&turns| turns <= SHORT_LOOP);
                    for (param, &first) in params.iter().zip(&inst.args) {
                        self.defs[param.index()] = Def::Counter { first, next: None, turns };
                    }
                    self.region(body, depth + u32::from(turns.is_none()));
                }
                Op::Continue(label) => {
                    for (param, &arg) in self.loops[label.index()].iter().zip(&inst.args) {
                        if let Def::Counter { next, .. } = &mut self.defs[param.index()] {
                            *next = Some(arg);
                        }
                    }
                }
                Op::Intrinsic(Add | Sub | Mul | Shl | And | Min | Max | Cast)
                | Op::Field(_)
                | Op::Element { .. } => {
                    self.defs[inst.results[0].index()] = Def::Inst(inst);
                }
                _ => {}
            }
        }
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

    /// What each turn adds to a loop's parameter.
    fn step(&self, counter: Value, next: Option<Value>) -> Option<Value> {
        let args = &self.inst(next?).filter(|inst| inst.op == Op::Intrinsic(Add))?.args;
        Some(args[1 - args.iter().position(|&arg| arg == counter)?])
    }

    /// Adds `value * factor` to the address.
    fn add(&mut self, value: Value, factor: u64, address: &mut Address) {
        if let Some(number) = self.constant(value) {
            return address.offset = address.offset.wrapping_add(number.wrapping_mul(factor));
        }
        let parts = match self.def(value) {
            Def::Param(at) if matches!(self.declared[at], Some((_, Param::Slice { .. }))) => {
                return address.root = Some(at);
            }
            Def::Counter { first, next, turns: Some(turns) } => {
                let step = self.step(value, next).and_then(|step| self.constant(step));
                address.steps.extend(step.map(|step| (step.wrapping_mul(factor), turns)));
                step.map(|_| [(first, 1), (first, 0)])
            }
            Def::Inst(Inst { op, args, .. }) => {
                let (a, b) = (args[0], args[args.len() - 1]);
                match (op, self.constant(b)) {
                    (Op::Intrinsic(Add), _) => Some([(a, 1), (b, 1)]),
                    (Op::Intrinsic(Sub), _) => Some([(a, 1), (b, u64::MAX)]),
                    (Op::Intrinsic(Mul), Some(by)) => Some([(a, by), (b, 0)]),
                    (Op::Intrinsic(Shl), Some(by)) => Some([(a, 1 << (by % 64)), (b, 0)]),
                    (Op::Intrinsic(Cast), _) => Some([(a, 1), (b, 0)]),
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
        let Some(parts) = parts else { return address.terms.push((value, factor)) };
        for (part, times) in parts.into_iter().filter(|part| part.1 != 0) {
            self.add(part, factor.wrapping_mul(times), address);
        }
    }

    /// What makes an address with these terms a multiple of `width`, apart from its constant part.
    fn promises(&mut self, root: usize, terms: &[(Value, u64)], width: u64) -> Option<Promises> {
        let mut promises = Promises::from([(root, width)]);
        self.fuel = FUEL;
        for &(value, factor) in terms {
            let more = self.multiple(value, width >> factor.trailing_zeros().min(width.ilog2()))?;
            more.into_iter().for_each(|(at, of)| promise(&mut promises, at, of));
        }
        Some(promises)
    }

    /// The promises that make `value` a multiple of `of`.
    fn multiple(&mut self, value: Value, of: u64) -> Option<Vec<(usize, u64)>> {
        if let Some(number) = self.constant(value).or((of <= 1).then_some(0)) {
            return (number % of.max(1) == 0).then(Vec::new);
        }
        let (a, b) = match self.def(value) {
            Def::Opaque => return None,
            Def::Param(at) => {
                let Some((_, Param::Scalar(ty))) = self.declared[at] else { return None };
                return (ty.is_int() && ty.size() <= 8).then(|| vec![(at, of)]);
            }
            Def::Counter { first, next, .. } => (first, self.step(value, next)?),
            Def::Inst(Inst { op, args, .. }) => {
                let (a, b) = (args[0], args[args.len() - 1]);
                match (op, self.constant(b)) {
                    (Op::Intrinsic(Mul | And), Some(by)) if by % of == 0 => return Some(Vec::new()),
                    (Op::Intrinsic(Mul), Some(by)) => return self.multiple(a, of >> by.trailing_zeros()),
                    (Op::Intrinsic(Shl), Some(by)) => return self.multiple(a, of >> by.min(63)),
                    (Op::Intrinsic(Mul), None) => {
                        return [a, b]
                            .into_iter()
                            .filter_map(|factor| self.multiple(factor, of))
                            .min_by_key(Vec::len);
                    }
                    (Op::Intrinsic(Cast), _) if self.function.ty(a).is_int() => return self.multiple(a, of),
                    (Op::Intrinsic(Add | Sub | Min | Max), _) => (a, b),
                    _ => return None,
                }
            }
        };
        Some([self.multiple(a, of)?, self.multiple(b, of)?].concat())
    }
}
