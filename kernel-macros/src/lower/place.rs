//! Places: finding, reading, writing and borrowing them.

use super::drop::DropFlags;
use super::layout::{Layout, length};
use super::{Lowerer, Val};
use crate::failure::Result;
use crate::infer::tree::{Expr, Kind};
use crate::syntax::ast::{LocalId, Scalar};
use crate::types::{Head, Ty};
use kernel_ir::intrinsic::Intrinsic;
use kernel_ir::ir::{Op, Slot, SlotSpace, Type, Value};

/// Longer padding is copied from a table of zeros.
const MAX_ZEROED_BY_STORES: u64 = 64;

#[derive(Clone)]
pub struct Place {
    pub ty: Ty,
    pub at: At,
    /// It has them if it is an owner, or a part that can be moved out of one.
    pub flags: Option<DropFlags>,
}

#[derive(Clone)]
pub enum At {
    /// A value that is never written. A `str` is always one of these.
    Scalars(Vec<Value>),
    Memory(Value),
    /// In a packed struct, at an address with this alignment, which is less than its type's.
    Unaligned(Value, u32),
    /// The first element's address, and the length.
    Slice(Value, Value),
}

impl At {
    /// Where a value with `layout` is, at an `address` that is aligned to `align`.
    fn aligned(address: Value, align: u32, layout: &Layout) -> At {
        if align < layout.align { At::Unaligned(address, align) } else { At::Memory(address) }
    }
}

impl Place {
    pub(super) fn new(ty: Ty, at: At) -> Place {
        Place { ty, at, flags: None }
    }

    /// A `ty` at `address`, which lies among the elements of this array or slice.
    pub(super) fn among_elements(&self, ty: Ty, address: Value) -> Place {
        let at = if let At::Unaligned(_, align) = self.at {
            At::Unaligned(address, align)
        } else {
            At::Memory(address)
        };
        Place::new(ty, at)
    }

    /// A temporary that holds `value`.
    pub(super) fn holding(ty: Ty, value: Val) -> Place {
        match value {
            Val::Scalars(values) => Place::new(ty, At::Scalars(values)),
            Val::Owned(address) | Val::ReadOnly(address) => Place::new(ty, At::Memory(address)),
        }
    }

    /// What a pointer to a `ty` points to.
    pub(super) fn behind(ty: Ty, pointer: &Val) -> Place {
        let at = match (ty.head, pointer.values()) {
            (Head::Str, index) => At::Scalars(index.to_vec()),
            (_, &[first, len]) => At::Slice(first, len),
            (_, values) => At::Memory(values[0]),
        };
        Place::new(ty, at)
    }
}

impl<'a> Lowerer<'_, '_, 'a> {
    /// `mutable` chooses between `Index` and `IndexMut`, and their kin.
    pub(super) fn place(&mut self, expr: &Expr<'a>, mutable: bool) -> Result<Place> {
        if let Some((local, path)) = expr.variable() {
            return self.variable(local, &path);
        }
        let outer = std::mem::replace(&mut self.site.node, expr.node);
        let place = match &expr.kind {
            Kind::Field(base, index) => {
                let base = self.place(base, mutable)?;
                self.field(&base, 0, *index)?
            }
            Kind::Deref(base) => {
                let shared = matches!(self.ty(&base.ty)?.head, Head::Ref(false) | Head::Ptr(_));
                let base = match base.kind {
                    // Only its value is needed, so a static need not have an address.
                    Kind::Const(..) if shared => Place::holding(self.ty(&base.ty)?, self.value(base)?),
                    _ => self.place(base, mutable && !shared)?,
                };
                self.deref(base, self.ty(&expr.ty)?, mutable)?
            }
            Kind::Index(base, index) => self.index(base, index, self.ty(&expr.ty)?, mutable)?,
            &Kind::Const(def, _) if self.program.is_static(def) => {
                self.static_place(def, self.ty(&expr.ty)?)?
            }
            _ => {
                let (ty, value) = self.typed_value(expr)?;
                let value = if mutable { self.owned(value, &ty)? } else { value };
                self.temporary(expr.node, ty, value)?
            }
        };
        self.site.node = outer;
        Ok(place)
    }

    /// A local, or a field of one, be it this function's or captured.
    pub(super) fn variable(&mut self, local: LocalId, path: &[u32]) -> Result<Place> {
        let captured =
            self.captured.iter().find(|capture| capture.0 == local && path.starts_with(&capture.1));
        let (mut place, rest) = match (captured, &self.locals[local as usize]) {
            (Some((_, prefix, place)), _) => (place.clone(), &path[prefix.len()..]),
            (None, Some(place)) => (place.clone(), path),
            (None, None) => return Err(self.site.puzzle("this local has no value")),
        };
        for &index in rest {
            place = self.field(&place, 0, index)?;
        }
        Ok(place)
    }

