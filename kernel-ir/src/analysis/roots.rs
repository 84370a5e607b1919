//! Finds the allocations that each pointer can point into.

use crate::intrinsic::Intrinsic;
use crate::ir::{Function, Op, SlotId, TableId, Type, Value, walk};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Root {
    /// The entry's parameter at this position of [`Function::params`].
    Param(usize),
    Slot(SlotId),
    Table(TableId),
    DynamicShared,
    GridCounter,
    /// The pointer was loaded or made from a number. It is into one of [`Roots::escaped`], or into memory
    /// that the kernel was not given.
    Unknown,
}

pub struct Roots {
    of: Vec<Vec<Root>>,
    escaped: Vec<Root>,
}

impl Roots {
    /// The function must have no calls.
    pub fn new(function: &Function) -> Roots {
        let is_pointer = |value: Value| matches!(function.ty(value), Type::Ptr);
        let mut flows_to: Vec<Vec<Value>> = vec![Vec::new(); function.values.len()];
        let mut merges: Vec<&[Value]> = vec![&[]; function.labels as usize];
        let (mut found, mut escaping) = (Vec::new(), Vec::new());
        let params = function.params.iter().enumerate();
        found.extend(
            params.filter(|(_, param)| is_pointer(**param)).map(|(at, &param)| (param, Root::Param(at))),
        );
        walk(&function.body, &mut |inst| {
            let mut flow = |from: &[Value], to: &[Value]| {
                for (&from, &to) in from.iter().zip(to).filter(|(from, _)| is_pointer(**from)) {
                    flows_to[from.index()].push(to);
                }
            };
            match &inst.op {
                Op::Slot(slot) => found.push((inst.results[0], Root::Slot(*slot))),
                Op::Table(table) => found.push((inst.results[0], Root::Table(*table))),
                Op::Intrinsic(Intrinsic::DynamicShared) => found.push((inst.results[0], Root::DynamicShared)),
                Op::Intrinsic(Intrinsic::GridCounter) => found.push((inst.results[0], Root::GridCounter)),
                Op::Field(_) | Op::Element { .. } | Op::Intrinsic(Intrinsic::AssumeUniform) => {
                    flow(&inst.args, &inst.results)
                }
                Op::Intrinsic(Intrinsic::Select) => flow(&inst.args[1..], &[inst.results[0]; 2]),
                Op::Store { .. } => escaping.push(inst.args[1]),
                Op::Intrinsic(Intrinsic::Cast) if is_pointer(inst.args[0]) => escaping.push(inst.args[0]),
                Op::Intrinsic(Intrinsic::InlinePtx) if inst.results.iter().any(|&r| is_pointer(r)) => {
                    escaping.extend(&inst.args);
                    found.extend(inst.results.iter().filter(|&&r| is_pointer(r)).map(|&r| (r, Root::Unknown)))
                }
                Op::Foreign(_) => {
                    escaping.extend(&inst.args);
                    found
                        .extend(inst.results.iter().filter(|&&r| is_pointer(r)).map(|&r| (r, Root::Unknown)));
                }
                Op::Block(label, _) => merges[label.index()] = &inst.results,
                Op::Loop { label, params, .. } => {
                    merges[label.index()] = params;
                    flow(&inst.args, params);
                }
                Op::Break(label) | Op::Continue(label) => flow(&inst.args, merges[label.index()]),
                _ => {
                    found.extend(inst.results.iter().filter(|&&r| is_pointer(r)).map(|&r| (r, Root::Unknown)))
                }
            }
        });
        let constants = (0..function.values.len() as u32).map(Value);
        let constants = constants.filter(|&value| is_pointer(value) && function.constant(value).is_some());
        found.extend(constants.map(|value| (value, Root::Unknown)));

        let mut of: Vec<Vec<Root>> = vec![Vec::new(); function.values.len()];
        while let Some((value, root)) = found.pop() {
            if let Err(at) = of[value.index()].binary_search(&root) {
                of[value.index()].insert(at, root);
                found.extend(flows_to[value.index()].iter().map(|&to| (to, root)));
            }
        }
        let mut escaped: Vec<Root> = escaping.iter().flat_map(|value| &of[value.index()]).copied().collect();
        escaped.retain(|root| *root != Root::Unknown);
        escaped.sort_unstable();
        escaped.dedup();
        Roots { of, escaped }
    }

    /// In order. Empty for `Any`, and for what is not a pointer.
    pub fn of(&self, pointer: Value) -> &[Root] {
        &self.of[pointer.index()]
    }

    /// The allocations whose address is stored, turned into a number or given to foreign code.
    pub fn escaped(&self) -> &[Root] {
        &self.escaped
    }

    /// Every allocation of the kernel that an access through `pointer` can touch.
    pub fn reach(&self, pointer: Value) -> impl Iterator<Item = Root> {
        let roots = self.of(pointer);
        let escaped = if roots.last() == Some(&Root::Unknown) { &self.escaped[..] } else { &[] };
        roots.iter().chain(escaped).copied()
    }
}
