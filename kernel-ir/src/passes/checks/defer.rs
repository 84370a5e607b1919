//! Takes the branches of checks on loaded indices out of small loops that only read, as in `x[columns[j]]`.
//!
//! A check that can leave the loop makes each turn's loads wait for the turn before. Here a failed one only skips
//! the rest of its turn, and is remembered. If one has failed when the loop ends, the loop runs again as written.
//! A very long loop runs as written from the start, so that its panic does not have to wait for its end.

use super::defs::{Def, Defs};
use super::facts::Facts;
use crate::analysis::counted::{Counted, counted};
use crate::intrinsic::Intrinsic::{Add, Cast, Eq, Le, Lt, Not, Sub};
use crate::ir::{Function, Inst, Label, Op, Region, Type, Value, ValueKind, walk};
use crate::passes::edit::{Emitter, duplicate, effect, fresh, walk_mut};

/// A longer turn has enough to do while its loads are on their way.
const MAX_SIZE: usize = 32;
/// How far a counter may go after a check has failed. A thread of an H100 takes under 0.1 s for it.
const MAX_DISTANCE: u128 = 1 << 24;

/// Leaves the `fallbacks` alone, and adds the loops that run after a failure.
pub fn defer(function: &mut Function, fallbacks: &mut Vec<Label>) {
    let mut loops = Vec::new();
    walk(&function.body, &mut |inst| {
        if let Op::Loop { label, .. } = inst.op
            && !fallbacks.contains(&label)
            && let Some(this) = counted(function, inst, MAX_SIZE)
            && this.checks > 0
            && this.stores == 0
        {
            loops.push((inst, this));
        }
    });
    if loops.is_empty() {
        return;
    }
    let defs = Defs::new(function, &function.body);
    let facts = Facts::new(function, &function.body, &defs);
    let mut plans: Vec<Plan> =
        loops.iter().filter_map(|(inst, this)| plan(function, &facts, inst, this)).collect();
    let mut body = std::mem::take(&mut function.body);
    rewrite_all(function, &defs, &mut body, &mut plans, fallbacks);
    function.body = body;
}

struct Plan {
    label: Label,
    /// The position of the loop's own test.
    test: usize,
    /// The values that the body defines.
    inside: Vec<Value>,
    /// The counter's lowest and highest values.
    range: [Value; 2],
    /// The counter's step, if it would wrap and go on after stepping past too large an end.
    overshoot: Option<u128>,
}

/// What earlier passes have proved may rest on a check. That is sound for the rest of its turn, which is skipped.
/// So the checks must say nothing of the counters, which go on, and the loop must end without their help.
fn plan(function: &Function, facts: &Facts, inst: &Inst, this: &Counted) -> Option<Plan> {
    let Op::Loop { label, params, body, .. } = &inst.op else { return None };
    let (mut inside, mut loaded, mut checks) = (Vec::new(), Vec::new(), Vec::new());
    walk(body, &mut |inst| {
        inside.extend(&inst.results);
        if matches!(inst.op, Op::Load { .. }) || inst.args.iter().any(|arg| loaded.contains(arg)) {
            loaded.extend(&inst.results);
        }
        if let Op::Check(_) = inst.op {
            checks.push(inst.args[0]);
        }
    });
    let defs = facts.defs;
    let is_invariant =
        |value| defs.can_copy(function, value, &|it| !inside.contains(&it) && !params.contains(&it));
    let is_about_data = |&check: &Value| match defs.of(check) {
        Def::Pure(Lt | Le, [a, b, _]) => [a, b].iter().all(|&it| loaded.contains(&it) || is_invariant(it)),
        _ => false,
    };
    let nexts = &body.last()?.args;
    // A parameter that moves by a formula must keep to it. The others stand still in a skipped turn.
    let may_lag = |&next: &Value| {
        let is_merged = matches!(defs.of(next), Def::Opaque);
        is_merged || loaded.contains(&next) || defs.can_copy(function, next, &|it| !inside.contains(&it))
    };
    let mut is_ahead = false;
    walk(&body[..this.test], &mut |inst| is_ahead |= matches!(inst.op, Op::Check(_)));
    if is_ahead || !checks.iter().all(is_about_data) || !nexts.iter().all(may_lag) {
        return None;
    }

    let step = |counter: Value, way| {
        let at = params.iter().position(|&param| param == counter)?;
        match defs.of(nexts[at]) {
            Def::Pure(op, [from, by, _]) if op == way && from == counter => function.constant(by),
            _ => None,
        }
    };
    let first = |counter: Value| params.iter().position(|&param| param == counter).map(|at| inst.args[at]);
    let mut overshoot = None;
    let range = match defs.of(body[this.test].args[0]) {
        Def::Param(owner, flag) if owner == *label => {
            facts.unfinished(function, owner, flag).map(|progress| [progress.low, progress.high])?
        }
        Def::Pure(Le, [end, counter, _]) if is_invariant(end) => {
            match step(counter, Add)? {
                1 => {}
                by @ 2..=1024 if function.ty(end).size() >= 4 => overshoot = Some(by),
                _ => return None,
            }
            [first(counter)?, end]
        }
        Def::Pure(Le | Eq, [counter, end, _]) if is_invariant(end) && step(counter, Sub) == Some(1) => {
            [end, first(counter)?]
        }
        Def::Pure(Eq, [counter, end, _]) if is_invariant(end) && step(counter, Add) == Some(1) => {
            [first(counter)?, end]
        }
        Def::Pure(Eq, [end, counter, _]) if is_invariant(end) && step(counter, Add) == Some(1) => {
            [first(counter)?, end]
        }
        _ => return None,
    };
    Some(Plan { label: *label, test: this.test, inside, range, overshoot })
}

