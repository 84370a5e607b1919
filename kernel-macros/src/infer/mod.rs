//! Infers the types in a body, in the order in which rustc does, once for all instances.
//!
//! It checks only as much as it needs to infer: rustc judges whether the program is valid.

mod call;
mod coerce;
mod control;
mod expr;
mod host;
mod member;
mod missing;
mod operator;
mod path;
mod pattern;
pub mod tree;

pub use operator::operator_trait;
pub use tree::Typed;

use crate::failure::{Failure, Kind, Result, Site};
use crate::program::{Def, Program};
use crate::syntax::ast::{self, ItemId, LabelId, Node, Scalar};
use crate::types::{Head, Solver, Ty, VarKind, Written};
use std::rc::Rc;

/// What the context wants of an expression.
#[derive(Clone, Copy)]
enum Expect<'t> {
    Nothing,
    /// It will be coerced to this type.
    Type(&'t Ty),
    /// It will be cast or unsized to this type, which only literals and arrays take notice of.
    Hint(&'t Ty),
}

struct Checker<'p, 'a> {
    program: &'p Program<'a>,
    owner: Def,
    solver: Solver<'p, 'a>,
    locals: Vec<Option<Ty>>,
    mutable: Vec<bool>,
    borrowed: Vec<bool>,
    closures: Vec<tree::Closure<'a>>,
    const_blocks: Vec<tree::Expr<'a>>,
    mentions: Vec<(Node, Ty)>,
    hidden: Vec<(ItemId, Ty)>,
    host: host::HostCode,
    /// Casts to a type with a `_` in it: from what, and to what.
    open_casts: Vec<(Ty, Ty)>,
    /// What `return` takes.
    result: Ty,
    /// The enclosing loops and labelled blocks, their types, and whether anything breaks to them.
    breakable: Vec<(LabelId, Ty, bool)>,
    /// Whether the code so far in the innermost block cannot finish.
    diverges: bool,
    in_closure: bool,
}

impl<'a> Program<'a> {
    /// The typed body of a function or const. A const without a name takes the type `wanted`.
    pub fn typed(&self, def: Def, wanted: Option<&Ty>) -> Result<Rc<Typed<'a>>> {
        self.bodies.get(&def, || self.infer(def, wanted).map_err(|mut failures| failures.swap_remove(0)))
    }

    /// Fails with each failure in a body that is worth reporting.
    pub fn check_body(&self, def: Def) -> std::result::Result<(), Vec<Failure>> {
        let mut all = Vec::new();
        let first = self.bodies.get(&def, || {
            self.infer(def, None).map_err(|failures| {
                all = failures;
                all[0].clone()
            })
        });
        first.map(drop).map_err(|first| if all.is_empty() { vec![first] } else { all })
    }

    /// The type behind an `impl Trait` result, in terms of its function's parameters.
    pub fn hidden_type(&self, opaque: Def) -> Result<Ty> {
        let typed = self.typed(self.parent(opaque).expect("an opaque type has a function"), None)?;
        let hidden = typed.hidden.iter().find(|entry| entry.0 == opaque.item);
        hidden
            .map(|entry| typed.resolve(&entry.1))
            .ok_or_else(|| self.site(opaque).puzzle("no type behind this"))
    }

    fn infer(&self, def: Def, wanted: Option<&Ty>) -> std::result::Result<Rc<Typed<'a>>, Vec<Failure>> {
        let site = self.site(def);
        let body = self.body(def)?;
        let mut checker = Checker {
            program: self,
            owner: def,
            solver: Solver::new(self, site),
            locals: vec![None; body.locals as usize],
            mutable: vec![false; body.locals as usize],
            borrowed: vec![false; body.locals as usize],
            closures: Vec::new(),
            const_blocks: Vec::new(),
            mentions: Vec::new(),
            hidden: Vec::new(),
            host: Default::default(),
            open_casts: Vec::new(),
            result: Ty::unit(),
            breakable: Vec::new(),
            diverges: false,
            in_closure: false,
        };
        checker.solver.krate = self.krate(def);
        let main = self.nested(site, || checker.main(body, wanted)).map_err(|failure| vec![failure])?;
        let vars = checker.finish();
        let solver = checker.solver;
        if solver.failures.is_empty() {
            return Ok(Rc::new(Typed {
                main,
                closures: checker.closures,
                const_blocks: checker.const_blocks,
                mentions: checker.mentions,
                mutable: checker.mutable,
                borrowed: checker.borrowed,
                hidden: checker.hidden,
                vars,
            }));
        }
        // After one failure, only those that are certain are more than its echo.
        let is_certain = |failure: &&Failure| {
            matches!(*failure.kind, Kind::Refused { .. } | Kind::Unreadable { .. } | Kind::Runtime(_))
        };
        let certain: Vec<Failure> = solver.failures.iter().filter(is_certain).cloned().collect();
        let first = checker.host.first.unwrap_or_else(|| solver.failures[0].clone());
        Err(if certain.is_empty() { vec![first] } else { certain })
    }
}

