//! Answers the questions that the library asks of the compiler, so that the checks behind them mostly cost nothing.
//!
//! `blas::block` checks that all threads pass the same operands, unless `is_uniform` says that they must. Each of
//! those becomes a constant here. So does `is_local`, where a pointer's roots decide it.

use super::edit::walk_mut;
use crate::analysis::roots::{Root, Roots};
use crate::analysis::uniformity::Uniformity;
use crate::intrinsic::Intrinsic::{IsLocal, IsUniform};
use crate::ir::{Function, Op, SlotSpace, Value, ValueKind, walk};

/// Gives whether anything changed.
pub fn answer(function: &mut Function) -> bool {
    let mut questions = Vec::new();
    walk(&function.body, &mut |inst| {
        if let Op::Intrinsic(question @ (IsLocal | IsUniform)) = inst.op {
            questions.push((question, inst.args[0], inst.results[0]));
        }
    });
    if questions.is_empty() {
        return false;
    }
    let (roots, uniformity) = (Roots::new(function), Uniformity::new(function));
    for (question, subject, result) in questions {
        let answer = match question {
            IsLocal => is_local(function, &roots, subject),
            _ => Some(!function.out_of_line && uniformity.is_uniform(subject)),
        };
        if let Some(answer) = answer {
            function.values[result.index()].kind = ValueKind::Const(answer.into());
        }
    }
    let values = &function.values;
    let is_answered = |result: &Value| values[result.index()].kind != ValueKind::Computed;
    function.body.retain(|inst| !inst.results.iter().any(is_answered));
    walk_mut(&mut function.body, &mut |inst| {
        if let Some(region) = inst.op.region_mut() {
            region.retain(|inst| !inst.results.iter().any(is_answered));
        }
    });
    true
}

/// `None` if only the device can tell.
fn is_local(function: &Function, roots: &Roots, pointer: Value) -> Option<bool> {
    let mut answers = roots.of(pointer).iter().map(|root| match root {
        Root::Slot(slot) => Some(function.slots[slot.index()].space == SlotSpace::Local),
        Root::Param(_) if function.out_of_line => None,
        Root::Unknown => None,
        Root::Param(_) | Root::Table(_) | Root::DynamicShared | Root::GridCounter => Some(false),
    });
    let first = answers.next().unwrap_or(Some(false));
    first.filter(|_| answers.all(|answer| answer == first))
}
