//! Where the parts of a value are: in memory, and in its list of scalars.

use super::drop::Glue;
use super::rustc_layout::{self, Arrangement, Encoding, Niche, Rules};
use crate::failure::{Failure, Result, Site};
use crate::program::Program;
use crate::syntax::ast::{Adt, Scalar};
use crate::types::{Head, Ty};
use kernel_ir::ir::Type;
use std::ops::Range;
use std::rc::Rc;

/// A value with more scalars than this stays in memory.
const MAX_SCALARS: usize = 128;
const MAX_SIZE: u64 = 1 << 40;

pub struct Layout {
    pub size: u64,
    pub align: u32,
    /// The offset and type of each scalar. `None` for a value that stays in memory.
    pub scalars: Option<Vec<(u64, Type)>>,
    /// The padding that is zeroed when a value is made in memory, because `access::cast` can show a plain type's.
    /// With `scalars` it includes that of the fields. Without, storing each field sees to its own.
    pub padding: Vec<Range<u64>>,
    /// An enum's first scalar, at offset 0: the index of its variant.
    pub tag: Option<Type>,
    /// In place of that, for an enum that is laid out as rustc does it.
    pub encoding: Option<Encoding>,
    /// Only a type that is laid out so has one.
    pub niche: Option<Niche>,
    /// The fields of each variant. Where variants overlap, their scalars have the same types. An array has its element as its one field.
    pub variants: Vec<Vec<Field>>,
    /// Whether rustc gives the type this size and alignment.
    pub same_size: bool,
    /// Whether rustc also puts each field at this offset.
    pub same_offsets: bool,
    /// Whether it holds an address, a string or a function pointer, which mean nothing outside one module.
    pub has_references: bool,
    /// Whether it holds an `UnsafeCell`. It then stays in memory, where a shared reference can change it.
    pub has_cells: bool,
    pub glue: Glue,
}

pub struct Field {
    pub ty: Ty,
    pub layout: Rc<Layout>,
    pub offset: u64,
    /// The position of its first scalar.
    pub first: usize,
}

pub fn scalar_type(scalar: Scalar) -> Type {
    match scalar {
        Scalar::Bool => Type::Bool,
        Scalar::I8 => Type::I8,
        Scalar::I16 => Type::I16,
        Scalar::I32 => Type::I32,
        Scalar::I64 | Scalar::Isize => Type::I64,
        Scalar::I128 => Type::I128,
        Scalar::U8 => Type::U8,
        Scalar::U16 => Type::U16,
        Scalar::U32 | Scalar::Char => Type::U32,
        Scalar::U64 | Scalar::Usize => Type::U64,
        Scalar::U128 => Type::U128,
        Scalar::F32 => Type::F32,
        Scalar::F64 => Type::F64,
    }
}

/// The length of an array type.
pub fn length(array: &Ty) -> u64 {
    if let Head::Value(len) = array.args[1].head { len as u64 } else { 0 }
}

impl Layout {
    /// Scalars of one size, side by side.
    pub(super) fn of_scalars(types: &[Type]) -> Layout {
        let each = types.first().map_or(1, |ty| ty.size());
        Layout {
            size: u64::from(each) * types.len() as u64,
            align: each,
            scalars: Some((0..).step_by(each as usize).zip(types.iter().copied()).collect()),
            padding: Vec::new(),
            tag: None,
            encoding: None,
            niche: None,
            variants: Vec::new(),
            same_size: true,
            same_offsets: true,
            has_references: false,
            has_cells: false,
            glue: Glue::None,
        }
    }

    /// None for a value that stays in memory.
    pub fn scalar_types(&self) -> Vec<Type> {
        self.scalars.iter().flatten().map(|scalar| scalar.1).collect()
    }

    pub fn passed_as(&self) -> Vec<Type> {
        if self.scalars.is_some() { self.scalar_types() } else { vec![Type::Ptr] }
    }

    /// Whether it could be `Plain`. rustc checks the rest of what that asks.
    pub fn is_plain(&self) -> bool {
        self.same_size && self.same_offsets && !self.has_references && self.glue == Glue::None
    }

    /// Writes the bits of each scalar to its place in `bytes`.
    pub fn encode(&self, scalars: impl IntoIterator<Item = u128>, bytes: &mut [u8]) {
        for (&(offset, ty), bits) in self.scalars.iter().flatten().zip(scalars) {
            let size = ty.size() as usize;
            bytes[offset as usize..][..size].copy_from_slice(&bits.to_le_bytes()[..size]);
        }
    }

