//! Calls and closures.

use super::expr::{Checked, step_down};
use super::tree::{Closure, Expr, Kind};
use super::{Checker, Expect};
use crate::failure::Result;
use crate::program::LIBRARY;
use crate::syntax::ast::{self, ExprKind, Node, ScopeId, Segment};
use crate::types::{Head, Signature, Ty, VarKind};

impl<'a> Checker<'_, 'a> {
    pub(super) fn call(
        &mut self,
        callee: &'a ast::Expr,
        args: &'a [ast::Expr],
        expect: Expect,
    ) -> Checked<'a> {
        let mut callee = self.expr(callee, Expect::Nothing);
        if args.len() == 3
            && matches!(callee.ty.head, Head::Fn(def) if self.program.built_in(def) == "_mm_shuffle_ps")
        {
            callee.ty = Ty::leaf(Head::Fn(self.program.library("core::arch::lanes::shuffle")));
        }
        for (depth, step) in self.autoderef(&callee.ty, callee.node)?.into_iter().enumerate() {
            callee = if depth == 0 { callee } else { step_down(callee, &step) };
            if let Some(signature) = self.signature_of(&step, callee.node)? {
                let args =
                    self.call_arguments(args, &signature.params, &signature.result, expect, callee.node)?;
                return Ok((signature.result, Kind::Call(Box::new(callee), args)));
            }
        }
        Err(self.site(callee.node).puzzle("this cannot be called"))
    }

    fn signature_of(&mut self, ty: &Ty, node: Node) -> Result<Option<Signature>> {
        if let Some(signature) = self.solver.callable(ty)? {
            return Ok(Some(signature));
        }
        let (ty, once) = (self.solver.resolve(ty), Head::Trait(self.program.library("core::ops::FnOnce")));
        let bounds = self.solver.bounds_for(&ty)?;
        let Some(bound) = bounds.iter().find(|bound| bound.head == once && bound.args[0] == ty) else {
            return Ok(None);
        };
        let params = if self.solver.assumed.contains(bound) {
            bound.args[1].clone()
        } else {
            self.solver.normalize(&bound.args[1])
        };
        let result = self.project("core::ops::FnOnce", vec![ty, params.clone()], "Output", node);
        Ok(Some(Signature { params: params.args.clone(), result }))
    }

    pub(super) fn method_call(
        &mut self,
        scope: ScopeId,
        method: &Segment,
        args: &'a [ast::Expr],
        expect: Expect,
        node: Node,
    ) -> Checked<'a> {
        let receiver = self.expr(&args[0], Expect::Nothing);
        let (receiver, member) = self.find_method(receiver, scope, &method.name, node)?;
        let ty = Ty::new(Head::Fn(member.def), self.instantiate(member.def, member.args, method, node)?);
        let signature = self.solver.callable(&ty)?.expect("a method is a function");
        self.equate(&signature.params[0], &receiver.ty, node)?;
        let mut all = vec![receiver];
        all.extend(self.call_arguments(
            &args[1..],
            &signature.params[1..],
            &signature.result,
            expect,
            node,
        )?);
        Ok((signature.result, Kind::Call(Box::new(Expr { node, ty, kind: Kind::Function }), all)))
    }

    fn call_arguments(
        &mut self,
        args: &'a [ast::Expr],
        params: &[Ty],
        result: &Ty,
        expect: Expect,
        node: Node,
    ) -> Result<Vec<Expr<'a>>> {
        if args.len() != params.len() {
            return Err(self.site(node).puzzle(format!("expected {} arguments", params.len())));
        }
        Ok(self.arguments(&args.iter().collect::<Vec<_>>(), params, result, expect, true))
    }

    /// Checks arguments or fields. What is expected of the result steers them, but does not bind them.
    pub(super) fn arguments(
        &mut self,
        args: &[&'a ast::Expr],
        params: &[Ty],
        result: &Ty,
        expect: Expect,
        closures_last: bool,
    ) -> Vec<Expr<'a>> {
        let hints = match expect {
            Expect::Type(expected) if result.has_var() && !args.is_empty() => {
                self.solver.solve();
                self.solver.probe(|solver| {
                    let fits = solver.unify(result, expected);
                    // Another variable is no hint, and lacks the bounds that wait for this one.
                    let hint = |param: &Ty| match solver.resolve(param) {
                        open if solver.var_kind(&open) == Some(VarKind::Any) => param.clone(),
                        known => known,
                    };
                    fits.then(|| params.iter().map(hint).collect())
                })
            }
            _ => None,
        };
        let hints: Vec<Ty> = hints.unwrap_or_else(|| params.to_vec());
        let mut checked: Vec<Option<Expr>> = args.iter().map(|_| None).collect();
        for closures in [false, true] {
            for (index, &arg) in args.iter().enumerate() {
                if closures == (closures_last && matches!(arg.kind, ExprKind::Closure { .. })) {
                    let mut arg = self.expr(arg, Expect::Type(&hints[index]));
                    if hints[index] != params[index] {
                        arg = self.coerce(arg, &hints[index]).unwrap_or_else(|unchanged| *unchanged);
                    }
                    checked[index] = Some(self.demand(arg, &params[index]));
                }
            }
        }
        checked.into_iter().flatten().collect()
    }

    pub(super) fn closure(
        &mut self,
        by_move: bool,
        params: &'a [(ast::Pat, ast::Type)],
        result: &ast::Type,
        body: &'a ast::Expr,
        expect: Expect,
    ) -> Checked<'a> {
        let types = params.iter().map(|param| self.ty(&param.1)).collect::<Result<Vec<Ty>>>()?;
        let (tuple, result) = (Ty::new(Head::Tuple, types.clone()), self.ty(result)?);
        let expected_once = match expect {
            Expect::Type(expected) | Expect::Hint(expected) => {
                self.learn_signature(expected, &tuple, &result)
            }
            Expect::Nothing => None,
        };
        let outer = std::mem::replace(&mut self.in_closure, true);
        let function = self.function(params.iter().map(|param| &param.0).zip(&types), body, result.clone());
        self.in_closure = outer;
        self.closures.push(Closure { function, by_move, expected_once });
        let index = self.closures.len() as u32 - 1;
        let args = [tuple, result].into_iter().chain(Ty::params(self.program.arity(self.owner))).collect();
        Ok((Ty::new(Head::Closure(self.owner, index), args), Kind::Closure(index)))
    }

    /// Takes a closure's types from the function pointer or the `Fn` bounds that are waiting for it. Says whether
    /// those ask only for `FnOnce`, if there are any.
    fn learn_signature(&mut self, closure: &Ty, params: &Ty, result: &Ty) -> Option<bool> {
        self.solver.solve();
        let closure = self.solver.shallow(closure);
        if closure.head == Head::FnPtr {
            self.solver.unify(params, &closure.args[0]);
            self.solver.unify(result, &closure.args[1]);
            return None;
        }
        let mut pending: Vec<Ty> =
            self.solver.pending.iter().map(|obligation| obligation.predicate.clone()).collect();
        // A user's trait may have one of them as a supertrait.
        let is_users = |bound: &&Ty| {
            matches!(bound.head, Head::Trait(of) if of.unit != LIBRARY)
                && self.solver.shallow(&bound.args[0]) == closure
        };
        let implied = self.program.elaborate(pending.iter().filter(is_users).cloned().collect());
        pending
            .extend(implied.unwrap_or_default().iter().map(|bound| self.solver.normalize_predicate(bound)));
        let mut is_once = None;
        for predicate in pending {
            let bound = if predicate.head == Head::Equals { &predicate.args[0] } else { &predicate };
            let of = match bound.head {
                Head::Trait(of) => Some(of),
                Head::Projection(member) => self.program.parent(member),
                _ => None,
            };
            if of.is_some_and(|of| matches!(self.program.built_in(of), "Fn" | "FnMut" | "FnOnce"))
                && self.solver.shallow(&bound.args[0]) == closure
            {
                self.solver.unify(params, &bound.args[1]);
                if predicate.head == Head::Equals {
                    self.solver.unify(result, &predicate.args[1]);
                }
                let asks_once = of.is_some_and(|of| self.program.built_in(of) == "FnOnce");
                is_once = Some(asks_once && is_once != Some(false));
            }
        }
        is_once
    }
}