    pub(super) fn field(&mut self, base: &Place, variant: u32, index: u32) -> Result<Place> {
        let layout = self.layout(&base.ty)?;
        let field = &layout.variants[variant as usize][index as usize];
        let at = match &base.at {
            At::Scalars(values) => At::Scalars(
                values[field.first..][..field.layout.scalars.as_ref().map_or(0, Vec::len)].to_vec(),
            ),
            At::Memory(address) | At::Slice(address, _) => {
                At::aligned(self.offset(*address, field.offset), layout.align_at(field.offset), &field.layout)
            }
            &At::Unaligned(address, align) => {
                let align = align.min(layout.align_at(field.offset));
                At::aligned(self.offset(address, field.offset), align, &field.layout)
            }
        };
        let flags = base.flags.and_then(|flags| flags.of_field(&layout, variant, index));
        Ok(Place { flags, ..Place::new(field.ty.clone(), at) })
    }

    pub(super) fn offset(&mut self, address: Value, bytes: u64) -> Value {
        if bytes == 0 { address } else { self.b().value(Op::Field(bytes), vec![address], Type::Ptr) }
    }

    pub(super) fn deref(&mut self, base: Place, target: Ty, mutable: bool) -> Result<Place> {
        let pointer = match base.ty.head {
            Head::Array => {
                let (first, len) = self.elements(&base);
                return Ok(Place::new(target, At::Slice(first, len)));
            }
            Head::Ref(_) | Head::Ptr(_) => self.read(&base)?,
            _ => {
                let method = if mutable {
                    ("core::ops::DerefMut", "deref_mut")
                } else {
                    ("core::ops::Deref", "deref")
                };
                let receiver = self.borrow(&base)?;
                self.call_trait(method, vec![base.ty], vec![receiver], &target.wrap(Head::Ref(mutable)))?
            }
        };
        Ok(Place::behind(target, &pointer))
    }

    fn index(&mut self, base: &Expr<'a>, index: &Expr<'a>, element: Ty, mutable: bool) -> Result<Place> {
        let (base, index_ty) = (self.place(base, mutable)?, self.ty(&index.ty)?);
        let index = self.value(index)?;
        if matches!(base.ty.head, Head::Array | Head::Slice) && index_ty.head == Head::Scalar(Scalar::Usize) {
            let ((first, len), index) = (self.elements(&base), index.values()[0]);
            let within = self.op(Intrinsic::Lt, &[index, len], Type::Bool);
            self.check_index(within, len, index);
            let address = self.element(first, index, &element)?;
            return Ok(base.among_elements(element, address));
        }
        let method =
            if mutable { ("core::ops::IndexMut", "index_mut") } else { ("core::ops::Index", "index") };
        let args = vec![self.borrow(&base)?, index];
        let pointer =
            self.call_trait(method, vec![base.ty, index_ty], args, &element.wrap(Head::Ref(mutable)))?;
        Ok(Place::behind(element, &pointer))
    }

    /// The first element's address and the length of an array or slice.
    pub(super) fn elements(&mut self, place: &Place) -> (Value, Value) {
        match place.at {
            At::Slice(first, len) => (first, len),
            At::Memory(first) | At::Unaligned(first, _) => (first, self.usize(length(&place.ty))),
            At::Scalars(_) => unreachable!("an array is in memory"),
        }
    }

    pub(super) fn element(&mut self, first: Value, index: Value, element: &Ty) -> Result<Value> {
        let stride = self.layout(element)?.size;
        Ok(self.b().value(Op::Element { stride }, vec![first, index], Type::Ptr))
    }

    pub(super) fn usize(&mut self, value: u64) -> Value {
        self.builder.constant(Type::U64, value.into())
    }

    pub(super) fn borrow(&mut self, place: &Place) -> Result<Val> {
        Ok(match &place.at {
            At::Memory(address) | At::Unaligned(address, _) => Val::one(*address),
            At::Slice(first, len) => Val::Scalars(vec![*first, *len]),
            At::Scalars(index) if place.ty.head == Head::Str => Val::Scalars(index.clone()),
            At::Scalars(values) => {
                Val::one(self.spill(&Val::Scalars(values.clone()), &*self.layout(&place.ty)?))
            }
        })
    }

    pub(super) fn read(&mut self, place: &Place) -> Result<Val> {
        let address = match &place.at {
            At::Scalars(values) => return Ok(Val::Scalars(values.clone())),
            At::Memory(address) | At::Slice(address, _) => *address,
            &At::Unaligned(address, align) => {
                let layout = self.layout(&place.ty)?;
                let copy = self.slot(&layout, SlotSpace::Local);
                self.copy(copy, address, layout.size, align);
                copy
            }
        };
        let layout = self.layout(&place.ty)?;
        Ok(self.load(address, &layout))
    }

