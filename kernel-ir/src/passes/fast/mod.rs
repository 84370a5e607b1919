//! Makes a kernel's *fast* version, for the launches that a guard on the host accepts.
//!
//! It lacks the checks that the guard proves to pass, and computes its indices in 32 bits. Where the guard holds,
//! it does exactly what the kernel does, faults included.

mod counters;
mod decide;
mod host;
mod known;
mod least;
mod multiples;
mod narrow;
mod numbers;
mod operations;
mod polynomial;
mod short;
mod survey;

pub use multiples::wanted as wanted_multiples;
pub use narrow::Wraps;

use super::checks::{Defs, Facts, mark_ending_loops};
use crate::guard::{Guard, Input};
use crate::intrinsic::Intrinsic::{Add, Cast, Div, Rem, StrideStart};
use crate::ir::{Function, Inst, Module, Op, Region, Value, walk};
use host::Host;
use narrow::Size;
use numbers::Numbers;

/// A larger kernel is not worth compiling twice.
const MAX_SIZE: usize = 3000;
/// The fast version must save this many instructions, and one in so many.
const MIN_SAVING: usize = 12;
const SIZE_FOR_EACH_SAVED: usize = 8;
/// What a check and a division in 64 bits take, beyond the same in the fast version.
const CHECK_COST: usize = 3;
const DIVISION_COST: usize = 12;
/// The size of a counter that takes 32 turns.
const SHORT_LOOP: i64 = 33;

/// What a fast version rests on.
#[derive(Clone, Debug, PartialEq)]
pub struct Assumptions {
    pub guard: Guard,
    /// By value. It may end early.
    pub wraps: Vec<Wraps>,
}

/// Tells most kernels that gain nothing at a glance.
pub fn may_pay(function: &Function, multiples: &[(Input, u8)]) -> bool {
    pays(function, multiples, &|_| true, &|_| true)
}

/// `None` unless it pays. `finish` runs the passes that the kernel itself goes through.
pub fn fast_version(
    module: &Module,
    multiples: Vec<(Input, u8)>,
    finish: impl FnOnce(&mut Module),
) -> Option<(Module, Assumptions)> {
    let (function, mut host) = (&module.functions[0], Host::default());
    let decided = with_numbers(module, &mut host, |numbers| {
        let (decided, sizes) = (numbers.decide(), narrow::sizes(numbers));
        pays(function, &multiples, &|check| decided[check], &|value| sizes[value.index()] != Size::Any)
            .then_some(decided)
    })?;

    let mut module = module.clone();
    drop_checks(&mut module.functions[0].body, &mut decided.into_iter());
    finish(&mut module);
    let (sizes, short) =
        with_numbers(&module, &mut host, |numbers| (narrow::sizes(numbers), numbers.short_loops()));
    mark_ending_loops(&mut module, &|value| sizes[value.index()] != Size::Any);
    short::unroll(&mut module.functions[0], &short);
    let wraps = narrow::narrow(&mut module.functions[0], &sizes);
    super::sweep::sweep(&mut module.functions[0]);
    super::audit(&module, "narrow");
    Some((module, Assumptions { guard: Guard { multiples, ..host.finish()? }, wraps }))
}

/// For a kernel without a fast version: narrows what constants keep small, if that includes a loop's counter.
pub fn narrow_fixed_loops(module: &mut Module) {
    let (function, mut counters) = (&module.functions[0], Vec::new());
    walk(&function.body, &mut |inst| {
        if let Op::Loop { params, .. } = &inst.op {
            let starts_fixed = |&(&param, &first): &(&Value, &Value)| {
                narrow::is_wide(function.ty(param)) && function.constant(first).is_some()
            };
            counters.extend(params.iter().zip(&inst.args).filter(starts_fixed).map(|(&param, _)| param));
        }
    });
    if counters.is_empty() {
        return;
    }
    // LLVM unrolls the shorter ones.
    let sizes = with_numbers(module, &mut Host::absent(), |numbers| {
        let is_long =
            |counter| numbers.of(counter).is_some_and(|it| it.size.as_constant() > Some(SHORT_LOOP));
        counters.into_iter().any(is_long).then(|| narrow::sizes(numbers))
    });
    if let Some(sizes) = sizes {
        // LLVM finds out by itself that these do not wrap.
        narrow::narrow(&mut module.functions[0], &sizes);
        super::sweep::sweep(&mut module.functions[0]);
        super::audit(module, "narrow");
    }
}

fn with_numbers<T>(module: &Module, host: &mut Host, work: impl FnOnce(&mut Numbers) -> T) -> T {
    let function = &module.functions[0];
    let defs = Defs::new(function, &function.body);
    work(&mut Numbers::new(module, Facts::new(function, &function.body, &defs), host))
}

fn drop_checks(region: &mut Region, decided: &mut impl Iterator<Item = bool>) {
    region.retain_mut(|inst| {
        if let Some(inner) = inst.op.region_mut() {
            drop_checks(inner, decided);
        }
        !matches!(inst.op, Op::Check(_)) || decided.next() != Some(true)
    });
}

/// Whether it is worth a second module to have these multiples, to lose these checks, by their number, and to narrow these values.
fn pays(
    function: &Function,
    multiples: &[(Input, u8)],
    goes: &dyn Fn(usize) -> bool,
    narrows: &dyn Fn(Value) -> bool,
) -> bool {
    let (mut size, mut saving, mut checks) = (0, 0, 0);
    // A check in a loop gives that loop a second copy, and the kernel the registers of the worse. A thread seldom
    // takes many turns of `grid_stride`.
    let (mut strides, mut loop_ends, mut is_hot) = (Vec::new(), 0, false);
    walk(&function.body, &mut |inst: &Inst| {
        size += 1;
        match &inst.op {
            Op::Check(_) => {
                if goes(checks) {
                    saving += CHECK_COST;
                    is_hot |= size <= loop_ends;
                }
                checks += 1;
            }
            Op::Loop { body, .. }
                if size > loop_ends && !inst.args.iter().any(|arg| strides.contains(arg)) =>
            {
                loop_ends = size;
                walk(body, &mut |_| loop_ends += 1);
            }
            Op::Intrinsic(StrideStart) => strides.push(inst.results[0]),
            &Op::Intrinsic(op) if op != Cast => {
                if op == Add && inst.args.iter().any(|arg| strides.first() == Some(arg)) {
                    strides.push(inst.results[0]);
                }
                if let [result] = inst.results[..]
                    && narrow::is_wide(function.ty(result))
                    && narrows(result)
                {
                    let divides = matches!(op, Div | Rem) && function.constant(inst.args[1]).is_none();
                    saving += if divides { DIVISION_COST } else { 1 };
                }
            }
            _ => {}
        }
    });
    size <= MAX_SIZE
        && (is_hot || !multiples.is_empty() || (saving >= MIN_SAVING && SIZE_FOR_EACH_SAVED * saving >= size))
}
