//! Function pointers and strings. Each is an index into a list, and a use of it is a branch over that list.
//!
//! The lists grow as a kernel is lowered, so a function that has such a branch is lowered again until they stop.

use super::place::Place;
use super::{Lowerer, Output, Val, position_or_push};
use crate::failure::Result;
use crate::types::Ty;
use kernel_ir::intrinsic::Intrinsic;
use kernel_ir::ir::{FuncId, Op, Type, Value};

#[derive(Default)]
pub struct Indirect {
    /// Each function or closure that became a pointer, after the pointer's type.
    targets: Vec<(Ty, Ty)>,
    /// The functions that branch over a list, each with the number of entries that there were then.
    branching: Vec<(FuncId, usize)>,
}

impl Output<'_, '_> {
    fn entries(&self) -> usize {
        self.indirect.targets.len() + self.module.strings.len()
    }

    /// A function whose branch lacks the newest entries.
    pub(super) fn outdated(&mut self) -> Option<FuncId> {
        let entries = self.entries();
        let at = self.indirect.branching.iter().position(|branching| branching.1 != entries)?;
        Some(self.indirect.branching.swap_remove(at).0)
    }
}

impl Lowerer<'_, '_, '_> {
    /// A pointer of type `pointer` to the function or closure `target`.
    pub(super) fn pointer_to(&mut self, target: Ty, pointer: Ty) -> Value {
        let index = position_or_push(&mut self.output.indirect.targets, (pointer, target));
        self.builder.constant(Type::U32, index.into())
    }

    /// Passes the arguments as a tuple to the one function that dispatches for this type of pointer.
    pub(super) fn call_pointer(&mut self, pointer: &Place, args: Vec<Val>, result: &Ty) -> Result<Val> {
        let tuple = pointer.ty.args[0].clone();
        let args = self.assemble(&*self.layout(&tuple)?, 0, (0..).zip(args).collect());
        let (generics, index) = (vec![pointer.ty.clone(), tuple, result.clone()], self.read(pointer)?);
        self.call_library("lang::function_pointer", generics, vec![index, args], result)
    }

    /// Calls the target at `index` with the fields of `tuple`.
    pub(super) fn dispatch(&mut self, pointer: &Ty, index: Value, tuple: &Val, result: &Ty) -> Result<Val> {
        let targets = (0..).zip(&self.output.indirect.targets).filter(|(_, target)| target.0 == *pointer);
        let cases = targets.map(|(at, target)| (at, target.1.clone())).collect();
        let tuple = Place::holding(pointer.args[0].clone(), tuple.clone());
        self.branch_over(index, cases, result, |this, target: Ty| {
            let arg = |at| this.field(&tuple, 0, at).and_then(|field| this.read(&field));
            let args = (0..tuple.ty.args.len() as u32).map(arg).collect::<Result<_>>()?;
            // What became a pointer captures nothing.
            let nothing = this.undefined(&*this.layout(&target)?);
            this.call_place(Place::holding(target, nothing), args, result)
        })
    }

    /// The bytes of the string at `index`.
    pub(super) fn string_bytes(&mut self, index: Value, result: &Ty) -> Result<Val> {
        let cases = (0..).zip(self.output.module.strings.iter().cloned()).collect();
        self.branch_over(index, cases, result, |this, text: String| {
            let len = this.usize(text.len() as u64);
            Ok(Val::Scalars(vec![this.table(text.into_bytes(), 1), len]))
        })
    }

    /// What `lower` makes of the case at `index`. The last case needs no test.
    fn branch_over<T>(
        &mut self,
        index: Value,
        mut cases: Vec<(u32, T)>,
        result: &Ty,
        lower: impl Fn(&mut Self, T) -> Result<Val>,
    ) -> Result<Val> {
        self.output.indirect.branching.push((self.id, self.output.entries()));
        let Some((_, last)) = cases.pop() else {
            self.b().effect(Op::Unreachable, Vec::new());
            return Ok(self.undefined(&*self.layout(result)?));
        };
        let join = self.begin_join_at(self.layout(result)?, None);
        for (at, case) in cases {
            let at = self.builder.constant(Type::U32, at.into());
            let is_it = self.op(Intrinsic::Eq, &[index, at], Type::Bool);
            self.b().begin_if(is_it);
            let value = lower(self, case)?;
            self.jump(&join, &value)?;
            self.builder.end();
        }
        let value = lower(self, last)?;
        self.jump(&join, &value)?;
        Ok(self.end_join(&join))
    }
}
