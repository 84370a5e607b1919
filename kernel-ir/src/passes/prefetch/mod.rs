//! Software prefetching into registers, where something keeps LLVM and ptxas from moving a load up.
//!
//! A loop with checks or atomics makes the read-only loads of four iterations before it runs them. The iterations keep
//! their checks, and so report the same first fault.
//!
//! ```text
//! for i in a..b {                      loop {
//!   id = edges[i]                        id0 = edges[i] if i < b; ..; id3 = edges[i + 3] if i + 3 < b
//!   if !seen[id] {               =>      seen0 = seen[id0] if i < b; ..; seen3 = seen[id3] if i + 3 < b
//!     atomic::min(&mut cost[id], c)      the four iterations as written, with these values for their loads
//!   }                                  }
//! }
//! ```
//!
//! A kernel that has shared memory to clear starts with its first loads, and the clearing then takes no time of its own.

mod scout;

use super::Guarantee;
use super::edit::{Renaming, effect, fresh, size_of, walk_mut};
use super::fast::Copier;
use crate::intrinsic::Effect;
use crate::intrinsic::Intrinsic::{Add, Cast, DynamicShared, StrideStep};
use crate::ir::{Function, Inst, Label, Module, Op, Unroll, Value, has, walk};
use scout::{Places, Scouts, remove_loads};
use std::collections::BTreeSet;

const ITERATIONS: usize = 4;
/// A longer iteration has enough to do while its loads are on their way.
const MAX_SIZE: u64 = 48;

/// Leaves the `fallbacks` alone. Gives whether anything changed.
pub fn prefetch(module: &mut Module, guarantees: &mut Vec<Guarantee>, fallbacks: &[Label]) -> bool {
    let function = &mut module.functions[0];
    let loops = held_back_loops(function, fallbacks);
    let clears = function.slots.iter().any(|slot| slot.cleared)
        || has(function, |op| *op == Op::Intrinsic(DynamicShared));
    if loops.is_empty() && !clears {
        return false;
    }
    let places = Places::new(&module.params, function);
    let mut body = std::mem::take(&mut function.body);
    let mut has_changed = false;
    walk_mut(&mut body, &mut |inst| {
        if matches!(inst.op, Op::Loop { label, .. } if loops.contains(&label)) {
            has_changed |= in_loop(&mut Copier { function, guarantees }, &places, inst).is_some();
        }
    });
    function.body = body;
    has_changed | (clears && at_entry(function, &places))
}

/// The small inner loops with something in them that no later load may pass. A thread seldom takes many iterations
/// of `grid_stride`.
fn held_back_loops(function: &Function, fallbacks: &[Label]) -> BTreeSet<Label> {
    let (mut labels, mut grid_steps) = (BTreeSet::new(), Vec::new());
    walk(&function.body, &mut |inst| match inst.op {
        Op::Intrinsic(StrideStep) => grid_steps.push(inst.results[0]),
        Op::Intrinsic(Cast) if grid_steps.contains(&inst.args[0]) => grid_steps.push(inst.results[0]),
        _ => {}
    });
    walk(&function.body, &mut |inst| {
        if let Op::Loop { label, unroll: Unroll::Auto, ref body, .. } = inst.op
            && !fallbacks.contains(&label)
            && is_held_back(label, body, &grid_steps)
        {
            labels.insert(label);
        }
    });
    labels
}

fn is_held_back(label: Label, body: &[Inst], grid_steps: &[Value]) -> bool {
    let (mut has_obstacle, mut is_plain, mut continues) = (false, true, 0);
    walk(body, &mut |inst| match inst.op {
        Op::Check(_) | Op::Fault(_) => has_obstacle = true,
        Op::Intrinsic(Add) => is_plain &= !inst.args.iter().any(|arg| grid_steps.contains(arg)),
        Op::Intrinsic(op) if op.info().effect == Effect::Memory => has_obstacle = true,
        Op::Intrinsic(op) => is_plain &= !matches!(op.info().effect, Effect::Warp | Effect::Block),
        Op::Loop { .. } | Op::Foreign(_) | Op::Print { .. } => is_plain = false,
        Op::Continue(to) => continues += u32::from(to == label),
        _ => {}
    });
    has_obstacle && is_plain && continues == 1 && size_of(body) <= MAX_SIZE
}

/// `None`, with the loop as it was, if there is nothing to gain.
fn in_loop(copier: &mut Copier, places: &Places, inst: &mut Inst) -> Option<()> {
    let Op::Loop { label, params, body, unroll, .. } = &mut inst.op else { return None };
    let mut scouts = Scouts::new(copier.function, places, body, Some(*label));
    let (mut start, mut loads) = (scouts.first(params), Vec::new());
    for _ in 0..ITERATIONS {
        let (loaded, next) = scouts.add(params, start);
        // LLVM spells out a loop with a constant end, and nothing is gained if each iteration waits for the last.
        start =
            next.filter(|next| next.is_reached.is_open && next.is_reached.depth == 0 && !loaded.is_empty())?;
        loads.push(loaded);
    }
    let (mut code, mut state) = (scouts.finish(), params.clone());
    for loaded in loads {
        let (done, mut names) = (copier.function.new_label(), Renaming::default());
        params.iter().zip(&state).for_each(|(&param, &value)| names.set(param, value));
        loaded.iter().for_each(|(&result, &value)| names.set(result, value));
        let mut iteration = body.clone();
        remove_loads(&mut iteration, &loaded);
        let mut iteration = copier.copy(&iteration, &mut names);
        walk_mut(&mut iteration, &mut |inst| {
            if inst.op == Op::Continue(*label) {
                inst.op = Op::Break(done);
            }
        });
        state = params.iter().map(|&param| fresh(copier.function, param)).collect();
        code.push(Inst {
            op: Op::Block(done, iteration),
            args: Vec::new(),
            results: state.clone(),
            loc: inst.loc,
        });
    }
    code.push(effect(Op::Continue(*label), state, inst.loc));
    (*body, *unroll) = (code, Unroll::By(1));
    Some(())
}

fn at_entry(function: &mut Function, places: &Places) -> bool {
    let mut body = std::mem::take(&mut function.body);
    let mut scouts = Scouts::new(function, places, &body, None);
    let start = scouts.first(&[]);
    let (loaded, _) = scouts.add(&[], start);
    let code = scouts.finish();
    if !loaded.is_empty() {
        remove_loads(&mut body, &loaded);
        let (results, values): (Vec<Value>, Vec<Value>) = loaded.iter().unzip();
        Renaming::default().substitute(&mut body, &results, &values);
        body.splice(..0, code);
    }
    function.body = body;
    !loaded.is_empty()
}
