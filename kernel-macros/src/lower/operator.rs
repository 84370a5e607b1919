//! Operators, assignments and casts.

use super::layout::scalar_type;
use super::place::{At, Place};
use super::{Lowerer, Val};
use crate::failure::Result;
use crate::infer::operator_trait;
use crate::infer::tree::{Expr, Kind};
use crate::program::LIBRARY;
use crate::syntax::ast::{BinOp, Scalar};
use crate::types::{Head, Ty};
use kernel_ir::intrinsic::{Intrinsic, meaning};
use kernel_ir::ir::{Type, Value};

/// Whether `ty` is a scalar or a reference to one, for which operators are built in.
fn is_primitive(ty: &Ty) -> bool {
    matches!(ty.head, Head::Scalar(_))
        || matches!(ty.head, Head::Ref(_)) && matches!(ty.args[0].head, Head::Scalar(_))
}

impl<'a> Lowerer<'_, '_, 'a> {
    /// Folds constants at once, so that a branch on one lowers only the side that is taken.
    pub(super) fn op(&mut self, intrinsic: Intrinsic, args: &[Value], ty: Type) -> Value {
        let function = self.builder.function();
        let known = |&arg: &Value| Some((function.ty(arg), function.constant(arg)?));
        if args.first().is_some_and(|first| known(first).is_some())
            && let Some(known) = args.iter().map(known).collect::<Option<Vec<_>>>()
            && let Some(bits) = meaning::eval(intrinsic, &known, ty).filter(|_| ty != Type::Ptr)
        {
            return self.builder.constant(ty, bits);
        }
        self.b().intrinsic(intrinsic, args, ty)
    }

    /// The scalar in or behind `value`.
    fn primitive(&mut self, ty: &Ty, value: &Val) -> Result<Value> {
        let is_reference = matches!(ty.head, Head::Ref(_));
        Ok(if is_reference {
            self.read(&Place::behind(ty.args[0].clone(), value))?.values()[0]
        } else {
            value.values()[0]
        })
    }

    fn type_of(&self, value: Value) -> Type {
        self.builder.function().ty(value)
    }

