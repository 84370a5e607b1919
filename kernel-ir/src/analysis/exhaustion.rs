//! Finds whether every thread runs each `grid_stride` iterator to its end. Only then may a launch have fewer threads.
//!
//! ```text
//! loop l(i = stride_start()) {    // Opens the iterator.
//!   if le(n, i) { return }        // Closes it on this side, so the `return` is fine.
//!   if lt(i, 256) { return }      // This one drops the thread's later indices.
//!   continue l(add(i, stride_step()))
//! }
//! ```
//!
//! One bit flows through the kernel: whether an iterator may be *open*. Any use of the first index opens it, and only
//! the test at the head of a loop over the indices closes it. A thread must not return while one is open, nor start
//! another. A panic may leave one, since the launch then fails.

use crate::intrinsic::Intrinsic::{Add, Le, Lt, StrideStart, StrideStep};
use crate::ir::{Function, Inst, Op, Value, ValueKind, walk};
use crate::passes::is_speculable;

pub fn exhausts_its_strides(function: &Function) -> bool {
    let mut analysis = Analysis {
        function,
        roles: vec![Role::Other; function.values.len()],
        open_at: vec![false; function.labels as usize],
        changed: true,
        abandons: false,
    };
    walk(&function.body, &mut |inst| analysis.assign_roles(inst));
    while std::mem::take(&mut analysis.changed) {
        analysis.region(&function.body, false, None);
    }
    !analysis.abandons
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Other,
    Start,
    Step,
    /// The index after the first, with which `reduce` and its kin begin their loop.
    Second,
    /// A comparison of the first index with the end, which has this value if there is no index at all.
    Empty(bool),
    /// A value to which the step is added.
    Cursor,
}

struct Analysis<'a> {
    function: &'a Function,
    roles: Vec<Role>,
    /// For each label, whether some jump to it has an open iterator.
    open_at: Vec<bool>,
    changed: bool,
    abandons: bool,
}

/// The test at the head of a loop over the indices.
#[derive(Clone, Copy)]
struct Head {
    condition: Value,
    /// Its value when the indices have run out.
    at_end: bool,
}

impl Analysis<'_> {
    fn role(&self, value: Value) -> Role {
        self.roles[value.index()]
    }

    fn assign_roles(&mut self, inst: &Inst) {
        let Op::Intrinsic(op) = inst.op else { return };
        let operands: Vec<Role> = inst.args.iter().map(|&arg| self.role(arg)).collect();
        let (value, role) = match (op, &operands[..]) {
            (StrideStart, _) => (inst.results[0], Role::Start),
            (StrideStep, _) => (inst.results[0], Role::Step),
            (Add, [Role::Start, Role::Step] | [Role::Step, Role::Start]) => (inst.results[0], Role::Second),
            (Add, [Role::Other, Role::Step]) => (inst.args[0], Role::Cursor),
            (Add, [Role::Step, Role::Other]) => (inst.args[1], Role::Cursor),
            (Le, [_, Role::Start]) => (inst.results[0], Role::Empty(true)),
            (Lt, [Role::Start, _]) => (inst.results[0], Role::Empty(false)),
            _ => return,
        };
        self.roles[value.index()] = role;
    }

    fn head(&self, params: &[Value], body: &[Inst]) -> Option<Head> {
        let (before, rest) = body.split_at(body.iter().position(|inst| !is_speculable(&inst.op))?);
        let test = rest.first().filter(|inst| matches!(inst.op, Op::If(_)))?;
        let comparison = before.iter().find(|inst| inst.results == test.args)?;
        let (cursor, end, at_end) = match (&comparison.op, &comparison.args[..]) {
            (Op::Intrinsic(Le), &[end, cursor]) => (cursor, end, true),
            (Op::Intrinsic(Lt), &[cursor, end]) => (cursor, end, false),
            _ => return None,
        };
        let is_constant = self.function.values[end.index()].kind != ValueKind::Computed;
        let is_fixed =
            is_constant || !params.contains(&end) && before.iter().all(|inst| inst.results != [end]);
        let is_cursor = params.contains(&cursor) && self.role(cursor) == Role::Cursor;
        (is_cursor && is_fixed).then_some(Head { condition: test.args[0], at_end })
    }

    fn region(&mut self, region: &[Inst], mut is_open: bool, head: Option<Head>) {
        for inst in region {
            let has = |role: Role| inst.args.iter().any(|&arg| self.role(arg) == role);
            let uses_first = has(Role::Start) || has(Role::Empty(true)) || has(Role::Empty(false));
            match &inst.op {
                Op::If(taken) => {
                    let at_end = match self.role(inst.args[0]) {
                        Role::Empty(at_end) if !is_open => Some(at_end),
                        _ => head.filter(|head| head.condition == inst.args[0]).map(|head| head.at_end),
                    };
                    self.region(taken, at_end.map_or(is_open, |at_end| !at_end), None);
                    is_open = at_end.unwrap_or(is_open);
                }
                Op::Block(label, body) => {
                    self.region(body, is_open, None);
                    is_open = self.open_at[label.index()];
                }
                Op::Loop { label, params, body, .. } => {
                    self.abandons |= is_open && has(Role::Start) && !has(Role::Second);
                    let is_open = is_open || uses_first || self.open_at[label.index()];
                    self.region(body, is_open, self.head(params, body));
                }
                Op::Break(label) | Op::Continue(label) => {
                    if is_open || uses_first {
                        self.changed |= !std::mem::replace(&mut self.open_at[label.index()], true);
                    }
                }
                Op::Return => self.abandons |= is_open,
                _ => {
                    let is_derived =
                        inst.results.iter().any(|&it| matches!(self.role(it), Role::Second | Role::Empty(_)));
                    is_open |= uses_first && !is_derived;
                }
            }
        }
    }
}
