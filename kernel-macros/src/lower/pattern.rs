//! Tests patterns and binds their locals.
//!
//! Patterns are tried one after another, and each reads the place anew. rustc has checked that they cover every
//! value, so the last needs no test, provided that all of them saw the same value. In a buffer or in shared memory
//! they may not, because another thread, or a guard through an alias, can write there meanwhile:
//!
//! ```text
//! match (&flag[0], slice) {
//!     (true, _) => {}            // `flag[0]` is false here,
//!     (false, []) => {}          // and true here,
//!     (false, [.., last]) => {}  // so an empty slice gets this far.
//! }
//! ```
//!
//! Such memory holds only numbers and `bool`s, and a wrong one of those is harmless. A wrong length or variant
//! would bind what is not there. So where patterns test such memory, the last one checks its lengths and variants.

use super::describe::Draft;
use super::place::{At, Place};
use super::{Lowerer, Val};
use crate::failure::Result;
use crate::infer::tree::{Expr, Pat};
use crate::syntax::ast::{BinOp, LocalId};
use crate::types::{Head, Ty};
use kernel_ir::intrinsic::Intrinsic;
use kernel_ir::ir::{Label, Op, SlotSpace, Type, Value};

/// How many ways a pattern with a guard may have to match.
const MAX_ALTERNATIVES: usize = 1024;

/// What happens if a pattern does not match.
#[derive(Clone, Copy, PartialEq)]
pub enum Mismatch {
    Break(Label),
    /// It is the last of patterns that cover every value.
    Impossible,
    /// It is the last too, but they may not all have seen the same value.
    Panic,
}

