//! Lets a launch take the structs with a lifetime under `#[device]`.
//!
//! Each gets a hidden struct with the same field names, in which `&[T]` has become a reference to device memory.
//! `Args::<Particles> { x: &mut x, v: &v }` names that.

use super::{mentions, quiet};
use crate::compile::signature::with_lifetime;
use crate::crates::host;
use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};

const DERIVE: &str = "DeriveParameter";

/// Adds the derive to each struct in `tokens` that has a lifetime, except in a macro's input or definition.
pub fn mark_structs(tokens: TokenStream) -> TokenStream {
    let trees: Vec<TokenTree> = tokens.into_iter().collect();
    let is = |at: usize, text: &str| {
        trees.get(at).is_some_and(|tree| !matches!(tree, TokenTree::Group(_)) && tree.to_string() == text)
    };
    let mut marked: Vec<TokenTree> = Vec::new();
    for (at, tree) in trees.iter().enumerate() {
        if is(at, "struct") && is(at + 2, "<") && is(at + 3, "'") {
            let visibility = marked.split_off(marked.len() - visibility_len(&marked));
            // An outer `#[device]` may have been here.
            if !marked.last().is_some_and(|last| mentions(last, DERIVE) && is_group(last, Delimiter::Bracket))
            {
                let runtime = host::runtime();
                marked.extend(quote!(#[derive(#runtime::__private::DeriveParameter)]));
            }
            marked.extend(visibility);
        }
        marked.push(match tree {
            TokenTree::Group(group)
                if !is(at.wrapping_sub(1), "!")
                    && !is(at.wrapping_sub(3), "macro_rules")
                    && mentions(group, "struct") =>
            {
                let mut inner = Group::new(group.delimiter(), mark_structs(group.stream()));
                inner.set_span(group.span());
                inner.into()
            }
            _ => tree.clone(),
        });
    }
    marked.into_iter().collect()
}

fn is_group(tree: &TokenTree, delimiter: Delimiter) -> bool {
    matches!(tree, TokenTree::Group(group) if group.delimiter() == delimiter)
}

/// How many of the last of `trees` are a visibility.
fn visibility_len(trees: &[TokenTree]) -> usize {
    let is_visibility = |len: &usize| {
        let tail = &trees[trees.len() - len..];
        !is_group(&tail[0], Delimiter::Brace)
            && syn::parse2::<syn::Visibility>(tail.iter().cloned().collect()).is_ok()
    };
    (1..=trees.len().min(2)).rfind(is_visibility).unwrap_or(0)
}

pub fn derive(item: TokenStream) -> TokenStream {
    let quiet = quiet();
    let record = syn::parse2::<syn::ItemStruct>(item).ok().filter(|record| !mentions(record, "Self"));
    let parameter = record.map(|record| parameter(&record, &host::runtime()));
    quote!(#quiet const _: () = { #parameter };)
}

/// All lifetimes become one, since bounds that differ only in theirs would be ambiguous. Where a bound cannot hold,
/// the impls just do not apply.
fn parameter(record: &syn::ItemStruct, runtime: &TokenStream) -> TokenStream {
    let syn::ItemStruct { vis, ident: name, generics, fields, .. } = record;
    let (private, companion) = (quote!(#runtime::__private), format_ident!("{name}Args__"));
    let lifetime = syn::Lifetime::new("'__launch", Span::call_site());
    let is_own = |name: &str| name == "static" || generics.lifetimes().any(|own| own.lifetime.ident == name);
    let merged = |syntax: &dyn ToTokens| with_lifetime(syntax, &lifetime, &is_own);

    let mut others = generics.clone();
    others.params =
        others.params.into_iter().filter(|it| !matches!(it, syn::GenericParam::Lifetime(_))).collect();
    others.params.insert(0, syn::parse_quote!(#lifetime));
    let (params, args, _) = others.split_for_impl();
    let is_declared = |name: &str| name != "static" && is_own(name);
    let [params, own_args] = [&params as &dyn ToTokens, &generics.split_for_impl().1]
        .map(|it| with_lifetime(it, &lifetime, &is_declared));
    let predicates = generics.where_clause.iter().flat_map(|clause| &clause.predicates);
    let mut bounds: Vec<TokenStream> =
        predicates.map(|it| with_lifetime(it, &lifetime, &is_declared)).collect();

    let (mut declarations, mut passes) = (Vec::new(), Vec::new());
    for (syn::Field { vis, ident, colon_token, ty, .. }, member) in fields.iter().zip(fields.members()) {
        let own = merged(ty);
        if mentions(&own, "__launch") {
            bounds.push(quote!(#own: #private::Parameter));
            declarations.push(quote!(#vis #ident #colon_token #runtime::Args<#own>));
            passes.push(quote!(#private::Argument::pass(&mut self.#member, __args);));
        } else {
            bounds.push(quote!(for<'__any> #ty: ::core::marker::Sized));
            declarations.push(quote!(#vis #ident #colon_token #ty));
            passes.push(quote!(__args.push(#private::Arg::value(&self.#member));));
        }
    }
    if !declarations.iter().any(|declaration| mentions(declaration, "__launch")) {
        return TokenStream::new();
    }
    let body = match fields {
        syn::Fields::Unnamed(_) => quote!((#(#declarations),*) where #(#bounds,)*;),
        _ => quote!(where #(#bounds,)* { #(#declarations),* }),
    };
    quote! {
        #vis struct #companion #params #body

        // SAFETY: the argument passes the fields in their order, each as the kernel takes it.
        unsafe impl #params #private::Parameter for #name #own_args where #(#bounds,)* {
            type Argument = #companion #args;
        }

        impl #params #private::Argument for #companion #args where #(#bounds,)* {
            fn pass<'__s>(&'__s mut self, __args: &mut #private::Arguments<'__s>) {
                #(#passes)*
            }
        }
    }
}
