//! Finds the counter of a loop whose body has a `continue`.
//!
//! Such a body is a block that gives the next values. What comes before its first `break` moves out of it, so that
//! the simplifier sees that every `break` gives the same next counter.

use crate::ir::{Function, Inst, Op, walk};
use crate::passes::edit::walk_mut;

/// Gives whether anything changed.
pub fn open_turns(function: &mut Function) -> bool {
    let mut changed = false;
    walk_mut(&mut function.body, &mut |inst| {
        let Op::Loop { body, .. } = &mut inst.op else { return };
        let [.., Inst { op: Op::Block(label, inner), results, .. }, Inst { op: Op::Continue(_), .. }] =
            body.as_mut_slice()
        else {
            return;
        };
        if results.is_empty() {
            return;
        }
        let breaks = |inst: &Inst| {
            let mut found = false;
            walk(std::slice::from_ref(inst), &mut |inst| found |= inst.op == Op::Break(*label));
            found
        };
        let count = inner.iter().position(breaks).unwrap_or(0);
        let ahead: Vec<Inst> = inner.drain(..count).collect();
        changed |= !ahead.is_empty();
        let at = body.len() - 2;
        body.splice(at..at, ahead);
    });
    changed
}
