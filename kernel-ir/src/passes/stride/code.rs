//! Writes the nested code of a wide loop.

use crate::intrinsic::Intrinsic::{self, *};
use crate::ir::{Function, Inst, Label, Loc, Op, Region, Type, Unroll, Value};
use crate::passes::edit::{Emitter, effect, fresh};

pub struct Code<'a> {
    pub function: &'a mut Function,
    pub out: Region,
    pub loc: Loc,
}

/// The place in a loop that [`Code::repeat`] made.
pub struct Turn {
    label: Label,
    /// The counter, and then what the loop carries.
    pub params: Vec<Value>,
    next: Value,
}

impl Code<'_> {
    fn emitter(&mut self) -> Emitter<'_> {
        Emitter { function: self.function, out: &mut self.out, loc: self.loc }
    }

    pub fn number(&mut self, number: u64) -> Value {
        self.emitter().constant(Type::U64, number.into())
    }

    pub fn value(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        self.emitter().value(op, args, ty)
    }

    pub fn effect(&mut self, op: Op, args: &[Value]) {
        self.out.push(effect(op, args.to_vec(), self.loc));
    }

    pub fn op(&mut self, op: Intrinsic, args: &[Value]) -> Value {
        let ty = match (op, args) {
            (Eq | Ne | Lt | Le, _) => Type::Bool,
            (Cast, _) | (_, []) => Type::U64,
            (_, [.., last]) => self.function.ty(*last),
        };
        self.emitter().intrinsic(op, args, ty)
    }

    pub fn with(&mut self, op: Intrinsic, value: Value, number: u64) -> Value {
        let number = self.number(number);
        self.op(op, &[value, number])
    }

    pub fn shift_left(&mut self, value: Value, by: Value) -> Value {
        let by = self.emitter().intrinsic(Cast, &[by], Type::U32);
        self.emitter().intrinsic(Shl, &[value, by], Type::U64)
    }

    pub fn element(&mut self, first: Value, index: Value, stride: u64) -> Value {
        self.value(Op::Element { stride }, &[first, index], Type::Ptr)
    }

    /// What `write` adds, as a region of its own.
    pub fn nest(&mut self, write: impl FnOnce(&mut Self)) -> Region {
        let outer = std::mem::take(&mut self.out);
        write(self);
        std::mem::replace(&mut self.out, outer)
    }

    pub fn unless(&mut self, condition: Value, write: impl FnOnce(&mut Self)) {
        let label = self.function.new_label();
        let body = self.nest(|code| {
            let skip = code.nest(|code| code.effect(Op::Break(label), &[]));
            code.effect(Op::If(skip), &[condition]);
            write(code);
            code.effect(Op::Break(label), &[]);
        });
        self.effect(Op::Block(label, body), &[]);
    }

    /// A loop whose first parameter goes up by `step` while it is below `end`, and cannot wrap. `write` ends each turn with
    /// [`Turn::again`]. Gives the parameters' last values.
    pub fn repeat(
        &mut self,
        first: Vec<Value>,
        (end, step): (Value, Value),
        unroll: Unroll,
        write: impl FnOnce(&mut Self, &Turn),
    ) -> Vec<Value> {
        let (exit, label) = (self.function.new_label(), self.function.new_label());
        let [params, results] =
            [(); 2].map(|()| Vec::from_iter(first.iter().map(|&like| fresh(self.function, like))));
        let body = self.nest(|code| {
            let is_done = code.op(Le, &[end, params[0]]);
            let leave = code.nest(|code| code.effect(Op::Break(exit), &params));
            code.effect(Op::If(leave), &[is_done]);
            let next = code.op(Add, &[params[0], step]);
            write(code, &Turn { label, params: params.clone(), next });
        });
        let only = effect(Op::Loop { label, params, body, unroll, ends: true }, first, self.loc);
        self.out.push(Inst {
            results: results.clone(),
            ..effect(Op::Block(exit, vec![only]), Vec::new(), self.loc)
        });
        results
    }

    /// A loop over `0..count` for LLVM to spell out, which it does faster than we could. Gives what it carries.
    pub fn each(
        &mut self,
        count: u64,
        carried: &[Value],
        write: impl FnOnce(&mut Self, &Turn),
    ) -> Vec<Value> {
        let [zero, end, one] = [0, count, 1].map(|number| self.number(number));
        self.repeat([&[zero], carried].concat(), (end, one), Unroll::Fully, write).split_off(1)
    }
}

impl Turn {
    pub fn again(&self, code: &mut Code, carried: &[Value]) {
        code.effect(Op::Continue(self.label), &[&[self.next], carried].concat());
    }
}
