//! Drop scopes: when the locals and temporaries that need dropping are dropped.
//!
//! Each of them is an *owner* in one of the open scopes. A scope that ends drops its owners, the last first. A jump
//! drops those of all the scopes that it leaves:
//!
//! ```text
//! { let a = A; f(&B, C, g()?) }    variables [a] > temporaries [B] > operands [C]    `?` drops C, B, a
//! ```
//!
//! A type without drop glue makes no owner, and so no code. A panic does not unwind.

use super::place::{At, Place};
use super::{Lowerer, Val};
use crate::failure::{Result, Site};
use crate::infer::tree::{Expr, Pat};
use crate::syntax::ast::Node;
use crate::types::Ty;
use kernel_ir::ir::Label;

#[derive(Clone, Copy)]
pub enum Scope {
    /// A block's locals, a function's parameters, or the operands of an unfinished expression.
    Variables,
    Temporaries,
    /// The last expression of this block. From edition 2024 it has its own temporaries.
    Tail(Node),
}

#[derive(Default)]
pub struct Scopes {
    pub open: Vec<Scope>,
    /// Each with the index of its scope, sorted by that.
    pub owners: Vec<(usize, Place)>,
    /// The open IR blocks, each with the number of scopes around it.
    pub blocks: Vec<(Label, usize)>,
    /// The temporaries that the enclosing `let`s extend, each with the index of its scope.
    pub extended: Vec<(Node, usize)>,
    /// A const can run no destructor, and what it borrows lives for ever.
    pub in_const: bool,
}

impl<'a> Lowerer<'_, '_, 'a> {
    pub(super) fn scoped<T>(
        &mut self,
        scope: Scope,
        inside: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.scopes.open.push(scope);
        let result = inside(self)?;
        self.drop_scopes(self.scopes.open.len() - 1)?;
        self.forget_scope();
        Ok(result)
    }

    /// The value of `expr`, whose temporaries end with it.
    pub(super) fn terminated(&mut self, expr: &Expr<'a>) -> Result<Val> {
        self.scoped(Scope::Temporaries, |this| this.value(expr))
    }

    /// Runs `evaluate`, which [holds](Self::hold) operands until it has all of them.
    pub(super) fn with_operands<T>(&mut self, evaluate: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.scopes.open.push(Scope::Variables);
        let result = evaluate(self)?;
        self.forget_scope();
        Ok(result)
    }

    /// The value of an operand, which is dropped if a later one jumps away.
    pub(super) fn hold(&mut self, expr: &Expr<'a>) -> Result<Val> {
        let (ty, value) = self.typed_value(expr)?;
        if self.needs_drop(&ty)? {
            self.own_here(ty, value.clone())?;
        }
        Ok(value)
    }

    pub(super) fn in_const<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.scopes.in_const, true);
        let result = inside(self);
        self.scopes.in_const = outer;
        result
    }

    fn forget_scope(&mut self) {
        self.scopes.open.pop();
        while self.scopes.owners.pop_if(|(scope, _)| *scope == self.scopes.open.len()).is_some() {}
    }

    /// Drops the owners of all scopes but the outermost `kept`.
    pub(super) fn drop_scopes(&mut self, kept: usize) -> Result<()> {
        if self.scopes.owners.is_empty() {
            return Ok(());
        }
        self.drop_owners(self.scopes.owners.partition_point(|(scope, _)| *scope < kept))
    }

    /// Drops all owners but the first `kept`.
    pub(super) fn drop_owners(&mut self, kept: usize) -> Result<()> {
        let owners = self.scopes.owners[kept..].to_vec();
        owners.iter().rev().try_for_each(|(_, place)| self.drop_place(place))
    }

    /// Drops what a break to `label` leaves behind.
    pub(super) fn unwind(&mut self, label: Label) -> Result<()> {
        if self.scopes.owners.is_empty() {
            return Ok(());
        }
        let block = self.scopes.blocks.iter().rfind(|(open, _)| *open == label);
        self.drop_scopes(block.expect("a break is inside its block").1)
    }

    /// The place of the temporary that holds the `value` of the expression at `node`.
    pub(super) fn temporary(&mut self, node: Node, ty: Ty, value: Val) -> Result<Place> {
        if !self.needs_drop(&ty)? {
            return Ok(Place::holding(ty, value));
        }
        let has_temporaries = |scope: &Scope| match *scope {
            Scope::Variables => false,
            Scope::Temporaries => true,
            Scope::Tail(node) => self.program.edition(Site { node, ..self.site }) >= 2024,
        };
        let scope = match self.scopes.extended.iter().find(|(extended, _)| *extended == node) {
            Some(&(_, scope)) => scope,
            None => self.scopes.open.iter().rposition(has_temporaries).expect("a body has temporaries"),
        };
        self.own(scope, ty, value)
    }

    pub(super) fn own_here(&mut self, ty: Ty, value: Val) -> Result<Place> {
        self.own(self.scopes.open.len() - 1, ty, value)
    }

    fn own(&mut self, scope: usize, ty: Ty, value: Val) -> Result<Place> {
        let address = match value {
            Val::Owned(address) => address,
            _ => self.spill(&value, &*self.layout(&ty)?),
        };
        // The IR's values end with their block, and so would this one's address.
        if self.builder.is_live() && self.scopes.blocks.last().is_some_and(|(_, around)| *around > scope) {
            let message = format!(
                "device code cannot drop this `{}`, which outlives the branch that makes it",
                self.program.show(&ty)
            );
            return Err(self
                .site
                .refuse(message, "assign it to a variable that is declared before the branch"));
        }
        let place = self.with_drop_flags(ty, address)?;
        if self.builder.is_live() {
            let at = self.scopes.owners.partition_point(|(other, _)| *other <= scope);
            self.scopes.owners.insert(at, (scope, place.clone()));
        }
        Ok(place)
    }

    /// Gives the innermost scope the locals that `pat` has bound to parts of a `ty`.
    pub(super) fn own_bindings(&mut self, pat: &Pat<'a>, ty: &Ty) -> Result<()> {
        if !self.needs_drop(ty)? || !self.builder.is_live() {
            return Ok(());
        }
        pat.bindings().into_iter().try_for_each(|(local, _)| self.own_local(local).map(drop))
    }

    /// Gives the innermost scope a local, if that needs dropping.
    pub(super) fn own_local(&mut self, local: u32) -> Result<Place> {
        let mut place = self.variable(local, &[])?;
        if self.needs_drop(&place.ty)? {
            let value =
                if let At::Memory(address) = place.at { Val::Owned(address) } else { self.read(&place)? };
            place = self.own_here(place.ty, value)?;
            self.locals[local as usize] = Some(place.clone());
        }
        Ok(place)
    }
}