    pub(super) fn load(&mut self, address: Value, layout: &Layout) -> Val {
        let Some(scalars) = &layout.scalars else {
            return Val::Owned(self.spill(&Val::ReadOnly(address), layout));
        };
        let load = |&(offset, ty): &(u64, Type)| {
            let address = self.offset(address, offset);
            self.b().value(Op::Load { align: layout.align_at(offset) }, vec![address], ty)
        };
        Val::Scalars(scalars.iter().map(load).collect())
    }

    pub(super) fn write(&mut self, place: &Place, value: &Val) -> Result<()> {
        match place.at {
            At::Memory(address) => self.store(address, value, &*self.layout(&place.ty)?),
            At::Unaligned(address, align) => self.store_at(address, align, value, &*self.layout(&place.ty)?),
            // A temporary that nothing reads again.
            At::Scalars(_) | At::Slice(..) => {}
        }
        Ok(())
    }

    /// As `store`, at an address that is aligned only to `align`.
    pub(super) fn store_at(&mut self, address: Value, align: u32, value: &Val, layout: &Layout) {
        if align >= layout.align {
            return self.store(address, value, layout);
        }
        let copy = self.spill(value, layout);
        self.copy(address, copy, layout.size, align);
    }

    fn copy(&mut self, to: Value, from: Value, size: u64, align: u32) {
        if size > 0 {
            self.b().effect(Op::Copy { size, align }, vec![to, from]);
        }
    }

    /// Puts a value in memory that may have held none before.
    pub(super) fn store(&mut self, address: Value, value: &Val, layout: &Layout) {
        self.overwrite(address, value, layout);
        if layout.scalars.is_some() {
            self.zero_padding(address, layout);
        }
    }

    pub(super) fn zero_padding(&mut self, address: Value, layout: &Layout) {
        for gap in &layout.padding {
            let mut offset = gap.start;
            while offset < gap.end {
                let align = layout.align_at(offset);
                let place = self.offset(address, offset);
                let left = gap.end - offset;
                if align > 8 && left > MAX_ZEROED_BY_STORES {
                    let zeros = self.table(vec![0; left as usize], align);
                    self.copy(place, zeros, left, align);
                    break;
                }
                let fits = |ty: &Type| ty.size() <= align && u64::from(ty.size()) <= left;
                let ty = [Type::U64, Type::U32, Type::U16].into_iter().find(fits).unwrap_or(Type::U8);
                let zero = self.builder.constant(ty, 0);
                self.b().effect(Op::Store { align }, vec![place, zero]);
                offset += u64::from(ty.size());
            }
        }
    }

    /// Replaces a value in memory, and may leave its padding as it is.
    pub(super) fn overwrite(&mut self, address: Value, value: &Val, layout: &Layout) {
        match &layout.scalars {
            Some(scalars) => {
                for (&(offset, _), &value) in scalars.iter().zip(value.values()) {
                    let address = self.offset(address, offset);
                    self.b().effect(Op::Store { align: layout.align_at(offset) }, vec![address, value]);
                }
            }
            None => self.copy(address, value.values()[0], layout.size, layout.align),
        }
    }

    pub(super) fn slot(&mut self, layout: &Layout, space: SlotSpace) -> Value {
        self.allocate(Slot { size: layout.size, align: layout.align, space, cleared: false })
    }

    pub(super) fn cleared_shared(&mut self, layout: &Layout) -> Value {
        self.allocate(Slot {
            size: layout.size,
            align: layout.align,
            space: SlotSpace::Shared,
            cleared: true,
        })
    }

    fn allocate(&mut self, slot: Slot) -> Value {
        let slot = self.builder.slot(slot);
        self.b().value(Op::Slot(slot), Vec::new(), Type::Ptr)
    }

    /// The address of a new copy of `value`.
    pub(super) fn spill(&mut self, value: &Val, layout: &Layout) -> Value {
        let address = self.slot(layout, SlotSpace::Local);
        self.store(address, value, layout);
        address
    }

    pub(super) fn owned(&mut self, value: Val, ty: &Ty) -> Result<Val> {
        Ok(if let Val::ReadOnly(_) = value {
            Val::Owned(self.spill(&value, &*self.layout(ty)?))
        } else {
            value
        })
    }

    /// A value that nothing may depend on.
    pub(super) fn undefined(&mut self, layout: &Layout) -> Val {
        match &layout.scalars {
            Some(scalars) => Val::Scalars(scalars.iter().map(|scalar| self.builder.any(scalar.1)).collect()),
            None => Val::Owned(self.slot(layout, SlotSpace::Local)),
        }
    }
}
