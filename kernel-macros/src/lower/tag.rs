//! Reads and writes which variant an enum is.
//!
//! As a rule the tag is the variant's index, at offset 0. An enum that comes from the host has rustc's [`Encoding`].

use super::Lowerer;
use super::layout::Layout;
use super::place::{At, Place};
use super::rustc_layout::Encoding;
use crate::syntax::ast::Scalar;
use crate::types::Ty;
use kernel_ir::intrinsic::Intrinsic;
use kernel_ir::ir::{Op, Type, Value};

impl Lowerer<'_, '_, '_> {
    /// The index of the variant, as a `ty`.
    pub(super) fn tag(&mut self, place: &Place, ty: Type) -> Value {
        let layout = self.layout(&place.ty).expect("a place's type has a layout");
        let (address, align) = match place.at {
            At::Scalars(ref values) => return values[0],
            At::Unaligned(address, align) => (address, align),
            At::Memory(address) | At::Slice(address, _) => (address, layout.align),
        };
        let Some(encoding) = &layout.encoding else { return self.load_tag(address, align, ty) };
        let address = self.offset(address, encoding.offset);
        let bits = self.load_tag(address, align.min(layout.align_at(encoding.offset)), encoding.ty);
        self.decode(bits, encoding, ty)
    }

    fn load_tag(&mut self, address: Value, align: u32, ty: Type) -> Value {
        if align >= ty.size() {
            return self.b().value(Op::Load { align: ty.size() }, vec![address], ty);
        }
        let scalar = [Scalar::U16, Scalar::U32, Scalar::U64, Scalar::U128][ty.size().ilog2() as usize - 1];
        let bits = Place::new(Ty::scalar(scalar), At::Unaligned(address, align));
        self.read(&bits).expect("a number has a layout").values()[0]
    }

    /// Variants whose values follow each other take one subtraction and one test together.
    fn decode(&mut self, bits: Value, encoding: &Encoding, ty: Type) -> Value {
        if let [first, second] = encoding.values[..] {
            let known = self.builder.constant(encoding.ty, second.or(first).expect("one has a value"));
            return self.op(if second.is_some() { Intrinsic::Eq } else { Intrinsic::Ne }, &[bits, known], ty);
        }
        let tagged: Vec<(u128, u128)> =
            (0..).zip(&encoding.values).filter_map(|(index, value)| Some((index, (*value)?))).collect();
        let untagged = encoding.values.iter().position(Option::is_none);
        let mut index = untagged.map(|index| self.builder.constant(ty, index as u128));
        for run in tagged.chunk_by(|a, b| (a.0 + 1, a.1.wrapping_add(1)) == *b) {
            let (first, value) =
                (self.builder.constant(ty, run[0].0), self.builder.constant(encoding.ty, run[0].1));
            let steps = self.op(Intrinsic::Sub, &[bits, value], encoding.ty);
            let narrow = self.convert(steps, ty);
            let own = self.op(Intrinsic::Add, &[narrow, first], ty);
            index = Some(index.map_or(own, |other| {
                let last = self.builder.constant(encoding.ty, run.len() as u128 - 1);
                let is_within = self.op(Intrinsic::Le, &[steps, last], Type::Bool);
                self.op(Intrinsic::Select, &[is_within, own, other], ty)
            }));
        }
        index.expect("an enum with a tag has variants")
    }

    /// For an enum in memory. The fields of a variant without a value of its own say which it is.
    pub(super) fn store_tag(&mut self, address: Value, layout: &Layout, variant: u32) {
        let (offset, ty, value) = match (&layout.encoding, layout.tag) {
            (Some(encoding), _) => (encoding.offset, encoding.ty, encoding.values[variant as usize]),
            (None, Some(ty)) => (0, ty, Some(variant.into())),
            (None, None) => return,
        };
        let Some(value) = value else { return };
        let (address, bits) = (self.offset(address, offset), self.builder.constant(ty, value));
        self.store_number(address, layout.align_at(offset), bits);
    }

    /// A niche may lie in a packed struct.
    pub(super) fn store_number(&mut self, address: Value, align: u32, number: Value) {
        let layout = Layout::of_scalars(&[self.builder.function().ty(number)]);
        self.store_at(address, align, &super::Val::one(number), &layout);
    }
}
