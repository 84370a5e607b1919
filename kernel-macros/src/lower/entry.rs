//! A kernel's entry function, which turns the launch's parameters into Rust's.

use super::layout::scalar_type;
use super::{Lowerer, Output, Val};
use crate::failure::{Result, Site};
use crate::program::{Def, LIBRARY, Program};
use crate::types::{Head, Ty};
use kernel_ir::interface::{ABSENT, DESCRIPTOR, Padding, Param};
use kernel_ir::intrinsic::Intrinsic;
use kernel_ir::ir::{Builder, FuncId, Module, Type, Value};

/// More than any kernel can take.
const MAX_PARAM_BYTES: u64 = 1 << 15;

pub struct Lowered {
    pub module: Module,
    /// What each [`kernel_ir::ir::Location::origin`] stands for.
    pub origins: Vec<Site>,
}

/// Lowers the kernel `def` at the generic arguments `args`. `names` are its parameters'.
pub fn kernel(
    program: &Program,
    def: Def,
    args: Vec<Ty>,
    names: &[String],
    fast_math: bool,
) -> Result<Lowered> {
    let (typed, site) = (program.typed(def, None)?, program.site(def));
    let declared = program.signature(def)?;
    let types = declared
        .params
        .iter()
        .map(|ty| program.normal(&ty.subst(&args), site))
        .collect::<Result<Vec<Ty>>>()?;
    let patterns = program.body(def).map_or(&[][..], |body| &body.params);
    let params = types
        .iter()
        .zip(patterns)
        .map(|(ty, pat)| parameter(program, ty, Site { node: pat.node, ..site }))
        .collect::<Result<Vec<Vec<Param>>>>()?;
    let build = |evaluates_calls| {
        Output::build(program, Ty::new(Head::Fn(def), args.clone()), |output| {
            output.evaluates_calls = evaluates_calls;
            output.module.options.fast_math = fast_math;
            let incoming: Vec<Type> = params.iter().flatten().flat_map(|param| param.types()).collect();
            let builder = Builder::new(program.name(def), &incoming, &[]);
            let mut incoming = builder.function().params.clone().into_iter();
            let mut lowerer = Lowerer::new(output, FuncId(0), def, &typed, &args, builder);
            let receive = |(ty, param): (&Ty, &Vec<Param>)| {
                let values =
                    incoming.by_ref().take(param.iter().flat_map(|part| part.types()).count()).collect();
                Ok((ty.clone(), lowerer.receive(ty, param, values)?))
            };
            let values = types.iter().zip(&params).map(receive).collect::<Result<Vec<_>>>()?;
            for (pat, (ty, value)) in typed.main.params.iter().zip(values) {
                lowerer.bind_parameter(pat, ty, value)?;
            }
            lowerer.terminated(&typed.main.body)?;
            Ok(lowerer.finish(Vec::new()))
        })
    };
    let mut output = build(false)?;
    if super::recursion::has_recursion(&output.module) {
        output = build(true)?;
    }
    output.check_required_consts()?;
    output.check_addresses()?;
    output.module.loc = output.loc(site, program.name(def));
    output.module.param_names =
        names.iter().zip(&params).flat_map(|(name, param)| param.iter().map(|_| name.clone())).collect();
    let parts =
        types.iter().zip(&params).flat_map(|(ty, parts)| parts.iter().map(move |&part| element(ty, part)));
    output.module.param_types = parts.map(|ty| program.show(ty)).collect();
    let parts = types.iter().zip(&params).flat_map(|(ty, parts)| parts.iter().map(move |_| (ty, &parts[..])));
    for (param, (ty, parts)) in parts.enumerate() {
        let layout = program.layout(ty, site)?;
        // Any other is taken apart into its scalars. The validator refuses one that is too large.
        if matches!(parts, [Param::Bytes { size: ..=MAX_PARAM_BYTES, .. }]) && layout.scalars.is_none() {
            let mut gaps = Vec::new();
            layout.all_padding(ty, 0, &mut gaps);
            output.module.padding.extend((!gaps.is_empty()).then_some(Padding { param, gaps }));
        }
    }
    output.module.params = params.into_iter().flatten().collect();
    Ok(Lowered { module: output.module, origins: output.origins })
}

