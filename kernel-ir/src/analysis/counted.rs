//! Finds the innermost loops whose number of turns is settled when they start.

use crate::intrinsic::{Effect, Intrinsic};
use crate::ir::{Function, Inst, Label, Op, Value, walk};

/// What an exact division or root counts for. Its slow path is a call, which no load moves across.
const CALL_SIZE: usize = 50;

/// Such a loop. Only its own test and its checks end it, and it only computes, loads and stores.
pub struct Counted {
    /// The position of that test, an `If`, in the body.
    pub test: usize,
    /// About how many instructions a turn takes.
    pub size: usize,
    pub loads: usize,
    pub stores: usize,
    pub checks: usize,
}

/// `inst` is a loop. Its counters must move by constants, since the number of turns otherwise takes a division.
pub fn counted(function: &Function, inst: &Inst) -> Option<Counted> {
    let Op::Loop { label, params, body, .. } = &inst.op else { return None };
    let [.., Inst { op: Op::Continue(to), args: nexts, .. }] = body.as_slice() else { return None };
    let is_test = |inst: &Inst| matches!(&inst.op, Op::If(taken) if matches!(taken[..], [Inst { op: Op::Break(_), .. }]));
    let test = body.iter().position(is_test).filter(|_| to == label)?;

    let mut this = Counted { test, size: 0, loads: 0, stores: 0, checks: 0 };
    let (mut blocks, mut is_plain) = (Vec::<Label>::new(), true);
    for part in [&body[..test], &body[test + 1..body.len() - 1]] {
        walk(part, &mut |inst| {
            this.size += match inst.op {
                Op::Intrinsic(Intrinsic::Cast) => 0,
                Op::Intrinsic(Intrinsic::FloatDiv | Intrinsic::Sqrt) => CALL_SIZE,
                _ => 1,
            };
            match &inst.op {
                Op::Load { .. } => this.loads += 1,
                Op::Store { .. } | Op::Copy { .. } => this.stores += 1,
                Op::Check(_) => this.checks += 1,
                Op::Block(label, _) => blocks.push(*label),
                Op::Break(label) => is_plain &= blocks.contains(label),
                Op::Intrinsic(op) => {
                    is_plain &= !matches!(op.info().effect, Effect::Memory | Effect::Warp | Effect::Block)
                }
                Op::If(_) | Op::Slot(_) | Op::Table(_) | Op::Field(_) | Op::Element { .. } => {}
                _ => is_plain = false,
            }
        });
    }
    if !is_plain {
        return None;
    }

    let is_step = |param: Value, next: Value| {
        body.iter().any(|inst| match (&inst.op, &inst.args[..]) {
            (Op::Intrinsic(Intrinsic::Add | Intrinsic::Sub), &[a, b]) => {
                inst.results[0] == next && a == param && function.constant(b).is_some_and(|step| step != 0)
            }
            _ => false,
        })
    };
    let mut counters: Vec<bool> =
        params.iter().zip(nexts).map(|(&param, &next)| is_step(param, next)).collect();
    let unsettled = |counters: &[bool]| {
        let mut values: Vec<Value> =
            params.iter().zip(counters).filter(|(_, counts)| !**counts).map(|(&param, _)| param).collect();
        for inst in body {
            let is_pure = matches!(inst.op, Op::Intrinsic(_) | Op::Field(_) | Op::Element { .. });
            if !is_pure || inst.args.iter().any(|arg| values.contains(arg)) {
                values.extend(&inst.results);
            }
        }
        values
    };
    // `..=` and `step_by` test a flag, which follows from the counter.
    let before_flags = unsettled(&counters);
    for (counts, next) in counters.iter_mut().zip(nexts) {
        *counts |= !before_flags.contains(next);
    }
    (!unsettled(&counters).contains(&body[test].args[0])).then_some(this)
}
