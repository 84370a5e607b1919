//! What lowering needs to know of how threads meet: where atomics point, and which loops wait on them.

use crate::analysis::roots::{Root, Roots};
use crate::interface::Param;
use crate::intrinsic::{Effect, Intrinsic};
use crate::ir::{Function, Inst, Label, Op, SlotSpace, Type, Value, walk};

pub(super) const GLOBAL: u8 = 1;
pub(super) const SHARED: u8 = 2;
/// Memory that no other thread writes: locals, tables and parameters.
pub(super) const PRIVATE: u8 = 4;

#[derive(Default)]
pub(super) struct Flow {
    /// The kernel has a barrier or a warp operation.
    pub converges: bool,
    /// This and the rest are filled in only for a kernel with atomics.
    spaces: Vec<u8>,
    /// Whether each value may depend on what an atomic gave.
    observed: Vec<bool>,
    /// Such a value is stored in a local.
    observed_in_locals: bool,
    used: Vec<bool>,
    /// For each label, the values that a jump to it defines.
    targets: Vec<Vec<Value>>,
    changed: bool,
    waiting: Vec<Label>,
}

fn effect(op: &Op) -> Option<Effect> {
    if let Op::Intrinsic(intrinsic) = op { Some(intrinsic.info().effect) } else { None }
}

/// A call of a function that may wait, or tell its caller what to wait for.
fn is_shared_call(op: &Op) -> bool {
    matches!(op, Op::Foreign(foreign) if foreign.own.is_some_and(|own| own.meets))
}

fn is_atomic(op: &Op) -> bool {
    is_shared_call(op)
        || matches!(op, Op::Intrinsic(op) if op.info().effect == Effect::Memory && !op.is_hinted_access() && *op != Intrinsic::Prefetch)
}

/// The spaces that each value can point into.
pub(super) fn spaces(function: &Function, params: &[Param]) -> Vec<u8> {
    let params: Vec<_> = Param::of_each_value(params).collect();
    let space = |root: &Root| match *root {
        Root::Param(at) if matches!(params[at], Param::Slice { .. }) => GLOBAL,
        Root::Param(at) if *params[at] == Param::Scalar(Type::Ptr) => GLOBAL | SHARED | PRIVATE,
        Root::Slot(slot) if function.slots[slot.index()].space == SlotSpace::Shared => SHARED,
        Root::DynamicShared => SHARED,
        Root::GridCounter => GLOBAL,
        Root::Param(_) | Root::Slot(_) | Root::Table(_) => PRIVATE,
        Root::Unknown => GLOBAL | SHARED | PRIVATE,
    };
    let roots = Roots::new(function);
    let all = |value| roots.of(Value(value)).iter().fold(0, |all, root| all | space(root));
    (0..function.values.len() as u32).map(all).collect()
}

impl Flow {
    pub fn new(function: &Function, params: &[Param]) -> Flow {
        let mut flow = Flow::default();
        walk(&function.body, &mut |inst| {
            flow.changed |= effect(&inst.op) == Some(Effect::Memory) || is_shared_call(&inst.op);
            flow.converges |= matches!(effect(&inst.op), Some(Effect::Warp | Effect::Block));
            flow.converges |= matches!(inst.op, Op::Foreign(_));
        });
        if !flow.changed {
            return flow;
        }
        flow.spaces = spaces(function, params);
        flow.observed = vec![false; function.values.len()];
        flow.used = vec![false; function.values.len()];
        flow.targets = vec![Vec::new(); function.labels as usize];
        while std::mem::take(&mut flow.changed) {
            walk(&function.body, &mut |inst| flow.visit(inst));
        }
        flow.find_waits(&function.body);
        flow
    }

    /// The spaces that an atomic's `pointer` can point into.
    pub fn spaces(&self, pointer: Value) -> u8 {
        self.spaces[pointer.index()]
    }

    pub fn waits(&self, label: Label) -> bool {
        self.waiting.contains(&label)
    }

    fn observe(&mut self, value: Value) {
        self.changed |= !std::mem::replace(&mut self.observed[value.index()], true);
    }

    fn visit(&mut self, inst: &Inst) {
        let mut given = is_atomic(&inst.op);
        for arg in &inst.args {
            self.used[arg.index()] = true;
            given |= self.observed[arg.index()];
        }
        let is_local = |flow: &Flow| flow.spaces(inst.args[0]) & PRIVATE != 0;
        match &inst.op {
            Op::Block(label, _) => self.targets[label.index()].clone_from(&inst.results),
            Op::Loop { label, params, .. } => {
                self.targets[label.index()].clone_from(params);
                self.jump(*label, &inst.args);
            }
            Op::Break(label) | Op::Continue(label) => self.jump(*label, &inst.args),
            Op::Store { .. } if given && is_local(self) => {
                self.changed |= !std::mem::replace(&mut self.observed_in_locals, true);
            }
            Op::Foreign(_) if given => self.changed |= !std::mem::replace(&mut self.observed_in_locals, true),
            Op::Load { .. } => given |= self.observed_in_locals && is_local(self),
            _ => {}
        }
        if given {
            inst.results.iter().for_each(|&result| self.observe(result));
        }
    }

    fn jump(&mut self, label: Label, args: &[Value]) {
        for (index, arg) in args.iter().enumerate() {
            if self.observed[arg.index()] {
                self.observe(self.targets[label.index()][index]);
            }
        }
    }

    /// Whether the region uses an atomic's result, and whether it holds a branch on one or a barrier, across
    /// which another thread can pass that on. A loop with both may be waiting.
    fn find_waits(&mut self, region: &[Inst]) -> (bool, bool) {
        let (mut atomic, mut branch) = (false, false);
        for inst in region {
            let inner = inst.op.region().map_or((false, false), |inner| self.find_waits(inner));
            atomic |=
                inner.0 || (is_atomic(&inst.op) && inst.results.iter().any(|old| self.used[old.index()]));
            branch |= inner.1;
            match inst.op {
                Op::If(_) => branch |= self.observed[inst.args[0].index()],
                Op::Intrinsic(Intrinsic::Barrier | Intrinsic::FullBarrier | Intrinsic::GridBarrier) => {
                    branch = true
                }
                _ if is_shared_call(&inst.op) => (atomic, branch) = (true, true),
                Op::Loop { label, .. } if inner == (true, true) => self.waiting.push(label),
                _ => {}
            }
        }
        (atomic, branch)
    }
}
