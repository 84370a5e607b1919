//! Answers `ballot(true) == u32::MAX` where a warp must be whole, which drops the code for absent lanes.
//!
//! A lane that has panicked is absent all the same. The others then compute with unspecified values, in a launch
//! whose results are unspecified. A ballot with any other use stays, because a loop over its bits must end.

use crate::analysis::uniformity::Uniformity;
use crate::intrinsic::Intrinsic;
use crate::ir::{Function, Inst, Module, Op, Region, ValueKind, walk};
use std::collections::BTreeSet;

const ALL_LANES: u128 = u32::MAX as u128;

/// Gives whether anything changed.
pub fn assume_whole(module: &mut Module) -> bool {
    if module.options.block.is_none_or(|block| block.iter().product::<u32>() % 32 != 0) {
        return false;
    }
    let function = &mut module.functions[0];
    let mut asked = BTreeSet::new();
    walk(&function.body, &mut |inst| {
        if inst.op == Op::Intrinsic(Intrinsic::Ballot) && function.constant(inst.args[0]) == Some(1) {
            asked.insert(inst.results[0].index());
        } else if !asked.is_empty() && !compares_with_all(function, inst) {
            inst.args.iter().for_each(|arg| _ = asked.remove(&arg.index()));
        }
    });
    if asked.is_empty() {
        return false;
    }
    let uniformity = Uniformity::new(function);
    let whole = uniformity.full_ballots().iter().map(|ballot| ballot.index());
    let known: BTreeSet<_> = whole.filter(|ballot| asked.contains(ballot)).collect();
    known.iter().for_each(|&ballot| function.values[ballot].kind = ValueKind::Const(ALL_LANES));
    remove(&mut function.body, &known);
    !known.is_empty()
}

fn compares_with_all(function: &Function, inst: &Inst) -> bool {
    matches!(inst.op, Op::Intrinsic(Intrinsic::Eq | Intrinsic::Ne))
        && inst.args.iter().any(|&arg| function.constant(arg) == Some(ALL_LANES))
}

fn remove(region: &mut Region, values: &BTreeSet<usize>) {
    region.retain_mut(|inst| {
        if let Some(inner) = inst.op.region_mut() {
            remove(inner, values);
        }
        inst.results.first().is_none_or(|result| !values.contains(&result.index()))
    });
}
