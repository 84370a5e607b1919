//! Joins a loop that searches for an iterator's next item, as `filter` does, with the loop that takes the items.
//!
//! Nested, the lanes of a warp would drift apart over the slice. Joined, each turn looks at one element.

use super::edit::{Renaming, each, is_speculable, walk_mut};
use crate::intrinsic::Effect;
use crate::ir::{Function, Inst, Label, Op, Region, Value, walk};

/// Gives whether anything changed.
pub fn denest(function: &mut Function, has_barrier: bool) -> bool {
    within(&mut function.body, has_barrier, &mut Renaming::default())
}

fn within(region: &mut Region, has_barrier: bool, renaming: &mut Renaming) -> bool {
    let mut changed = false;
    each!(inst in &mut *region => {
        if let Some(inner) = inst.op.region_mut() {
            changed |= within(inner, has_barrier, renaming);
        }
        if let Op::Loop { label, params, body, .. } = &mut inst.op {
            changed |= join(*label, params, body, renaming).is_some();
        }
    });
    // Adaptors leave blocks that only a jump follows. One at whose end threads meet stays if there is a barrier:
    // uniformity would otherwise see them leave a loop one by one.
    if let [.., Inst { op: Op::Block(label, body), .. }, jump] = region.as_slice()
        && (jump.op == Op::Unreachable
            || (matches!(jump.op, Op::Break(_)) && (!has_barrier || breaks(body, *label) == 1)))
    {
        let last = region.split_off(region.len() - 2);
        region.append(&mut without_exit(last, renaming));
        changed = true;
    }
    changed
}

/// How many ways lead to the end of a block. A break in a loop counts as several.
fn breaks(region: &[Inst], label: Label) -> usize {
    let mut count = 0;
    each!(inst in &*region => count += match &inst.op {
        Op::Break(to) => (to.0 == label.0) as usize,
        Op::Loop { body, .. } => breaks(body, label).min(1) * 2,
        Op::If(body) | Op::Block(_, body) => breaks(body, label),
        _ => 0,
    });
    count
}

/// The loop that is all of a block's body, or all of a block in it that only a jump follows.
fn search(body: &[Inst]) -> Option<&Inst> {
    match body {
        [only @ Inst { op: Op::Loop { .. }, .. }] => Some(only),
        [Inst { op: Op::Block(_, inner), .. }, Inst { op: Op::Break(_) | Op::Return | Op::Fault(_), .. }] => {
            inner.first().filter(|only| matches!(only.op, Op::Loop { .. }))
        }
        _ => None,
    }
}

fn join(outer: Label, params: &[Value], body: &mut [Inst], renaming: &mut Renaming) -> Option<()> {
    // What comes before the search will run again for each skipped element, with the same outcome.
    let at = body.iter().position(|inst| !is_speculable(&inst.op) && !matches!(inst.op, Op::If(_)))?;
    let Op::Block(found, block) = &body[at].op else { return None };
    let (found, state) = (*found, search(block)?.args.clone());
    let places = state
        .iter()
        .map(|value| params.iter().position(|param| param == value))
        .collect::<Option<Vec<_>>>()?;

    // The search must be the only user of its state, and able to end the outer loop.
    let (mut uses, mut is_shared) = (vec![0; state.len()], false);
    walk(body, &mut |inst| {
        uses.iter_mut()
            .zip(&state)
            .for_each(|(uses, value)| *uses += inst.args.iter().filter(|arg| *arg == value).count());
        is_shared |= matches!(inst.op, Op::Foreign(_));
        is_shared |= matches!(inst.op, Op::Intrinsic(op) if matches!(op.info().effect, Effect::Memory | Effect::Warp | Effect::Block));
    });
    let (mut inside, mut ends_outer) = (vec![found], false);
    walk(block, &mut |inst| match inst.op {
        Op::Block(label, _) => inside.push(label),
        Op::Break(label) => ends_outer |= !inside.contains(&label),
        _ => {}
    });
    if is_shared || !ends_outer || uses.iter().any(|&uses| uses != 1) {
        return None;
    }

    let block = body[at].op.region_mut()?;
    if block.len() == 2 {
        *block = without_exit(std::mem::take(block), renaming);
    }
    let Some(Inst { op: Op::Loop { label: inner, params: inner_params, body: mut turn, .. }, .. }) =
        block.pop()
    else {
        unreachable!("`search` found a loop");
    };
    renaming.substitute(&mut turn, &inner_params, &state);
    walk_mut(&mut turn, &mut |inst| {
        if inst.op == Op::Continue(inner) {
            let next = std::mem::replace(&mut inst.args, params.to_vec());
            places.iter().zip(next).for_each(|(&place, value)| inst.args[place] = value);
            inst.op = Op::Continue(outer);
        }
    });
    *block = turn;
    Some(())
}

/// Takes a block and the jump after it, and gives the block's body with that jump in place of each break.
fn without_exit(region: Region, renaming: &mut Renaming) -> Region {
    let Ok([Inst { op: Op::Block(exit, mut body), results, .. }, jump]) = <[Inst; 2]>::try_from(region)
    else {
        unreachable!("the caller found a block and a jump");
    };
    walk_mut(&mut body, &mut |inst| {
        if inst.op == Op::Break(exit) {
            let args = std::mem::replace(inst, jump.clone()).args;
            renaming.substitute(std::slice::from_mut(inst), &results, &args);
        }
    });
    body
}
