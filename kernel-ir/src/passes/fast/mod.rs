//! Makes a kernel's *fast* version, for the launches that a guard on the host accepts.
//!
//! It lacks the checks that the guard proves to pass, and computes its indices in 32 bits. Where the guard holds,
//! it does exactly what the kernel does, faults included.

mod addresses;
mod counters;
mod decide;
mod gathers;
mod host;
mod known;
mod least;
mod multiples;
mod narrow;
mod numbers;
mod operations;
mod polynomial;
mod reassociate;
mod short;
mod survey;
mod vectors;

pub use multiples::wanted as wanted_multiples;
pub use narrow::Guarantee;
pub use vectors::{Coarse, Copier, Vectors};

use super::checks::{Def, Defs, Facts, Site, mark_ending_loops};
use crate::guard::{Guard, Input};
use crate::interface::param_bytes;
use crate::intrinsic::Intrinsic::{Add, Cast, Div, Lt, Rem, StrideStart};
use crate::ir::{Inst, Module, Op, Type, Value, walk};
use gathers::Fate;
use host::Host;
use narrow::{Plan, Size};
use numbers::Numbers;

/// A larger kernel is not worth compiling twice.
const MAX_SIZE: usize = 3000;
/// The fast version must save this many instructions, and one in so many.
const MIN_SAVING: usize = 8;
const SIZE_FOR_EACH_SAVED: usize = 12;
/// A kernel with more leaves too little room for reciprocals on some GPUs.
const MAX_PARAM_BYTES: u64 = 4000;
/// What a check and a division take, beyond the same in the fast version.
const CHECK_COST: usize = 3;
const DIVISION_COST: usize = 16;
/// The size of a counter that takes 32 turns.
const SHORT_LOOP: i64 = 33;

/// What a fast version rests on.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Assumptions {
    pub guard: Guard,
    /// By value. It may end early.
    pub guarantees: Vec<Guarantee>,
}

pub struct FastVersion {
    pub module: Module,
    pub assumptions: Assumptions,
    pub coarse: Option<Coarse>,
}

/// Tells most kernels that gain nothing at a glance.
pub fn may_pay(module: &Module, multiples: &[(Input, u8)]) -> bool {
    let function = &module.functions[0];
    vectors::may_coarsen(function) || pays(module, multiples, &|_| true, &|_| true)
}

/// Collects the guard, while the passes make the fast version from a copy of the kernel.
pub struct Builder {
    host: Host,
    multiples: Vec<(Input, u8)>,
    /// For each check.
    fates: Vec<Fate>,
    /// The module is worth having even without a coarse entry.
    pays: bool,
}

impl Builder {
    /// `None` unless it pays.
    pub fn new(module: &Module, multiples: Vec<(Input, u8)>) -> Option<Builder> {
        let (function, mut host) = (&module.functions[0], Host::default());
        let (fates, pays) = with_numbers(module, &mut host, |numbers| {
            let (decided, sizes) = (numbers.decide(), narrow::sizes(numbers));
            let may_coarsen = decided.iter().all(|&it| it) && vectors::may_coarsen(function);
            let narrows = |value: Value| sizes[value.index()] != Size::Any;
            let pays = pays(module, &multiples, &|check| decided[check], &narrows);
            let fate = |(&(condition, _), is_decided): (&(Value, Site), bool)| match numbers
                .facts
                .defs
                .of(condition)
            {
                _ if is_decided => Fate::Decided,
                Def::Pure(Lt, [index, ..]) if numbers.found(index).is_none() => Fate::Opaque,
                _ => Fate::Stays,
            };
            (may_coarsen || pays)
                .then(|| (numbers.facts.checks.iter().zip(decided).map(fate).collect(), pays))
        })?;
        Some(Builder { host, multiples, fates, pays })
    }

    pub fn drop_checks(&self, module: &mut Module) {
        gathers::drop_checks_and_gather(module, &self.fates);
    }

    /// Gives the promises that the guard lets LLVM rely on.
    pub fn narrow(&mut self, module: &mut Module) -> Vec<Guarantee> {
        let has_room = param_bytes(&module.params, None) <= MAX_PARAM_BYTES;
        let (plan, short) = with_numbers(module, &mut self.host, |numbers| {
            let (sizes, short) = (narrow::sizes(numbers), numbers.short_loops());
            let sums = reassociate::plan(numbers.function, numbers.facts.defs, &sizes);
            (Plan { sizes, sums, divisions: narrow::divisions(numbers, has_room) }, short)
        });
        mark_ending_loops(module, &|value| plan.sizes[value.index()] != Size::Any);
        short::unroll(&mut module.functions[0], &short);
        narrow::narrow(&mut module.functions[0], &plan)
    }

    /// `None` if it does not pay after all, or if the guard would be too long.
    pub fn finish(
        self,
        module: Module,
        guarantees: Vec<Guarantee>,
        coarse: Option<Coarse>,
    ) -> Option<FastVersion> {
        let coarsening = coarse.as_ref().map(|coarse| coarse.coarsening.clone());
        let unit = |param: usize| Input::Argument { param: param as u16, offset: 0, ty: Type::U64 };
        let units = module.unit_strides().map(unit).collect();
        let guard = Guard { multiples: self.multiples, units, coarsening, ..self.host.finish()? };
        (self.pays || coarse.is_some()).then_some(FastVersion {
            module,
            assumptions: Assumptions { guard, guarantees },
            coarse,
        })
    }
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
        narrow::narrow(&mut module.functions[0], &Plan { sizes, ..Plan::default() });
        super::sweep::sweep(&mut module.functions[0]);
    }
}

fn with_numbers<T>(module: &Module, host: &mut Host, work: impl FnOnce(&mut Numbers) -> T) -> T {
    let function = &module.functions[0];
    let defs = Defs::new(function, &function.body);
    work(&mut Numbers::new(module, Facts::new(function, &function.body, &defs), host))
}

/// Whether it is worth a second module to have these multiples, to lose these checks, by their number, and to narrow these values.
fn pays(
    module: &Module,
    multiples: &[(Input, u8)],
    goes: &dyn Fn(usize) -> bool,
    narrows: &dyn Fn(Value) -> bool,
) -> bool {
    let function = &module.functions[0];
    let (mut size, mut saving, mut checks) = (0, 0, 0);
    // A check in a loop gives that loop a second copy, and the kernel the registers of the worse. A thread seldom
    // takes many turns of `grid_stride`.
    let (mut strides, mut loop_ends, mut is_hot) = (Vec::new(), 0, module.unit_strides().next().is_some());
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
                    && narrows(result)
                {
                    let divides = matches!(op, Div | Rem) && function.constant(inst.args[1]).is_none();
                    saving +=
                        if divides { DIVISION_COST } else { narrow::is_wide(function.ty(result)).into() };
                }
            }
            _ => {}
        }
    });
    size <= MAX_SIZE
        && (is_hot || !multiples.is_empty() || (saving >= MIN_SAVING && SIZE_FOR_EACH_SAVED * saving >= size))
}
