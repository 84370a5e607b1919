//! Takes a kernel's parameters apart into the values and slices that a launch passes.
//!
//! ```text
//! fn step(dt: f32, p: Particles<'_>)        dt, p.x, p.v
//! fn blur(image: nd::View<'_, f32, 2>)      the slice, two lengths, two strides
//! ```
//!
//! The launch wrapper does the same from the signature's tokens, in the same order.

use super::layout::{Layout, length, scalar_type};
use crate::failure::{Result, Site};
use crate::program::{Def, LIBRARY, Program};
use crate::syntax::ast::Scalar;
use crate::types::{Head, Ty};
use kernel_ir::interface::{DESCRIPTOR, Param};
use rustc_hash::FxHashSet;

/// A parameter as the kernel's signature has it.
pub struct Declared {
    pub name: String,
    /// Whether its tokens tell the wrapper that it borrows.
    pub shows_borrow: bool,
}

pub struct Parameter {
    pub name: String,
    pub ty: Ty,
    pub passed: Passed,
}

pub enum Passed {
    Value,
    Slice {
        element: Ty,
        mutable: bool,
        optional: bool,
    },
    /// What the reference points to is passed.
    Reference(Box<Parameter>),
    Fields(Vec<Parameter>),
    /// The slice, then `rank` lengths and as many strides.
    View {
        data: Box<Parameter>,
        rank: u64,
    },
    /// A descriptor, three numbers, and then the slice.
    TensorMap(Box<Parameter>),
}

/// One of the launch's parameters.
pub struct Part {
    pub name: String,
    /// Its own type, or that of its elements.
    pub ty: Ty,
    pub param: Param,
    /// Only the slice of a view has one.
    pub rank: Option<usize>,
}

impl Parameter {
    /// The types whose bytes come from the host.
    fn crossing(&self) -> Vec<&Ty> {
        match &self.passed {
            Passed::Value => vec![&self.ty],
            Passed::Slice { element, .. } => vec![element],
            Passed::Reference(inner) | Passed::View { data: inner, .. } | Passed::TensorMap(inner) => {
                inner.crossing()
            }
            Passed::Fields(fields) => fields.iter().flat_map(Parameter::crossing).collect(),
        }
    }
}