    fn scalar_bytes(&self) -> u64 {
        self.scalars.iter().flatten().map(|scalar| u64::from(scalar.1.size())).sum()
    }

    /// Whether loading and storing its scalars keeps every byte.
    fn keeps_bytes(&self) -> bool {
        self.scalar_bytes() == self.size && !self.scalar_types().contains(&Type::Bool)
    }

    /// The bytes of a `repr(C)` struct that lie in no field.
    pub(super) fn gaps(&self) -> Vec<Range<u64>> {
        let fields = &self.variants[0];
        let starts = [0].into_iter().chain(fields.iter().map(|field| field.offset + field.layout.size));
        let ends = fields.iter().map(|field| field.offset).chain([self.size]);
        starts.zip(ends).map(|(start, end)| start..end).filter(|gap| !gap.is_empty()).collect()
    }

    /// Moves the fields to where rustc has them. The variants of an enum then overlap, so it stays in memory.
    fn follow(&mut self, Arrangement { size, align, offsets, niche, encoding }: Arrangement) {
        let in_registers = self.scalars.is_some() && encoding.is_none();
        let mut scalars = Vec::new();
        self.padding.clear();
        for (field, offset) in self.variants.iter_mut().flatten().zip(offsets.into_iter().flatten()) {
            (field.offset, field.first) = (offset, scalars.len());
            if in_registers {
                scalars.extend(field.layout.scalars.iter().flatten().map(|&(at, ty)| (offset + at, ty)));
                self.padding
                    .extend(field.layout.padding.iter().map(|gap| offset + gap.start..offset + gap.end));
            }
        }
        (self.size, self.align, self.niche, self.encoding) = (size, align, niche, encoding);
        (self.scalars, self.same_size) = (in_registers.then_some(scalars), true);
    }

    /// Turns the layout of an ordinary struct into that of a union or a packed one with the same fields.
    fn rearrange(&mut self, adt: &Adt) {
        let mut fields: Vec<&mut Field> = self.variants[0].iter_mut().collect();
        fields.sort_by_key(|field| field.offset);
        (self.size, self.align) = (0, adt.align);
        for field in &mut fields {
            let align = field.layout.align.min(adt.packed.unwrap_or(u32::MAX));
            field.offset = if adt.is_union { 0 } else { self.size.next_multiple_of(align.into()) };
            self.size = self.size.max(field.offset + field.layout.size);
            self.align = self.align.max(align);
        }
        self.size = self.size.next_multiple_of(self.align.into());
        self.same_offsets |= adt.is_union && fields.iter().all(|field| field.layout.same_offsets);
        self.scalars = None;
        self.padding.clear();
    }

    /// Takes `free` scalars of earlier variants that `field` could lie on, so that an enum needs fewer registers.
    /// Gives its first scalar and its offset. Pointers stay apart, so that each keeps its address space.
    fn reuse(&self, field: &Layout, free: &mut [bool]) -> Option<(usize, u64)> {
        let (all, own) = (self.scalars.as_ref()?, field.scalars.as_ref()?);
        let has_padding = field.scalar_bytes() != field.size;
        let start = own.first().filter(|_| !has_padding && !field.has_references)?.0;
        let (first, offset) = (0..(free.len() + 1).checked_sub(own.len())?).find_map(|first| {
            let offset =
                all[first].0.checked_sub(start).filter(|offset| offset % u64::from(field.align) == 0)?;
            let fits = (first..).zip(own).all(|(at, own)| free[at] && all[at] == (offset + own.0, own.1));
            fits.then_some((first, offset))
        })?;
        free[first..first + own.len()].fill(false);
        Some((first, offset))
    }

    /// The alignment of what lies `offset` bytes into the value.
    pub fn align_at(&self, offset: u64) -> u32 {
        1 << (u64::from(self.align) | offset).trailing_zeros()
    }
}

