//! What the tokens of a kernel's signature say about how each parameter is passed.

use crate::lower::Declared;
use crate::syntax::convert;
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;

pub enum Passing<'s> {
    Value,
    /// `&T`, of a value.
    Reference,
    Slice {
        element: &'s syn::Type,
        mutable: bool,
        optional: bool,
    },
    TensorMap {
        mutable: bool,
    },
    /// A view or a struct of slices, which the runtime's `Parameter` takes apart. It may be behind a reference.
    Compound(&'s syn::Type),
}

pub fn peel(ty: &syn::Type) -> &syn::Type {
    match ty {
        syn::Type::Group(syn::TypeGroup { elem, .. }) | syn::Type::Paren(syn::TypeParen { elem, .. }) => {
            peel(elem)
        }
        _ => ty,
    }
}

fn last_segment(ty: &syn::Type) -> Option<&syn::PathSegment> {
    if let syn::Type::Path(path) = peel(ty) { path.path.segments.last() } else { None }
}

fn as_slice(ty: &syn::Type, optional: bool) -> Option<Passing<'_>> {
    let syn::Type::Reference(reference) = peel(ty) else { return None };
    let syn::Type::Slice(slice) = peel(&reference.elem) else { return None };
    Some(Passing::Slice { element: &slice.elem, mutable: reference.mutability.is_some(), optional })
}

fn as_optional_slice(ty: &syn::Type) -> Option<Passing<'_>> {
    let option = last_segment(ty).filter(|last| last.ident == "Option")?;
    let syn::PathArguments::AngleBracketed(args) = &option.arguments else { return None };
    if let syn::GenericArgument::Type(inner) = args.args.first()? { as_slice(inner, true) } else { None }
}

/// Whether it is a path with a lifetime as an argument of its own.
fn is_compound(ty: &syn::Type) -> bool {
    let Some(syn::PathArguments::AngleBracketed(args)) = last_segment(ty).map(|last| &last.arguments) else {
        return false;
    };
    args.args.iter().any(|arg| matches!(arg, syn::GenericArgument::Lifetime(_)))
}

pub fn passing(ty: &syn::Type) -> Passing<'_> {
    if let Some(slice) = as_slice(ty, false).or_else(|| as_optional_slice(ty)) {
        return slice;
    }
    let syn::Type::Reference(reference) = peel(ty) else {
        return if is_compound(ty) { Passing::Compound(ty) } else { Passing::Value };
    };
    let mutable = reference.mutability.is_some();
    let map = if mutable { "TensorMapMut" } else { "TensorMap" };
    match &*reference.elem {
        target if last_segment(target).is_some_and(|last| last.ident == map) => {
            Passing::TensorMap { mutable }
        }
        target if is_compound(target) => Passing::Compound(target),
        _ => Passing::Reference,
    }
}

pub fn inputs(sig: &syn::Signature) -> impl Iterator<Item = &syn::PatType> {
    sig.inputs
        .iter()
        .filter_map(|input| if let syn::FnArg::Typed(typed) = input { Some(typed) } else { None })
}

pub fn cfgs(input: &syn::PatType) -> Vec<&syn::Attribute> {
    input.attrs.iter().filter(|attr| attr.path().is_ident("cfg")).collect()
}

/// Each parameter, after the predicates of its `cfg`s.
pub fn declared(sig: &syn::Signature) -> Vec<(Vec<String>, Declared)> {
    let declare = |input: &syn::PatType| {
        let name = if let syn::Pat::Ident(it) = &*input.pat { convert::name(&it.ident) } else { "_".into() };
        let predicates =
            cfgs(input).into_iter().filter_map(|cfg| Some(cfg.meta.require_list().ok()?.tokens.to_string()));
        (predicates.collect(), Declared { name, shows_borrow: !matches!(passing(&input.ty), Passing::Value) })
    };
    inputs(sig).map(declare).collect()
}

/// `syntax` with `lifetime` in place of each that is `replaced`.
pub fn with_lifetime(
    syntax: &dyn ToTokens,
    lifetime: &syn::Lifetime,
    replaced: &dyn Fn(&str) -> bool,
) -> TokenStream {
    let mut follows_quote = false;
    let replace = |token: TokenTree| {
        let is_quote = matches!(&token, TokenTree::Punct(punct) if punct.as_char() == '\'');
        match (token, std::mem::replace(&mut follows_quote, is_quote)) {
            (TokenTree::Ident(name), true) if replaced(&name.to_string()) => lifetime.ident.clone().into(),
            (TokenTree::Group(group), _) => {
                let mut inner = proc_macro2::Group::new(
                    group.delimiter(),
                    with_lifetime(&group.stream(), lifetime, replaced),
                );
                inner.set_span(group.span());
                inner.into()
            }
            (token, _) => token,
        }
    };
    syntax.to_token_stream().into_iter().map(replace).collect()
}
