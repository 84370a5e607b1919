//! Literals, places, aggregates and casts.

use super::tree::{Expr, Kind};
use super::{Checker, Expect, boolean};
use crate::failure::{self, Result};
use crate::program::{Def, LIBRARY};
use crate::resolve::ScopeRef;
use crate::syntax::ast::{self, ExprKind, Literal, Namespace, Node, Scalar};
use crate::types::{Head, Ty, VarKind};

pub(super) type Checked<'a> = Result<(Ty, Kind<'a>)>;

impl<'a> Checker<'_, 'a> {
    pub(super) fn expr(&mut self, expr: &'a ast::Expr, expect: Expect) -> Expr<'a> {
        self.solver.site = self.site(expr.node);
        let (ty, kind) = self.unchecked(expr, expect).unwrap_or_else(|failure| {
            self.fail_at(expr.node, failure);
            (Ty::leaf(Head::Error), Kind::Function)
        });
        self.diverges |= self.solver.shallow(&ty).head == Head::Never;
        Expr { node: expr.node, ty, kind }
    }

    pub(super) fn operand(&mut self, expr: &'a ast::Expr) -> Box<Expr<'a>> {
        Box::new(self.expr(expr, Expect::Nothing))
    }

    fn unchecked(&mut self, expr: &'a ast::Expr, expect: Expect) -> Checked<'a> {
        let node = expr.node;
        match &expr.kind {
            ExprKind::Literal(literal) => Ok((self.literal(literal, expect), Kind::Literal(literal))),
            ExprKind::Local(local) => match &self.locals[*local as usize] {
                Some(ty) => {
                    self.host.mentioned.push(*local);
                    Ok((ty.clone(), Kind::Local(*local)))
                }
                None => Err(self.site(node).puzzle("this local has no type")),
            },
            ExprKind::Path(path) => self.value_path(path),
            ExprKind::Tuple(fields) => Ok(self.tuple(fields, expect)),
            ExprKind::Array(elements) => self.array(elements, expect),
            ExprKind::Repeat(element, len) => self.repeat(element, len, expect),
            ExprKind::Struct(path, fields, base) => self.record(path, fields, base.as_deref(), expect),
            ExprKind::Field(scope, base, name) => self.field(*scope, base, name),
            ExprKind::Index(base, index) => self.index(base, index, node),
            ExprKind::Deref(pointer) => {
                let pointer = self.operand(pointer);
                let ty = self.known(&pointer.ty, node)?;
                let target =
                    if ty.is_pointer() { Some(ty.args[0].clone()) } else { self.deref_target(&ty, node) };
                let unseen = || self.site(node).unseen(format!("impl for `{}: Deref`", self.show(&ty)));
                Ok((target.ok_or_else(unseen)?, Kind::Deref(pointer)))
            }
            ExprKind::Borrow { mutable, raw, place } => Ok(self.borrow(*mutable, *raw, place, expect)),
            ExprKind::Neg(operand) => self.unary("core::ops::Neg", Kind::Neg, operand, expect),
            ExprKind::Not(operand) => self.unary("core::ops::Not", Kind::Not, operand, expect),
            ExprKind::Binary(op, left, right) => {
                let (ty, left, right) = self.binary(*op, false, left, right, node)?;
                Ok((ty, Kind::Binary(*op, left, right)))
            }
            ExprKind::Assign(Some(op), place, value) => {
                let (_, place, value) = self.binary(*op, true, place, value, node)?;
                Ok((Ty::unit(), Kind::Assign(Some(*op), place, value)))
            }
            ExprKind::Assign(None, place, value) => {
                let place = self.operand(place);
                let value = Box::new(self.coerced(value, &place.ty));
                Ok((Ty::unit(), Kind::Assign(None, place, value)))
            }
            ExprKind::And(left, right) => Ok(self.lazy(Kind::And, left, right)),
            ExprKind::Or(left, right) => Ok(self.lazy(Kind::Or, left, right)),
            ExprKind::Cast(operand, ty) => self.cast(operand, ty),
            ExprKind::Call(callee, args) => self.call(callee, args, expect),
            ExprKind::Method(scope, method, args) => self.method_call(*scope, method, args, expect, node),
            ExprKind::Closure { by_move, params, result, body } => {
                self.closure(*by_move, params, result, body, expect)
            }
            ExprKind::Block(label, stmts, tail) => self.block(*label, stmts, tail.as_deref(), expect, node),
            ExprKind::Const(block) => {
                let diverges = self.diverges;
                let block = self.expr(block, expect);
                self.diverges = diverges;
                let ty = block.ty.clone();
                self.const_blocks.push(block);
                Ok((ty, Kind::ConstBlock(self.const_blocks.len() as u32 - 1)))
            }
            ExprKind::If(condition, then, otherwise) => {
                self.branch(condition, then, otherwise.as_deref(), expect)
            }
            ExprKind::Let(pat, value) => {
                let value = self.operand(value);
                Ok((boolean(), Kind::Let(Box::new(self.pattern(pat, &value.ty)), value)))
            }
            ExprKind::Match(value, arms) => self.choice(value, arms, expect),
            ExprKind::Loop(label, body) => Ok(self.repetition(*label, body, expect)),
            ExprKind::Break(label, value) => self.leave(*label, value.as_deref(), node),
            ExprKind::Continue(label) => Ok((Ty::leaf(Head::Never), Kind::Continue(*label))),
            ExprKind::Return(value) => {
                let value = self.carried(value.as_deref(), &self.result.clone(), node)?;
                Ok((Ty::leaf(Head::Never), Kind::Return(value)))
            }
            ExprKind::Fault(template, args) => {
                let args = args.iter().map(|arg| self.expr(arg, Expect::Nothing)).collect();
                Ok((Ty::leaf(Head::Never), Kind::Fault(template, args)))
            }
            ExprKind::Print(template, args) => {
                let args = args.iter().map(|arg| self.expr(arg, Expect::Nothing)).collect();
                Ok((Ty::leaf(Head::Tuple), Kind::Print(template, args)))
            }
            ExprKind::Host(needs, name, args) => self.host_macro(*needs, name, args.as_deref(), node),
            ExprKind::Invalid => Err(self.site(node).fail(failure::Kind::Echo)),
        }
    }

    /// The expected type, if its head is known.
    pub(super) fn expected(&mut self, expect: Expect) -> Option<Ty> {
        let (Expect::Type(ty) | Expect::Hint(ty)) = expect else { return None };
        Some(self.head(ty)).filter(|ty| self.solver.var_kind(ty).is_none())
    }

    fn literal(&mut self, literal: &Literal, expect: Expect) -> Ty {
        let kind = match literal {
            Literal::Int(_, Some(scalar)) | Literal::Float(_, Some(scalar)) => return Ty::scalar(*scalar),
            Literal::Str(_) => return Ty::leaf(Head::Str).wrap(Head::Ref(false)),
            Literal::Bytes(bytes) => {
                let len = Ty::leaf(Head::Value(bytes.len() as u128));
                return Ty::new(Head::Array, vec![Ty::scalar(Scalar::U8), len]).wrap(Head::Ref(false));
            }
            Literal::Int(..) => VarKind::Int,
            Literal::Float(..) => VarKind::Float,
        };
        match (self.expected(expect).map(|ty| ty.head), kind) {
            (Some(Head::Scalar(Scalar::Char)), VarKind::Int) => Ty::scalar(Scalar::U8),
            (Some(Head::Ptr(_)), VarKind::Int) => Ty::scalar(Scalar::Usize),
            (Some(Head::Scalar(scalar)), _) if kind.admits(scalar) => Ty::scalar(scalar),
            _ => self.solver.var(kind),
        }
    }

    fn tuple(&mut self, fields: &'a [ast::Expr], expect: Expect) -> (Ty, Kind<'a>) {
        let expected =
            self.expected(expect).filter(|ty| ty.head == Head::Tuple && ty.args.len() == fields.len());
        let check = |(index, field): (u32, _)| match &expected {
            Some(tuple) => (index, self.steered(field, &tuple.args[index as usize])),
            None => (index, self.expr(field, Expect::Nothing)),
        };
        let fields: Vec<_> = (0..).zip(fields).map(check).collect();
        (
            Ty::new(Head::Tuple, fields.iter().map(|field| field.1.ty.clone()).collect()),
            Kind::Build(0, fields, None),
        )
    }

    fn expected_element(&mut self, expect: Expect) -> Ty {
        let expected = self.expected(expect).filter(|ty| matches!(ty.head, Head::Array | Head::Slice));
        expected.map_or_else(|| self.var(), |ty| ty.args[0].clone())
    }

    fn array(&mut self, elements: &'a [ast::Expr], expect: Expect) -> Checked<'a> {
        let wanted = self.expected_element(expect);
        let mut elements: Vec<_> =
            elements.iter().map(|element| self.expr(element, Expect::Type(&wanted))).collect();
        let element = self.merge(elements.iter_mut().collect(), Expect::Type(&wanted))?;
        let element = if element.head == Head::Never { wanted } else { element };
        let len = Ty::leaf(Head::Value(elements.len() as u128));
        Ok((Ty::new(Head::Array, vec![element, len]), Kind::Build(0, (0..).zip(elements).collect(), None)))
    }

    fn repeat(&mut self, element: &'a ast::Expr, len: &ast::Type, expect: Expect) -> Checked<'a> {
        let (wanted, len) = (self.expected_element(expect), self.written(|written| written.length(len))?);
        let element = self.steered(element, &wanted);
        Ok((Ty::new(Head::Array, vec![element.ty.clone(), len]), Kind::Repeat(Box::new(element))))
    }

    fn record(
        &mut self,
        path: &ast::Path,
        fields: &'a [(String, ast::Expr)],
        base: Option<&'a ast::Expr>,
        expect: Expect,
    ) -> Checked<'a> {
        let (ty, variant) = self.variant_path(path, Namespace::Type)?;
        let declared = fields.iter().map(|field| self.field_of(&ty, variant, &field.0, field.1.node));
        let (indices, types): (Vec<u32>, Vec<Ty>) = declared.collect::<Result<Vec<_>>>()?.into_iter().unzip();
        let values: Vec<_> = fields.iter().map(|field| &field.1).collect();
        let values = self.arguments(&values, &types, &ty, expect, false);
        let base = base.map(|base| Box::new(self.coerced(base, &ty)));
        Ok((ty, Kind::Build(variant, indices.into_iter().zip(values).collect(), base)))
    }

    /// The position and type of a field of a struct, a variant or a tuple.
    pub(super) fn field_of(&mut self, ty: &Ty, variant: u32, name: &str, node: Node) -> Result<(u32, Ty)> {
        let found = match ty.head {
            Head::Tuple => {
                name.parse().ok().and_then(|index: u32| Some((index, ty.args.get(index as usize)?.clone())))
            }
            Head::Adt(def) => {
                let types = self.program.fields(def, variant)?;
                let index =
                    self.program.adt(def).variants[variant as usize].fields.iter().position(|f| f.0 == name);
                index.map(|index| (index as u32, self.solver.normalize(&types[index].subst(&ty.args))))
            }
            _ => None,
        };
        found.ok_or_else(|| self.site(node).puzzle(format!("no field `{name}`")))
    }

    fn field(&mut self, scope: ast::ScopeId, base: &'a ast::Expr, name: &str) -> Checked<'a> {
        let mut base = self.expr(base, Expect::Nothing);
        for (index, step) in self.autoderef(&base.ty, base.node)?.into_iter().enumerate() {
            base = if index == 0 { base } else { step_down(base, &step) };
            let has_fields = match step.head {
                Head::Adt(def) => !self.program.adt(def).is_enum && self.can_see_field(def, name, scope),
                head => head == Head::Tuple,
            };
            if has_fields && let Ok((index, ty)) = self.field_of(&step, 0, name, base.node) {
                return Ok((ty, Kind::Field(Box::new(base), index)));
            }
        }
        Err(self.site(base.node).unseen(format!("field `{name}` for `{}`", self.show(&base.ty))))
    }

    /// rustc passes over a private field, and goes on to what the struct dereferences to.
    fn can_see_field(&self, def: Def, name: &str, scope: ast::ScopeId) -> bool {
        let variant = &self.program.adt(def).variants[0];
        let visibility =
            variant.fields.iter().position(|field| field.0 == name).and_then(|at| variant.visibilities[at]);
        let at = ScopeRef { unit: self.owner.unit, scope };
        at.unit == LIBRARY || self.program.can_see(at, def.unit, visibility)
    }

    fn index(&mut self, base: &'a ast::Expr, index: &'a ast::Expr, node: Node) -> Checked<'a> {
        let (mut base, index) = (self.expr(base, Expect::Nothing), self.operand(index));
        let position = self.head(&index.ty);
        let by_position = position.head == Head::Scalar(Scalar::Usize)
            || self.solver.var_kind(&position) == Some(VarKind::Int);
        for (depth, step) in self.autoderef(&base.ty, node)?.into_iter().enumerate() {
            base = if depth == 0 { base } else { step_down(base, &step) };
            if by_position && matches!(step.head, Head::Array | Head::Slice) {
                self.equate(&Ty::scalar(Scalar::Usize), &position, node)?;
                return Ok((step.args[0].clone(), Kind::Index(Box::new(base), index)));
            }
            if step.head == Head::Str {
                return Err(self
                    .site(node)
                    .refuse("device code cannot slice a string", "slice its `as_bytes()`"));
            }
            if matches!(step.head, Head::Ref(_)) {
                continue;
            }
            let wanted = self.var();
            let predicate = Ty::new(
                Head::Trait(self.program.library("core::ops::Index")),
                vec![step.clone(), wanted.clone()],
            );
            if self.solver.might(&predicate) {
                self.solver.require(&predicate);
                let index = Box::new(
                    self.coerce(*index, &wanted).map_err(|index| self.mismatch(&wanted, &index.ty, node))?,
                );
                return Ok((
                    self.project("core::ops::Index", vec![step, wanted], "Output", node),
                    Kind::Index(Box::new(base), index),
                ));
            }
        }
        Err(self.site(node).unseen(format!("impl for `{}: Index`", self.show(&base.ty))))
    }

    fn borrow(&mut self, mutable: bool, raw: bool, place: &'a ast::Expr, expect: Expect) -> (Ty, Kind<'a>) {
        let pointee = self.expected(expect).filter(|ty| ty.is_pointer()).map(|ty| self.head(&ty.args[0]));
        let expect = match (&pointee, expect) {
            (Some(ty), Expect::Type(_)) if !ty.is_unsized() => Expect::Type(ty),
            (Some(ty), _) if ty.is_unsized() => Expect::Hint(ty),
            _ => Expect::Nothing,
        };
        let place = self.expr(place, expect);
        let ty = place.ty.wrap(if raw { Head::Ptr(mutable) } else { Head::Ref(mutable) });
        self.note_borrow(&place);
        (ty, Kind::Borrow(mutable, Box::new(place)))
    }

    pub(super) fn note_borrow(&mut self, place: &Expr) {
        if let Some((local, _)) = place.variable() {
            self.borrowed[local as usize] = true;
        }
    }

    fn cast(&mut self, operand: &'a ast::Expr, ty: &ast::Type) -> Checked<'a> {
        let to = self.ty(ty)?;
        let mut operand = self.expr(operand, Expect::Hint(&to));
        let from = self.head(&operand.ty);
        if matches!(from.head, Head::Ref(_) | Head::Never) || to.head == Head::FnPtr {
            operand = self.coerce(operand, &to).unwrap_or_else(|unchanged| *unchanged);
        } else if to.has_var() {
            self.open_casts.push((from, to.clone()));
        }
        Ok((to, Kind::Cast(Box::new(operand))))
    }
}

/// Takes a place one step along [`Checker::autoderef`].
pub(super) fn step_down<'a>(place: Expr<'a>, to: &Ty) -> Expr<'a> {
    place.wrap(to.clone(), Kind::Deref)
}
