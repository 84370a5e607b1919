//! What a program can see of a type: its size, its alignment, its `TypeId`, `transmute` and pointer casts.

use super::layout::{Layout, scalar_type};
use super::place::Place;
use super::{Lowerer, Val, position_or_push};
use crate::failure::Result;
use crate::program::Program;
use crate::syntax::ast::Scalar;
use crate::types::{Head, Ty};
use kernel_ir::intrinsic::Intrinsic;
use kernel_ir::invalid::{RuntimeCall, RuntimeKind};
use kernel_ir::ir::{SlotSpace, Type, Value};
use std::rc::Rc;

fn element(ty: &Ty) -> &Ty {
    if ty.head == Head::Slice { &ty.args[0] } else { ty }
}

impl Lowerer<'_, '_, '_> {
    /// The integer that rustc keeps an enum without fields as: that of its `repr`, or the smallest that will do.
    fn as_integer(&self, ty: &Ty) -> Option<(Ty, Type)> {
        use Scalar::{I8, I16, I32, I64, U8, U16, U32, U64};
        let Head::Adt(def) = ty.head else { return None };
        let adt = self.program.adt(def);
        let is_bare =
            adt.is_enum && adt.align == 1 && adt.variants.iter().all(|variant| variant.fields.is_empty());
        let smallest = || {
            let values =
                self.program.discriminants(def).ok().filter(|values| values.len() > 1 || adt.repr_c)?;
            let holds = |ty: Type, value: i128| {
                let half = 1i128 << (ty.bits() - 1);
                (if ty.is_signed() { -half..half } else { 0..2 * half }).contains(&value)
            };
            let candidates =
                [U8, I8, U16, I16, U32, I32, U64, I64].into_iter().skip(if adt.repr_c { 4 } else { 0 });
            candidates
                .into_iter()
                .find(|&scalar| values.iter().all(|&value| holds(scalar_type(scalar), value)))
        };
        let scalar = is_bare.then(|| adt.discriminant.or_else(smallest))??;
        Some((Ty::scalar(scalar), scalar_type(scalar)))
    }

    /// The layout of a type whose size, or also whose `offsets`, a program is about to observe.
    pub(super) fn rustc_layout(&self, ty: &Ty, offsets: bool) -> Result<Rc<Layout>> {
        let layout = self.layout(&self.as_integer(ty).map_or_else(|| ty.clone(), |integer| integer.0))?;
        if layout.same_size && (layout.same_offsets || !offsets) {
            return Ok(layout);
        }
        Err(self.program.laid_out_differently(ty, self.site))
    }

    /// The size of what `reference`, which is to a `ty`, points to.
    pub(super) fn size_behind(&mut self, ty: &Ty, reference: &[Value]) -> Result<Value> {
        let is_slice = ty.head == Head::Slice;
        let size = self.usize(self.rustc_layout(if is_slice { &ty.args[0] } else { ty }, false)?.size);
        Ok(if is_slice { self.op(Intrinsic::Mul, &[reference[1], size], Type::U64) } else { size })
    }

    pub(super) fn type_id(&mut self, ty: &Ty) -> Result<Value> {
        // Function pointers can differ in their lifetimes alone, and `option::Iter` is an alias here.
        fn is_ambiguous(program: &Program, ty: &Ty) -> bool {
            ty.head == Head::FnPtr
                || matches!(ty.head, Head::Adt(def) if program.built_in(def) == "IntoIter")
                || ty.args.iter().any(|arg| is_ambiguous(program, arg))
        }
        if is_ambiguous(self.program, ty) {
            let message = format!("`{}` has no `TypeId` in device code", self.program.show(ty));
            return Err(self.site.refuse(message, "tell the types apart by an associated const"));
        }
        let index = position_or_push(&mut self.program.lowered.type_ids.borrow_mut(), ty.clone());
        Ok(self.builder.constant(Type::U32, index.into()))
    }

    /// Leaves it to the validator to refuse a pointer to a `from` as one to a `to`, if only rustc's layout makes sense
    /// of that. Generic code has such casts behind tests of its types, which are folded later.
    pub(super) fn check_pointer_cast(&mut self, from: &Ty, to: &Ty) {
        let differs = |ty: &Ty| self.layout(element(ty)).is_ok_and(|layout| !layout.same_size);
        if from == to || !differs(from) && !differs(to) {
            return;
        }
        let (source, target) = (self.at_the_start(from), self.at_the_start(to));
        // An untyped pointer only carries the address, unless its first byte is promised to be a discriminant.
        let is_untyped = |all: &[Ty], other: &[Ty]| {
            let has_number = |ty: &Ty| {
                self.as_integer(ty).is_some()
                    || matches!(ty.head, Head::Adt(def) if self.program.adt(def).discriminant.is_some())
            };
            self.layout(&all[0]).is_ok_and(|layout| layout.size == 0 && layout.same_size)
                || matches!(all[0].head, Head::Adt(def) if self.program.built_in(def) == "c_void")
                || all.contains(&Ty::scalar(Scalar::U8)) && !other.iter().any(has_number)
        };
        if !source.iter().any(|ty| target.contains(ty))
            && !is_untyped(&source, &target)
            && !is_untyped(&target, &source)
        {
            let name = format!("*const {} as *const {}", self.program.show(from), self.program.show(to));
            self.runtime_calls(&[(self.site.node, RuntimeCall { kind: RuntimeKind::Layout, name })], true);
        }
    }

    /// `ty`, and the types of the parts that start where it does.
    fn at_the_start(&self, ty: &Ty) -> Vec<Ty> {
        let mut found = vec![element(ty).clone()];
        let is_enum = matches!(found[0].head, Head::Adt(def) if self.program.adt(def).is_enum);
        if let (Ok(layout), false) = (self.layout(&found[0]), is_enum) {
            let first =
                layout.variants.iter().flatten().filter(|field| field.offset == 0 && field.layout.size > 0);
            found.extend(first.flat_map(|field| self.at_the_start(&field.ty)));
        }
        found
    }

    pub(super) fn transmute(&mut self, value: &Val, from: &Ty, to: &Ty) -> Result<Val> {
        if from.is_pointer() && to.is_pointer() {
            self.check_pointer_cast(&from.args[0], &to.args[0]);
        }
        if let Some((integer, ty)) = self.as_integer(from) {
            let bits = self.discriminant(&Place::holding(from.clone(), value.clone()), ty)?;
            return self.transmute(&Val::one(bits), &integer, to);
        }
        if let Some((integer, ty)) = self.as_integer(to) {
            let bits = self.transmute(value, from, &integer)?.values()[0];
            return self.variant_with(to, bits, ty);
        }
        let (source, target) = (self.rustc_layout(from, true)?, self.rustc_layout(to, true)?);
        if source.size != target.size {
            return Err(self.site.puzzle("`transmute` between types of different sizes"));
        }
        let is_number = |ty: Type| ty.is_int() || ty.is_float();
        match (source.scalars.as_deref(), target.scalars.as_deref()) {
            (Some(have), Some(want)) if have == want => Ok(value.clone()),
            (Some(&[(0, have)]), Some(&[(0, want)]))
                if is_number(have) && is_number(want) && have.size() == want.size() =>
            {
                Ok(Val::one(self.op(Intrinsic::Bitcast, value.values(), want)))
            }
            _ => {
                let address =
                    self.slot(if source.align > target.align { &source } else { &target }, SlotSpace::Local);
                self.store(address, value, &source);
                Ok(self.load(address, &target))
            }
        }
    }

    /// The variant of the enum `of` whose discriminant is `bits`, of type `ty`.
    fn variant_with(&mut self, of: &Ty, bits: Value, ty: Type) -> Result<Val> {
        let layout = self.layout(of)?;
        if layout.encoding.is_some() {
            let address = self.slot(&layout, SlotSpace::Local);
            self.store_number(address, layout.align, bits);
            return Ok(Val::Owned(address));
        }
        let (Head::Adt(def), Some(tag_type)) = (of.head, layout.tag) else { return Ok(Val::unit()) };
        let mut tag = self.builder.constant(tag_type, 0);
        for (variant, value) in (0..).zip(self.program.discriminants(def)?).skip(1) {
            let (variant, value) =
                (self.builder.constant(tag_type, variant), self.builder.constant(ty, value as u128));
            let is_it = self.op(Intrinsic::Eq, &[bits, value], Type::Bool);
            tag = self.op(Intrinsic::Select, &[is_it, variant, tag], tag_type);
        }
        Ok(Val::one(tag))
    }
}