impl<'a> Lowerer<'_, '_, 'a> {
    /// The [`Mismatch`] of the last of `pats`, which cover every `ty`. `shared` says whether the matched place may
    /// be in a buffer or in shared memory.
    pub(super) fn exhaustive(&self, pats: &[&Pat<'a>], ty: &Ty, shared: bool) -> Result<Mismatch> {
        for pat in pats {
            if self.tests_shared_memory(pat, ty, shared)? {
                return Ok(Mismatch::Panic);
            }
        }
        Ok(Mismatch::Impossible)
    }

    fn tests_shared_memory(&self, pat: &Pat<'a>, ty: &Ty, shared: bool) -> Result<bool> {
        let mut found = false;
        match pat {
            Pat::Wild => {}
            Pat::Value(_) | Pat::Range { .. } => {
                found = ty.head != Head::Str && (shared || self.layout(ty)?.has_references);
            }
            Pat::Bind { inner, .. } => found = self.tests_shared_memory(inner, ty, shared)?,
            Pat::Deref(inner) => found = self.tests_shared_memory(inner, &ty.args[0], true)?,
            Pat::Parts(variant, fields) => {
                let layout = self.layout(ty)?;
                // No other thread can write an enum.
                let shared = shared && layout.tag.is_none();
                for (index, part) in fields {
                    let field = &layout.variants[*variant as usize][*index as usize];
                    found |= self.tests_shared_memory(part, &field.ty, shared)?;
                }
            }
            Pat::Slice(parts, _) => {
                for part in parts {
                    found |= self.tests_shared_memory(part, &ty.args[0], shared)?;
                }
            }
            Pat::Or(cases) => {
                for case in cases {
                    found |= self.tests_shared_memory(case, ty, shared)?;
                }
            }
        }
        Ok(found)
    }

    /// Goes on if `place` matches.
    pub(super) fn pattern(&mut self, pat: &Pat<'a>, place: &Place, otherwise: Mismatch) -> Result<()> {
        match pat {
            Pat::Wild => Ok(()),
            Pat::Bind { local, by_ref, inner, .. } => {
                self.pattern(inner, place, otherwise)?;
                if self.binds_in_place && by_ref.is_none() {
                    self.locals[*local as usize] = Some(place.clone());
                    return Ok(());
                }
                let value = if by_ref.is_some() { self.borrow(place)? } else { self.read(place)? };
                self.bind(
                    *local,
                    by_ref.map_or_else(|| place.ty.clone(), |mutable| place.ty.wrap(Head::Ref(mutable))),
                    value,
                )
            }
            Pat::Value(value) => self.compare_with(BinOp::Eq, place, Some(value), otherwise),
            Pat::Range { low, high, inclusive } => {
                self.compare_with(BinOp::Ge, place, low.as_deref(), otherwise)?;
                self.compare_with(
                    if *inclusive { BinOp::Le } else { BinOp::Lt },
                    place,
                    high.as_deref(),
                    otherwise,
                )
            }
            Pat::Parts(variant, fields) => {
                if let Some(ty) = self.layout(&place.ty)?.tag.filter(|_| otherwise != Mismatch::Impossible) {
                    let (tag, wanted) = (self.tag(place, ty), self.builder.constant(ty, (*variant).into()));
                    let same = if (ty, *variant) == (Type::Bool, 1) {
                        tag
                    } else {
                        self.op(Intrinsic::Eq, &[tag, wanted], Type::Bool)
                    };
                    self.require(same, otherwise)?;
                }
                fields.iter().try_for_each(|(index, pat)| {
                    let field = self.field(place, *variant, *index)?;
                    self.pattern(pat, &field, otherwise)
                })
            }
            Pat::Slice(parts, rest) => self.slice_pattern(parts, *rest, place, otherwise),
            Pat::Deref(inner) => {
                let pointee = Place::behind(place.ty.args[0].clone(), &self.read(place)?);
                self.pattern(inner, &pointee, otherwise)
            }
            Pat::Or(cases) => self.declaring(pat.bindings(), |this, matched| {
                let (last, others) = cases.split_last().expect("an or-pattern has cases");
                for case in others {
                    this.attempt(|this, next| {
                        this.pattern(case, place, Mismatch::Break(next)).and_then(|()| this.goto(matched))
                    })?;
                }
                this.pattern(last, place, otherwise).and_then(|()| this.goto(matched))
            }),
        }
    }

    /// Goes on if a length or a variant is the pattern's.
    fn require(&mut self, holds: Value, otherwise: Mismatch) -> Result<()> {
        match otherwise {
            Mismatch::Break(label) => self.break_unless(holds, label)?,
            Mismatch::Panic if self.builder.function().constant(holds) != Some(1) => {
                let mut draft = Draft { args: vec![holds], ..Draft::default() };
                draft.text("no pattern matches, because the value changed while it was being matched");
                self.report(Op::Check, &mut draft);
            }
            Mismatch::Panic | Mismatch::Impossible => {}
        }
        Ok(())
    }

    fn compare_with(
        &mut self,
        op: BinOp,
        place: &Place,
        value: Option<&Expr<'a>>,
        otherwise: Mismatch,
    ) -> Result<()> {
        if let (Some(value), Mismatch::Break(otherwise)) = (value, otherwise) {
            // A const in a pattern is never dropped.
            let value = self.in_const(|this| this.place(value, false))?;
            let holds = self.compare(op, place.clone(), value)?;
            self.break_unless(holds, otherwise)?;
        }
        Ok(())
    }

    fn slice_pattern(
        &mut self,
        parts: &[Pat<'a>],
        rest: Option<u32>,
        place: &Place,
        otherwise: Mismatch,
    ) -> Result<()> {
        let ((first, len), element) = (self.elements(place), &place.ty.args[0]);
        let fixed = parts.len() as u64 - u64::from(rest.is_some());
        let least = self.usize(fixed);
        if otherwise != Mismatch::Impossible {
            let fits = self.op(
                if rest.is_some() { Intrinsic::Le } else { Intrinsic::Eq },
                &[least, len],
                Type::Bool,
            );
            self.require(fits, otherwise)?;
        }
        for (at, pat) in (0..).zip(parts) {
            let index = if rest.is_some_and(|rest| at > rest) {
                let back = self.usize(parts.len() as u64 - u64::from(at));
                self.op(Intrinsic::Sub, &[len, back], Type::U64)
            } else {
                self.usize(at.into())
            };
            let address = self.element(first, index, element)?;
            let part = if Some(at) != rest {
                place.among_elements(element.clone(), address)
            } else if place.ty.head == Head::Slice {
                Place::new(
                    place.ty.clone(),
                    At::Slice(address, self.op(Intrinsic::Sub, &[len, least], Type::U64)),
                )
            } else {
                let len =
                    Ty::leaf(Head::Value(super::layout::length(&place.ty).saturating_sub(fixed).into()));
                place.among_elements(Ty::new(Head::Array, vec![element.clone(), len]), address)
            };
            self.pattern(pat, &part, otherwise)?;
        }
        Ok(())
    }

    pub(super) fn bind(&mut self, local: LocalId, ty: Ty, value: Val) -> Result<()> {
        if self.declared.contains(&local) {
            let place = self.variable(local, &[])?;
            return self.write(&place, &value);
        }
        let (mutable, borrowed) = (self.typed.mutable[local as usize], self.typed.borrowed[local as usize]);
        let needs_copy = match value {
            Val::Scalars(_) => mutable || borrowed,
            Val::ReadOnly(_) => mutable || self.needs_drop(&ty)?,
            Val::Owned(_) => false,
        };
        let value = if needs_copy { Val::Owned(self.spill(&value, &*self.layout(&ty)?)) } else { value };
        self.locals[local as usize] = Some(Place::holding(ty, value));
        Ok(())
    }

    /// Gives a local its memory, and no value yet.
    pub(super) fn declare(&mut self, local: LocalId, ty: &Ty) -> Result<()> {
        let ty = self.ty(ty)?;
        let address = self.slot(&*self.layout(&ty)?, SlotSpace::Local);
        self.locals[local as usize] = Some(Place::new(ty, At::Memory(address)));
        Ok(())
    }

    /// Runs `bind` in a block that it leaves once it has bound `locals`, which outlive the block.
    pub(super) fn declaring(
        &mut self,
        locals: Vec<(LocalId, Ty)>,
        bind: impl FnOnce(&mut Self, Label) -> Result<()>,
    ) -> Result<()> {
        let outer = self.declared.len();
        for (local, ty) in locals {
            if !self.declared.contains(&local) {
                self.declare(local, &ty)?;
                self.declared.push(local);
            }
        }
        self.attempt(bind)?;
        self.declared.truncate(outer);
        Ok(())
    }

    /// Patterns without `|` that together match what `pat` does, in the order in which Rust tries them.
    pub(super) fn alternatives(&self, pat: &Pat<'a>) -> Result<Vec<Pat<'a>>> {
        Ok(match pat {
            Pat::Wild | Pat::Value(_) | Pat::Range { .. } => vec![pat.clone()],
            Pat::Or(cases) => {
                cases.iter().map(|case| self.alternatives(case)).collect::<Result<Vec<_>>>()?.concat()
            }
            Pat::Deref(inner) => {
                self.alternatives(inner)?.into_iter().map(|inner| Pat::Deref(Box::new(inner))).collect()
            }
            &Pat::Bind { local, ref ty, by_ref, ref inner } => {
                let bind = |inner| Pat::Bind { local, ty: ty.clone(), by_ref, inner: Box::new(inner) };
                self.alternatives(inner)?.into_iter().map(bind).collect()
            }
            Pat::Slice(parts, rest) => self
                .combinations(parts.iter().collect())?
                .into_iter()
                .map(|parts| Pat::Slice(parts, *rest))
                .collect(),
            Pat::Parts(variant, fields) => {
                let whole = |parts: Vec<_>| {
                    Pat::Parts(*variant, fields.iter().map(|field| field.0).zip(parts).collect())
                };
                self.combinations(fields.iter().map(|field| &field.1).collect())?
                    .into_iter()
                    .map(whole)
                    .collect()
            }
        })
    }

    fn combinations(&self, parts: Vec<&Pat<'a>>) -> Result<Vec<Vec<Pat<'a>>>> {
        let mut all = vec![Vec::new()];
        for part in parts {
            let cases = self.alternatives(part)?;
            if all.len() * cases.len() > MAX_ALTERNATIVES {
                let message =
                    format!("a pattern with a guard here can match in more than {MAX_ALTERNATIVES} ways");
                return Err(self
                    .site
                    .refuse(message, "move some of the alternatives into the guard, with `matches!`"));
            }
            let extend = |before: &Vec<Pat<'a>>| {
                cases
                    .iter()
                    .map(|case| [&before[..], std::slice::from_ref(case)].concat())
                    .collect::<Vec<_>>()
            };
            all = all.iter().flat_map(extend).collect();
        }
        Ok(all)
    }
}
