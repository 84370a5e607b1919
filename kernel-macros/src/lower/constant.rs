//! Consts and `const` blocks: evaluated once while compiling, and then used as scalars or tables.

use super::layout::scalar_type;
use super::{Lowerer, Output, Val, position_or_push, required};
use crate::failure::{Kind, Result, Site};
use crate::infer::Typed;
use crate::infer::tree::Expr;
use crate::program::{Def, LIBRARY, Program};
use crate::syntax::ast::Scalar;
use crate::types::{Head, Instance, Ty};
use kernel_ir::evaluate::{self, ErrorKind, Evaluation};
use kernel_ir::ir::{Builder, FuncId, Op, Table, TableId, Type, Value};
use std::rc::Rc;

pub enum Constant {
    Scalars(Vec<u128>),
    /// A value that stays in memory.
    Bytes(Vec<u8>),
    /// With the length if it is to a slice.
    Reference {
        target: Target,
        len: Option<u64>,
    },
    /// It holds references inside, so a kernel builds it where it uses it.
    Computed,
}

/// What a const refers to.
pub enum Target {
    Table(Table),
    Static { def: Def, offset: u64 },
}

impl<'a> Program<'a> {
    /// The bits of a const that is used as a length, a const argument or a discriminant of type `ty`.
    pub fn scalar_const(&self, def: Def, ty: &Ty) -> Result<u128> {
        self.typed(def, Some(ty))?;
        match &*self.constant(def, Vec::new())? {
            Constant::Scalars(bits) if bits.len() == 1 => Ok(bits[0]),
            _ => Err(self.site(def).puzzle("expected a number")),
        }
    }

    pub fn discriminants(&self, def: Def) -> Result<Vec<i128>> {
        let mut values: Vec<i128> = Vec::new();
        for (index, variant) in self.adt(def).variants.iter().enumerate() {
            let next =
                values.last().filter(|_| variant.discriminant.is_none()).map(|last| last.wrapping_add(1));
            values.push(next.map_or_else(|| self.discriminant(def, index), Ok)?);
        }
        Ok(values)
    }

    /// It evaluates no other variant's than it counts on from, since those may be written in terms of this one.
    pub(super) fn discriminant(&self, def: Def, index: usize) -> Result<i128> {
        let adt = self.adt(def);
        let scalar = adt.discriminant.unwrap_or(Scalar::Isize);
        let mut earlier = adt.variants[..=index].iter().rev().zip(0..);
        let Some((item, steps)) = earlier.find_map(|(variant, steps)| Some((variant.discriminant?, steps)))
        else {
            return Ok(index as i128);
        };
        let (bits, ty) = (self.scalar_const(def.sibling(item), &Ty::scalar(scalar))?, scalar_type(scalar));
        Ok((if ty.is_signed() { ty.sign_extend(bits) } else { bits as i128 }).wrapping_add(steps))
    }

    /// The value of a const that is not a trait's, or is a trait's default.
    pub fn constant(&self, def: Def, args: Vec<Ty>) -> Result<Rc<Constant>> {
        let instance = Ty::new(Head::Fn(def), args);
        self.lowered.constants.get(&instance, || {
            let typed = self.typed(def, None)?;
            self.nested(self.site(def), || self.evaluate(&instance, &typed, &typed.main.body).map(Rc::new))
        })
    }

    /// The value of a `const` block in `instance`, which is a [`Head::Fn`].
    pub(super) fn const_block(&self, instance: &Ty, index: u32) -> Result<Rc<Constant>> {
        let Head::Fn(def) = instance.head else { unreachable!("an instance is of a function or const") };
        self.lowered.const_blocks.get(&(instance.clone(), index), || {
            let typed = self.typed(def, None)?;
            let block = &typed.const_blocks[index as usize];
            self.nested(self.site(def), || self.evaluate(instance, &typed, block).map(Rc::new))
        })
    }

    pub(super) fn evaluate(&self, instance: &Ty, typed: &Typed<'a>, expr: &Expr<'a>) -> Result<Constant> {
        let Head::Fn(def) = instance.head else { unreachable!("an instance is of a function or const") };
        let site = self.site(def);
        let ty = self.normal(&typed.resolve(&expr.ty).subst(&instance.args), site)?;
        let layout = self.layout(&ty, site)?;
        let pointee = match ty.head {
            Head::Ref(_) if ty.args[0].head == Head::Slice => Some(self.layout(&ty.args[0].args[0], site)?),
            Head::Ref(_) if ty.args[0].head != Head::Str => Some(self.layout(&ty.args[0], site)?),
            _ => None,
        };
        let evaluated = Output::build(self, instance.clone(), |output| {
            let builder = Builder::new(self.name(def), &[], &layout.passed_as());
            let mut lowerer = Lowerer::new(output, FuncId(0), def, typed, &instance.args, builder);
            lowerer.scopes.in_const = true;
            let value = lowerer.body(&[], expr, std::iter::empty(), layout.clone(), None)?;
            Ok(lowerer.finish(value.values().to_vec()))
        })
        .and_then(|output| Ok((output.run(def)?, output)));
        if pointee.as_ref().unwrap_or(&layout).has_references {
            return required::panics(evaluated).map(|()| Constant::Computed);
        }
        let (evaluation, output) = evaluated?;
        output.check_addresses()?;
        Ok(match (pointee, &layout.scalars) {
            (Some(pointee), _) => {
                let len = evaluation.results.get(1).map(|&len| len as u64);
                let within = evaluation.table_at(evaluation.results[0]);
                let target = match within
                    .and_then(|(table, offset)| Some((output.statics.owner_of(table)?, offset)))
                {
                    Some((def, offset)) => Target::Static { def, offset },
                    None => Target::Table(Table {
                        bytes: bytes(&evaluation, pointee.size * len.unwrap_or(1), site)?,
                        align: pointee.align,
                    }),
                };
                Constant::Reference { target, len }
            }
            (None, Some(_)) => Constant::Scalars(evaluation.results),
            (None, None) => Constant::Bytes(bytes(&evaluation, layout.size, site)?),
        })
    }
}