/// A slice's element, or any other parameter's own type.
fn element(ty: &Ty, param: Param) -> &Ty {
    match param {
        Param::Slice { optional: true, .. } => &ty.args[0].args[0].args[0],
        Param::Slice { .. } => &ty.args[0].args[0],
        Param::Scalar(_) | Param::Bytes { .. } => ty,
    }
}

/// One as a rule, none for a type without bytes, and several for a tensor map.
fn parameter(program: &Program, ty: &Ty, site: Site) -> Result<Vec<Param>> {
    let plain = |ty: &Ty| {
        let layout = program.layout(ty, site)?;
        let help = "use numbers, `bool`, arrays, `#[device]` `#[repr(C)]` structs of those, or a slice of any of them";
        if layout.is_plain() {
            Ok(layout)
        } else {
            Err(site.refuse(
                format!("a kernel cannot take `{}`, which is not a plain type", program.show(ty)),
                help,
            ))
        }
    };
    let optional = ty.head == Head::Adt(program.library("core::option::Option"));
    let inner = if optional { &ty.args[0] } else { ty };
    Ok(match inner.head {
        Head::Ref(mutable) if inner.args[0].head == Head::Slice => {
            let element = plain(&inner.args[0].args[0])?;
            vec![Param::Slice { element_size: element.size, align: element.align, mutable, optional }]
        }
        Head::Ref(mutable) if !optional && is_tensor_map(program, &inner.args[0], mutable) => {
            let (element, side) = (plain(&inner.args[0].args[0])?, Param::Scalar(Type::U64));
            let data = Param::Slice { element_size: element.size, align: element.align, mutable, optional };
            vec![DESCRIPTOR, side, side, side, data]
        }
        Head::Adt(_) | Head::Ref(_) if names_tensor_map(program, inner) => {
            let help = "write `&TensorMap<T, ROWS>` or `&mut TensorMapMut<T, ROWS>`";
            return Err(site.refuse("a kernel cannot take a tensor map in this way", help));
        }
        Head::Scalar(scalar) if !optional => vec![Param::Scalar(scalar_type(scalar))],
        _ => Some(plain(ty)?)
            .filter(|layout| layout.size > 0)
            .map(|layout| Param::Bytes { size: layout.size, align: layout.align })
            .into_iter()
            .collect(),
    })
}

fn is_tensor_map(program: &Program, ty: &Ty, mutable: bool) -> bool {
    let name = if mutable { "TensorMapMut" } else { "TensorMap" };
    matches!(ty.head, Head::Adt(def) if def.unit == LIBRARY && program.name(def) == name)
}

/// Whether `ty` is either kind of map, or a reference to one.
fn names_tensor_map(program: &Program, ty: &Ty) -> bool {
    let map = if let Head::Ref(_) = ty.head { &ty.args[0] } else { ty };
    is_tensor_map(program, map, false) || is_tensor_map(program, map, true)
}

impl Lowerer<'_, '_, '_> {
    fn receive(&mut self, ty: &Ty, param: &[Param], mut values: Vec<Value>) -> Result<Val> {
        let layout = self.layout(ty)?;
        Ok(match param {
            [_, _, ..] => {
                values[0] = self.op(Intrinsic::ParamAddress, &values[..1], Type::U64);
                Val::one(self.spill(&Val::Scalars(values), &*self.layout(&ty.args[0])?))
            }
            [] => self.undefined(&layout),
            [Param::Bytes { .. }] if layout.scalars.is_none() => Val::ReadOnly(values[0]),
            [Param::Bytes { .. }] => self.load(values[0], &layout),
            [Param::Slice { optional: true, .. }] => {
                let absent = self.usize(ABSENT);
                Val::Scalars(vec![
                    self.op(Intrinsic::Ne, &[values[1], absent], Type::Bool),
                    values[0],
                    values[1],
                ])
            }
            [Param::Scalar(_) | Param::Slice { .. }] => Val::Scalars(values),
        })
    }
}
