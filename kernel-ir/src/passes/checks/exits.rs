//! Joins the two exits of a loop such as `while i < limit && x * x + y * y <= 4.0` into one branch.
//!
//! ```text
//! if a { break l(v) }
//! b = ..                     =>     b = ..
//! if b { break l(v) }               if or(a, b) { break l(v) }
//! ```
//!
//! Only a test of floats is taken: it says nothing of an index, so no proof misses it.

use crate::intrinsic::Intrinsic;
use crate::ir::{Function, Inst, Op, Region, Type};
use crate::passes::edit::{Emitter, is_speculable, walk_mut};

/// How many instructions the last iteration may run in vain.
const MAX_SIZE: usize = 8;

pub fn join_exits(function: &mut Function) {
    let mut body = std::mem::take(&mut function.body);
    walk_mut(&mut body, &mut |inst| {
        if let Op::Loop { body, .. } = &mut inst.op {
            join(function, body);
        }
    });
    function.body = body;
}

fn join(function: &mut Function, body: &mut Region) {
    let mut others = body.iter().enumerate().filter(|(_, inst)| !is_speculable(&inst.op));
    let (Some((first, early)), Some((second, late))) = (others.next(), others.next()) else { return };
    let is_float_test =
        |inst: &Inst| function.ty(inst.results[0]) == Type::Bool && function.ty(inst.args[0]).is_float();
    let between = &body[first + 1..second];
    if exit(early).is_none()
        || exit(early).map(|it| (&it.op, &it.args)) != exit(late).map(|it| (&it.op, &it.args))
        || between.len() > MAX_SIZE
        || !between.iter().any(|inst| !inst.args.is_empty() && is_float_test(inst))
    {
        return;
    }
    let (conditions, loc, mut either) = ([early.args[0], late.args[0]], late.loc, Vec::new());
    body[second].args[0] =
        Emitter { function, out: &mut either, loc }.intrinsic(Intrinsic::Or, &conditions, Type::Bool);
    body.splice(second..second, either);
    body.remove(first);
}

/// The `break`, if `inst` is an `if` that has nothing else.
fn exit(inst: &Inst) -> Option<&Inst> {
    let Op::If(taken) = &inst.op else { return None };
    taken.first().filter(|only| matches!(only.op, Op::Break(_)))
}
