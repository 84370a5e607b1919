//! Expressions as values.

use super::layout::{Layout, length, scalar_type};
use super::place::{At, Place};
use super::{Lowerer, Val, position_or_push};
use crate::failure::Result;
use crate::infer::tree::{Expr, Kind};
use crate::program::LIBRARY;
use crate::syntax::ast::Literal;
use crate::types::{Head, Ty};
use kernel_ir::intrinsic::Intrinsic;
use kernel_ir::ir::{Op, SlotSpace, Type, Value};

/// An array up to this long is filled without a loop, so that it can stay in registers.
const MAX_UNROLLED: u64 = 128;

impl<'a> Lowerer<'_, '_, 'a> {
    pub(super) fn value(&mut self, expr: &Expr<'a>) -> Result<Val> {
        Ok(self.typed_value(expr)?.1)
    }

    pub(super) fn typed_value(&mut self, expr: &Expr<'a>) -> Result<(Ty, Val)> {
        let outer = std::mem::replace(&mut self.site.node, expr.node);
        let ty = self.ty(&expr.ty)?;
        let value = if self.builder.is_live() { self.live_value(expr, &ty)? } else { None };
        let value = match value {
            Some(value) if self.builder.is_live() && ty.head != Head::Never => value,
            _ => {
                self.b().effect(Op::Unreachable, Vec::new());
                self.undefined(&*self.layout(&ty)?)
            }
        };
        self.site.node = outer;
        Ok((ty, value))
    }

    /// `None` for an expression that does not finish.
    fn live_value(&mut self, expr: &Expr<'a>, ty: &Ty) -> Result<Option<Val>> {
        Ok(Some(match &expr.kind {
            Kind::Local(_) | Kind::Field(..) | Kind::Index(..) | Kind::Deref(_) => {
                let place = self.place(expr, false)?;
                if self.unwraps(expr) { self.read(&place)? } else { self.take(&place)? }
            }
            Kind::Literal(literal) => self.literal(literal, ty)?,
            Kind::Const(def, args) => {
                let args = args.iter().map(|arg| self.ty(arg)).collect::<Result<_>>()?;
                self.constant(*def, args, ty)?
            }
            Kind::ConstBlock(index) => self.const_block(*index, ty)?,
            Kind::ConstParam(index) => match self.args[*index as usize].head {
                Head::Value(bits) => self.literal(&Literal::Int(bits, None), ty)?,
                _ => return Err(self.site.puzzle("this const parameter has no value")),
            },
            Kind::Function => Val::unit(),
            Kind::Closure(_) => self.make_closure(ty)?,
            Kind::Build(variant, fields, base) => self.build(ty, *variant, fields, base.as_deref())?,
            Kind::Repeat(element) => {
                let value = self.value(element)?;
                if length(ty) == 0 && !matches!(element.kind, Kind::Const(..) | Kind::ConstBlock(_)) {
                    self.discard(ty.args[0].clone(), value.clone())?;
                }
                match self.layout(ty)? {
                    layout if layout.size == 0 => self.undefined(&layout),
                    _ => self.fill(ty, &mut |_, _| Ok(value.clone()))?,
                }
            }
            Kind::Borrow(mutable, place) => {
                let place = self.place(place, *mutable)?;
                self.borrow(&place)?
            }
            Kind::Neg(operand) => self.unary(Intrinsic::Neg, ("core::ops::Neg", "neg"), operand, ty)?,
            Kind::Not(operand) => self.unary(Intrinsic::Not, ("core::ops::Not", "not"), operand, ty)?,
            Kind::Binary(op, left, right) => self.binary(*op, left, right, ty)?,
            Kind::Assign(op, place, value) => self.assign(*op, place, value).map(|()| Val::unit())?,
            Kind::Cast(operand) => self.cast(operand, ty)?,
            Kind::Call(callee, args) => match self.evaluated_call(expr, ty)? {
                Some(value) => value,
                None => self.call_expr(callee, args, ty)?,
            },
            Kind::And(..) | Kind::Or(..) | Kind::Let(..) => self.truth(expr, ty)?,
            Kind::Block(label, stmts, tail) => self.block(*label, stmts, tail.as_deref(), ty)?,
            Kind::If(condition, then, otherwise) => self.branch(condition, then, otherwise.as_deref(), ty)?,
            Kind::Match(value, arms) => self.choice(value, arms, ty)?,
            Kind::Loop(label, body) => self.repetition(*label, body, ty)?,
            Kind::Never(operand) => return self.value(operand).map(|_| None),
            Kind::Break(label, value) => return self.leave(Some(*label), value.as_deref()).map(|()| None),
            Kind::Return(value) => return self.leave(None, value.as_deref()).map(|()| None),
            Kind::Continue(label) => return self.next_turn(*label).map(|()| None),
            Kind::Runtime { calls, returns } => {
                self.runtime_calls(calls, *returns);
                Val::unit()
            }
            Kind::Print(template, args) => self.print(template, args).map(|()| Val::unit())?,
            Kind::Fault(template, args) => return self.fault(template, args).map(|()| None),
        }))
    }