impl<'a> Checker<'_, 'a> {
    fn main(&mut self, body: &'a ast::Body, wanted: Option<&Ty>) -> Result<tree::Function<'a>> {
        let (program, owner) = (self.program, self.owner);
        self.solver.assume(program.requirements(owner)?)?;
        let (params, result) = match wanted.filter(|_| program.name(owner).is_empty()) {
            Some(wanted) => (Vec::new(), wanted.clone()),
            None if program.function(owner).is_none() => (Vec::new(), program.declared(owner)?),
            None => {
                let signature = program.signature(owner)?;
                (signature.params.clone(), self.open_opaques(&signature.result))
            }
        };
        for (item, _) in self.hidden.clone() {
            for bound in program.predicates(owner.sibling(item))?.iter() {
                let bound = self.open_opaques(bound);
                self.solver.require(&bound);
            }
        }
        let params: Vec<Ty> = params.iter().map(|param| self.solver.normalize(param)).collect();
        let result = self.solver.normalize(&result);
        Ok(self.function(body.params.iter().zip(&params), &body.value, result))
    }

    /// Replaces the owner's `impl Trait` results by variables.
    fn open_opaques(&mut self, ty: &Ty) -> Ty {
        match ty.head {
            _ if !ty.has_alias() => ty.clone(),
            Head::Opaque(def) if self.program.parent(def) == Some(self.owner) => {
                if let Some((_, var)) = self.hidden.iter().find(|entry| entry.0 == def.item) {
                    return var.clone();
                }
                let var = self.var();
                self.hidden.push((def.item, var.clone()));
                // Its bounds may hold further ones, as in `impl Iterator<Item = impl Copy>`.
                for bound in self.program.predicates(def).iter().flat_map(|bounds| bounds.iter()) {
                    self.open_opaques(bound);
                }
                var
            }
            _ => ty.map(&mut |arg| self.open_opaques(arg)),
        }
    }

    /// Checks the parameters and body of a function or closure.
    fn function<'t>(
        &mut self,
        params: impl Iterator<Item = (&'a ast::Pat, &'t Ty)>,
        body: &'a ast::Expr,
        result: Ty,
    ) -> tree::Function<'a> {
        let params = params.map(|(pat, ty)| self.pattern(pat, ty)).collect();
        let outer = (std::mem::replace(&mut self.result, result.clone()), self.diverges);
        let body = self.coerced(body, &result);
        (self.result, self.diverges) = outer;
        tree::Function { params, body }
    }

    fn finish(&mut self) -> Vec<Ty> {
        self.solver.solve();
        for (from, to) in std::mem::take(&mut self.open_casts) {
            let to = self.solver.shallow(&to);
            let open = if to.is_pointer() { self.solver.shallow(&to.args[0]) } else { to.clone() };
            let from = self.solver.shallow(&from);
            if self.solver.var_kind(&open) == Some(VarKind::Any) {
                self.solver
                    .unify(&open, if to.is_pointer() && from.is_pointer() { &from.args[0] } else { &from });
            }
        }
        self.solver.solve();
        self.check_exposed();
        let vars = self.solver.finish();
        if let Some(stuck) = self.solver.pending.first() {
            let predicate = self.program.show(&stuck.predicate);
            self.solver
                .failures
                .push(stuck.site.puzzle(format!("cannot tell which impl proves `{predicate}`")));
        }
        vars
    }

    fn site(&self, node: Node) -> Site {
        Site { unit: self.owner.unit, node }
    }

    fn var(&mut self) -> Ty {
        self.solver.var(VarKind::Any)
    }

    /// Reads written types, with a variable for each `_`.
    fn written<T>(&mut self, read: impl FnOnce(&mut Written<'_, 'a>) -> Result<T>) -> Result<T> {
        read(&mut Written {
            program: self.program,
            owner: self.owner,
            infer: &mut || self.solver.var(VarKind::Any),
        })
    }

    fn ty(&mut self, ty: &ast::Type) -> Result<Ty> {
        let ty = self.written(|written| written.ty(ty))?;
        Ok(self.solver.normalize(&ty))
    }

    /// The head of `ty`, as far as it can be known by now.
    fn head(&mut self, ty: &Ty) -> Ty {
        let ty = self.solver.shallow(ty);
        if !matches!(ty.head, Head::Var(_)) {
            return ty;
        }
        self.solver.solve();
        self.solver.shallow(&ty)
    }

    /// As [`Checker::head`], where inference cannot go on without it.
    fn known(&mut self, ty: &Ty, node: Node) -> Result<Ty> {
        let ty = self.head(ty);
        match (ty.head, self.solver.var_kind(&ty)) {
            (Head::Error, _) => Err(self.site(node).fail(Kind::Echo)),
            (_, Some(VarKind::Any)) => Err(self.site(node).puzzle("the type of this must be known here")),
            _ => Ok(ty),
        }
    }

    fn equate(&mut self, wanted: &Ty, found: &Ty, node: Node) -> Result<()> {
        if self.solver.unify(wanted, found) { Ok(()) } else { Err(self.mismatch(wanted, found, node)) }
    }

    fn mismatch(&self, wanted: &Ty, found: &Ty, node: Node) -> Failure {
        self.site(node).puzzle(format!("expected `{}`, found `{}`", self.show(wanted), self.show(found)))
    }

    fn show(&self, ty: &Ty) -> String {
        self.program.show(&self.solver.resolve(ty))
    }

    /// Requires a trait of the library for `args`, and gives one of its associated types.
    fn project(&mut self, of: &'static str, args: Vec<Ty>, name: &str, node: Node) -> Ty {
        let member = self.program.member(self.program.library(of), name).expect("the library declares it");
        self.solver.site = self.site(node);
        self.solver.normalize(&Ty::new(Head::Projection(member), args))
    }
}

fn boolean() -> Ty {
    Ty::scalar(Scalar::Bool)
}
