//! Patterns, with Rust's default binding modes.

use super::tree::{Kind, Pat, Sub};
use super::{Checker, Expect};
use crate::failure::Result;
use crate::syntax::ast::{self, Namespace, Node, PatKind};
use crate::types::{Head, Ty, VarKind};

/// How a binding without `ref` binds: by a borrow, mutable or not, once a reference was matched through.
type Mode = Option<bool>;

impl<'a> Checker<'_, 'a> {
    pub(super) fn pattern(&mut self, pat: &'a ast::Pat, ty: &Ty) -> Pat<'a> {
        self.part(pat, ty, None)
    }

    fn part(&mut self, pat: &'a ast::Pat, ty: &Ty, mode: Mode) -> Pat<'a> {
        self.solver.site = self.site(pat.node);
        self.try_part(pat, ty, mode).unwrap_or_else(|failure| {
            self.fail_at(pat.node, failure);
            Pat::Wild
        })
    }

    fn try_part(&mut self, pat: &'a ast::Pat, ty: &Ty, mode: Mode) -> Result<Pat<'a>> {
        let (node, ty) =
            (pat.node, if matches!(pat.kind, PatKind::Bind { .. }) { ty.clone() } else { self.head(ty) });
        let looks_through =
            !matches!(pat.kind, PatKind::Wild | PatKind::Bind { .. } | PatKind::Ref(_) | PatKind::Or(_));
        if let (Head::Ref(mutable), true) = (ty.head, looks_through) {
            return Ok(Pat::Deref(Box::new(self.part(
                pat,
                &ty.args[0],
                Some(mutable && mode != Some(false)),
            ))));
        }
        Ok(match &pat.kind {
            PatKind::Wild => Pat::Wild,
            &PatKind::Bind { local, by_ref, mutable, ref inner } => {
                let by_ref = if by_ref { Some(mutable) } else { mode.filter(|_| !mutable) };
                let bound = by_ref.map_or_else(|| ty.clone(), |mutable| ty.wrap(Head::Ref(mutable)));
                self.host.newest = self.host.newest.max(local);
                self.mutable[local as usize] = mutable && by_ref.is_none();
                if let Some(earlier) = self.locals[local as usize].replace(bound.clone()) {
                    self.equate(&earlier, &bound, node)?;
                }
                let inner = Box::new(inner.as_deref().map_or(Pat::Wild, |inner| self.part(inner, &ty, mode)));
                Pat::Bind { local, ty: bound, by_ref, inner }
            }
            PatKind::Value(value) => {
                let value = self.pattern_value(value, &ty)?;
                if let Kind::Build(variant, ..) = value.kind {
                    Pat::Parts(variant, Vec::new())
                } else {
                    Pat::Value(value)
                }
            }
            PatKind::Range { low, high, inclusive } => {
                let mut end = |end: &'a Option<Box<ast::Expr>>| {
                    end.as_deref().map(|end| self.pattern_value(end, &ty)).transpose()
                };
                Pat::Range { low: end(low)?, high: end(high)?, inclusive: *inclusive }
            }
            PatKind::Tuple(path, parts, rest) => {
                self.tuple_pattern(path.as_deref(), parts, *rest, &ty, mode, node)?
            }
            PatKind::Struct(path, fields) => {
                let (own, variant) = self.variant_path(path, Namespace::Type)?;
                self.equate(&ty, &own, node)?;
                let field = |(name, pat): &'a (String, ast::Pat)| {
                    let (index, ty) = self.field_of(&own, variant, name, pat.node)?;
                    Ok((index, self.part(pat, &ty, mode)))
                };
                Pat::Parts(variant, fields.iter().map(field).collect::<Result<_>>()?)
            }
            PatKind::Slice(parts, rest) => self.slice_pattern(parts, *rest, &ty, mode, node)?,
            PatKind::Ref(inner) => {
                let pointee = if ty.is_pointer() { ty.args[0].clone() } else { self.var() };
                if !ty.is_pointer() {
                    self.equate(&ty, &pointee.wrap(Head::Ref(false)), node)?;
                }
                Pat::Deref(Box::new(self.part(inner, &pointee, None)))
            }
            PatKind::Or(cases) => Pat::Or(cases.iter().map(|case| self.part(case, &ty, mode)).collect()),
        })
    }

    fn pattern_value(&mut self, value: &'a ast::Expr, ty: &Ty) -> Result<Sub<'a>> {
        let mut checked = self.expr(value, Expect::Type(ty));
        // References in the matched value have been looked through, so those in a const must be too.
        if matches!(self.head(&checked.ty).head, Head::Ref(_)) {
            let steps = self.autoderef(&checked.ty, value.node)?;
            let innermost = || steps.iter().position(|step| !matches!(step.head, Head::Ref(_)));
            let is_number = matches!(self.solver.var_kind(ty), Some(VarKind::Int | VarKind::Float));
            let same = steps.iter().position(|step| step.head == ty.head);
            let depth = same.or_else(|| innermost().filter(|_| is_number)).unwrap_or(0);
            checked = steps[1..=depth].iter().fold(checked, super::expr::step_down);
        }
        self.equate(ty, &checked.ty, value.node)?;
        Ok(Box::new(checked))
    }

    fn tuple_pattern(
        &mut self,
        path: Option<&ast::Path>,
        parts: &'a [ast::Pat],
        rest: Option<u32>,
        ty: &Ty,
        mode: Mode,
        node: Node,
    ) -> Result<Pat<'a>> {
        let (own, variant) = match path {
            Some(path) => self.variant_path(path, Namespace::Value)?,
            None if ty.head == Head::Tuple => (ty.clone(), 0),
            None => (Ty::new(Head::Tuple, self.solver.fresh(parts.len())), 0),
        };
        self.equate(ty, &own, node)?;
        let count = if let Head::Adt(def) = own.head {
            self.program.fields(def, variant)?.len()
        } else {
            own.args.len()
        };
        let skipped = count.saturating_sub(parts.len()) as u32;
        let field = |(at, pat): (u32, &'a ast::Pat)| {
            let index = if rest.is_some_and(|rest| at >= rest) { at + skipped } else { at };
            let (index, ty) = self.field_of(&own, variant, &index.to_string(), pat.node)?;
            Ok((index, self.part(pat, &ty, mode)))
        };
        Ok(Pat::Parts(variant, (0..).zip(parts).map(field).collect::<Result<_>>()?))
    }

    fn slice_pattern(
        &mut self,
        parts: &'a [ast::Pat],
        rest: Option<u32>,
        ty: &Ty,
        mode: Mode,
        node: Node,
    ) -> Result<Pat<'a>> {
        let array =
            |element: &Ty, len: u128| Ty::new(Head::Array, vec![element.clone(), Ty::leaf(Head::Value(len))]);
        let element =
            if matches!(ty.head, Head::Array | Head::Slice) { ty.args[0].clone() } else { self.var() };
        let remainder = match (ty.head, rest) {
            (Head::Slice, _) => ty.clone(),
            (Head::Array, Some(_)) => match self.head(&ty.args[1]).head {
                Head::Value(len) => array(&element, (len + 1).saturating_sub(parts.len() as u128)),
                _ => return Err(self.site(node).puzzle("the array's length must be known here")),
            },
            _ => {
                self.equate(ty, &array(&element, parts.len() as u128), node)?;
                ty.clone()
            }
        };
        let part = |(at, pat)| self.part(pat, if Some(at) == rest { &remainder } else { &element }, mode);
        Ok(Pat::Slice((0..).zip(parts).map(part).collect(), rest))
    }
}
