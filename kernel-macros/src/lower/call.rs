//! Calls: of instances, closures, constructors and intrinsics.

use super::moves::Moves;
use super::place::{At, Place};
use super::{Lowerer, Val};
use crate::failure::Result;
use crate::infer::tree::{Expr, Kind};
use crate::program::{Def, LIBRARY};
use crate::types::{Head, Instance, Ty};
use kernel_ir::intrinsic::Intrinsic;
use kernel_ir::invalid::{RuntimeCall, RuntimeKind};
use kernel_ir::ir::{Op, SlotSpace, Type, Unroll, Value};

impl<'a> Lowerer<'_, '_, 'a> {
    pub(super) fn call_expr(&mut self, callee: &Expr<'a>, args: &[Expr<'a>], result: &Ty) -> Result<Val> {
        let written = &callee.ty;
        let mut callee = match callee.kind {
            Kind::Function => Place::holding(self.ty(&callee.ty)?, Val::unit()),
            _ => self.place(callee, false)?,
        };
        let is_consumed = self.needs_drop(&callee.ty)? && self.moves().call_consumes(written)?;
        while let Head::Ref(_) = callee.ty.head {
            callee = Place::behind(callee.ty.args[0].clone(), &self.read(&callee)?);
        }
        if callee.ty.head == Head::FnPtr {
            // An argument may assign to it.
            callee = Place::holding(callee.ty.clone(), self.read(&callee)?);
        }
        if let Some(spec) = self.ptx_spec(&callee.ty, args) {
            return self.ptx(&spec, &args[1], result);
        }
        // A count may call functions, as in `TAPS.len()`, and nothing is inlined yet.
        if let (Head::Fn(def), [count]) = (callee.ty.head, args)
            && def.unit == LIBRARY
            && self.program.name(def) == "unroll_by"
            && let Some(count) = self.evaluated(count)
        {
            return self.unroll(callee.ty.args.first(), count.values());
        }
        if !is_consumed {
            let values = self.with_operands(|this| this.arguments(args))?;
            return self.call_place(callee, values, result);
        }
        let (closure, values) = self.with_operands(|this| {
            let closure = this.take(&callee)?;
            Ok((this.own_here(callee.ty, closure)?, this.arguments(args)?))
        })?;
        let value = self.call_place(closure.clone(), values, result)?;
        if !self.program.is_once(&closure.ty, self.site)? {
            self.drop_place(&closure)?;
        }
        Ok(value)
    }

    fn moves(&self) -> Moves<'_, 'a> {
        Moves { program: self.program, owner: self.def, typed: self.typed, args: self.args, site: self.site }
    }

    fn arguments(&mut self, args: &[Expr<'a>]) -> Result<Vec<Val>> {
        let mut values = Vec::with_capacity(args.len() + 1);
        for arg in args {
            values.push(match self.hold(arg)? {
                value @ Val::ReadOnly(_) => self.owned(value, &self.ty(&arg.ty)?)?,
                value => value,
            });
        }
        Ok(values)
    }

    pub(super) fn call_place(&mut self, callee: Place, mut values: Vec<Val>, result: &Ty) -> Result<Val> {
        match callee.ty.head {
            _ if !self.builder.is_live() => Ok(Val::unit()),
            Head::Fn(def) => self.call(def, callee.ty.args.clone(), values, result),
            Head::Constructor(_, variant) => {
                Ok(self.assemble(&*self.layout(result)?, variant, (0..).zip(values).collect()))
            }
            Head::Closure(..) => {
                values.insert(0, self.borrow(&callee)?);
                self.call_instance(callee.ty, &values, result)
            }
            Head::FnPtr => self.call_pointer(&callee, values, result),
            _ => Err(self.site.puzzle("this cannot be called")),
        }
    }

    pub(super) fn call_library(
        &mut self,
        path: &'static str,
        generics: Vec<Ty>,
        args: Vec<Val>,
        result: &Ty,
    ) -> Result<Val> {
        self.call(self.program.library(path), generics, args, result)
    }

    /// Calls an operator's method. Each of `args` is the trait's argument at the same position, or a reference.
    pub(super) fn call_trait(
        &mut self,
        (of, name): (&'static str, &str),
        generics: Vec<Ty>,
        args: Vec<Val>,
        result: &Ty,
    ) -> Result<Val> {
        let method = self.program.member(self.program.library(of), name).expect("the library declares it");
        let args = args
            .into_iter()
            .zip(&generics)
            .map(|(value, ty)| self.owned(value, ty))
            .collect::<Result<_>>()?;
        self.call(method, generics, args, result)
    }

    fn call(&mut self, def: Def, generics: Vec<Ty>, args: Vec<Val>, result: &Ty) -> Result<Val> {
        match self.program.instance(def, generics, self.site)? {
            Instance::Clone(ty) => self.duplicate(&Place::behind(ty, &args[0])),
            Instance::Item(def, generics)
                if def.unit == LIBRARY && self.program.function(def).is_some_and(|f| f.body.is_none()) =>
            {
                self.intrinsic(self.program.name(def), &generics, &args, result)
            }
            Instance::Item(def, generics) => match self.program.function(def).and_then(|f| f.symbol.as_ref())
            {
                Some(symbol) => self.call_foreign(def, symbol, &args, result),
                None if self.program.function(def).is_some_and(|function| function.body.is_none()) => {
                    let call =
                        RuntimeCall { kind: RuntimeKind::HostFunction, name: self.program.name(def).into() };
                    self.runtime_calls(&[(self.site.node, call)], false);
                    Ok(Val::unit())
                }
                None => self.call_instance(Ty::new(Head::Fn(def), generics), &args, result),
            },
        }
    }

    pub(super) fn call_instance(&mut self, instance: Ty, args: &[Val], result: &Ty) -> Result<Val> {
        let (id, layout) = (self.output.request(instance, self.id, self.site)?, self.layout(result)?);
        let destination = layout.scalars.is_none().then(|| self.slot(&layout, SlotSpace::Local));
        let args = args.iter().flat_map(Val::values).copied().chain(destination).collect();
        let results = self.b().push(Op::Call(id), args, &layout.scalar_types());
        Ok(destination.map_or(Val::Scalars(results), Val::Owned))
    }

    /// `clone` for a type that has it built in. Its parts may have impls of their own.
    fn duplicate(&mut self, place: &Place) -> Result<Val> {
        fn is_bitwise(ty: &Ty) -> bool {
            match ty.head {
                Head::Adt(_) | Head::Closure(..) => false,
                Head::Tuple | Head::Array => ty.args.iter().all(is_bitwise),
                _ => true,
            }
        }
        match place.ty.head {
            _ if is_bitwise(&place.ty) => self.read(place),
            Head::Array
                if self.layout(&place.ty)?.size == 0 && self.program.is_copy(&place.ty, self.site) =>
            {
                self.read(place)
            }
            Head::Adt(_) => {
                let source = self.borrow(place)?;
                self.call_trait(
                    ("core::clone::Clone", "clone"),
                    vec![place.ty.clone()],
                    vec![source],
                    &place.ty,
                )
            }
            Head::Array => {
                let ((first, _), element) = (self.elements(place), &place.ty.args[0]);
                self.fill(&place.ty, &mut |this, index| {
                    let at = At::Memory(this.element(first, index, element)?);
                    this.duplicate(&Place::new(element.clone(), at))
                })
            }
            _ => {
                let layout = self.layout(&place.ty)?;
                let part = |index| {
                    let field = self.field(place, 0, index)?;
                    Ok((index, self.duplicate(&field)?))
                };
                let fields = (0..layout.variants[0].len() as u32).map(part).collect::<Result<_>>()?;
                Ok(self.assemble(&layout, 0, fields))
            }
        }
    }

    fn intrinsic(&mut self, name: &str, generics: &[Ty], args: &[Val], result: &Ty) -> Result<Val> {
        let values: Vec<_> = args.iter().flat_map(Val::values).copied().collect();
        let value = match name {
            "size_of" => self.usize(self.rustc_layout(&generics[0], false)?.size),
            "align_of" => self.usize(self.rustc_layout(&generics[0], false)?.align.into()),
            "size_of_val" => self.size_behind(&generics[0], &values)?,
            "is_zero_sized" => {
                self.builder.constant(Type::Bool, (self.layout(&generics[0])?.size == 0).into())
            }
            "is_copy" => {
                let is_copy =
                    self.program.is_copy(&generics[0], self.site) && !self.needs_drop(&generics[0])?;
                self.builder.constant(Type::Bool, is_copy.into())
            }
            "needs_drop" => {
                self.builder.constant(Type::Bool, self.program.needs_drop(&generics[0], self.site)?.into())
            }
            "drop_glue" => return self.drop_glue(&generics[0], &args[0]).map(|()| Val::unit()),
            "read" => return self.read(&Place::behind(generics[0].clone(), &args[0])),
            "write" => {
                return self
                    .write(&Place::behind(generics[0].clone(), &args[0]), &args[1])
                    .map(|()| Val::unit());
            }
            "type_id" => self.type_id(&generics[0])?,
            "address" => self.op(Intrinsic::Cast, &values, Type::U64),
            "dispatch" => return self.dispatch(&generics[0], values[0], &args[1], result),
            "string_bytes" => return self.string_bytes(values[0], result),
            "string_index" => values[0],
            "transmute" => return self.transmute(&args[0], &generics[0], result),
            "uninit" | "unreachable" => return Ok(self.undefined(&*self.layout(result)?)),
            "discriminant" => self.discriminant(&Place::behind(generics[0].clone(), &args[0]), Type::I128)?,
            "fast_math" => self.builder.constant(Type::Bool, self.output.module.options.fast_math.into()),
            "unroll" | "unroll_by" => return self.unroll(generics.first(), &values),
            "slice_len" => values[1],
            "slice_from_parts" => return Ok(Val::Scalars(values)),
            "offset" => self.element(values[0], values[1], &generics[0])?,
            "shared" => {
                let what = format!("shared memory cannot hold `{}`", self.program.show(&generics[0]));
                self.program.check_writable(&generics[0], &what, self.site)?;
                self.cleared_shared(&*self.layout(&generics[0])?)
            }
            "sent_bytes" => {
                let what = format!("threads cannot exchange `{}`", self.program.show(&generics[0]));
                self.program.check_sendable(&generics[0], &what, self.site)?;
                self.usize(self.layout(&generics[0])?.size)
            }
            "takes_any_bytes" => {
                let does = self.program.check_writable(&generics[0], "", self.site).is_ok();
                self.builder.constant(Type::Bool, does.into())
            }
            "scratch" => self.slot(&*self.layout(&generics[0])?, SlotSpace::Shared),
            _ => {
                let intrinsic = Intrinsic::named(name)
                    .ok_or_else(|| self.site.puzzle(format!("`{name}` has no body")))?;
                match self.layout(result)?.scalar_types()[..] {
                    [ty] => self.op(intrinsic, &values, ty),
                    ref types => {
                        return Ok(Val::Scalars(self.b().push(Op::Intrinsic(intrinsic), values, types)));
                    }
                }
            }
        };
        Ok(Val::one(value))
    }

    fn unroll(&mut self, count_type: Option<&Ty>, count: &[Value]) -> Result<Val> {
        let function = self.builder.function();
        let number = count.first().filter(|&&count| function.ty(count).is_int());
        let unroll = match (count_type, number.and_then(|&count| function.constant(count))) {
            (None, _) => Unroll::Fully,
            (_, Some(count @ 1..=1024)) => Unroll::By(count as u32),
            _ => {
                return Err(self.site.refuse(
                    "the count of `#[unroll]` must be a constant from 1 to 1024",
                    "compute it from literals, consts and const parameters; `#[unroll(1)]` keeps the loop as it is",
                ));
            }
        };
        self.builder.unroll(unroll);
        Ok(Val::unit())
    }
}
