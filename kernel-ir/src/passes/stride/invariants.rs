//! Finds the values that are the same throughout a launch, and computes them again at the kernel's start.

use super::code::Code;
use crate::interface::Param;
use crate::intrinsic::{Effect, Intrinsic};
use crate::ir::{Function, Inst, Op, Value, ValueKind, walk};
use crate::passes::edit::each;

pub struct Invariants<'a> {
    defs: Vec<Option<&'a Inst>>,
    holds: Vec<bool>,
    copies: Vec<Option<Value>>,
}

impl<'a> Invariants<'a> {
    pub fn new(params: &[Param], function: &Function, body: &'a [Inst]) -> Self {
        let count = function.values.len();
        let mut holds = Vec::with_capacity(count);
        each!(value in &function.values => holds.push(matches!(value.kind, ValueKind::Const(_))));
        let (mut defs, mut by_value) = (vec![None; count], vec![false; count]);
        let declared = Param::of_each_value(params);
        for (value, param) in function.params.iter().zip(declared) {
            (holds[value.index()], by_value[value.index()]) = (true, matches!(param, Param::Bytes { .. }));
        }
        walk(body, &mut |inst| {
            let &[result] = inst.results.as_slice() else { return };
            let mut is_invariant = match inst.op {
                Op::Field(_) => {
                    by_value[result.index()] = by_value[inst.args[0].index()];
                    true
                }
                Op::Element { .. } => true,
                Op::Load { .. } => by_value[inst.args[0].index()],
                Op::Intrinsic(Intrinsic::Div | Intrinsic::Rem) => {
                    !function.ty(result).is_signed()
                        && function.constant(inst.args[1]).is_some_and(|by| by != 0)
                }
                Op::Intrinsic(op) => matches!(op.info().effect, Effect::Pure | Effect::PerLaunch),
                _ => false,
            };
            each!(arg in &inst.args => is_invariant &= holds[arg.index()]);
            (defs[result.index()], holds[result.index()]) = (Some(inst), is_invariant);
        });
        Invariants { defs, holds, copies: vec![None; count] }
    }

    pub fn holds(&self, value: Value) -> bool {
        self.holds[value.index()]
    }

    pub fn def(&self, value: Value) -> Option<&'a Inst> {
        self.defs[value.index()]
    }

    /// `value` must be invariant, and `code` at the kernel's start.
    pub fn copy(&mut self, code: &mut Code, value: Value) -> Value {
        let Some(inst) = self.def(value) else { return value };
        if let Some(copy) = self.copies[value.index()] {
            return copy;
        }
        let args: Vec<Value> = inst.args.iter().map(|&arg| self.copy(code, arg)).collect();
        *self.copies[value.index()].insert(code.value(inst.op.clone(), &args, code.function.ty(value)))
    }
}