    pub(super) fn unary(
        &mut self,
        op: Intrinsic,
        method: (&'static str, &str),
        operand: &Expr<'a>,
        ty: &Ty,
    ) -> Result<Val> {
        let (from, value) = (self.ty(&operand.ty)?, self.value(operand)?);
        if !is_primitive(&from) {
            return self.call_trait(method, vec![from], vec![value], ty);
        }
        let value = self.primitive(&from, &value)?;
        Ok(Val::one(self.op(op, &[value], self.type_of(value))))
    }

    pub(super) fn binary(&mut self, op: BinOp, left: &Expr<'a>, right: &Expr<'a>, ty: &Ty) -> Result<Val> {
        let (left_ty, right_ty) = (self.ty(&left.ty)?, self.ty(&right.ty)?);
        if op.compares() && !matches!(left_ty.head, Head::Scalar(_) | Head::Ptr(_)) {
            let (left, right) = (self.place(left, false)?, self.place(right, false)?);
            return Ok(Val::one(self.compare(op, left, right)?));
        }
        let (left, right) = self.with_operands(|this| Ok((this.hold(left)?, this.value(right)?)))?;
        if op.compares() {
            return Ok(Val::one(self.compare(
                op,
                Place::holding(left_ty, left),
                Place::holding(right_ty, right),
            )?));
        }
        if !is_primitive(&left_ty) || !is_primitive(&right_ty) {
            return self.call_trait(
                operator_trait(op, false),
                vec![left_ty, right_ty],
                vec![left, right],
                ty,
            );
        }
        let (left, right) = (self.primitive(&left_ty, &left)?, self.primitive(&right_ty, &right)?);
        self.arithmetic(op, ty, left, right)
    }

    fn arithmetic(&mut self, op: BinOp, ty: &Ty, left: Value, mut right: Value) -> Result<Val> {
        let own = self.type_of(left);
        if own == Type::Bool && !matches!(op, BinOp::BitAnd | BinOp::BitOr | BinOp::BitXor) {
            return Err(self.site.puzzle("arithmetic on a `bool`"));
        }
        // A constant divisor that is neither 0 nor -1 cannot panic.
        let is_safe = |divisor| divisor != 0 && !(own.is_signed() && own.sign_extend(divisor) == -1);
        let unchecked = self.builder.function().constant(right).is_some_and(is_safe);
        let mut call = |function| {
            self.call_library(function, vec![ty.clone()], vec![Val::one(left), Val::one(right)], ty)
        };
        let intrinsic = match op {
            BinOp::Div if own.is_float() => Intrinsic::FloatDiv,
            BinOp::Rem if own.is_float() => return call("lang::float_rem"),
            BinOp::Div if !unchecked => return call("lang::div"),
            BinOp::Rem if !unchecked => return call("lang::rem"),
            BinOp::Div => Intrinsic::Div,
            BinOp::Rem => Intrinsic::Rem,
            BinOp::Add => Intrinsic::Add,
            BinOp::Sub => Intrinsic::Sub,
            BinOp::Mul => Intrinsic::Mul,
            BinOp::BitAnd => Intrinsic::And,
            BinOp::BitOr => Intrinsic::Or,
            BinOp::BitXor => Intrinsic::Xor,
            BinOp::Shl => Intrinsic::Shl,
            BinOp::Shr => Intrinsic::Shr,
            BinOp::Eq | BinOp::Ne | BinOp::Lt | BinOp::Le | BinOp::Gt | BinOp::Ge => {
                unreachable!("not arithmetic")
            }
        };
        if matches!(op, BinOp::Shl | BinOp::Shr) {
            right = self.convert(right, Type::U32);
        }
        Ok(Val::one(self.op(intrinsic, &[left, right], own)))
    }

    pub(super) fn compare(&mut self, op: BinOp, left: Place, right: Place) -> Result<Value> {
        self.output.statics.addresses_observed |= matches!(left.ty.head, Head::Ptr(_));
        match (left.ty.head, right.ty.head) {
            (Head::Scalar(_), Head::Scalar(_)) => {}
            (Head::Ptr(_), Head::Ptr(_)) if !left.ty.args[0].is_unsized() => {}
            (Head::Ptr(_), Head::Ptr(_)) => {
                if left.ty.args[0].head != Head::Slice || !matches!(op, BinOp::Eq | BinOp::Ne) {
                    let message = format!(
                        "device code cannot compare `{}` with this operator",
                        self.program.show(&left.ty)
                    );
                    return Err(self.site.refuse(message, "compare the pointers that `cast` gives"));
                }
                let (left, right) = (self.read(&left)?, self.read(&right)?);
                let same = [0, 1].map(|part| {
                    self.op(Intrinsic::Eq, &[left.values()[part], right.values()[part]], Type::Bool)
                });
                let same = self.op(Intrinsic::And, &same, Type::Bool);
                return Ok(if matches!(op, BinOp::Eq) {
                    same
                } else {
                    self.op(Intrinsic::Not, &[same], Type::Bool)
                });
            }
            (Head::Ref(_), Head::Ref(_)) if is_primitive(&left.ty) && is_primitive(&right.ty) => {
                let (to_left, to_right) = (left.ty.args[0].clone(), right.ty.args[0].clone());
                let (left, right) = (self.deref(left, to_left, false)?, self.deref(right, to_right, false)?);
                return self.compare(op, left, right);
            }
            _ => {
                // A const pattern may be compared with a packed field.
                let left = match left.at {
                    At::Unaligned(..) => Place::holding(left.ty.clone(), self.read(&left)?),
                    _ => left,
                };
                let args = vec![self.borrow(&left)?, self.borrow(&right)?];
                let result = self.call_trait(
                    operator_trait(op, false),
                    vec![left.ty, right.ty],
                    args,
                    &Ty::scalar(Scalar::Bool),
                )?;
                return Ok(result.values()[0]);
            }
        }
        let (left, right) = (self.read(&left)?.values()[0], self.read(&right)?.values()[0]);
        let (intrinsic, args) = match op {
            BinOp::Eq => (Intrinsic::Eq, [left, right]),
            BinOp::Ne => (Intrinsic::Ne, [left, right]),
            BinOp::Lt => (Intrinsic::Lt, [left, right]),
            BinOp::Le => (Intrinsic::Le, [left, right]),
            BinOp::Gt => (Intrinsic::Lt, [right, left]),
            _ => (Intrinsic::Le, [right, left]),
        };
        Ok(self.op(intrinsic, &args, Type::Bool))
    }

    pub(super) fn assign(&mut self, op: Option<BinOp>, target: &Expr<'a>, source: &Expr<'a>) -> Result<()> {
        // Rust evaluates the right side first, unless the assignment is a method call as it is written.
        let is_scalar = |expr: &Expr| matches!(self.typed.resolve(&expr.ty).head, Head::Scalar(_));
        let right_first = op.is_none() || self.def.unit == LIBRARY || is_scalar(target) && is_scalar(source);
        let (place, value) = if right_first {
            let (value, place) =
                self.with_operands(|this| Ok((this.hold(source)?, this.place(target, true)?)))?;
            (place, value)
        } else {
            (self.place(target, true)?, self.value(source)?)
        };
        let Some(op) = op else {
            self.drop_place(&place)?;
            self.set_drop_flags(&place, true)?;
            // Only a variable, and what the library assigns to, can have held no value before.
            if let (At::Memory(address), None) = (&place.at, target.variable())
                && self.def.unit != LIBRARY
            {
                self.overwrite(*address, &value, &*self.layout(&place.ty)?);
                return Ok(());
            }
            return self.write(&place, &value);
        };
        let source_ty = self.ty(&source.ty)?;
        if matches!(place.ty.head, Head::Scalar(_)) && is_primitive(&source_ty) {
            let (right, left) = (self.primitive(&source_ty, &value)?, self.read(&place)?.values()[0]);
            let result = self.arithmetic(op, &place.ty, left, right)?;
            return self.write(&place, &result);
        }
        let args = vec![self.borrow(&place)?, value];
        self.call_trait(operator_trait(op, true), vec![place.ty, source_ty], args, &Ty::unit()).map(drop)
    }

    pub(super) fn convert(&mut self, value: Value, to: Type) -> Value {
        if self.type_of(value) == to { value } else { self.op(Intrinsic::Cast, &[value], to) }
    }

    pub(super) fn cast(&mut self, operand: &Expr<'a>, to: &Ty) -> Result<Val> {
        let (from, value) = (self.ty(&operand.ty)?, self.value(operand)?);
        let value = match (from.head, to.head) {
            _ if from == *to => return Ok(value),
            (Head::Scalar(source), Head::Scalar(target)) => {
                let is_wide = |scalar| matches!(scalar, Scalar::I128 | Scalar::U128);
                if is_wide(source) && target.is_float() || source.is_float() && is_wide(target) {
                    let function =
                        if source.is_float() { "lang::float_to_wide" } else { "lang::wide_to_float" };
                    return self.call_library(function, vec![from, to.clone()], vec![value], to);
                }
                if source == Scalar::Bool && target.is_float() || target == Scalar::Bool {
                    return Err(self.site.puzzle("this cast is not valid"));
                }
                self.convert(value.values()[0], scalar_type(target))
            }
            (Head::Adt(def), Head::Scalar(target)) => match operand.kind {
                Kind::Build(variant, ..) => {
                    let value = self.program.discriminant(def, variant as usize)?;
                    self.builder.constant(scalar_type(target), value as u128)
                }
                _ => self.discriminant(&Place::holding(from, value), scalar_type(target))?,
            },
            (Head::Ptr(_), Head::Scalar(target)) => {
                self.output.statics.addresses_observed = true;
                let address = self.convert(value.values()[0], Type::U64);
                self.convert(address, scalar_type(target))
            }
            (Head::Scalar(_), Head::Ptr(_)) => {
                let address = self.convert(value.values()[0], Type::U64);
                self.convert(address, Type::Ptr)
            }
            (Head::Ref(_) | Head::Ptr(_), Head::Ptr(_)) => {
                if self.def.unit != LIBRARY || self.program.name(self.def) == "cast" {
                    self.check_pointer_cast(&from.args[0], &to.args[0]);
                }
                match (self.program.as_slice(&from.args[0]).head, self.program.as_slice(&to.args[0]).head) {
                    (Head::Str, _) | (_, Head::Str) => {
                        return Err(self
                            .site
                            .refuse("a string has no address in device code", "call `as_bytes` first"));
                    }
                    (Head::Slice, Head::Slice) => return Ok(value),
                    (Head::Array, Head::Slice) => {
                        let (first, len) = self.elements(&Place::behind(from.args[0].clone(), &value));
                        return Ok(Val::Scalars(vec![first, len]));
                    }
                    // Only a struct that ends in a slice has a length to give, and it has no layout.
                    (_, Head::Slice) => {
                        return self
                            .layout(&from.args[0])
                            .and(Err(self.site.puzzle("this cast is not valid")));
                    }
                    _ => value.values()[0],
                }
            }
            (_, Head::FnPtr) => self.pointer_to(from, to.clone()),
            (Head::Fn(_) | Head::Constructor(..) | Head::FnPtr, _) => {
                return Err(self.site.refuse(
                    "a function has no address in device code",
                    "pass the function itself, to a parameter of the type `impl Fn`",
                ));
            }
            _ => return Err(self.site.puzzle("this cast is not valid")),
        };
        Ok(Val::one(value))
    }

    /// What `as` gives for an enum.
    pub(super) fn discriminant(&mut self, place: &Place, to: Type) -> Result<Value> {
        let Head::Adt(def) = place.ty.head else { return Ok(self.builder.constant(to, 0)) };
        let values = self.program.discriminants(def)?;
        let Some(tag_type) = self.layout(&place.ty)?.tag else {
            return Ok(self.builder.constant(to, values.first().map_or(0, |&only| only as u128)));
        };
        let tag = self.tag(place, tag_type);
        let (index, first) = (self.convert(tag, to), self.builder.constant(to, values[0] as u128));
        let mut result = self.op(Intrinsic::Add, &[index, first], to);
        for (variant, &value) in
            (0..).zip(&values).filter(|&(variant, &value)| value != values[0].wrapping_add(variant))
        {
            let (variant, value) =
                (self.builder.constant(tag_type, variant as u128), self.builder.constant(to, value as u128));
            let is_it = self.op(Intrinsic::Eq, &[tag, variant], Type::Bool);
            result = self.op(Intrinsic::Select, &[is_it, value, result], to);
        }
        Ok(result)
    }
}
