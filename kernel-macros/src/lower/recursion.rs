//! Ends recursion that goes through a call with constant arguments, by evaluating that call.
//!
//! ```text
//! fn seeded(seed: u64) -> State { let state = mix(seed); if state.is_zero() { seeded(1) } else { state } }
//! ```
//!
//! Random generators avoid a zero state in this way. Only a kernel that turns out to recurse is lowered again with
//! such calls evaluated.

use super::{Lowerer, Val};
use crate::failure::Result;
use crate::infer::tree::{Expr, Kind};
use crate::types::{Head, Ty};
use kernel_ir::ir::{Module, Op, walk};

pub fn has_recursion(module: &Module) -> bool {
    let mut callees = vec![Vec::new(); module.functions.len()];
    let mut callers = vec![0_usize; module.functions.len()];
    for (function, called) in module.functions.iter().zip(&mut callees) {
        walk(&function.body, &mut |inst| {
            if let Op::Call(callee) = inst.op {
                called.push(callee.index());
                callers[callee.index()] += 1;
            }
        });
    }
    // A topological sort leaves what is in a cycle.
    let mut ready: Vec<usize> = (0..callers.len()).filter(|&function| callers[function] == 0).collect();
    while let Some(function) = ready.pop() {
        for &callee in &callees[function] {
            callers[callee] -= 1;
            ready.extend((callers[callee] == 0).then_some(callee));
        }
    }
    callers.iter().any(|&count| count > 0)
}

impl<'a> Lowerer<'_, '_, 'a> {
    /// The value of `call`, if its arguments are constants and it needs nothing of a running kernel.
    pub(super) fn evaluated_call(&mut self, call: &Expr<'a>, ty: &Ty) -> Result<Option<Val>> {
        let Kind::Call(callee, args) = &call.kind else { return Ok(None) };
        let is_constant = |arg: &Expr| matches!(arg.kind, Kind::Literal(_) | Kind::Const(..));
        let is_users = matches!(callee.kind, Kind::Function) && self.program.krate(self.def).is_some();
        if !self.output.evaluates_calls
            || !is_users
            || !args.iter().all(is_constant)
            || self.layout(ty)?.has_references
        {
            return Ok(None);
        }
        match self.program.evaluate(&Ty::new(Head::Fn(self.def), self.args.to_vec()), self.typed, call) {
            Ok(constant) => self.materialize(&constant, ty),
            Err(_) => Ok(None),
        }
    }
}
