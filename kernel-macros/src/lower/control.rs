//! Blocks, branches and loops.

use super::layout::Layout;
use super::pattern::Mismatch;
use super::place::{At, Place};
use super::{Lowerer, Val};
use crate::failure::Result;
use crate::infer::tree::{Arm, Expr, Kind, Pat, Stmt};
use crate::syntax::ast::LabelId;
use crate::types::{Head, Ty};
use kernel_ir::intrinsic::Intrinsic;
use kernel_ir::ir::{Label, Op, SlotSpace, Type, Value};
use std::rc::Rc;

/// An open block that branches leave with a value.
#[derive(Clone)]
pub struct Join {
    label: Label,
    layout: Rc<Layout>,
    /// Where a value that stays in memory is put.
    memory: Option<Value>,
}

impl<'a> Lowerer<'_, '_, 'a> {
    fn begin_join(&mut self, ty: &Ty) -> Result<Join> {
        Ok(self.begin_join_at(self.layout(ty)?, None))
    }

    pub(super) fn begin_join_at(&mut self, layout: Rc<Layout>, destination: Option<Value>) -> Join {
        let memory =
            destination.or_else(|| layout.scalars.is_none().then(|| self.slot(&layout, SlotSpace::Local)));
        Join { label: self.b().begin_block(&layout.scalar_types()), layout, memory }
    }

    pub(super) fn jump(&mut self, join: &Join, value: &Val) {
        match join.memory {
            _ if !self.builder.is_live() => {}
            Some(address) => {
                self.store(address, value, &join.layout);
                self.goto(join.label);
            }
            None => self.b().effect(Op::Break(join.label), value.values().to_vec()),
        }
    }

    pub(super) fn end_join(&mut self, join: &Join) -> Val {
        let results = self.builder.end();
        join.memory.map_or(Val::Scalars(results), Val::Owned)
    }

    /// Leaves `join` with the value of `expr`, or with `()`.
    fn finish_with(&mut self, join: &Join, expr: Option<&Expr<'a>>) -> Result<()> {
        let value = expr.map_or(Ok(Val::unit()), |expr| self.value(expr))?;
        self.jump(join, &value);
        Ok(())
    }

    /// Runs `attempt` in a block, and goes on after it if that breaks to the label. It must not run to its end.
    pub(super) fn attempt(&mut self, attempt: impl FnOnce(&mut Self, Label) -> Result<()>) -> Result<()> {
        let label = self.b().begin_block(&[]);
        attempt(self, label)?;
        self.builder.end();
        Ok(())
    }

    pub(super) fn goto(&mut self, label: Label) {
        self.b().effect(Op::Break(label), Vec::new());
    }

    pub(super) fn break_unless(&mut self, condition: Value, label: Label) {
        match self.builder.function().constant(condition) {
            Some(0) => self.goto(label),
            Some(_) => {}
            None => {
                let fails = self.op(Intrinsic::Not, &[condition], Type::Bool);
                self.b().begin_if(fails);
                self.goto(label);
                self.builder.end();
            }
        }
    }

    /// Goes on if `condition` holds, with what it binds, and else breaks to `otherwise`.
    fn test(&mut self, condition: &Expr<'a>, otherwise: Label) -> Result<()> {
        match &condition.kind {
            _ if !self.builder.is_live() => Ok(()),
            Kind::And(left, right) => self.test(left, otherwise).and_then(|()| self.test(right, otherwise)),
            Kind::Let(pat, value) => {
                let place = self.scrutinee(value, &[pat])?;
                self.pattern(pat, &place, Mismatch::Break(otherwise))
            }
            _ => {
                let value = self.value(condition)?;
                self.break_unless(value.values()[0], otherwise);
                Ok(())
            }
        }
    }

    /// `&&` or `||` as a `bool`.
    pub(super) fn truth(&mut self, condition: &Expr<'a>, ty: &Ty) -> Result<Val> {
        let (left, right, decided) = match &condition.kind {
            Kind::And(left, right) => (left, right, 0),
            Kind::Or(left, right) => (left, right, 1),
            _ => return Err(self.site.puzzle("`let` is not a value")),
        };
        let left = self.value(left)?.values()[0];
        if let Some(known) = self.builder.function().constant(left) {
            return if known == decided { Ok(Val::one(left)) } else { self.value(right) };
        }
        let join = self.begin_join(ty)?;
        let stop = if decided == 1 { left } else { self.op(Intrinsic::Not, &[left], Type::Bool) };
        self.b().begin_if(stop);
        let decided = Val::one(self.builder.constant(Type::Bool, decided));
        self.jump(&join, &decided);
        self.builder.end();
        self.finish_with(&join, Some(right))?;
        Ok(self.end_join(&join))
    }