    /// Whether the library takes the value out of a wrapper that would never drop it.
    fn unwraps(&self, expr: &Expr<'a>) -> bool {
        let (LIBRARY, Kind::Field(base, _)) = (self.def.unit, &expr.kind) else { return false };
        let Head::Adt(def) = self.typed.resolve(&base.ty).head else { return false };
        matches!(self.program.built_in(def), "ManuallyDrop" | "MaybeUninit")
    }

    /// Drops a value that nothing uses.
    pub(super) fn discard(&mut self, ty: Ty, value: Val) -> Result<()> {
        if !self.needs_drop(&ty)? {
            return Ok(());
        }
        let value = self.owned(value, &ty)?;
        self.drop_place(&Place::holding(ty, value))
    }

    fn literal(&mut self, literal: &Literal, ty: &Ty) -> Result<Val> {
        let site = self.site;
        let malformed = || site.puzzle("a literal of the wrong type");
        let (ty, bits) = match (literal, ty.head) {
            (Literal::Int(bits, _), Head::Scalar(scalar)) => (scalar_type(scalar), *bits),
            // Parsed at its own width: rounding twice could give another value.
            (Literal::Float(text, _), Head::Scalar(scalar)) => match scalar_type(scalar) {
                Type::F32 => (Type::F32, text.parse::<f32>().map_err(|_| malformed())?.to_bits().into()),
                _ => (Type::F64, text.parse::<f64>().map_err(|_| malformed())?.to_bits().into()),
            },
            (Literal::Str(text), _) => {
                (Type::U32, position_or_push(&mut self.output.module.strings, text.clone()).into())
            }
            (Literal::Bytes(bytes), _) => return Ok(Val::one(self.table(bytes.clone(), 1))),
            _ => return Err(malformed()),
        };
        Ok(Val::one(self.builder.constant(ty, bits)))
    }

