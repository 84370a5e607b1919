//! Converts patterns.

use super::super::ast::{Expr, ExprKind, Pat, PatKind};
use super::{Converter, member};
use syn::punctuated::Punctuated;

impl<'s> Converter<'_, 's> {
    pub(super) fn pattern(&mut self, pat: &'s syn::Pat) -> Pat {
        let node = self.node(pat, anchor(pat));
        let kind = match pat {
            syn::Pat::Wild(_) | syn::Pat::Rest(_) => PatKind::Wild,
            syn::Pat::Paren(inner) => return self.pattern(&inner.pat),
            syn::Pat::Ident(binding) => PatKind::Bind {
                local: self.local(&binding.ident).unwrap_or_else(|| self.fresh_local()),
                by_ref: binding.by_ref.is_some(),
                mutable: binding.mutability.is_some(),
                inner: binding.subpat.as_ref().map(|(_, inner)| Box::new(self.pattern(inner))),
            },
            syn::Pat::Lit(lit) => PatKind::Value(Box::new(Expr { node, kind: self.literal(node, &lit.lit) })),
            syn::Pat::Path(path) => {
                let path = self.path(node, path.qself.as_ref(), &path.path);
                PatKind::Value(Box::new(Expr { node, kind: ExprKind::Path(Box::new(path)) }))
            }
            syn::Pat::Range(range) => PatKind::Range {
                low: range.start.as_deref().map(|low| self.boxed(low)),
                high: range.end.as_deref().map(|high| self.boxed(high)),
                inclusive: matches!(range.limits, syn::RangeLimits::Closed(_)),
            },
            syn::Pat::Tuple(tuple) => {
                let (fields, rest) = self.tuple_fields(&tuple.elems);
                PatKind::Tuple(None, fields, rest)
            }
            syn::Pat::TupleStruct(tuple) => {
                let path = self.path(node, tuple.qself.as_ref(), &tuple.path);
                let (fields, rest) = self.tuple_fields(&tuple.elems);
                PatKind::Tuple(Some(Box::new(path)), fields, rest)
            }
            syn::Pat::Struct(record) => {
                let path = self.path(node, record.qself.as_ref(), &record.path);
                let fields =
                    record.fields.iter().map(|field| (member(&field.member), self.pattern(&field.pat)));
                PatKind::Struct(Box::new(path), fields.collect())
            }
            syn::Pat::Slice(slice) => {
                let rest = slice.elems.iter().position(is_rest).map(|at| at as u32);
                PatKind::Slice(slice.elems.iter().map(|elem| self.pattern(elem)).collect(), rest)
            }
            syn::Pat::Reference(reference) => PatKind::Ref(Box::new(self.pattern(&reference.pat))),
            syn::Pat::Or(or) => PatKind::Or(or.cases.iter().map(|case| self.pattern(case)).collect()),
            _ => {
                self.refuse(pat, "this pattern", "bind the value, and test it in a guard");
                PatKind::Wild
            }
        };
        Pat { node, kind }
    }

    fn tuple_fields(&mut self, elems: &'s Punctuated<syn::Pat, syn::Token![,]>) -> (Vec<Pat>, Option<u32>) {
        let fields = elems.iter().filter(|elem| !is_rest(elem)).map(|elem| self.pattern(elem)).collect();
        (fields, elems.iter().position(is_rest).map(|at| at as u32))
    }
}

fn is_rest(pat: &syn::Pat) -> bool {
    match pat {
        syn::Pat::Ident(binding) => binding.subpat.as_ref().is_some_and(|(_, inner)| is_rest(inner)),
        _ => matches!(pat, syn::Pat::Rest(_)),
    }
}

fn anchor(pat: &syn::Pat) -> proc_macro2::Span {
    match pat {
        syn::Pat::Ident(binding) => binding.ident.span(),
        syn::Pat::Lit(lit) => lit.lit.span(),
        syn::Pat::Path(syn::ExprPath { path, .. })
        | syn::Pat::Struct(syn::PatStruct { path, .. })
        | syn::Pat::TupleStruct(syn::PatTupleStruct { path, .. }) => super::types::path_anchor(None, path),
        syn::Pat::Tuple(tuple) => tuple.paren_token.span.open(),
        syn::Pat::Slice(slice) => slice.bracket_token.span.open(),
        syn::Pat::Reference(reference) => reference.and_token.span,
        syn::Pat::Wild(wild) => wild.underscore_token.span,
        _ => proc_macro2::Span::call_site(),
    }
}
