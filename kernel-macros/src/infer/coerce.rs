//! Coercions, and the chain of types that a place dereferences to.

use super::expr::step_down;
use super::tree::{Expr, Kind};
use super::{Checker, Expect};
use crate::failure::{self, Result};
use crate::syntax::ast::{self, Node};
use crate::types::{Head, Ty, VarKind};

/// Only a cycle of `Deref` impls goes on for longer.
const MAX_DEREFS: usize = 64;

impl<'a> Checker<'_, 'a> {
    /// Checks an expression that must come to have the type `to`.
    pub(super) fn coerced(&mut self, expr: &'a ast::Expr, to: &Ty) -> Expr<'a> {
        let expr = self.expr(expr, Expect::Type(to));
        self.demand(expr, to)
    }

    /// Checks an expression, and coerces it to `to` if it can be.
    pub(super) fn steered(&mut self, expr: &'a ast::Expr, to: &Ty) -> Expr<'a> {
        let expr = self.expr(expr, Expect::Type(to));
        self.coerce(expr, to).unwrap_or_else(|unchanged| *unchanged)
    }

    pub(super) fn demand(&mut self, expr: Expr<'a>, to: &Ty) -> Expr<'a> {
        self.coerce(expr, to).unwrap_or_else(|expr| {
            let failure = self.cannot_coerce(&expr, to);
            self.solver.failures.push(failure);
            *expr
        })
    }

    fn cannot_coerce(&self, expr: &Expr, to: &Ty) -> failure::Failure {
        let ends_in = |ty, tail: Head| {
            let pointer = self.solver.resolve(ty);
            let record =
                pointer.args.first().filter(|it| pointer.is_pointer() && matches!(it.head, Head::Adt(_)));
            record.is_some_and(|record| record.args.iter().any(|arg| arg.head == tail))
        };
        if ends_in(&expr.ty, Head::Array) && ends_in(to, Head::Slice) {
            return self.site(expr.node).doubt(
                "device code cannot turn an array inside a struct into a slice",
                "keep a reference to the slice in the struct, or make the length a const parameter",
            );
        }
        self.mismatch(to, &expr.ty, expr.node)
    }

    /// Gives the expression back unchanged if it cannot be coerced.
    pub(super) fn coerce(
        &mut self,
        mut expr: Expr<'a>,
        to: &Ty,
    ) -> std::result::Result<Expr<'a>, Box<Expr<'a>>> {
        let from = self.head(&expr.ty);
        if from.head == Head::Never {
            return Ok(expr.wrap(to.clone(), Kind::Never));
        }
        if from.is_function() && self.head(to).head == Head::FnPtr {
            let fits = self.pointer_type(&from).is_ok_and(|pointer| self.solver.unify(&pointer, to));
            return if fits { Ok(expr.wrap(to.clone(), Kind::Cast)) } else { Err(Box::new(expr)) };
        }
        let to = if from.is_pointer() { self.head(to) } else { to.clone() };
        let (Head::Ref(mutable) | Head::Ptr(mutable), true) = (to.head, from.is_pointer()) else {
            return if self.solver.unify(&from, &to) { Ok(expr) } else { Err(Box::new(expr)) };
        };
        // Either may be an associated type that is yet to be looked up, and so would take any type.
        let (pointee, wanted) = (self.head(&from.args[0]), self.head(&to.args[0]));
        if self.solver.unify(&pointee, &wanted) {
            expr = self.reborrowed(expr);
            expr.ty = to;
            return Ok(expr);
        }
        let mut steps = self.autoderef(&pointee, expr.node).unwrap_or_default();
        let Some(last) = steps.iter().position(|step| self.solver.unify(step, &wanted)) else {
            return Err(Box::new(expr));
        };
        steps.truncate(last + 1);
        Ok(steps.iter().fold(expr, step_down).wrap(to, |place| Kind::Borrow(mutable, place)))
    }

    /// Writes out that a `&mut` is reborrowed and not moved, where that decides which `Fn` traits a closure has.
    pub(super) fn reborrowed(&self, expr: Expr<'a>) -> Expr<'a> {
        if !self.in_closure {
            return expr;
        }
        let ty = self.solver.shallow(&expr.ty);
        if ty.head != Head::Ref(true) || expr.variable().is_none() {
            return expr;
        }
        step_down(expr, &ty.args[0]).wrap(ty, |place| Kind::Borrow(true, place))
    }

    /// Coerces the values of branches or elements to one type. That is `!` if none of them finishes.
    pub(super) fn merge(&mut self, mut exprs: Vec<&mut Expr<'a>>, expect: Expect) -> Result<Ty> {
        let mut types: Vec<Ty> = exprs.iter().map(|expr| self.head(&expr.ty)).collect();
        types.retain(|ty| ty.head != Head::Never);
        let Some(first) = types.first() else { return Ok(Ty::leaf(Head::Never)) };
        let mut target = first.clone();
        if first.is_pointer() {
            let expected =
                self.expected(expect).filter(|ty| ty.is_pointer() && matches!(expect, Expect::Type(_)));
            let fits_all = |to: &Ty| self.all_coerce(&types, to, exprs[0].node);
            target =
                expected.into_iter().chain(types.iter().take(8).cloned()).find(fits_all).unwrap_or(target);
        } else {
            if first.is_function() && self.need_pointers(&types, expect) {
                target = self.pointer_type(first)?;
            }
            if let Expect::Type(expected) = expect {
                self.solver.unify(expected, &target);
            }
        }
        for expr in &mut exprs {
            let placeholder = Expr { node: expr.node, ty: target.clone(), kind: Kind::Function };
            let coerced = self.coerce(std::mem::replace(*expr, placeholder), &target);
            **expr = coerced.map_err(|expr| self.cannot_coerce(&expr, &target))?;
        }
        Ok(target)
    }

    /// Whether functions meet only as pointers.
    fn need_pointers(&mut self, types: &[Ty], expect: Expect) -> bool {
        self.expected(expect).is_some_and(|ty| ty.head == Head::FnPtr)
            || !self.solver.probe(|solver| types.iter().all(|ty| solver.unify(ty, &types[0])))
    }

    fn pointer_type(&mut self, function: &Ty) -> Result<Ty> {
        let signature = self.solver.callable(function)?.expect("a function has a signature");
        Ok(Ty::new(Head::FnPtr, vec![Ty::new(Head::Tuple, signature.params), signature.result]))
    }

    fn all_coerce(&mut self, types: &[Ty], to: &Ty, node: Node) -> bool {
        types.iter().all(|from| {
            let weakens = match (from.head, to.head) {
                (Head::Ref(had), Head::Ref(wanted) | Head::Ptr(wanted))
                | (Head::Ptr(had), Head::Ptr(wanted)) => had || !wanted,
                _ => return true,
            };
            let steps = self.autoderef(&from.args[0], node).unwrap_or_else(|_| vec![to.args[0].clone()]);
            weakens && steps.iter().any(|step| self.solver.probe(|solver| solver.unify(step, &to.args[0])))
        })
    }

    /// `ty`, then each type that it dereferences to, and after an array its slice.
    pub(super) fn autoderef(&mut self, ty: &Ty, node: Node) -> Result<Vec<Ty>> {
        let mut steps = vec![self.known(ty, node)?];
        while let Some(last) = steps.last().filter(|_| steps.len() < MAX_DEREFS).cloned() {
            let next = match last.head {
                Head::Ref(_) => Some(last.args[0].clone()),
                Head::Array => Some(last.args[0].wrap(Head::Slice)),
                Head::Adt(_) | Head::Param(_) | Head::Projection(_) | Head::Opaque(_)
                    if self.has_known_target(&last) =>
                {
                    self.deref_target(&last, node)
                }
                _ => None,
            };
            let Some(next) = next.map(|next| self.head(&next)) else { break };
            if next.head == Head::Error {
                return Err(self.site(node).fail(failure::Kind::Echo));
            }
            if self.solver.var_kind(&next) == Some(VarKind::Any) {
                break;
            }
            steps.push(next);
        }
        Ok(steps)
    }

    /// While several impls of `Deref` may fit, none may turn out to, so nothing is to be required of `ty`.
    fn has_known_target(&mut self, ty: &Ty) -> bool {
        if !self.solver.resolve(ty).has_var() {
            return true;
        }
        self.solver.solve();
        let target = self.program.member(self.program.library("core::ops::Deref"), "Target");
        let target = ty.wrap(Head::Projection(target.expect("the library declares it")));
        self.solver.may_hold(|solver| {
            let target = solver.normalize(&target);
            solver.solve();
            solver.var_kind(&solver.shallow(&target)) != Some(VarKind::Any)
        })
    }

    pub(super) fn deref_target(&mut self, ty: &Ty, node: Node) -> Option<Ty> {
        let predicate = ty.wrap(Head::Trait(self.program.library("core::ops::Deref")));
        self.solver
            .might(&predicate)
            .then(|| self.project("core::ops::Deref", vec![ty.clone()], "Target", node))
    }
}
