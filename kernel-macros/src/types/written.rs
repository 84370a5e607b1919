//! From types and bounds as they are written to what they mean.

use super::{Head, Ty};
use crate::failure::{Kind, Result, Site};
use crate::program::{Def, Program};
use crate::resolve::Res;
use crate::syntax::ast::{ItemKind, Namespace, Path, Scalar, Segment, Start, Type};
use kernel_ir::invalid::{RuntimeCall, RuntimeKind};

/// Reads the types written in one item.
pub struct Written<'p, 'a> {
    pub program: &'p Program<'a>,
    pub owner: Def,
    /// Gives the type for a `_`.
    pub infer: &'p mut dyn FnMut() -> Ty,
}

impl<'a> Program<'a> {
    /// Reads types outside any body, where `_` is rustc's error to report.
    pub fn written<T>(&self, owner: Def, read: impl FnOnce(&mut Written<'_, 'a>) -> Result<T>) -> Result<T> {
        // An impl's flaw matters once it is chosen. Until then, it must be found.
        if !matches!(self.item(owner).kind, ItemKind::Impl { .. }) {
            self.check(owner)?;
        }
        let infer = &mut || Ty::leaf(Head::Error);
        self.nested(self.site(owner), || read(&mut Written { program: self, owner, infer }))
    }

    pub fn trait_def(&self, unit: u32, path: &Path) -> Result<Def> {
        match self.resolve(unit, path, Namespace::Type)?.res {
            Res::Item(def) if self.is_trait(def) => Ok(def),
            _ => Err(Site { unit, node: path.node }.puzzle("expected a trait")),
        }
    }

    /// Whether a bound names a trait of `std` that the library lacks. Only rustc has a use for it.
    fn is_beyond(&self, unit: u32, bound: &Path) -> bool {
        self.trait_def(unit, bound).is_err_and(|failure| matches!(*failure.kind, Kind::Runtime(_)))
    }

    /// Whether a trait or one of its supertraits has a member of this name.
    fn inherits(&self, of: Def, name: &str) -> Result<bool> {
        self.nested(self.site(of), || {
            let mut found = self.member(of, name).is_some();
            for (_, bound) in self.item(of).generics.bounds.iter().filter(|bound| is_param(&bound.0, 0)) {
                found = found
                    || !self.is_beyond(of.unit, bound)
                        && self.inherits(self.trait_def(of.unit, bound)?, name)?;
            }
            Ok(found)
        })
    }

    /// The associated type `name` of a trait predicate's trait, or of one of its supertraits.
    pub fn associated(&self, predicate: &Ty, name: &str) -> Result<Option<Ty>> {
        let Head::Trait(of) = predicate.head else { return Ok(None) };
        if let Some(member) = self.member(of, name) {
            return Ok(Some(Ty::new(Head::Projection(member), predicate.args.clone())));
        }
        Ok(self.written(of, |written| written.of_param(0, name))?.map(|ty| ty.subst(&predicate.args)))
    }
}

fn is_param(ty: &Type, index: u32) -> bool {
    matches!(ty, Type::Path(Path { start: Start::Param(i), segments, .. }) if *i == index && segments.is_empty())
}

impl Written<'_, '_> {
    fn site(&self, node: u32) -> Site {
        Site { unit: self.owner.unit, node }
    }

    pub fn ty(&mut self, ty: &Type) -> Result<Ty> {
        Ok(match ty {
            Type::Path(path) => self.path(path, path.segments.len(), false)?,
            Type::Ref(mutable, inner) => self.ty(inner)?.wrap(Head::Ref(*mutable)),
            Type::Ptr(mutable, inner) => self.ty(inner)?.wrap(Head::Ptr(*mutable)),
            Type::Slice(element) => self.ty(element)?.wrap(Head::Slice),
            Type::Array(element, len) => Ty::new(Head::Array, vec![self.ty(element)?, self.length(len)?]),
            Type::Tuple(fields) => {
                Ty::new(Head::Tuple, fields.iter().map(|ty| self.ty(ty)).collect::<Result<_>>()?)
            }
            Type::Never => Ty::leaf(Head::Never),
            Type::Infer => (self.infer)(),
            Type::Opaque(item) => {
                let def = self.owner.sibling(*item);
                Ty::new(Head::Opaque(def), Ty::params(self.program.arity(def)))
            }
            Type::FnPtr(params, result) => Ty::new(Head::FnPtr, vec![self.ty(params)?, self.ty(result)?]),
            Type::Value(_) | Type::Const(_) | Type::Bounded(_) => {
                return Err(self.program.site(self.owner).puzzle("expected a type"));
            }
            Type::Dynamic(node, name) => {
                let call = RuntimeCall { kind: RuntimeKind::Dynamic, name: name.clone() };
                return Err(self.site(*node).fail(Kind::Runtime(call)));
            }
        })
    }

