//! Finds the small loops whose number of turns is settled when they start.

use crate::intrinsic::{Effect, Intrinsic};
use crate::ir::{Function, Inst, Label, Op, Value};

/// Such a loop. Only its own test and its checks end it, and it only computes, loads and stores.
#[derive(Default)]
pub struct Counted {
    /// The position of that test, an `If`, in the body.
    pub test: usize,
    pub loads: usize,
    pub stores: usize,
    pub checks: usize,
    /// How many more instructions a turn may have.
    room: usize,
    blocks: Vec<Label>,
}

/// `inst` is a loop, and a turn may have `max_size` instructions besides casts. Its counters must move by constants,
/// since the number of turns otherwise takes a division.
pub fn counted(function: &Function, inst: &Inst, max_size: usize) -> Option<Counted> {
    let Op::Loop { label, params, body, .. } = &inst.op else { return None };
    let [turn @ .., Inst { op: Op::Continue(to), args: nexts, .. }] = body.as_slice() else { return None };
    let test = turn.iter().position(|inst| matches!(&inst.op, Op::If(taken) if only_leaves(taken)))?;
    let mut this = Counted { test, room: max_size, ..Counted::default() };
    if to != label || !this.add(&turn[..test]) || !this.add(&turn[test + 1..]) {
        return None;
    }

    let is_step = |(&param, &next): (&Value, &Value)| {
        turn.iter().any(|inst| match (&inst.op, &inst.args[..]) {
            (Op::Intrinsic(Intrinsic::Add | Intrinsic::Sub), &[from, by]) => {
                inst.results[0] == next && from == param && function.constant(by).is_some_and(|by| by != 0)
            }
            _ => false,
        })
    };
    let mut are_settled: Vec<bool> = params.iter().zip(nexts).map(is_step).collect();
    // `..=` and `step_by` test a flag, which follows from the counter.
    let before_flags = unsettled(params, &are_settled, turn);
    for (is_settled, next) in are_settled.iter_mut().zip(nexts) {
        *is_settled |= !before_flags.contains(next);
    }
    (!unsettled(params, &are_settled, turn).contains(&turn[test].args[0])).then_some(this)
}

/// A loop whose checks are deferred has two ways out of its test.
fn only_leaves(region: &[Inst]) -> bool {
    region.iter().all(|inst| {
        matches!(inst.op, Op::Break(_)) || matches!(&inst.op, Op::If(taken) if only_leaves(taken))
    })
}

/// The values of a turn that depend on memory, on a branch, or on a parameter that is not settled.
fn unsettled(params: &[Value], are_settled: &[bool], turn: &[Inst]) -> Vec<Value> {
    let mut values: Vec<Value> = params.iter().zip(are_settled).filter(|it| !it.1).map(|it| *it.0).collect();
    for inst in turn {
        let is_pure = matches!(inst.op, Op::Intrinsic(_) | Op::Field(_) | Op::Element { .. });
        if !is_pure || inst.args.iter().any(|arg| values.contains(arg)) {
            values.extend(&inst.results);
        }
    }
    values
}

impl Counted {
    /// Counts these instructions, and gives whether a turn may have them.
    fn add(&mut self, insts: &[Inst]) -> bool {
        insts.iter().all(|inst| {
            let size = usize::from(inst.op != Op::Intrinsic(Intrinsic::Cast));
            let Some(room) = self.room.checked_sub(size) else { return false };
            self.room = room;
            match &inst.op {
                Op::Load { .. } => self.loads += 1,
                Op::Store { .. } | Op::Copy { .. } => self.stores += 1,
                Op::Check(_) => self.checks += 1,
                Op::Block(label, _) => self.blocks.push(*label),
                Op::Break(label) => return self.blocks.contains(label),
                // Their slow paths are calls, which no load moves across.
                Op::Intrinsic(Intrinsic::FloatDiv | Intrinsic::Sqrt) => return false,
                Op::Intrinsic(op) => {
                    return !matches!(op.info().effect, Effect::Memory | Effect::Warp | Effect::Block);
                }
                Op::If(_) | Op::Slot(_) | Op::Table(_) | Op::Field(_) | Op::Element { .. } => {}
                _ => return false,
            }
            inst.op.region().is_none_or(|inner| self.add(inner))
        })
    }
}