impl Program<'_> {
    /// Those of the kernel `def` at the generic arguments `args`. It refuses what a launch cannot pass.
    pub fn parameters(&self, def: Def, args: &[Ty], declared: &[&Declared]) -> Result<Vec<Parameter>> {
        let patterns = self.body(def).map_or(&[][..], |body| &body.params);
        let signature = self.signature(def)?;
        let parameter = |((ty, pat), declared): ((&Ty, &crate::syntax::ast::Pat), &&Declared)| {
            let site = Site { node: pat.node, ..self.site(def) };
            let parameter =
                self.parameter(declared.name.clone(), self.normal(&ty.subst(args), site)?, true, site)?;
            if declared.shows_borrow || matches!(parameter.passed, Passed::Value) {
                return Ok(parameter);
            }
            let message = format!("`{}` borrows, and its type does not show that", declared.name);
            Err(site
                .refuse(message, "write out the reference or the lifetime, as in `&[T]` or `Particles<'_>`"))
        };
        signature.params.iter().zip(patterns).zip(declared).map(parameter).collect()
    }

    fn parameter(&self, name: String, ty: Ty, is_outermost: bool, site: Site) -> Result<Parameter> {
        let optional = ty.head == Head::Adt(self.library("core::option::Option"));
        let inner = if optional { &ty.args[0] } else { &ty };
        let nested = |name: &str, ty: &Ty| self.parameter(name.into(), ty.clone(), false, site).map(Box::new);
        let passed = match inner.head {
            Head::Ref(mutable) if inner.args[0].head == Head::Slice => {
                let element = inner.args[0].args[0].clone();
                let shown = self.show(&element);
                self.check_readable(&element, &format!("a kernel cannot take a slice of `{shown}`"), site)?;
                if mutable {
                    self.check_writable(
                        &element,
                        &format!("a kernel cannot write a slice of `{shown}`"),
                        site,
                    )?;
                }
                Passed::Slice { element, mutable, optional }
            }
            Head::Ref(mutable)
                if is_outermost && !optional && self.is_tensor_map(&inner.args[0], mutable) =>
            {
                Passed::TensorMap(nested(&name, &inner.args[0].args[0].wrap(Head::Slice).wrap(inner.head))?)
            }
            Head::Adt(_) | Head::Ref(_) if self.names_tensor_map(inner) => {
                let help = "write `&TensorMap<T, ROWS>` or `&mut TensorMapMut<T, ROWS>`";
                return Err(site.refuse("a kernel cannot take a tensor map in this way", help));
            }
            Head::Ref(mutable) if !optional && inner.args[0].head != Head::Str => {
                let target = nested(&name, &inner.args[0])?;
                let is_allowed = match target.passed {
                    Passed::Value => !mutable,
                    Passed::Fields(_) | Passed::View { .. } => is_outermost,
                    _ => false,
                };
                if !is_allowed {
                    let message = format!("a kernel cannot take `{}`", self.show(&ty));
                    return Err(
                        site.refuse(message, "take it by value; what a kernel writes is in a `&mut [T]`")
                    );
                }
                Passed::Reference(target)
            }
            Head::Adt(def) if !optional && self.built_in(def) == "Strided" => {
                Passed::View { data: nested(&name, &ty.args[0])?, rank: length(&ty) }
            }
            Head::Adt(def) if !optional && self.is_struct_of_slices(def) => {
                let layout = self.layout(&ty, site)?;
                let field = |(index, field): (usize, &super::layout::Field)| {
                    nested(&format!("{name}.{}", self.field_name(&ty, 0, index)), &field.ty).map(|it| *it)
                };
                Passed::Fields(layout.variants[0].iter().enumerate().map(field).collect::<Result<_>>()?)
            }
            _ => {
                self.check_readable(&ty, &format!("a kernel cannot take `{}`", self.show(&ty)), site)?;
                Passed::Value
            }
        };
        Ok(Parameter { name, ty, passed })
    }

    fn is_struct_of_slices(&self, def: Def) -> bool {
        let adt = self.adt(def);
        adt.has_lifetime && !adt.is_enum && !adt.is_union
    }

    fn is_tensor_map(&self, ty: &Ty, mutable: bool) -> bool {
        let name = if mutable { "TensorMapMut" } else { "TensorMap" };
        matches!(ty.head, Head::Adt(def) if def.unit == LIBRARY && self.name(def) == name)
    }

    /// Whether `ty` is either kind of map, or a reference to one.
    fn names_tensor_map(&self, ty: &Ty) -> bool {
        let map = if let Head::Ref(_) = ty.head { &ty.args[0] } else { ty };
        self.is_tensor_map(map, false) || self.is_tensor_map(map, true)
    }

    /// The types among `parameters` whose layout is up to rustc, with all types inside them.
    pub fn laid_out_by_rustc(&self, parameters: &[Parameter], site: Site) -> Result<FxHashSet<Ty>> {
        fn add(ty: &Ty, layout: &Layout, found: &mut FxHashSet<Ty>) {
            if found.insert(ty.clone()) {
                layout.variants.iter().flatten().for_each(|field| add(&field.ty, &field.layout, found));
            }
        }
        let mut found = FxHashSet::default();
        for ty in parameters.iter().flat_map(Parameter::crossing) {
            let layout = self.layout(ty, site)?;
            if !layout.is_plain() {
                add(ty, &layout, &mut found);
            }
        }
        Ok(found)
    }

    /// None for a value without bytes.
    pub(super) fn parts(&self, Parameter { name, ty, passed }: &Parameter, site: Site) -> Result<Vec<Part>> {
        let part = |ty: &Ty, param| Part { name: name.clone(), ty: ty.clone(), param, rank: None };
        let number = |name: String| {
            let ty = Ty::scalar(Scalar::Usize);
            Part { name, ..part(&ty, Param::Scalar(scalar_type(Scalar::Usize))) }
        };
        Ok(match passed {
            Passed::Value => match (ty.head, self.layout(ty, site)?) {
                (Head::Scalar(scalar), _) => vec![part(ty, Param::Scalar(scalar_type(scalar)))],
                (_, layout) if layout.size == 0 => Vec::new(),
                (_, layout) => vec![part(ty, Param::Bytes { size: layout.size, align: layout.align })],
            },
            &Passed::Slice { ref element, mutable, optional } => {
                let layout = self.layout(element, site)?;
                vec![part(
                    element,
                    Param::Slice { element_size: layout.size, align: layout.align, mutable, optional },
                )]
            }
            Passed::Reference(target) => self.parts(target, site)?,
            Passed::Fields(fields) => {
                let parts = fields.iter().map(|field| self.parts(field, site)).collect::<Result<Vec<_>>>()?;
                parts.into_iter().flatten().collect()
            }
            &Passed::View { ref data, rank } => {
                let lengths = (0..rank).map(|axis| number(format!("{name}.shape[{axis}]")));
                let strides = (0..rank).map(|axis| number(format!("{name}.strides[{axis}]")));
                let slice = |part| Part { rank: Some(rank as usize), ..part };
                self.parts(data, site)?.into_iter().map(slice).chain(lengths).chain(strides).collect()
            }
            Passed::TensorMap(data) => {
                let descriptor = part(&Ty::unit(), DESCRIPTOR);
                let sides = (0..3).map(|_| number(name.clone()));
                [descriptor].into_iter().chain(sides).chain(self.parts(data, site)?).collect()
            }
        })
    }
}