    pub fn length(&mut self, len: &Type) -> Result<Ty> {
        self.value(len, &Ty::scalar(Scalar::Usize))
    }

    /// A const argument of type `of`.
    fn value(&mut self, arg: &Type, of: &Ty) -> Result<Ty> {
        let def = match arg {
            Type::Value(bits) => return Ok(Ty::leaf(Head::Value(*bits))),
            Type::Const(item) => self.owner.sibling(*item),
            Type::Path(path @ Path { start: Start::Scope | Start::Extern, .. }) => {
                match self.program.resolve(self.owner.unit, path, Namespace::Value)?.res {
                    Res::Item(def) => def,
                    _ => return Err(self.site(path.node).puzzle("expected a const")),
                }
            }
            _ => return self.ty(arg),
        };
        Ok(Ty::leaf(Head::Value(self.program.scalar_const(def, of)?)))
    }

    /// Adds the arguments for `def`'s own parameters to `args`. In an expression, missing ones are inferred.
    pub fn args(
        &mut self,
        def: Def,
        written: &[Type],
        mut args: Vec<Ty>,
        in_expression: bool,
    ) -> Result<Vec<Ty>> {
        let (program, given) = (self.program, args.len());
        for index in given..program.arity(def) {
            let (declarer, param) = program.param(def, index as u32).expect("below the arity");
            let const_type =
                param.const_type.as_ref().map(|ty| program.written(declarer, |w| w.ty(ty))).transpose()?;
            let read = |reader: &mut Written, ty| match &const_type {
                Some(of) => reader.value(ty, of),
                None => reader.ty(ty),
            };
            let default = param.default.as_ref().filter(|_| !in_expression || !written.is_empty());
            args.push(match (written.get(index - given), default) {
                (Some(arg), _) => read(self, arg)?,
                (None, Some(default)) => {
                    program.written(declarer, |reader| read(reader, default))?.subst(&args)
                }
                (None, None) => (self.infer)(),
            });
        }
        Ok(args)
    }

    /// The type that the first `len` segments of `path` name.
    pub fn path(&mut self, path: &Path, len: usize, in_expression: bool) -> Result<Ty> {
        let (program, site) = (self.program, self.site(path.node));
        let mut rest = &path.segments[..len];
        let mut ty = match &path.start {
            Start::Param(index) => Ty::leaf(Head::Param(*index)),
            Start::SelfOf(item) => {
                let def = self.owner.sibling(*item);
                let member = match rest.first() {
                    Some(first) => program.associated(&program.declared(def)?, &first.name)?,
                    None => None,
                };
                match member {
                    Some(member) => {
                        let projection = self.with_own_args(&member, &rest[0], in_expression)?;
                        rest = &rest[1..];
                        projection
                    }
                    None => program.self_type(def)?,
                }
            }
            Start::Qualified(ty, None) => self.ty(ty)?,
            Start::Qualified(ty, Some(of)) => {
                let (ty, (first, after)) =
                    (self.ty(ty)?, rest.split_first().ok_or_else(|| site.puzzle("no name"))?);
                rest = after;
                let predicate = self.trait_ref(ty, of)?;
                let member = program
                    .associated(&predicate, &first.name)?
                    .ok_or_else(|| site.puzzle("no such associated type"))?;
                self.with_own_args(&member, first, in_expression)?
            }
            Start::Scope | Start::Extern | Start::Library => {
                let ns = if len == path.segments.len() { Namespace::Type } else { Namespace::Value };
                let resolved = program.resolve(self.owner.unit, path, ns)?;
                let used = (path.segments.len() - resolved.rest).min(len);
                rest = &rest[used..];
                self.named(site, &resolved.res, &path.segments[used.saturating_sub(1)], in_expression)?
            }
        };
        for segment in rest {
            let found =
                if let Head::Param(index) = ty.head { self.of_param(index, &segment.name)? } else { None };
            let member =
                found.ok_or_else(|| site.puzzle(format!("no associated type `{}`", segment.name)))?;
            ty = self.with_own_args(&member, segment, in_expression)?;
        }
        Ok(ty)
    }

