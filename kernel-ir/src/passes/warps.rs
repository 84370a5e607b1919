//! Answers `ballot(true)` where a warp must be whole, which drops the code for absent lanes.
//!
//! A lane that has panicked is absent all the same. The others then compute with unspecified values, in a launch
//! whose results are unspecified. If those keep a loop going, it sees the panic and ends.

use crate::analysis::uniformity::Uniformity;
use crate::intrinsic::Intrinsic;
use crate::ir::{Module, Op, Region, Value, ValueKind, has};
use std::collections::BTreeSet;

/// Gives whether anything changed.
pub fn assume_whole(module: &mut Module) -> bool {
    let function = &mut module.functions[0];
    if module.options.block.is_none_or(|block| block.iter().product::<u32>() % 32 != 0)
        || !has(function, |op| *op == Op::Intrinsic(Intrinsic::Ballot))
    {
        return false;
    }
    let known: BTreeSet<Value> = Uniformity::new(function).full_ballots().iter().copied().collect();
    known.iter().for_each(|ballot| function.values[ballot.index()].kind = ValueKind::Const(u32::MAX.into()));
    remove(&mut function.body, &known);
    !known.is_empty()
}

fn remove(region: &mut Region, values: &BTreeSet<Value>) {
    region.retain_mut(|inst| {
        if let Some(inner) = inst.op.region_mut() {
            remove(inner, values);
        }
        inst.results.first().is_none_or(|result| !values.contains(result))
    });
}
