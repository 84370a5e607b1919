//! Makes the structs under `#[device]` that qualify `Plain`.
//!
//! A derive does it, because rustc gives that a struct with its `cfg`s applied, also one that a macro wrote.

use super::{mentions, quiet};
use crate::crates::host;
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::{ToTokens, quote};

const DERIVE: &str = "DerivePlain";

/// Adds the derive to each struct in `tokens` that has a `repr`.
pub fn mark_structs(tokens: TokenStream) -> TokenStream {
    let trees: Vec<TokenTree> = tokens.into_iter().collect();
    let is_attribute = |at: usize, word: &str| match &trees[at.saturating_sub(1)..=at] {
        [TokenTree::Punct(hash), TokenTree::Group(group)] => {
            hash.as_char() == '#' && group.delimiter() == Delimiter::Bracket && mentions(group, word)
        }
        _ => false,
    };
    let is_any = |at: usize, words: &[&str]| matches!(&trees[at], TokenTree::Ident(it) if words.iter().any(|word| it == word));
    let mut marked = TokenStream::new();
    for (at, tree) in trees.iter().enumerate() {
        match tree {
            // A group that is rebuilt loses the spans of its single brackets.
            TokenTree::Group(group) if !is_attribute(at, "repr") && mentions(group, "repr") => {
                let mut inner = Group::new(group.delimiter(), mark_structs(group.stream()));
                inner.set_span(group.span());
                inner.to_tokens(&mut marked);
            }
            _ => tree.to_tokens(&mut marked),
        }
        // After the last `repr`, unless an outer `#[device]` has been here.
        let is_end = |&next: &usize| {
            is_any(next, &["struct", "enum", "union"])
                || is_attribute(next, "repr")
                || is_attribute(next, DERIVE)
        };
        if is_attribute(at, "repr")
            && (at + 1..trees.len()).find(is_end).is_some_and(|end| is_any(end, &["struct"]))
        {
            let runtime = host::runtime();
            marked.extend(quote!(#[derive(#runtime::__private::DerivePlain)]));
        }
    }
    marked
}

pub fn derive(item: TokenStream) -> TokenStream {
    let quiet = quiet();
    let plain = syn::parse2(item).ok().and_then(|record| plain(&record, &host::runtime()));
    quote!(#quiet const _: () = { #plain };)
}

fn plain(record: &syn::ItemStruct, runtime: &TokenStream) -> Option<TokenStream> {
    let has_layout = |attr: &syn::Attribute| {
        attr.path().is_ident("repr") && (mentions(attr, "C") || mentions(attr, "transparent"))
    };
    let text = |vis: &syn::Visibility| vis.to_token_stream().to_string();
    // A field that is less visible than its struct may guard an invariant, which a kernel could break.
    let is_open = |field: &syn::Field| {
        matches!(field.vis, syn::Visibility::Public(_))
            || text(&field.vis) == text(&record.vis)
            || text(&record.vis).is_empty()
    };
    if !record.attrs.iter().any(has_layout)
        || record.generics.lifetimes().next().is_some()
        || !record.fields.iter().all(is_open)
    {
        return None;
    }
    let (name, (params, args, _)) = (&record.ident, record.generics.split_for_impl());
    let bounds = record.generics.where_clause.iter().flat_map(|clause| &clause.predicates);
    let (types, members): (Vec<_>, _) =
        (record.fields.iter().map(|field| &field.ty).collect(), record.fields.members().collect::<Vec<_>>());
    let generic = record.generics.type_params().map(|param| &param.ident);
    // With `for`, a bound that cannot hold is no error: the impl just does not apply.
    Some(quote! {
        // SAFETY: the layout is C's, and each field is plain.
        unsafe impl #params #runtime::Plain for #name #args
        where #(#bounds,)* #(#generic: ::core::marker::Send + ::core::marker::Sync + 'static,)* #(for<'__any> #types: #runtime::Plain,)*
        {
            const HAS_BOOL: bool = false #(|| <#types as #runtime::Plain>::HAS_BOOL)*;
            const HAS_PADDING: bool = ::core::mem::size_of::<Self>() != 0 #(+ ::core::mem::size_of::<#types>())*
                #(|| <#types as #runtime::Plain>::HAS_PADDING)*;

            unsafe fn normalize(value: *mut Self) {
                // SAFETY: each field lies within the caller's value.
                unsafe {
                    #(<#types as #runtime::Plain>::normalize(&raw mut (*value).#members);)*
                    #runtime::__private::zero_padding(
                        value,
                        &[#((::core::mem::offset_of!(Self, #members), ::core::mem::size_of::<#types>())),*],
                    );
                }
            }
        }
    })
}
