//! Statements, and the parameters that are bound as a `let` binds.

use super::control::may_be_shared;
use super::pattern::Mismatch;
use super::scope::Scope;
use super::{Lowerer, Val, extension};
use crate::failure::Result;
use crate::infer::tree::{Expr, Pat, Stmt};
use crate::types::Ty;
use kernel_ir::ir::Op;

impl<'a> Lowerer<'_, '_, 'a> {
    pub(super) fn statement(&mut self, stmt: &Stmt<'a>) -> Result<()> {
        match stmt {
            Stmt::Expr(expr) => self.scoped(Scope::Temporaries, |this| {
                let (ty, value) = this.typed_value(expr)?;
                this.discard(ty, value)
            }),
            Stmt::Declare(locals) => locals.iter().try_for_each(|(local, ty)| {
                self.declare(*local, ty)?;
                let place = self.own_local(*local)?;
                self.set_drop_flags(&place, false)
            }),
            Stmt::Let { pat, init, otherwise, keeps_temporaries } => {
                let block = self.scopes.open.len() - 1;
                let outer = self.scopes.extended.len();
                extension::extended(pat, init, &mut |node| self.scopes.extended.push((node, block)));
                let bind = |this: &mut Self| this.bind_let(pat, init, otherwise.as_deref());
                let ty = if *keeps_temporaries {
                    self.scopes.open[block] = Scope::Temporaries;
                    bind(self)?
                } else {
                    self.scoped(Scope::Temporaries, bind)?
                };
                self.scopes.extended.truncate(outer);
                self.own_bindings(pat, &ty)
            }
        }
    }

    /// Gives the type of `init`.
    fn bind_let(&mut self, pat: &Pat<'a>, init: &Expr<'a>, otherwise: Option<&Expr<'a>>) -> Result<Ty> {
        if otherwise.is_none() && !init.is_place() {
            let (ty, value) = self.typed_value(init)?;
            return self.bind_whole(pat, init.node, &ty, value).map(|()| ty);
        }
        let earlier = self.scopes.owners.len();
        let place = self.scrutinee(init, &[pat])?;
        let Some(otherwise) = otherwise else {
            let otherwise = self.exhaustive(&[pat], &place.ty, may_be_shared(init, &place))?;
            return self.matched(pat, None, &place, otherwise).map(|()| place.ty);
        };
        self.declaring(pat.bindings(), |this, matched| {
            this.attempt(|this, next| {
                this.matched(pat, None, &place, Mismatch::Break(next))?;
                this.goto(matched)
            })?;
            this.drop_owners(earlier)?;
            this.terminated(otherwise)?;
            this.b().effect(Op::Unreachable, Vec::new());
            Ok(())
        })?;
        Ok(place.ty)
    }

    /// What the pattern leaves of a parameter is dropped after its bindings.
    pub(super) fn bind_parameter(&mut self, pat: &Pat<'a>, ty: Ty, value: Val) -> Result<()> {
        self.bind_whole(pat, self.site.node, &ty, value)?;
        self.own_bindings(pat, &ty)
    }

    /// Binds a pattern that always matches to the value of the expression at `node`, which nothing else has.
    fn bind_whole(&mut self, pat: &Pat<'a>, node: u32, ty: &Ty, value: Val) -> Result<()> {
        match pat {
            Pat::Bind { local, by_ref: None, inner, .. } if matches!(**inner, Pat::Wild) => {
                self.bind(*local, ty.clone(), value)
            }
            _ => {
                let value = if pat.borrows_mutably() { self.owned(value, ty)? } else { value };
                let otherwise = self.exhaustive(&[pat], ty, false)?;
                let place = self.temporary(node, ty.clone(), value)?;
                self.matched(pat, None, &place, otherwise)
            }
        }
    }
}