fn rewrite_all(
    function: &mut Function,
    defs: &Defs,
    region: &mut Region,
    plans: &mut Vec<Plan>,
    fallbacks: &mut Vec<Label>,
) {
    for inner in region.iter_mut().filter_map(|inst| inst.op.region_mut()) {
        rewrite_all(function, defs, inner, plans, fallbacks);
    }
    let Some(Inst { op: Op::Loop { label, .. }, .. }) = region.last() else { return };
    let Some(at) = plans.iter().position(|plan| plan.label == *label) else { return };
    let (plan, mut hasty) = (plans.swap_remove(at), region.split_off(region.len() - 1));
    let (mut careful, again, loc) = (duplicate(function, &hasty), function.new_label(), hasty[0].loc);
    if let Op::Loop { label, .. } = careful[0].op {
        fallbacks.push(label);
    }
    let mut attempt = Vec::new();
    for refused in refusals(&mut Emitter { function, out: &mut attempt, loc }, defs, &plan) {
        attempt.push(leave_if(refused, again, Vec::new(), &hasty[0]));
    }
    skip_turns(function, defs, &mut hasty[0], &plan, again);
    attempt.append(&mut hasty);
    region.push(effect(Op::Block(again, attempt), Vec::new(), loc));
    region.append(&mut careful);
}

/// The conditions under which the loop must run as written.
fn refusals(emitter: &mut Emitter, defs: &Defs, plan: &Plan) -> Vec<Value> {
    let (ready, mut conditions) = (|value| !plan.inside.contains(&value), Vec::new());
    let [low, high] = plan.range.map(|value| defs.copy(emitter, value, &ready));
    let ty = emitter.function.ty(low);
    if let Some(unsigned) = [Type::U32, Type::U64, Type::U128].into_iter().find(|it| it.size() == ty.size()) {
        let distance = emitter.intrinsic(Sub, &[high, low], ty);
        let distance = emitter.intrinsic(Cast, &[distance], unsigned);
        let limit = emitter.constant(unsigned, MAX_DISTANCE);
        conditions.push(emitter.intrinsic(Lt, &[limit, distance], Type::Bool));
    }
    if let Some(step) = plan.overshoot {
        let last = emitter.constant(ty, (ty.truncate(u128::MAX) >> u32::from(ty.is_signed())) - step);
        conditions.push(emitter.intrinsic(Lt, &[last, high], Type::Bool));
    }
    conditions
}

fn leave_if(condition: Value, block: Label, results: Vec<Value>, at: &Inst) -> Inst {
    effect(Op::If(vec![effect(Op::Break(block), results, at.loc)]), vec![condition], at.loc)
}

/// Makes a failed check skip its turn, and the loop then end by a break from `again`.
fn skip_turns(function: &mut Function, defs: &Defs, inst: &mut Inst, plan: &Plan, again: Label) {
    let (Op::Loop { params, body, .. }, loc) = (&mut inst.op, inst.loc) else { return };
    let [no, yes] = [0, 1].map(|bit| function.new_value(Type::Bool, ValueKind::Const(bit)));
    let has_failed = function.new_value(Type::Bool, ValueKind::Computed);
    let mut turn = body.split_off(plan.test + 1);
    let mut repeat = turn.pop().expect("a counted loop ends in `continue`");
    let retry = leave_if(has_failed, again, Vec::new(), &body[plan.test]);
    body[plan.test].op.region_mut().expect("the test is an `if`").insert(0, retry);

    let (mut kept, mut updated, mut results) =
        (vec![yes], vec![has_failed], vec![fresh(function, has_failed)]);
    let ready = |value| !plan.inside.contains(&value);
    for (&param, next) in params.iter().zip(&mut repeat.args) {
        if defs.can_copy(function, *next, &ready) {
            *next = defs.copy(&mut Emitter { function, out: body, loc }, *next, &ready);
        } else {
            kept.push(param);
            updated.push(std::mem::replace(next, fresh(function, param)));
            results.push(*next);
        }
    }
    let skip = function.new_label();
    turn.push(effect(Op::Break(skip), updated, loc));
    repeat.args.push(results[0]);
    params.push(has_failed);
    inst.args.push(no);

    let mut block = [Inst { op: Op::Block(skip, turn), args: Vec::new(), results, loc }];
    walk_mut(&mut block, &mut |inst| {
        let Some(region) = inst.op.region_mut() else { return };
        for inst in std::mem::take(region) {
            if let Op::Check(_) = inst.op {
                let fails = Emitter { function, out: region, loc: inst.loc }.intrinsic(
                    Not,
                    &inst.args[..1],
                    Type::Bool,
                );
                region.push(leave_if(fails, skip, kept.clone(), &inst));
            } else {
                region.push(inst);
            }
        }
    });
    body.extend(block.into_iter().chain([repeat]));
}
