//! What a closure captures.
//!
//! While a closure lives, nothing else changes what it reads. So a copy serves as well as Rust's shared borrow,
//! and stays in registers. Only arrays, cells, what needs dropping, and what the closure changes or borrows, are captured
//! by address.

use super::moves::Moves;
use super::place::Place;
use super::uses::{self, Mode, Use};
use super::{Lowerer, Val};
use crate::failure::{Result, Site};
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

impl Program<'_> {
    pub(super) fn captures(&self, closure: &Ty, site: Site) -> Result<Rc<[Capture]>> {
        self.lowered.captures.get(closure, || {
            let Head::Closure(owner, index) = closure.head else { unreachable!("only a closure captures") };
            let typed = self.typed(owner, None)?;
            let source = &typed.closures[index as usize];
            let moves = Moves { program: self, owner, typed: &typed, args: &closure.args[2..], site };
            let mut all = uses::of(self, &typed, source);
            let mut moved: Vec<(LocalId, Vec<u32>)> = Vec::new();
            for found in &mut all {
                let root = found.places().last().expect("a use has a place");
                if moves.needs_drop(&root.ty)? && moves.settle(found, source.by_move)? {
                    moved.push((found.local, found.path.clone()));
                }
            }
            let within =
                |inner: &Use, outer: &Use| inner.local == outer.local && inner.path.starts_with(&outer.path);
            let mut captures: Vec<Capture> = Vec::new();
            for whole in &all {
                let is_part =
                    all.iter().any(|other| within(whole, other) && other.path.len() < whole.path.len());
                if is_part
                    || captures.iter().any(|known| known.local == whole.local && known.path == whole.path)
                {
                    continue;
                }
                let (ty, uses) =
                    (moves.instance(&whole.place.ty)?, || all.iter().filter(|part| within(part, whole)));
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
                let by_address = !source.by_move
                    && match self.needs_drop(&ty, site)? {
                        true => !moved
                            .iter()
                            .any(|(local, path)| *local == whole.local && path.starts_with(&whole.path)),
                        false => addressed && !is_moved(),
                    };
                captures.push(Capture { local: whole.local, path: whole.path.clone(), ty, by_address });
            }
            // The order in which rustc drops them.
            if captures.len() > 1 {
                captures.sort_by_cached_key(|capture| {
                    (all.iter().position(|found| found.local == capture.local), capture.path.clone())
                });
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
            fields.push((index, if capture.by_address { self.borrow(&place)? } else { self.take(&place)? }));
        }
        Ok(self.assemble(&*self.layout(ty)?, 0, fields))
    }

    /// Makes the captures of the closure at `address` stand for their locals.
    pub(super) fn open_captures(&mut self, ty: &Ty, address: Value) -> Result<()> {
        let closure = match self.needs_drop(ty)? && self.program.is_once(ty, self.site)? {
            true => self.own_here(ty.clone(), Val::Owned(address))?,
            false => Place::holding(ty.clone(), Val::Owned(address)),
        };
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
