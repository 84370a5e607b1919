//! What a closure captures.
//!
//! While a closure lives, nothing else changes what it reads. So a copy serves as well as Rust's shared borrow,
//! and stays in registers. Only arrays, cells, and what the closure changes or borrows, are captured by address.

use super::place::Place;
use super::{Lowerer, Val};
use crate::failure::{Result, Site};
use crate::infer::Typed;
use crate::infer::tree::{Expr, Function, Kind, Pat, Stmt};
use crate::program::Program;
use crate::syntax::ast::LocalId;
use crate::types::{Head, Ty};
use kernel_ir::ir::Value;
use std::rc::Rc;

pub struct Capture {
    local: LocalId,
    /// The fields that lead from the local to what is captured.
    path: Vec<u32>,
    ty: Ty,
    by_address: bool,
}

impl Capture {
    pub fn stored_as(&self) -> Ty {
        if self.by_address { self.ty.wrap(Head::Ref(false)) } else { self.ty.clone() }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Read,
    /// Its address is taken.
    Borrow,
    /// A copy or a move, as the type has it.
    Take,
    Change,
}

struct Use {
    local: LocalId,
    path: Vec<u32>,
    ty: Ty,
    mode: Mode,
}

impl Program<'_> {
    pub(super) fn captures(&self, closure: &Ty, site: Site) -> Result<Rc<[Capture]>> {
        self.lowered.captures.get(closure, || {
            let Head::Closure(owner, index) = closure.head else { unreachable!("only a closure captures") };
            let typed = self.typed(owner, None)?;
            let source = &typed.closures[index as usize];
            let mut finder = Finder { program: self, typed: &typed, own: Vec::new(), uses: Vec::new() };
            finder.function(&source.function);
            let instance = |ty: &Ty| self.normal(&typed.resolve(ty).subst(&closure.args[2..]), site);
            let within =
                |inner: &Use, outer: &Use| inner.local == outer.local && inner.path.starts_with(&outer.path);
            let mut captures: Vec<Capture> = Vec::new();
            for whole in &finder.uses {
                let is_part = finder
                    .uses
                    .iter()
                    .any(|other| within(whole, other) && other.path.len() < whole.path.len());
                if is_part
                    || captures.iter().any(|known| known.local == whole.local && known.path == whole.path)
                {
                    continue;
                }
                let (ty, uses) =
                    (instance(&whole.ty)?, || finder.uses.iter().filter(|part| within(part, whole)));
                let changed =
                    typed.mutable[whole.local as usize] && uses().any(|part| part.mode == Mode::Change);
                let addressed = changed
                    || ty.head == Head::Array
                    || uses().any(|part| part.mode == Mode::Borrow)
                    || self.layout(&ty, site)?.has_cells;
                let is_moved = || {
                    uses().any(|part| part.mode == Mode::Take && part.path == whole.path)
                        && !self.is_copy(&ty, site)
                };
                let by_address = !source.by_move && addressed && !is_moved();
                captures.push(Capture { local: whole.local, path: whole.path.clone(), ty, by_address });
            }
            Ok(captures.into())
        })
    }
}

impl Lowerer<'_, '_, '_> {
    pub(super) fn make_closure(&mut self, ty: &Ty) -> Result<Val> {
        let mut fields = Vec::new();
        for (index, capture) in (0..).zip(self.program.captures(ty, self.site)?.iter()) {
            let place = self.variable(capture.local, &capture.path)?;
            fields.push((index, if capture.by_address { self.borrow(&place)? } else { self.read(&place)? }));
        }
        Ok(self.assemble(&*self.layout(ty)?, 0, fields))
    }

    /// Makes the captures of the closure at `address` stand for their locals.
    pub(super) fn open_captures(&mut self, ty: &Ty, address: Value) -> Result<()> {
        let closure = Place::holding(ty.clone(), Val::Owned(address));
        for (index, capture) in (0..).zip(self.program.captures(ty, self.site)?.iter()) {
            let field = self.field(&closure, 0, index)?;
            let place = if capture.by_address {
                Place::behind(capture.ty.clone(), &self.read(&field)?)
            } else {
                field
            };
            self.captured.push((capture.local, capture.path.clone(), place));
        }
        Ok(())
    }
}

/// Finds a closure's uses of the locals around it.
struct Finder<'t, 'a> {
    program: &'t Program<'a>,
    typed: &'t Typed<'a>,
    /// The locals that the closure itself declares.
    own: Vec<LocalId>,
    uses: Vec<Use>,
}

impl Finder<'_, '_> {
    fn function(&mut self, function: &Function) {
        function.params.iter().for_each(|pat| self.declare(pat));
        self.take(&function.body);
    }

    fn declare(&mut self, pat: &Pat) {
        self.own.extend(pat.bindings().iter().map(|binding| binding.0));
    }

