//! Gives a kernel that uses `warpgroup::sync` its counters: shared memory that is one for all calls, and starts as zeros.
//!
//! The entry gets a slot and clears it before anything else. Each function on the way to a use gets the slot's
//! address as a last parameter.

use super::edit::{Emitter, effect, walk_mut};
use crate::intrinsic::Intrinsic::{And, AtomicStore, Barrier, Cast, Lane, WarpgroupCounters};
use crate::ir::{Function, Loc, Module, Op, Slot, SlotId, SlotSpace, Type, Value, ValueKind, walk};

/// The most warpgroups in a block.
const COUNTERS: u64 = 8;

pub fn allocate(module: &mut Module) {
    let mut uses = vec![None; module.functions.len()];
    if !find_uses(&module.functions, 0, &mut uses) {
        return;
    }
    for (index, function) in module.functions.iter_mut().enumerate().filter(|(at, _)| uses[*at] == Some(true))
    {
        let counters = if index == 0 {
            clear(function, module.loc)
        } else {
            let param = function.new_value(Type::Ptr, ValueKind::Computed);
            function.params.push(param);
            param
        };
        walk_mut(&mut function.body, &mut |inst| match inst.op {
            Op::Intrinsic(WarpgroupCounters) => (inst.op, inst.args) = (Op::Field(0), vec![counters]),
            Op::Call(callee) if uses[callee.index()] == Some(true) => inst.args.push(counters),
            _ => {}
        });
    }
}

/// Whether a function or one that it calls uses the counters. The module has no recursion.
fn find_uses(functions: &[Function], index: usize, uses: &mut [Option<bool>]) -> bool {
    if let Some(known) = uses[index] {
        return known;
    }
    let mut found = false;
    walk(&functions[index].body, &mut |inst| match inst.op {
        Op::Intrinsic(WarpgroupCounters) => found = true,
        Op::Call(callee) => found |= find_uses(functions, callee.index(), uses),
        _ => {}
    });
    *uses[index].insert(found)
}

/// Gives the counters' address.
fn clear(entry: &mut Function, loc: Loc) -> Value {
    let slot = SlotId(entry.slots.len() as u32);
    entry.slots.push(Slot { size: 4 * COUNTERS, align: 4, space: SlotSpace::Shared, cleared: false });
    let mut code = Vec::new();
    let mut emitter = Emitter { function: entry, out: &mut code, loc };
    let counters = emitter.value(Op::Slot(slot), &[], Type::Ptr);
    let lane = emitter.intrinsic(Lane, &[], Type::U32);
    let last = emitter.constant(Type::U32, (COUNTERS - 1).into());
    let index = emitter.intrinsic(And, &[lane, last], Type::U32);
    let index = emitter.intrinsic(Cast, &[index], Type::U64);
    let own = emitter.value(Op::Element { stride: 4 }, &[counters, index], Type::Ptr);
    let zero = emitter.constant(Type::U32, 0);
    code.push(effect(Op::Intrinsic(AtomicStore), vec![own, zero], loc));
    code.push(effect(Op::Intrinsic(Barrier), Vec::new(), loc));
    entry.body.splice(..0, code);
    counters
}