impl Output<'_, '_> {
    /// Evaluates the first function, which is a const of `def`.
    fn run(&self, def: Def) -> Result<Evaluation> {
        let instance = &self.requests[0].instance;
        evaluate::run(&self.module, FuncId(0)).map_err(|error| {
            let place = self.module.locations.get(error.loc);
            let site = place.map_or(self.program.site(def), |place| self.origins[place.origin as usize]);
            let message = error.to_string();
            match error.kind {
                // The library checks its generic arguments this way.
                ErrorKind::Panic(_) if def.unit == LIBRARY => {
                    site.refuse(message, "change the type or the generic argument")
                }
                ErrorKind::Panic(_)
                | ErrorKind::KernelOnly(_)
                | ErrorKind::OutOfBounds
                | ErrorKind::Undefined(_) => {
                    let is_generic = !instance.args.is_empty();
                    let help = match is_generic {
                        true => format!(
                            "this const fails where {}: change that, or the const",
                            self.program.show_arguments(def, &instance.args)
                        ),
                        false => error.kind.help().into(),
                    };
                    site.fail(Kind::Unevaluable { message, help, is_generic })
                }
                _ => site.doubt(message, error.kind.help()),
            }
        })
    }
}

/// What the first result points to.
fn bytes(evaluation: &Evaluation, size: u64, site: Site) -> Result<Vec<u8>> {
    let byte = |offset: u64| {
        evaluation.load(evaluation.results[0] + u128::from(offset), Type::U8).map(|bits| bits as u8)
    };
    (0..size)
        .map(byte)
        .collect::<Option<_>>()
        .ok_or_else(|| site.puzzle("this const points outside its memory"))
}

impl<'a> Lowerer<'_, '_, 'a> {
    /// `expr` as a constant, if it is a scalar that depends on no variable.
    pub(super) fn evaluated(&mut self, expr: &Expr<'a>) -> Option<Val> {
        let Head::Scalar(scalar) = self.ty(&expr.ty).ok()?.head else { return None };
        let (ty, instance) = (scalar_type(scalar), Ty::new(Head::Fn(self.def), self.args.to_vec()));
        let output = Output::build(self.program, instance, |output| {
            let builder = Builder::new(self.program.name(self.def), &[], &[ty]);
            let mut lowerer = Lowerer::new(output, FuncId(0), self.def, self.typed, self.args, builder);
            let value = lowerer.terminated(expr)?;
            Ok(lowerer.finish(value.values().to_vec()))
        });
        let bits = *evaluate::run(&output.ok()?.module, FuncId(0)).ok()?.results.first()?;
        Some(Val::one(self.builder.constant(ty, bits)))
    }

    pub(super) fn constant(&mut self, def: Def, args: Vec<Ty>, ty: &Ty) -> Result<Val> {
        let Instance::Item(def, args) = self.program.instance(def, args, self.site)? else {
            unreachable!("not a method")
        };
        let constant =
            self.program.constant(def, args.clone()).map_err(|it| it.used_at(self.site, self.args))?;
        if self.program.is_static(def) {
            match &*constant {
                Constant::Bytes(_) => {
                    return Ok(Val::ReadOnly(self.static_address(def)?.expect("it has bytes")));
                }
                Constant::Computed => self.output.statics.note_rebuilt(def, self.site),
                Constant::Scalars(_) | Constant::Reference { .. } => {}
            }
        }
        match self.materialize(&constant, ty)? {
            Some(value) => Ok(value),
            None => self.call_instance(Ty::new(Head::Fn(def), args), &[], ty),
        }
    }

    pub(super) fn const_block(&mut self, index: u32, ty: &Ty) -> Result<Val> {
        let constant = self.program.const_block(&Ty::new(Head::Fn(self.def), self.args.to_vec()), index)?;
        match self.materialize(&constant, ty)? {
            Some(value) => Ok(value),
            None => self.in_const(|this| this.value(&this.typed.const_blocks[index as usize])),
        }
    }

    /// `None` for [`Constant::Computed`].
    pub(super) fn materialize(&mut self, constant: &Constant, ty: &Ty) -> Result<Option<Val>> {
        let layout = self.layout(ty)?;
        Ok(Some(match constant {
            Constant::Scalars(bits) => {
                let scalars = layout.scalar_types().into_iter().zip(bits);
                Val::Scalars(scalars.map(|(ty, &bits)| self.builder.constant(ty, bits)).collect())
            }
            Constant::Bytes(bytes) => {
                let table = Val::ReadOnly(self.table(bytes.clone(), layout.align));
                if layout.has_cells { self.owned(table, ty)? } else { table }
            }
            Constant::Reference { target, len } => {
                let address = match target {
                    Target::Table(table) => self.table(table.bytes.clone(), table.align),
                    &Target::Static { def, offset } => {
                        let start = self.static_address(def)?.expect("it had a table in the const");
                        self.offset(start, offset)
                    }
                };
                Val::Scalars([address].into_iter().chain(len.map(|len| self.usize(len))).collect())
            }
            Constant::Computed => return Ok(None),
        }))
    }

    pub(super) fn table(&mut self, bytes: Vec<u8>, align: u32) -> Value {
        let id = TableId(position_or_push(&mut self.output.module.tables, Table { bytes, align }));
        self.b().value(Op::Table(id), Vec::new(), Type::Ptr)
    }
}