    fn matched(&mut self, value: &Expr, pat: &Pat) {
        self.declare(pat);
        let mode = match pat {
            Pat::Bind { by_ref: None, .. } => Mode::Take,
            _ if pat.borrows_mutably() => Mode::Change,
            _ => Mode::Read,
        };
        self.expr(value, mode);
    }

    /// Whether `expr` lies in a union or a packed struct, which is captured whole.
    fn is_inseparable(&self, expr: &Expr) -> bool {
        let Kind::Field(base, _) = &expr.kind else { return false };
        let adt = if let Head::Adt(def) = self.typed.resolve(&base.ty).head {
            Some(self.program.adt(def))
        } else {
            None
        };
        adt.is_some_and(|adt| adt.is_union || adt.packed.is_some()) || self.is_inseparable(base)
    }

    fn take(&mut self, expr: &Expr) {
        self.expr(expr, Mode::Take);
    }

    fn take_all<'e, 'a: 'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr<'a>>) {
        exprs.into_iter().for_each(|expr| self.take(expr));
    }

    fn expr(&mut self, expr: &Expr, mode: Mode) {
        if let Some((local, path)) = expr.variable().filter(|_| !self.is_inseparable(expr)) {
            if !self.own.contains(&local) {
                self.uses.push(Use { local, path, ty: expr.ty.clone(), mode });
            }
            return;
        }
        let in_place = if mode == Mode::Change { mode } else { Mode::Borrow };
        match &expr.kind {
            Kind::Literal(_)
            | Kind::Local(_)
            | Kind::Const(..)
            | Kind::ConstBlock(_)
            | Kind::ConstParam(_)
            | Kind::Function
            | Kind::Continue(_) => {}
            Kind::Field(base, _) if mode == Mode::Take && self.is_inseparable(expr) => {
                self.expr(base, Mode::Read)
            }
            Kind::Field(base, _) => self.expr(base, mode),
            Kind::Deref(base) if self.typed.resolve(&base.ty).is_pointer() => self.expr(base, Mode::Read),
            Kind::Deref(base) => self.expr(base, in_place),
            Kind::Index(base, index) => {
                self.expr(base, in_place);
                self.take(index);
            }
            Kind::Borrow(mutable, place) => {
                self.expr(place, if *mutable { Mode::Change } else { Mode::Borrow })
            }
            Kind::Assign(_, place, value) => {
                self.expr(place, Mode::Change);
                self.take(value);
            }
            Kind::Binary(op, left, right) if op.compares() => {
                [left, right].into_iter().for_each(|side| self.expr(side, Mode::Read))
            }
            Kind::Binary(_, left, right) | Kind::And(left, right) | Kind::Or(left, right) => {
                self.take_all([&**left, right])
            }
            Kind::Repeat(only)
            | Kind::Never(only)
            | Kind::Neg(only)
            | Kind::Not(only)
            | Kind::Cast(only)
            | Kind::Loop(_, only) => self.take(only),
            Kind::Break(_, value) | Kind::Return(value) => self.take_all(value.as_deref()),
            Kind::Runtime { .. } => {}
            Kind::Fault(_, args) | Kind::Print(_, args) => self.take_all(args),
            Kind::Build(_, fields, base) => {
                self.take_all(fields.iter().map(|field| &field.1));
                base.iter().for_each(|base| self.expr(base, Mode::Read));
            }
            Kind::Call(callee, args) => {
                self.expr(callee, Mode::Change);
                self.take_all(args);
            }
            Kind::If(condition, then, otherwise) => {
                self.take_all([&**condition, then].into_iter().chain(otherwise.as_deref()))
            }
            Kind::Let(pat, value) => self.matched(value, pat),
            Kind::Match(value, arms) => {
                self.expr(
                    value,
                    if arms.iter().any(|arm| arm.pat.borrows_mutably()) { Mode::Change } else { Mode::Read },
                );
                for arm in arms {
                    self.declare(&arm.pat);
                    self.take_all(arm.guard.iter().chain([&arm.body]));
                }
            }
            Kind::Block(_, stmts, tail) => {
                stmts.iter().for_each(|stmt| self.statement(stmt));
                self.take_all(tail.as_deref());
            }
            Kind::Closure(index) => {
                let (inner, first) = (&self.typed.closures[*index as usize], self.uses.len());
                self.function(&inner.function);
                self.uses[first..]
                    .iter_mut()
                    .filter(|_| inner.by_move)
                    .for_each(|copied| copied.mode = Mode::Take);
            }
        }
    }

    fn statement(&mut self, stmt: &Stmt) {
        match stmt {
            Stmt::Expr(expr) => self.take(expr),
            Stmt::Declare(locals) => self.own.extend(locals.iter().map(|local| local.0)),
            Stmt::Let { pat, init, otherwise } => {
                self.matched(init, pat);
                self.take_all(otherwise.as_deref());
            }
        }
    }
}
