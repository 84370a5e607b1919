//! Finds a closure's uses of the locals around it.

use crate::infer::Typed;
use crate::infer::tree::{Arm, Closure, Expr, Function, Kind, Pat, Stmt};
use crate::program::Program;
use crate::syntax::ast::LocalId;
use crate::types::Head;

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Read,
    /// Its address is taken.
    Borrow,
    /// A copy or a move, as the type has it.
    Take,
    Change,
}

/// What uses a place, where that may move from it.
#[derive(Clone, Copy)]
pub enum User<'t, 'a> {
    Value,
    Call,
    Pattern(&'t Pat<'a>),
    /// The `..base` of a struct.
    Update,
    Other,
}

pub struct Use<'t, 'a> {
    pub local: LocalId,
    /// The fields that lead from the local to `place`.
    pub path: Vec<u32>,
    pub place: &'t Expr<'a>,
    pub mode: Mode,
    pub user: User<'t, 'a>,
    /// It is in a further closure, which takes it by value.
    pub in_move_closure: bool,
}

pub fn of<'t, 'a>(
    program: &'t Program<'a>,
    typed: &'t Typed<'a>,
    closure: &'t Closure<'a>,
) -> Vec<Use<'t, 'a>> {
    let mut finder = Finder { program, typed, own: Vec::new(), uses: Vec::new() };
    finder.function(&closure.function);
    finder.uses
}

struct Finder<'t, 'a> {
    program: &'t Program<'a>,
    typed: &'t Typed<'a>,
    /// The locals that the closure itself declares.
    own: Vec<LocalId>,
    uses: Vec<Use<'t, 'a>>,
}

impl<'t, 'a> Finder<'t, 'a> {
    fn function(&mut self, function: &'t Function<'a>) {
        function.params.iter().for_each(|pat| self.declare(pat));
        self.take(&function.body);
    }

    fn declare(&mut self, pat: &Pat) {
        self.own.extend(pat.bindings().iter().map(|binding| binding.0));
    }

    fn matched(&mut self, value: &'t Expr<'a>, pat: &'t Pat<'a>) {
        self.declare(pat);
        let mode = match pat {
            Pat::Bind { by_ref: None, .. } => Mode::Take,
            _ if pat.borrows_mutably() => Mode::Change,
            _ => Mode::Read,
        };
        self.used_by(User::Pattern(pat), value, mode);
    }

    fn used_by(&mut self, user: User<'t, 'a>, expr: &'t Expr<'a>, mode: Mode) {
        self.expr(expr, mode);
        if let Some(last) = self.uses.last_mut().filter(|last| std::ptr::eq(last.place, expr)) {
            last.user = user;
        }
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

    fn take(&mut self, expr: &'t Expr<'a>) {
        self.expr(expr, Mode::Take);
    }

    fn take_all(&mut self, exprs: impl IntoIterator<Item = &'t Expr<'a>>) {
        exprs.into_iter().for_each(|expr| self.take(expr));
    }

    fn expr(&mut self, expr: &'t Expr<'a>, mode: Mode) {
        if let Some((local, path)) = expr.variable().filter(|_| !self.is_inseparable(expr)) {
            if !self.own.contains(&local) {
                let user = if mode == Mode::Take { User::Value } else { User::Other };
                self.uses.push(Use { local, path, place: expr, mode, user, in_move_closure: false });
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
                base.iter().for_each(|base| self.used_by(User::Update, base, Mode::Read));
            }
            Kind::Call(callee, args) => {
                self.used_by(User::Call, callee, Mode::Change);
                self.take_all(args);
            }
            Kind::If(condition, then, otherwise) => {
                self.take_all([&**condition, then].into_iter().chain(otherwise.as_deref()))
            }
            Kind::Let(pat, value) => self.matched(value, pat),
            Kind::Match(value, arms) => {
                let mode =
                    if arms.iter().any(|arm| arm.pat.borrows_mutably()) { Mode::Change } else { Mode::Read };
                if value.variable().is_some() {
                    // After a test, `_` adds nothing to what is captured.
                    let matters = |&(index, arm): &(usize, &Arm)| index == 0 || !matches!(arm.pat, Pat::Wild);
                    for (_, arm) in arms.iter().enumerate().filter(matters) {
                        self.used_by(User::Pattern(&arm.pat), value, mode);
                    }
                }
                if value.variable().is_none() || arms.is_empty() {
                    self.expr(value, mode);
                }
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
                for copied in self.uses[first..].iter_mut().filter(|_| inner.by_move) {
                    copied.mode = Mode::Take;
                    copied.in_move_closure = true;
                }
            }
        }
    }

    fn statement(&mut self, stmt: &'t Stmt<'a>) {
        match stmt {
            Stmt::Expr(expr) => self.take(expr),
            Stmt::Declare(locals) => self.own.extend(locals.iter().map(|local| local.0)),
            Stmt::Let { pat, init, otherwise, .. } => {
                self.matched(init, pat);
                self.take_all(otherwise.as_deref());
            }
        }
    }
}
