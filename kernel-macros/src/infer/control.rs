//! Blocks, branches and loops.

use super::expr::Checked;
use super::host::Fence;
use super::tree::{Arm, Expr, Kind, Stmt, Sub};
use super::{Checker, Expect, boolean};
use crate::failure::Result;
use crate::syntax::ast::{self, LabelId, Node};
use crate::types::{Head, Ty};
use std::mem::{replace, take};

impl<'a> Checker<'_, 'a> {
    pub(super) fn block(
        &mut self,
        label: Option<LabelId>,
        stmts: &'a [ast::Stmt],
        tail: Option<&'a ast::Expr>,
        expect: Expect,
        node: Node,
    ) -> Checked<'a> {
        label.inspect(|&label| self.open_breakable(label, expect));
        let before = take(&mut self.diverges);
        let mut fence = Fence::default();
        let mut stmts: Vec<Stmt> =
            stmts.iter().map(|stmt| self.fenced(&mut fence, |this| this.statement(stmt))).collect();
        let mut tail = tail.map(|tail| Box::new(self.fenced(&mut fence, |this| this.expr(tail, expect))));
        if let Some((kept, rest)) = self.close(fence, node) {
            stmts.truncate(kept);
            tail = Some(Box::new(rest));
        }
        let mut ty = match &tail {
            Some(tail) => tail.ty.clone(),
            None => Ty::leaf(if self.diverges { Head::Never } else { Head::Tuple }),
        };
        if let Some((_, broken_to, true)) = label.and_then(|_| self.breakable.pop()) {
            match tail.take() {
                Some(value) => tail = Some(Box::new(self.demand(*value, &broken_to))),
                None if !self.diverges => self.equate(&broken_to, &ty, node)?,
                None => {}
            }
            (ty, self.diverges) = (broken_to, false);
        }
        self.diverges |= before;
        Ok((ty, Kind::Block(label, stmts, tail)))
    }

    fn statement(&mut self, stmt: &'a ast::Stmt) -> Stmt<'a> {
        let (pat, ty, init, otherwise, keeps_temporaries) = match stmt {
            ast::Stmt::Expr(expr) => return Stmt::Expr(self.expr(expr, Expect::Nothing)),
            ast::Stmt::Let { pat, ty, init, otherwise, keeps_temporaries } => {
                (pat, ty, init, otherwise, *keeps_temporaries)
            }
        };
        let ty = match ty.as_ref().map(|ty| self.ty(ty)) {
            None => self.var(),
            Some(Ok(ty)) => ty,
            Some(Err(failure)) => {
                self.fail_at(pat.node, failure);
                Ty::leaf(Head::Error)
            }
        };
        let Some(init) = init else { return Stmt::Declare(self.pattern(pat, &ty).bindings()) };
        let init = self.coerced(init, &ty);
        let pat = self.pattern(pat, &ty);
        let otherwise =
            otherwise.as_deref().map(|block| Box::new(self.conditional(block, Expect::Nothing).0));
        Stmt::Let { pat, init, otherwise, keeps_temporaries }
    }

    /// Checks code that may not run, and says whether it diverges if it does.
    fn conditional(&mut self, expr: &'a ast::Expr, expect: Expect) -> (Expr<'a>, bool) {
        let before = take(&mut self.diverges);
        let expr = self.expr(expr, expect);
        (expr, replace(&mut self.diverges, before))
    }

    /// A branch learns only from an expected type that is known, so that the first does not bind the others.
    fn for_branches(&mut self, expect: Expect) -> Option<Ty> {
        self.expected(expect).filter(|_| matches!(expect, Expect::Type(_)))
    }

    pub(super) fn lazy(
        &mut self,
        kind: fn(Sub<'a>, Sub<'a>) -> Kind<'a>,
        left: &'a ast::Expr,
        right: &'a ast::Expr,
    ) -> (Ty, Kind<'a>) {
        let (left, right) =
            (self.coerced(left, &boolean()), self.conditional(right, Expect::Type(&boolean())).0);
        (boolean(), kind(Box::new(left), Box::new(self.demand(right, &boolean()))))
    }

    pub(super) fn branch(
        &mut self,
        condition: &'a ast::Expr,
        then: &'a ast::Expr,
        otherwise: Option<&'a ast::Expr>,
        expect: Expect,
    ) -> Checked<'a> {
        let condition = Box::new(self.coerced(condition, &boolean()));
        let Some(otherwise) = otherwise else {
            let then = self.conditional(then, Expect::Type(&Ty::unit())).0;
            return Ok((Ty::unit(), Kind::If(condition, Box::new(self.demand(then, &Ty::unit())), None)));
        };
        let expected = self.for_branches(expect);
        let expect = expected.as_ref().map_or(Expect::Nothing, Expect::Type);
        let ((mut then, first), (mut otherwise, second)) =
            (self.conditional(then, expect), self.conditional(otherwise, expect));
        self.diverges |= first && second;
        let ty = self.merge(vec![&mut then, &mut otherwise], expect)?;
        Ok((ty, Kind::If(condition, Box::new(then), Some(Box::new(otherwise)))))
    }

    pub(super) fn choice(
        &mut self,
        value: &'a ast::Expr,
        arms: &'a [ast::Arm],
        expect: Expect,
    ) -> Checked<'a> {
        let value = self.operand(value);
        let pats: Vec<_> = arms.iter().map(|arm| self.pattern(&arm.pat, &value.ty)).collect();
        let expected = self.for_branches(expect);
        let expect = expected.as_ref().map_or(Expect::Nothing, Expect::Type);
        let (mut checked, mut all_diverge) = (Vec::new(), true);
        for (arm, pat) in arms.iter().zip(pats) {
            let guard = arm.guard.as_ref().map(|guard| self.conditional(guard, Expect::Type(&boolean())).0);
            let guard = guard.map(|guard| self.demand(guard, &boolean()));
            let mut fence = Fence::default();
            let (body, diverges) = self.fenced(&mut fence, |this| this.conditional(&arm.body, expect));
            let body = self.close(fence, body.node).map_or(body, |(_, rest)| rest);
            all_diverge &= diverges;
            checked.push(Arm { pat, guard, body });
        }
        self.diverges |= all_diverge;
        let ty = self.merge(checked.iter_mut().map(|arm| &mut arm.body).collect(), expect)?;
        Ok((ty, Kind::Match(value, checked)))
    }

    fn open_breakable(&mut self, label: LabelId, expect: Expect) {
        let ty = self.for_branches(expect).unwrap_or_else(|| self.var());
        self.breakable.push((label, ty, false));
    }

    pub(super) fn repetition(
        &mut self,
        label: LabelId,
        body: &'a ast::Expr,
        expect: Expect,
    ) -> (Ty, Kind<'a>) {
        self.open_breakable(label, expect);
        let body = self.conditional(body, Expect::Type(&Ty::unit())).0;
        let body = Box::new(self.demand(body, &Ty::unit()));
        let ty = self
            .breakable
            .pop()
            .filter(|entry| entry.2)
            .map_or_else(|| Ty::leaf(Head::Never), |entry| entry.1);
        (ty, Kind::Loop(label, body))
    }

    pub(super) fn leave(&mut self, label: LabelId, value: Option<&'a ast::Expr>, node: Node) -> Checked<'a> {
        let site = self.site(node);
        let target = self
            .breakable
            .iter_mut()
            .rfind(|entry| entry.0 == label)
            .ok_or_else(|| site.puzzle("no such loop"))?;
        target.2 = true;
        let ty = target.1.clone();
        Ok((Ty::leaf(Head::Never), Kind::Break(label, self.carried(value, &ty, node)?)))
    }

    /// The value of a `break` or `return`.
    pub(super) fn carried(
        &mut self,
        value: Option<&'a ast::Expr>,
        ty: &Ty,
        node: Node,
    ) -> Result<Option<Sub<'a>>> {
        if value.is_none() {
            self.equate(ty, &Ty::unit(), node)?;
        }
        Ok(value.map(|value| Box::new(self.coerced(value, ty))))
    }
}
