//! Lowers `ptx!`: spreads its operands out into scalars, and gathers the results.

use super::layout::{length, scalar_type};
use super::{Lowerer, Val, position_or_push};
use crate::failure::{Result, Site};
use crate::infer::tree::{Expr, Kind};
use crate::program::LIBRARY;
use crate::syntax::ast::Literal;
use crate::syntax::expand::ptx::{Piece, Role, Spec};
use crate::types::{Head, Ty};
use kernel_ir::intrinsic::Intrinsic;
use kernel_ir::ir::{Input, Op, Part, Snippet, Type};
use kernel_ir::target::{PtxVersion, Target};

/// LLVM takes quadratic time in the scalars of one `ptx!`, and a thread has only half as many registers.
const MAX_SCALARS: usize = 512;

/// Where each scalar is in the tuple of operands, and its type.
type Scalars = Vec<(u64, Type)>;

impl<'a> Lowerer<'_, '_, 'a> {
    /// The spec, if this is the call that `ptx!` expands to.
    pub(super) fn ptx_spec(&self, callee: &Ty, args: &[Expr<'a>]) -> Option<Spec> {
        let (Head::Fn(def), [Expr { kind: Kind::Literal(Literal::Bytes(spec)), .. }, _]) =
            (callee.head, args)
        else {
            return None;
        };
        (def.unit == LIBRARY && self.program.name(def) == "ptx").then(|| postcard::from_bytes(spec).ok())?
    }

    /// Gives the tuple `operands`, with its outputs replaced.
    pub(super) fn ptx(&mut self, spec: &Spec, operands: &Expr<'a>, tuple: &Ty) -> Result<Val> {
        let (value, layout) = (self.value(operands)?, self.layout(tuple)?);
        if !self.builder.is_live() {
            return Ok(Val::unit());
        }
        let address = if let Val::Owned(address) = value { address } else { self.spill(&value, &layout) };
        let site = |index: usize| match &operands.kind {
            Kind::Build(_, fields, _) => Site { node: fields[index].1.node, ..self.site },
            _ => self.site,
        };
        // Each operand's scalars, and whether it is written as a list.
        let (mut spread, mut room) = (Vec::new(), MAX_SCALARS);
        for (index, (field, &role)) in layout.variants[0].iter().zip(&spec.roles).enumerate() {
            let mut scalars = Scalars::new();
            self.spread(&field.ty, field.offset, (role, site(index), room), &mut scalars)?;
            room -= scalars.len();
            let is_list = field.layout.scalars.is_none() || scalars.len() > 1;
            spread.push((scalars, is_list));
        }

        let is_output = |role: &Role| matches!(role, Role::Out { .. } | Role::InOut { .. });
        let with_roles = || spread.iter().map(|operand| &operand.0).zip(&spec.roles);
        let outputs: Scalars =
            with_roles().filter(|it| is_output(it.1)).flat_map(|it| it.0.clone()).collect();
        let (mut inputs, mut late, mut read, mut firsts) =
            (Vec::new(), Vec::new(), Scalars::new(), Vec::new());
        for (scalars, role) in with_roles() {
            firsts.push(if is_output(role) { late.len() } else { outputs.len() + inputs.len() });
            for &scalar in scalars {
                let input = match role {
                    Role::In => Some(Input::Register),
                    Role::Shared => Some(Input::Shared),
                    Role::Global => Some(Input::Global),
                    Role::Const => Some(Input::Constant),
                    Role::InOut { .. } => Some(Input::Tied(late.len())),
                    Role::Out { .. } => None,
                };
                inputs.extend(input);
                read.extend(input.map(|_| scalar));
                if let Role::Out { late: is_late } | Role::InOut { late: is_late } = role {
                    late.push(*is_late);
                }
            }
        }

        let mut parts = Vec::new();
        for piece in &spec.pieces {
            let (operand, element) = match *piece {
                Piece::Text(ref text) => {
                    parts.push(Part::Text(text.clone()));
                    continue;
                }
                Piece::Operand(operand, element) => (operand, element),
            };
            let (first, count, is_list) = (firsts[operand], spread[operand].0.len(), spread[operand].1);
            match element {
                Some(index) if index >= count || !is_list => {
                    let message =
                        format!("the template asks for element {index} of this operand, which has none");
                    return Err(site(operand).refuse(message, "only arrays have elements, counted from 0"));
                }
                None if is_list => {
                    let separator = |index| Part::Text(if index == 0 { "{" } else { ", " }.to_owned());
                    parts.extend(
                        (0..count).flat_map(|index| [separator(index), Part::Operand(first + index)]),
                    );
                    parts.push(Part::Text("}".to_owned()));
                }
                _ => parts.push(Part::Operand(first + element.unwrap_or(0))),
            }
        }

        let snippet = Snippet {
            parts,
            inputs,
            late,
            target: spec.target.as_ref().and_then(|name| name.parse().ok()).unwrap_or(Target::LOWEST),
            version: spec.version.map_or(PtxVersion::LOWEST, |(major, minor)| PtxVersion::new(major, minor)),
            pure: spec.pure,
            reads: spec.readonly || !(spec.nomem || spec.pure),
            writes: !(spec.readonly || spec.nomem || spec.pure),
        };
        let number = position_or_push(&mut self.output.module.snippets, snippet);
        let mut args = vec![self.builder.constant(Type::U32, number.into())];
        for (offset, ty) in read {
            let place = self.offset(address, offset);
            args.push(self.b().value(Op::Load { align: ty.size() }, vec![place], ty));
        }
        let types: Vec<Type> = outputs.iter().map(|output| output.1).collect();
        let results = self.b().push(Op::Intrinsic(Intrinsic::InlinePtx), args, &types);
        for ((offset, ty), result) in outputs.into_iter().zip(results) {
            let place = self.offset(address, offset);
            self.b().effect(Op::Store { align: ty.size() }, vec![place, result]);
        }
        Ok(if layout.scalars.is_some() { self.load(address, &layout) } else { Val::Owned(address) })
    }

    /// Adds the scalars of a `ty` at `offset`, which is a part of an operand with room for so many.
    fn spread(
        &self,
        ty: &Ty,
        offset: u64,
        operand: (Role, Site, usize),
        scalars: &mut Scalars,
    ) -> Result<()> {
        let ((role, site, room), layout) = (operand, self.layout(ty)?);
        let refuse = |help: &str| {
            Err(site
                .refuse(format!("this operand of `ptx!` cannot hold a `{}`", self.program.show(ty)), help))
        };
        let scalar = match ty.head {
            _ if layout.size == 0 => return refuse("an operand needs at least one value"),
            Head::Scalar(scalar) => scalar_type(scalar),
            Head::Ref(_) | Head::Ptr(_) if !ty.args[0].is_unsized() => Type::Ptr,
            Head::Array => {
                let stride = layout.variants[0][0].layout.size;
                let mut offsets = (0..length(ty)).map(|index| offset + index * stride);
                return offsets.try_for_each(|offset| self.spread(&ty.args[0], offset, operand, scalars));
            }
            Head::Adt(def) if !self.program.adt(def).is_enum => {
                let mut fields = layout.variants[0].iter().filter(|field| field.layout.size > 0);
                return fields.try_for_each(|it| self.spread(&it.ty, offset + it.offset, operand, scalars));
            }
            _ => {
                return refuse("use numbers, `bool`, pointers to sized types, or arrays or structs of those");
            }
        };
        match role {
            Role::Shared | Role::Global if scalar != Type::Ptr => refuse("pass a reference or a pointer"),
            Role::Const if scalar.is_float() || scalar == Type::Ptr || scalar.size() == 16 => {
                refuse("a `const` operand is a `bool` or an integer of up to 64 bits")
            }
            _ if role != Role::Const && scalar.is_int() && matches!(scalar.size(), 1 | 16) => {
                refuse("registers have 16, 32 or 64 bits: convert it with `as`, or split it")
            }
            _ if scalars.len() == room => {
                let message = format!("a `ptx!` can have at most {MAX_SCALARS} values in its operands");
                Err(site.refuse(message, "pass a pointer to the array"))
            }
            _ => {
                scalars.push((offset, scalar));
                Ok(())
            }
        }
    }
}