    /// Adds the arguments of a generic associated type to those of its trait.
    fn with_own_args(&mut self, projection: &Ty, segment: &Segment, in_expression: bool) -> Result<Ty> {
        let Head::Projection(def) = projection.head else {
            unreachable!("an associated type is a projection")
        };
        Ok(Ty::new(projection.head, self.args(def, &segment.args, projection.args.clone(), in_expression)?))
    }

    pub fn named(&mut self, site: Site, res: &Res, segment: &Segment, in_expression: bool) -> Result<Ty> {
        match *res {
            Res::Scalar(scalar) => Ok(Ty::scalar(scalar)),
            Res::Str => Ok(Ty::leaf(Head::Str)),
            Res::Item(def) | Res::Variant(def, _)
                if matches!(self.program.item(def).kind, ItemKind::Adt(_) | ItemKind::Alias { .. }) =>
            {
                let args = self.args(def, &segment.args, Vec::new(), in_expression)?;
                Ok(self.program.declared(def)?.subst(&args))
            }
            _ => Err(site.puzzle("expected a type")),
        }
    }

    /// `T::name`, from the bounds on the parameter.
    fn of_param(&mut self, index: u32, name: &str) -> Result<Option<Ty>> {
        let (program, mut item) = (self.program, Some(self.owner));
        while let Some(def) = item {
            if index == 0
                && program.is_trait(def)
                && let Some(member) = program.member(def, name)
            {
                return Ok(Some(Ty::new(Head::Projection(member), Ty::params(program.arity(def)))));
            }
            for (_, bound) in
                program.item(def).generics.bounds.iter().filter(|bound| is_param(&bound.0, index))
            {
                if !program.is_beyond(def.unit, bound)
                    && program.inherits(program.trait_def(def.unit, bound)?, name)?
                {
                    let param = Ty::leaf(Head::Param(index));
                    return program.associated(&program.written(def, |w| w.trait_ref(param, bound))?, name);
                }
            }
            item = program.parent(def);
        }
        Ok(None)
    }

    pub fn trait_ref(&mut self, ty: Ty, path: &Path) -> Result<Ty> {
        let def = self.program.trait_def(self.owner.unit, path)?;
        let written = path.segments.last().map_or(&[][..], |last| &last.args);
        Ok(Ty::new(Head::Trait(def), self.args(def, written, vec![ty], false)?))
    }

    /// Adds the predicates that `ty: path` stands for.
    pub fn bound(&mut self, ty: Ty, path: &Path, predicates: &mut Vec<Ty>) -> Result<()> {
        if self.program.is_beyond(self.owner.unit, path) {
            return Ok(());
        }
        let predicate = self.trait_ref(ty, path)?;
        predicates.push(predicate.clone());
        for (member, value) in path.segments.last().map_or(&[][..], |last| &last.bindings) {
            let name = &member.name;
            let projection = self.program.associated(&predicate, name)?;
            let projection =
                projection.ok_or_else(|| self.site(path.node).puzzle(format!("no type `{name}`")))?;
            let projection = self.with_own_args(&projection, member, false)?;
            match value {
                Type::Bounded(bounds) => {
                    bounds.iter().try_for_each(|bound| self.bound(projection.clone(), bound, predicates))?
                }
                _ => predicates.push(Ty::new(Head::Equals, vec![projection, self.ty(value)?])),
            }
        }
        Ok(())
    }
}