    pub(super) fn branch(
        &mut self,
        condition: &Expr<'a>,
        then: &Expr<'a>,
        otherwise: Option<&Expr<'a>>,
        ty: &Ty,
    ) -> Result<Val> {
        if matches!(condition.kind, Kind::And(..) | Kind::Let(..)) {
            let join = self.begin_join(ty)?;
            self.attempt(|this, next| {
                this.test(condition, next).and_then(|()| this.finish_with(&join, Some(then)))
            })?;
            self.finish_with(&join, otherwise)?;
            return Ok(self.end_join(&join));
        }
        let condition = self.value(condition)?.values()[0];
        if let Some(known) = self.builder.function().constant(condition) {
            return (if known == 0 { otherwise } else { Some(then) })
                .map_or(Ok(Val::unit()), |taken| self.value(taken));
        }
        let join = self.begin_join(ty)?;
        self.b().begin_if(condition);
        self.finish_with(&join, Some(then))?;
        self.builder.end();
        self.finish_with(&join, otherwise)?;
        Ok(self.end_join(&join))
    }

    pub(super) fn choice(&mut self, value: &Expr<'a>, arms: &[Arm<'a>], ty: &Ty) -> Result<Val> {
        let pats: Vec<_> = arms.iter().map(|arm| &arm.pat).collect();
        let place = self.scrutinee(value, &pats)?;
        let at_the_end = self.exhaustive(&pats, &place.ty, may_be_shared(value, &place))?;
        let join = self.begin_join(ty)?;
        let last = arms.iter().rposition(|arm| arm.guard.is_none());
        for (index, arm) in arms.iter().enumerate() {
            if !self.builder.is_live() {
                break;
            }
            self.attempt(|this, next| {
                match &arm.guard {
                    Some(guard) => this.guarded(&arm.pat, guard, &place, next)?,
                    None if Some(index) == last => this.pattern(&arm.pat, &place, at_the_end)?,
                    None => this.pattern(&arm.pat, &place, Mismatch::Break(next))?,
                }
                this.finish_with(&join, Some(&arm.body))
            })?;
        }
        self.b().effect(Op::Unreachable, Vec::new());
        Ok(self.end_join(&join))
    }

    /// A guard that fails is tried again with the next alternative of an or-pattern.
    fn guarded(&mut self, pat: &Pat<'a>, guard: &Expr<'a>, place: &Place, otherwise: Label) -> Result<()> {
        let cases = self.alternatives(pat)?;
        if let [only] = cases.as_slice() {
            self.pattern(only, place, Mismatch::Break(otherwise))?;
            return self.test(guard, otherwise);
        }
        let mut locals = pat.bindings();
        guard_bindings(guard, &mut locals);
        self.declaring(locals, |this, matched| {
            for case in &cases {
                this.attempt(|this, next| {
                    this.pattern(case, place, Mismatch::Break(next))?;
                    this.test(guard, next).map(|()| this.goto(matched))
                })?;
            }
            this.goto(otherwise);
            Ok(())
        })
    }

    pub(super) fn block(
        &mut self,
        label: Option<LabelId>,
        stmts: &[Stmt<'a>],
        tail: Option<&Expr<'a>>,
        ty: &Ty,
    ) -> Result<Val> {
        if let Some(label) = label {
            let join = self.begin_join(ty)?;
            self.breakable.push((label, join.clone(), None));
            let value = self.block(None, stmts, tail, ty)?;
            self.breakable.pop();
            self.jump(&join, &value);
            return Ok(self.end_join(&join));
        }
        for stmt in stmts {
            if self.builder.is_live() {
                self.statement(stmt)?;
            }
        }
        tail.map_or(Ok(Val::unit()), |tail| self.value(tail))
    }

    fn statement(&mut self, stmt: &Stmt<'a>) -> Result<()> {
        match stmt {
            Stmt::Expr(expr) => self.value(expr).map(drop),
            Stmt::Declare(locals) => locals.iter().try_for_each(|(local, ty)| self.declare(*local, ty)),
            Stmt::Let { pat, init, otherwise: None } if !init.is_place() => {
                let value = self.value(init)?;
                self.bind_value(pat, self.ty(&init.ty)?, value)
            }
            Stmt::Let { pat, init, otherwise } => {
                let place = self.scrutinee(init, &[pat])?;
                let Some(otherwise) = otherwise else {
                    let otherwise = self.exhaustive(&[pat], &place.ty, may_be_shared(init, &place))?;
                    return self.pattern(pat, &place, otherwise);
                };
                self.declaring(pat.bindings(), |this, matched| {
                    this.attempt(|this, next| {
                        this.pattern(pat, &place, Mismatch::Break(next)).map(|()| this.goto(matched))
                    })?;
                    this.value(otherwise)?;
                    this.b().effect(Op::Unreachable, Vec::new());
                    Ok(())
                })
            }
        }
    }

    pub(super) fn repetition(&mut self, label: LabelId, body: &Expr<'a>, ty: &Ty) -> Result<Val> {
        let join = self.begin_join(ty)?;
        let (again, _) = self.b().begin_loop(&[]);
        // `continue` leaves a block, so that the lanes of a warp come together before the next turn.
        self.attempt(|this, turn| {
            this.breakable.push((label, join.clone(), Some(turn)));
            this.value(body)?;
            this.breakable.pop();
            this.goto(turn);
            Ok(())
        })?;
        self.b().effect(Op::Continue(again), Vec::new());
        self.builder.end();
        Ok(self.end_join(&join))
    }

    /// `break`, or without a label `return`.
    pub(super) fn leave(&mut self, label: Option<LabelId>, value: Option<&Expr<'a>>) -> Result<()> {
        let target = match label {
            Some(label) => self.breakable.iter().rfind(|entry| entry.0 == label).map(|entry| &entry.1),
            None if self.exit.is_none() => {
                value.map(|value| self.value(value)).transpose()?;
                self.b().effect(Op::Return, Vec::new());
                return Ok(());
            }
            None => self.exit.as_ref(),
        };
        let join = target.ok_or_else(|| self.site.puzzle("nothing to leave"))?.clone();
        self.finish_with(&join, value)
    }

    pub(super) fn next_turn(&mut self, label: LabelId) -> Result<()> {
        let turn = self.breakable.iter().rfind(|entry| entry.0 == label).and_then(|entry| entry.2);
        self.goto(turn.ok_or_else(|| self.site.puzzle("no such loop"))?);
        Ok(())
    }

    /// The place that `pats` are matched against. A scalar is read only once, unless they borrow it.
    fn scrutinee(&mut self, value: &Expr<'a>, pats: &[&Pat<'a>]) -> Result<Place> {
        // The patterns' loads belong here too. The enclosing expression puts its own site back.
        self.site.node = value.node;
        let place = self.place(value, pats.iter().any(|pat| pat.borrows_mutably()))?;
        let mut borrows = false;
        pats.iter()
            .for_each(|pat| pat.walk(&mut |pat| borrows |= matches!(pat, Pat::Bind { by_ref: Some(_), .. })));
        if borrows || !matches!(place.ty.head, Head::Scalar(_)) || matches!(pats, [Pat::Wild]) {
            return Ok(place);
        }
        let value = self.read(&place)?;
        Ok(Place::holding(place.ty, value))
    }
}

/// Whether `place`, which `value` names, may be in a buffer or in shared memory.
fn may_be_shared(value: &Expr, place: &Place) -> bool {
    value.is_place() && value.variable().is_none() && !matches!(place.at, At::Scalars(_))
}

/// Adds the locals that an `if let` guard binds for its arm.
fn guard_bindings(guard: &Expr, locals: &mut Vec<(u32, Ty)>) {
    match &guard.kind {
        Kind::And(left, right) => [left, right].into_iter().for_each(|part| guard_bindings(part, locals)),
        Kind::Let(pat, _) => locals.extend(pat.bindings()),
        _ => {}
    }
}