    fn build(
        &mut self,
        ty: &Ty,
        variant: u32,
        fields: &[(u32, Expr<'a>)],
        base: Option<&Expr<'a>>,
    ) -> Result<Val> {
        let (mut values, base) = self.with_operands(|this| {
            let values = fields.iter().map(|(index, field)| Ok((*index, this.hold(field)?)));
            Ok((values.collect::<Result<Vec<_>>>()?, base.map(|base| this.place(base, false)).transpose()?))
        })?;
        let layout = self.layout(ty)?;
        if ty.head == Head::Array {
            return Ok(self.array(values.into_iter().map(|element| element.1).collect(), &layout));
        }
        if let Some(base) = base {
            for index in (0..layout.variants[0].len() as u32)
                .filter(|&index| fields.iter().all(|field| field.0 != index))
            {
                let field = self.field(&base, 0, index)?;
                values.push((index, self.take(&field)?));
            }
        }
        Ok(self.assemble(&layout, variant, values))
    }

    /// A tuple, struct, variant or closure from its fields.
    pub(super) fn assemble(&mut self, layout: &Layout, variant: u32, values: Vec<(u32, Val)>) -> Val {
        let fields = &layout.variants[variant as usize];
        let mut whole = self.undefined(layout);
        match &mut whole {
            Val::Scalars(scalars) => {
                let tag = layout.tag.map(|ty| self.builder.constant(ty, variant.into()));
                scalars.splice(..usize::from(tag.is_some()), tag);
                for (index, value) in values {
                    scalars[fields[index as usize].first..][..value.values().len()]
                        .copy_from_slice(value.values());
                }
            }
            &mut (Val::Owned(address) | Val::ReadOnly(address)) => {
                self.store_tag(address, layout, variant);
                for (index, value) in values {
                    let field = &fields[index as usize];
                    let address = self.offset(address, field.offset);
                    self.store_at(address, layout.align_at(field.offset), &value, &field.layout);
                }
                self.zero_padding(address, layout);
            }
        }
        whole
    }

    pub(super) fn array(&mut self, elements: Vec<Val>, layout: &Layout) -> Val {
        let element = &layout.variants[0][0].layout;
        if let Some(bytes) = self.constant_bytes(&elements, element) {
            return Val::ReadOnly(self.table(bytes, layout.align));
        }
        let first = self.slot(layout, SlotSpace::Local);
        for (index, value) in (0..).zip(&elements) {
            let address = self.offset(first, index * element.size);
            self.store(address, value, element);
        }
        Val::Owned(first)
    }

    /// The bytes of a long array whose elements are all constants.
    fn constant_bytes(&self, elements: &[Val], element: &Layout) -> Option<Vec<u8>> {
        if elements.len() <= 4 || element.size == 0 || element.scalars.is_none() || element.has_references {
            return None;
        }
        let mut bytes = vec![0; element.size as usize * elements.len()];
        for (bytes, value) in bytes.chunks_mut(element.size as usize).zip(elements) {
            let scalars = value.values().iter().map(|&value| self.builder.function().constant(value));
            element.encode(scalars.collect::<Option<Vec<_>>>()?, bytes);
        }
        Some(bytes)
    }

    /// An array of what `element` gives for each index.
    pub(super) fn fill(
        &mut self,
        ty: &Ty,
        element: &mut dyn FnMut(&mut Self, Value) -> Result<Val>,
    ) -> Result<Val> {
        let (layout, len) = (self.layout(ty)?, length(ty));
        let first = self.slot(&layout, SlotSpace::Local);
        let mut store = |this: &mut Self, index: Value| {
            let (value, address) = (element(this, index)?, this.element(first, index, &ty.args[0])?);
            this.write(&Place::new(ty.args[0].clone(), At::Memory(address)), &value)
        };
        if len <= MAX_UNROLLED {
            for index in 0..len {
                let index = self.usize(index);
                store(self, index)?;
            }
            return Ok(Val::Owned(first));
        }
        let len = self.usize(len);
        self.for_each_index(len, &mut store)?;
        Ok(Val::Owned(first))
    }

    /// A loop that runs `body` for each index below `len`.
    pub(super) fn for_each_index(
        &mut self,
        len: Value,
        body: &mut dyn FnMut(&mut Self, Value) -> Result<()>,
    ) -> Result<()> {
        let (zero, one) = (self.usize(0), self.usize(1));
        self.attempt(|this, done| {
            let (again, index) = this.b().begin_loop(&[zero]);
            let more = this.op(Intrinsic::Lt, &[index[0], len], Type::Bool);
            this.break_unless(more, done)?;
            body(this, index[0])?;
            let next = this.op(Intrinsic::Add, &[index[0], one], Type::U64);
            this.b().effect(Op::Continue(again), vec![next]);
            this.builder.end();
            Ok(())
        })
    }
}
