//! The transformations between the front end and the back ends.

mod align;
mod checks;
mod counters;
mod denest;
mod edit;
mod fast;
mod inline;
mod outline;
mod promote;
mod questions;
mod simplify;
mod stride;
mod strip;
mod sweep;
mod table;
mod thread;
mod warps;

pub use counters::allocate as allocate_counters;
pub(crate) use edit::is_speculable;
pub use fast::{Assumptions, Wraps};
pub use inline::inline;
pub use outline::{Callee, Outlined, outline};
pub use stride::indices_per_thread;

use crate::intrinsic::Effect;
use crate::ir::{Module, Op, SlotSpace, walk};

/// A kernel is right after any number of rounds. Only a contrived one is still changing after this many.
const MAX_ROUNDS: u32 = 64;

/// Inlines and simplifies a well-formed module without recursion.
pub fn optimize(module: &mut Module) {
    optimize_in_place(module);
    strip::strip_module(module);
    audit(module, "strip");
}

/// As [`optimize`], but tables, messages and locations keep their ids.
pub fn optimize_in_place(module: &mut Module) {
    inline(module);
    audit(module, "inline");
    simplify_inlined(module);
}

fn simplify_inlined(module: &mut Module) {
    settle(module, true);
    if questions::answer(&mut module.functions[0]) {
        audit(module, "questions");
        settle(module, true);
    }
}

/// Takes a kernel on towards LLVM, and gives its fast version if it has one. Slots, messages and locations keep
/// their ids.
pub fn optimize_for_gpu(
    module: &mut Module,
    has_new_constants: bool,
    wants_fast: bool,
) -> Option<(Module, Assumptions)> {
    if has_new_constants {
        settle(module, false);
    }
    if warps::assume_whole(module) {
        tidy(module, "warps");
    }
    // What widening adds is no reason for a second module.
    let multiples = wants_fast.then(|| fast::wanted_multiples(module));
    let multiples = multiples.filter(|multiples| fast::may_pay(&module.functions[0], multiples));
    if stride::widen(module) {
        tidy(module, "stride");
    }
    let has_indices = wants_fast || !module.messages.is_empty();
    if has_indices
        && checks::open_turns(&mut module.functions[0]) | checks::form_selects(&mut module.functions[0])
    {
        tidy(module, "selects");
    }
    checks::mark_ending_loops(module, &|_| false);
    align::raise_alignments(module);
    let mut fast = None;
    if let Some(multiples) = multiples {
        checks::hoist(&mut module.functions[0], module.options.block, false);
        fast = fast::fast_version(module, multiples, cheapen_checks);
    }
    cheapen_checks(module);
    if fast.is_none() {
        fast::narrow_fixed_loops(module);
    }
    fast
}

fn cheapen_checks(module: &mut Module) {
    if module.messages.is_empty() {
        return;
    }
    let mut fallbacks = checks::hoist(&mut module.functions[0], module.options.block, true);
    audit(module, "hoist");
    checks::defer(&mut module.functions[0], &mut fallbacks);
    audit(module, "defer");
    checks::merge(&mut module.functions[0], &fallbacks);
    tidy(module, "merge");
}

fn tidy(module: &mut Module, after: &str) {
    audit(module, after);
    simplify::simplify(module);
    sweep::sweep(&mut module.functions[0]);
    audit(module, "tidy");
}

/// Runs the passes that feed each other until none finds more.
fn settle(module: &mut Module, strip_slots: bool) {
    let (mut again, mut has_barrier) = (true, false);
    walk(&module.functions[0].body, &mut |inst| {
        has_barrier |= matches!(inst.op, Op::Intrinsic(op) if op.info().effect == Effect::Block)
    });
    for _ in 0..MAX_ROUNDS {
        let function = &mut module.functions[0];
        let has_locals = function.slots.iter().any(|slot| slot.space == SlotSpace::Local);
        let promoted =
            has_locals && (promote::promote(function, false) || (!again && promote::promote(function, true)));
        audit(module, "promote");
        if !again && !promoted {
            break;
        }
        again = simplify::simplify(module);
        audit(module, "simplify");
        again |= sweep::sweep(&mut module.functions[0]);
        audit(module, "sweep");
        again |= thread::thread(&mut module.functions[0]);
        audit(module, "thread");
        again |= denest::denest(&mut module.functions[0].body, has_barrier, &mut edit::Renaming::default());
        audit(module, "denest");
        strip::strip_function(&mut module.functions[0], strip_slots);
    }
}

/// This crate's tests verify the module after each pass.
fn audit(module: &Module, pass: &str) {
    if cfg!(test)
        && let Err(fault) = crate::verify::verify(module)
    {
        panic!("after `{pass}`: {fault}\n{module:#}");
    }
}

#[cfg(test)]
mod tests;