impl Program<'_> {
    /// The layout of a type without parameters or projections.
    pub fn layout(&self, ty: &Ty, site: Site) -> Result<Rc<Layout>> {
        self.lowered.layouts.get(ty, || {
            let mut layout = self.nested(site, || self.compute_layout(ty, site))?;
            if self.lowered.as_rustc.contains(ty) {
                self.follow_rustc(ty, &mut layout)?;
            }
            layout.glue = self.glue(ty, &layout, site)?;
            if layout.size > MAX_SIZE {
                return Err(site.refuse(
                    format!("`{}` is too large for a device", self.show(ty)),
                    "keep the data in a buffer",
                ));
            }
            Ok(Rc::new(layout))
        })
    }

    fn follow_rustc(&self, ty: &Ty, layout: &mut Layout) -> Result<()> {
        let fields: Vec<Vec<&Layout>> = layout
            .variants
            .iter()
            .map(|fields| fields.iter().map(|field| &*field.layout).collect())
            .collect();
        match ty.head {
            Head::Scalar(Scalar::Bool) => layout.niche = Some(Niche::BOOL),
            Head::Scalar(Scalar::Char) => layout.niche = Some(Niche::CHAR),
            Head::Array => layout.niche = fields[0][0].niche.filter(|_| layout.size > 0),
            Head::Tuple => layout.follow(Rules::TUPLE.arrange(&fields[0])),
            Head::Adt(def) => match (self.adt(def), self.built_in(def)) {
                (_, "NonZero") => {
                    (layout.niche, layout.same_size) = (Some(Niche::non_zero(layout.size)), true)
                }
                (adt, name) if adt.is_union || name == "MaybeUninit" => layout.same_size = true,
                (adt, _) if adt.is_enum => {
                    layout.follow(rustc_layout::arrange_enum(adt, &self.discriminants(def)?, &fields));
                }
                (adt, _) if adt.repr_c => layout.niche = Rules::of(adt).arrange(&fields[0]).niche,
                (adt, _) => layout.follow(Rules::of(adt).arrange(&fields[0])),
            },
            _ => {}
        }
        Ok(())
    }

    pub(super) fn laid_out_differently(&self, ty: &Ty, site: Site) -> Failure {
        let message = format!("`{}` is laid out differently in device code than on the host", self.show(ty));
        site.refuse(message, "only numbers, arrays and `#[repr(C)]` structs of them have a promised layout")
    }

    fn compute_layout(&self, ty: &Ty, site: Site) -> Result<Layout> {
        Ok(match ty.head {
            Head::Scalar(scalar) => Layout::of_scalars(&[scalar_type(scalar)]),
            Head::Never | Head::Fn(_) | Head::Constructor(..) => Layout::of_scalars(&[]),
            Head::FnPtr => {
                Layout { same_size: false, has_references: true, ..Layout::of_scalars(&[Type::U32]) }
            }
            Head::Ref(_) | Head::Ptr(_) => {
                let pointee = self.as_slice(&ty.args[0]);
                if !pointee.is_unsized() && self.tail(&ty.args[0], site)?.is_unsized() {
                    let message =
                        format!("device code cannot use the unsized struct `{}`", self.show(&ty.args[0]));
                    return Err(site.refuse(message, "make its last field a reference, or an array"));
                }
                let mut layout = Layout::of_scalars(match pointee.head {
                    Head::Slice => &[Type::Ptr, Type::U64],
                    Head::Str => &[Type::U32],
                    _ => &[Type::Ptr],
                });
                (layout.has_references, layout.same_offsets) = (true, !pointee.is_unsized());
                layout.same_size = ty.args[0].head != Head::Str;
                layout
            }
            Head::Array => {
                let mut layout = self.aggregate(vec![vec![ty.args[0].clone()]], true, 1, site)?;
                layout.size = layout.size.saturating_mul(length(ty));
                layout.scalars = None;
                layout.padding.clear();
                layout
            }
            Head::Tuple => self.aggregate(vec![ty.args.clone()], false, 1, site)?,
            Head::Closure(..) => {
                let fields = self.captures(ty, site)?.iter().map(|capture| capture.stored_as()).collect();
                Layout { same_size: false, ..self.aggregate(vec![fields], false, 1, site)? }
            }
            Head::Adt(def) => {
                let adt = self.adt(def);
                let fields = |variant| {
                    self.fields(def, variant)?
                        .iter()
                        .map(|field| self.normal(&field.subst(&ty.args), site))
                        .collect()
                };
                let variants = (0..adt.variants.len() as u32).map(fields).collect::<Result<_>>()?;
                let mut layout = self.aggregate(variants, adt.repr_c, adt.align, site)?;
                if adt.is_union || adt.packed.is_some() {
                    layout.rearrange(adt);
                    let parts = || layout.variants[0].iter().filter(|field| field.layout.size > 0);
                    let differs = |field: &&Field| !(field.layout.same_size && field.layout.same_offsets);
                    // The library's overlay only elements of one type.
                    if adt.is_union
                        && self.built_in(def).is_empty()
                        && parts().count() > 1
                        && let Some(field) = parts().find(differs)
                    {
                        return Err(self.laid_out_differently(&field.ty, site));
                    }
                }
                layout.has_cells |= self.built_in(def) == "UnsafeCell";
                // The library's types hold other fields than the real ones, unless they promise a layout.
                let faithful =
                    !adt.is_enum && (adt.repr_c || layout.size == 0 || self.built_in(def).is_empty());
                layout.same_size &= faithful;
                layout.same_offsets &= faithful;
                if layout.has_cells || self.built_in(def) == "MaybeUninit" && !layout.keeps_bytes() {
                    layout.scalars = None;
                    layout.padding.clear();
                } else if adt.repr_c && !adt.is_union && layout.is_plain() {
                    layout.padding.extend(layout.gaps());
                }
                layout
            }
            Head::Slice | Head::Str => {
                let message =
                    format!("a value of the unsized type `{}` cannot be used in device code", self.show(ty));
                return Err(site.refuse(message, "hold a reference to it, or use an array"));
            }
            _ => return Err(site.puzzle(format!("no layout for `{}`", self.show(ty)))),
        })
    }

    /// The slice in a `Cell<[T]>`, which is the one unsized struct that can be pointed to. Any other type as it is.
    pub(super) fn as_slice<'t>(&self, ty: &'t Ty) -> &'t Ty {
        match (ty.head, &ty.args[..]) {
            (Head::Adt(def), [inner]) if inner.head == Head::Slice && self.built_in(def) == "Cell" => inner,
            _ => ty,
        }
    }

    /// The last field of the last field, and so on.
    fn tail(&self, ty: &Ty, site: Site) -> Result<Ty> {
        let last = match ty.head {
            Head::Tuple => ty.args.last().cloned(),
            Head::Adt(def) if !self.adt(def).is_enum => {
                self.fields(def, 0)?.last().map(|last| last.subst(&ty.args))
            }
            _ => None,
        };
        match last {
            Some(last) => self.nested(site, || self.tail(&self.normal(&last, site)?, site)),
            None => Ok(ty.clone()),
        }
    }

    /// Without `in_order`, fields go by falling alignment, which wastes as little as rustc's order does.
    fn aggregate(&self, types: Vec<Vec<Ty>>, in_order: bool, align: u32, site: Site) -> Result<Layout> {
        let tag = match types.len() {
            0 | 1 => None,
            2 => Some(Type::Bool),
            _ => Some(Type::U32),
        };
        let mut whole = Layout { tag, ..Layout::of_scalars(tag.as_slice()) };
        whole.align = whole.align.max(align);
        for types in types {
            let field = |ty: Ty| Ok(Field { layout: self.layout(&ty, site)?, ty, offset: 0, first: 0 });
            let mut fields = types.into_iter().map(field).collect::<Result<Vec<Field>>>()?;
            let mut order: Vec<&mut Field> = fields.iter_mut().collect();
            if !in_order {
                order.sort_by_key(|field| std::cmp::Reverse(field.layout.align));
                whole.same_offsets &= order.iter().filter(|field| field.layout.size > 0).count() < 2;
            }
            let mut free: Vec<bool> =
                (0..whole.scalars.as_ref().map_or(0, Vec::len)).map(|at| at > 0).collect();
            let inherited = whole.size;
            for field in order {
                if let Some((first, offset)) = whole.reuse(&field.layout, &mut free) {
                    (field.first, field.offset) = (first, offset);
                    continue;
                }
                field.offset = whole.size.next_multiple_of(field.layout.align.into());
                whole.size = field.offset + field.layout.size;
            }
            for field in &mut fields {
                whole.align = whole.align.max(field.layout.align);
                whole.same_size &= field.layout.same_size;
                whole.same_offsets &= field.layout.same_offsets;
                whole.has_references |= field.layout.has_references;
                whole.has_cells |= field.layout.has_cells;
                if field.offset < inherited {
                    continue;
                }
                let moved = |gap: &Range<u64>| field.offset + gap.start..field.offset + gap.end;
                whole.padding.extend(field.layout.padding.iter().map(moved));
                whole.scalars =
                    whole.scalars.take().zip(field.layout.scalars.as_ref()).map(|(mut all, own)| {
                        field.first = all.len();
                        all.extend(own.iter().map(|&(offset, ty)| (field.offset + offset, ty)));
                        all
                    });
                whole.scalars.take_if(|all| all.len() > MAX_SCALARS);
            }
            whole.variants.push(fields);
        }
        whole.size = whole.size.next_multiple_of(whole.align.into());
        if whole.scalars.is_none() {
            whole.padding.clear();
        }
        Ok(whole)
    }
}
