//! Chooses functions to keep out of line in a kernel that inlining has made huge.
//!
//! LLVM's time is quadratic in the size of a function, and calls in diamonds double that size at each level:
//!
//! ```text
//! fn f13(x) { f12(f12(x)) }    ..    fn f1(x) { f0(f0(x)) }
//! ```
//!
//! Inlined, that is 8,192 copies of `f0`. The calls are walked from the leaves up, and a function with several calls
//! stays out of line once it is heavy. If that is `f8`, it holds 256 copies of `f0`, and the kernel 32 calls of it. A
//! second and third round take lighter functions, for a kernel that is still huge.
//!
//! A function out of line lacks its callers' constants, and so keeps code that inlining drops. The parts are
//! taken only if that code asks nothing more of the target, the linker or the launch.

use super::outline::{Outlined, alone, cut_calls, outline};
use super::{Observer, unobserved};
use crate::intrinsic::{Effect, Intrinsic};
use crate::ir::{Function, Inst, Module, Op, SlotSpace, Type, has, walk};
use crate::validate::{MAX_LOCAL_BYTES, memory_bytes, out_of_line};

/// LLVM takes a second or two for a function of this weight.
const HUGE: u64 = 64_000;
/// For each round, the weight from which a function stays out of line.
const HEAVY: [u64; 3] = [4096, 1024, 128];

/// `module` is the kernel that `source` gives when inlined, and `asked` its parts by `#[inline(never)]`. `None`
/// unless more parts are needed, and at least halve the heaviest.
pub fn partition(
    module: &mut Module,
    source: &[Function],
    asked: Option<&Outlined>,
    observer: Observer,
) -> Option<Outlined> {
    let before: Vec<&Function> =
        asked.map_or_else(|| vec![&module.functions[0]], |parts| parts.functions().collect());
    let mut heaviest = before.iter().map(|function| weight(&function.body)).max()?;
    // An answer that crossed a call would no longer keep an instruction from the targets that lack it.
    let is_question = |op: &Op| matches!(op, Op::Intrinsic(op) if op.info().effect == Effect::Target);
    if heaviest <= HUGE || before.iter().any(|function| has(function, is_question)) {
        return None;
    }
    let needs = Needs::of(module, &before);
    let is_print = |op: &Op| matches!(op, Op::Print { .. });
    let prints = asked.map_or_else(|| has(before[0], is_print), |parts| parts.prints);
    let (mut source, mut best) = (source.to_vec(), None);
    for heavy in HEAVY {
        let chosen = Chooser::run(module, &source, &needs, heavy);
        if chosen.is_empty() {
            continue;
        }
        chosen.into_iter().for_each(|index| source[index].out_of_line = true);
        let Some(parts) = outline(module, &source, observer) else { continue };
        let now = parts.functions().map(|function| weight(&function.body)).max()?;
        let fits = parts.prints == prints && needs.cover(module, &parts.functions().collect::<Vec<_>>());
        if fits && 2 * now <= heaviest {
            (heaviest, best) = (now, Some(parts));
        }
        if heaviest <= HUGE {
            break;
        }
    }
    best
}

/// About what a region costs LLVM, in plain operations.
fn weight(region: &[Inst]) -> u64 {
    let mut sum = 0;
    walk(region, &mut |inst| {
        sum += match inst.op {
            Op::Loop { .. } => 64,
            Op::If(_) | Op::Check(_) => 16,
            _ => 1,
        }
    });
    sum
}

/// An operation that a target, the linker or the validator may refuse.
#[derive(PartialEq)]
struct Feature {
    op: Op,
    types: Vec<Type>,
    snippet: Option<u128>,
}

/// What some functions ask of the target, the linker and the launch.
struct Needs {
    features: Vec<Feature>,
    shared_bytes: u64,
    local_bytes: u64,
}

impl Needs {
    fn of(module: &Module, functions: &[&Function]) -> Needs {
        let mut features = Vec::new();
        for function in functions {
            walk(&function.body, &mut |inst| {
                let snippet = module.snippet(function, inst).and_then(|_| function.constant(inst.args[0]));
                let is_feature = match &inst.op {
                    Op::Intrinsic(op) => op.info().ptx.is_some() || op.info().effect != Effect::Pure,
                    Op::Foreign(foreign) => foreign.own.is_none(),
                    op => matches!(op, Op::RuntimeCall(_) | Op::Print { .. }),
                };
                if is_feature {
                    let types = inst.args.iter().map(|&arg| function.ty(arg)).collect();
                    let feature = Feature { op: inst.op.clone(), types, snippet };
                    if !features.contains(&feature) {
                        features.push(feature);
                    }
                }
            });
        }
        let bytes = |space| {
            functions.iter().map(|function| memory_bytes(function, space)).fold(0, u64::saturating_add)
        };
        Needs { features, shared_bytes: bytes(SlotSpace::Shared), local_bytes: bytes(SlotSpace::Local) }
    }

    fn cover(&self, module: &Module, functions: &[&Function]) -> bool {
        let other = Needs::of(module, functions);
        other.features.iter().all(|feature| self.features.contains(feature))
            && other.shared_bytes <= self.shared_bytes
            && other.local_bytes <= MAX_LOCAL_BYTES
            && out_of_line(module, functions.iter().copied()).is_ok()
    }
}

struct Chooser<'a> {
    /// A copy, in which functions are simplified to weigh them.
    module: Module,
    source: Vec<Function>,
    needs: &'a Needs,
    heavy: u64,
    /// For each function, how many calls of it the source has.
    calls: Vec<u32>,
    /// For each function that has been visited, what a call of it adds to its caller.
    weights: Vec<Option<u64>>,
    chosen: Vec<usize>,
}

impl Chooser<'_> {
    fn run(module: &Module, source: &[Function], needs: &Needs, heavy: u64) -> Vec<usize> {
        let mut calls = vec![0; source.len()];
        source.iter().flat_map(callees).for_each(|callee| calls[callee] += 1);
        let mut chooser = Chooser {
            module: module.clone(),
            source: source.to_vec(),
            needs,
            heavy,
            calls,
            weights: vec![None; source.len()],
            chosen: Vec::new(),
        };
        chooser.visit(0);
        chooser.chosen
    }

    fn visit(&mut self, index: usize) -> u64 {
        if let Some(known) = self.weights[index] {
            return known;
        }
        let inside: u64 = callees(&self.source[index]).into_iter().map(|callee| self.visit(callee)).sum();
        let mut body = std::mem::take(&mut self.source[index].body);
        cut_calls(&mut body, &self.source);
        let mut total = weight(&body) + inside;
        self.source[index].body = body;
        let function = &self.source[index];
        // Only the inliner can tell that an argument is a literal.
        let may_stay =
            !function.out_of_line && !has(function, |op| *op == Op::Intrinsic(Intrinsic::IsLiteral));
        if may_stay && self.calls[index] > 1 && total >= self.heavy {
            // Most of what the front end writes does not last.
            let function = alone(&mut self.module, &self.source, index, &unobserved);
            total = weight(&function.body);
            if total >= self.heavy && self.needs.cover(&self.module, &[&function]) {
                self.source[index].out_of_line = true;
                self.chosen.push(index);
            }
        }
        *self.weights[index].insert(if self.source[index].out_of_line { 0 } else { total })
    }
}

/// One for each call.
fn callees(function: &Function) -> Vec<usize> {
    let mut found = Vec::new();
    walk(&function.body, &mut |inst| {
        if let Op::Call(callee) = inst.op {
            found.push(callee.index());
        }
    });
    found
}
