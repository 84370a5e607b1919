//! Blocks, branches and loops.

use super::layout::Layout;
use super::pattern::Mismatch;
use super::place::{At, Place};
use super::scope::Scope;
use super::{Lowerer, Val};
use crate::failure::{Failure, Result};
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
        Join { label: self.begin_block(&layout.scalar_types()), layout, memory }
    }

    fn begin_block(&mut self, results: &[Type]) -> Label {
        let label = self.b().begin_block(results);
        self.scopes.blocks.push((label, self.scopes.open.len()));
        label
    }

    fn end_block(&mut self) -> Vec<Value> {
        self.scopes.blocks.pop();
        self.builder.end()
    }

    pub(super) fn jump(&mut self, join: &Join, value: &Val) -> Result<()> {
        match join.memory {
            _ if !self.builder.is_live() => Ok(()),
            Some(address) => {
                self.store(address, value, &join.layout);
                self.goto(join.label)
            }
            None => {
                self.unwind(join.label)?;
                self.b().effect(Op::Break(join.label), value.values().to_vec());
                Ok(())
            }
        }
    }

    pub(super) fn end_join(&mut self, join: &Join) -> Val {
        let results = self.end_block();
        join.memory.map_or(Val::Scalars(results), Val::Owned)
    }

    /// Leaves `join` with the value of a branch, or with `()`.
    fn finish_with(&mut self, join: &Join, expr: Option<&Expr<'a>>) -> Result<()> {
        let value = expr.map_or(Ok(Val::unit()), |expr| self.terminated(expr))?;
        self.jump(join, &value)
    }

    /// Runs `attempt` in a block, and goes on after it if that breaks to the label. It must not run to its end.
    pub(super) fn attempt(&mut self, attempt: impl FnOnce(&mut Self, Label) -> Result<()>) -> Result<()> {
        let label = self.begin_block(&[]);
        attempt(self, label)?;
        self.end_block();
        Ok(())
    }

    /// An `if` without an `else`.
    pub(super) fn when(
        &mut self,
        condition: Value,
        then: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.attempt(|this, done| {
            this.break_unless(condition, done)?;
            then(this)?;
            this.goto(done)
        })
    }

    pub(super) fn goto(&mut self, label: Label) -> Result<()> {
        self.unwind(label)?;
        self.b().effect(Op::Break(label), Vec::new());
        Ok(())
    }

    pub(super) fn break_unless(&mut self, condition: Value, label: Label) -> Result<()> {
        match self.builder.function().constant(condition) {
            Some(0) => self.goto(label)?,
            Some(_) => {}
            None => {
                let fails = self.op(Intrinsic::Not, &[condition], Type::Bool);
                self.b().begin_if(fails);
                self.goto(label)?;
                self.builder.end();
            }
        }
        Ok(())
    }

    /// Goes on if `condition` holds, with what it binds, and else breaks to `otherwise`.
    fn test(&mut self, condition: &Expr<'a>, otherwise: Label) -> Result<()> {
        match &condition.kind {
            _ if !self.builder.is_live() => Ok(()),
            Kind::And(left, right) => self.test(left, otherwise).and_then(|()| self.test(right, otherwise)),
            Kind::Let(pat, value) => {
                let place = self.scrutinee(value, &[pat])?;
                self.test_pattern(pat, &place, otherwise)
            }
            _ => {
                let value = self.terminated(condition)?;
                self.break_unless(value.values()[0], otherwise)
            }
        }
    }

    fn test_pattern(&mut self, pat: &Pat<'a>, place: &Place, otherwise: Label) -> Result<()> {
        self.matched(pat, None, place, Mismatch::Break(otherwise))?;
        self.own_bindings(pat, &place.ty)
    }

    /// `&&` or `||` as a `bool`.
    pub(super) fn truth(&mut self, condition: &Expr<'a>, ty: &Ty) -> Result<Val> {
        let (left, right, decided) = match &condition.kind {
            Kind::And(left, right) => (left, right, 0),
            Kind::Or(left, right) => (left, right, 1),
            _ => return Err(self.site.puzzle("`let` is not a value")),
        };
        let left = self.terminated(left)?.values()[0];
        if let Some(known) = self.builder.function().constant(left) {
            return if known == decided { Ok(Val::one(left)) } else { self.terminated(right) };
        }
        let join = self.begin_join(ty)?;
        let stop = if decided == 1 { left } else { self.op(Intrinsic::Not, &[left], Type::Bool) };
        self.b().begin_if(stop);
        let decided = Val::one(self.builder.constant(Type::Bool, decided));
        self.jump(&join, &decided)?;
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
            // Before edition 2024, the temporaries of an `if let` outlive it.
            let early = match &condition.kind {
                Kind::Let(pat, value) if self.program.edition(self.site) < 2024 => {
                    Some((pat, self.scrutinee(value, &[pat])?))
                }
                _ => None,
            };
            let join = self.begin_join(ty)?;
            self.attempt(|this, next| {
                this.scoped(Scope::Temporaries, |this| {
                    match &early {
                        Some((pat, place)) => this.test_pattern(pat, place, next)?,
                        None => this.test(condition, next)?,
                    }
                    this.finish_with(&join, Some(then))
                })
            })?;
            self.finish_with(&join, otherwise)?;
            return Ok(self.end_join(&join));
        }
        let condition = self.terminated(condition)?.values()[0];
        if let Some(known) = self.builder.function().constant(condition) {
            return (if known == 0 { otherwise } else { Some(then) })
                .map_or(Ok(Val::unit()), |taken| self.terminated(taken));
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
                this.scoped(Scope::Temporaries, |this| {
                    let otherwise = if Some(index) == last { at_the_end } else { Mismatch::Break(next) };
                    let outer = this.scopes.owners.len();
                    this.matched(&arm.pat, arm.guard.as_ref(), &place, otherwise)?;
                    // What the guard has bound is dropped before what the pattern has.
                    let of_guard = this.scopes.owners.len() - outer;
                    this.own_bindings(&arm.pat, &place.ty)?;
                    this.scopes.owners[outer..].rotate_left(of_guard);
                    this.finish_with(&join, Some(&arm.body))
                })
            })?;
        }
        self.b().effect(Op::Unreachable, Vec::new());
        Ok(self.end_join(&join))
    }

    /// Goes on if `place` matches and the guard holds. Only then is anything moved out of it.
    ///
    /// A guard that fails is tried again with the next alternative of an or-pattern.
    pub(super) fn matched(
        &mut self,
        pat: &Pat<'a>,
        guard: Option<&Expr<'a>>,
        place: &Place,
        otherwise: Mismatch,
    ) -> Result<()> {
        if guard.is_none() && !self.needs_drop(&place.ty)? {
            return self.pattern(pat, place, otherwise);
        }
        let try_case = |this: &mut Self, case, otherwise| {
            match (guard, otherwise) {
                (Some(guard), Mismatch::Break(otherwise)) => this.guarded(case, guard, place, otherwise)?,
                _ => this.pattern(case, place, otherwise)?,
            }
            this.move_bindings(case, place)
        };
        let cases = self.alternatives(pat)?;
        let (last, others) = cases.split_last().expect("a pattern has a case");
        if others.is_empty() {
            return try_case(self, last, otherwise);
        }
        let mut locals = pat.bindings();
        guard.inspect(|guard| guard_bindings(guard, &mut locals));
        self.declaring(locals, |this, matched| {
            for case in others {
                this.attempt(|this, next| {
                    try_case(this, case, Mismatch::Break(next))?;
                    this.goto(matched)
                })?;
            }
            try_case(this, last, otherwise)?;
            this.goto(matched)
        })
    }

    /// A guard can change a cell, so it sees that where it is matched, and not a copy.
    fn guarded(&mut self, pat: &Pat<'a>, guard: &Expr<'a>, place: &Place, otherwise: Label) -> Result<()> {
        let has_cells = |found, ty| Ok::<_, Failure>(found || self.layout(&self.ty(ty)?)?.has_cells);
        let in_place = pat.moves().try_fold(false, has_cells)?;
        let mut copies = Vec::new();
        if in_place {
            copies.extend(
                pat.bindings().iter().map(|&(local, _)| (local, self.locals[local as usize].clone())),
            );
        }
        self.binds_in_place = in_place;
        self.pattern(pat, place, Mismatch::Break(otherwise))?;
        self.binds_in_place = false;
        self.test(guard, otherwise)?;
        for (local, copy) in copies {
            self.locals[local as usize] = copy;
        }
        if in_place { self.pattern(pat, place, Mismatch::Impossible) } else { Ok(()) }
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
            self.jump(&join, &value)?;
            return Ok(self.end_join(&join));
        }
        let node = self.site.node;
        self.scoped(Scope::Variables, |this| {
            for stmt in stmts {
                if this.builder.is_live() {
                    this.statement(stmt)?;
                }
            }
            tail.map_or(Ok(Val::unit()), |tail| this.scoped(Scope::Tail(node), |this| this.value(tail)))
        })
    }

    pub(super) fn repetition(&mut self, label: LabelId, body: &Expr<'a>, ty: &Ty) -> Result<Val> {
        let join = self.begin_join(ty)?;
        let (again, _) = self.b().begin_loop(&[]);
        // `continue` leaves a block, so that the lanes of a warp come together before the next turn.
        self.attempt(|this, turn| {
            this.breakable.push((label, join.clone(), Some(turn)));
            this.terminated(body)?;
            this.breakable.pop();
            this.goto(turn)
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
                self.drop_scopes(0)?;
                self.b().effect(Op::Return, Vec::new());
                return Ok(());
            }
            None => self.exit.as_ref(),
        };
        let join = target.ok_or_else(|| self.site.puzzle("nothing to leave"))?.clone();
        let value = value.map_or(Ok(Val::unit()), |value| self.value(value))?;
        self.jump(&join, &value)
    }

    pub(super) fn next_turn(&mut self, label: LabelId) -> Result<()> {
        let turn = self.breakable.iter().rfind(|entry| entry.0 == label).and_then(|entry| entry.2);
        self.goto(turn.ok_or_else(|| self.site.puzzle("no such loop"))?)
    }

    /// The place that `pats` are matched against. A scalar is read only once, unless they borrow it.
    pub(super) fn scrutinee(&mut self, value: &Expr<'a>, pats: &[&Pat<'a>]) -> Result<Place> {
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
pub fn may_be_shared(value: &Expr, place: &Place) -> bool {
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
