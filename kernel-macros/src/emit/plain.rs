//! What `#[device]` adds to a struct or enum: `Plain` if it qualifies, an identity, and checks.

use super::{quiet, refusal};
use crate::compile::type_id;
use crate::gather::surroundings;
use crate::source::mentions;
use crate::syntax::convert;
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote, quote_spanned};

pub fn type_of(item: &syn::Item) -> Option<(&Ident, &syn::Generics, &[syn::Attribute])> {
    match item {
        syn::Item::Struct(item) => Some((&item.ident, &item.generics, &item.attrs)),
        syn::Item::Enum(item) => Some((&item.ident, &item.generics, &item.attrs)),
        syn::Item::Union(item) => Some((&item.ident, &item.generics, &item.attrs)),
        _ => None,
    }
}

/// For the types among `items`, which are expanded and stand in one scope.
pub fn additions(unit: u64, items: &[syn::Item], standalone: bool) -> TokenStream {
    let (runtime, quiet) = (surroundings::runtime(), quiet());
    let implemented = |name: &str| {
        let is_it = |path: &syn::Path| path.segments.last().is_some_and(|last| last.ident == name);
        items.iter().any(|item| matches!(item, syn::Item::Impl(syn::ItemImpl { trait_: Some((path, _)), .. }) if is_it(path)))
    };
    let each = items.iter().filter_map(|item| {
        let (name, generics, _) = type_of(item)?;
        let ((params, args, bounds), id) = (generics.split_for_impl(), type_id(unit, &convert::name(name)));
        let plain = if let syn::Item::Struct(record) = item { plain(record, &runtime) } else { None };
        // An `impl Drop` among the items has an error of its own.
        let no_drop = (!implemented("Drop")).then(|| no_drop(name, generics));
        let derived = [("Clone", "clone"), ("Default", "default"), ("PartialEq", "eq"), ("PartialOrd", "partial_cmp"), ("Ord", "cmp")];
        let derived = derived.into_iter().filter(|(of, _)| standalone && generics.params.is_empty() && implemented(of)).map(|(of, method)| {
            let (of, method) = (Ident::new(of, name.span()), Ident::new(method, name.span()));
            quote_spanned!(name.span()=> let _ = || #runtime::__private::guard::not_hidden_by_an_inherent_method(<#name as ::core::prelude::v1::#of>::#method, #name::#method);)
        });
        Some(quote! {
            impl #params #runtime::__private::guard::Identity for #name #args #bounds { const ID: u64 = #id; }
            #plain #no_drop #(#derived)*
        })
    });
    quote!(#quiet const _: () = { #(#each)* };)
}

fn no_drop(name: &Ident, generics: &syn::Generics) -> TokenStream {
    if generics.params.is_empty() {
        let help = "remove the impl, and do its work in a method that you call";
        let panic = refusal::panic(
            (name.span(), name.span()),
            &format!(
                "`{name}` has `Drop`, or holds a type that has, so device code cannot use it\nhelp: {help}"
            ),
        );
        return quote!(const _: () = if ::core::mem::needs_drop::<#name>() { #panic };);
    }
    // These two impls conflict if the type has `Drop`.
    let (params, args, bounds) = generics.split_for_impl();
    quote_spanned!(name.span()=> {
        trait DeviceTypesCannotHaveDrop {}
        impl<T: ::core::ops::Drop + ?::core::marker::Sized> DeviceTypesCannotHaveDrop for T {}
        impl #params DeviceTypesCannotHaveDrop for #name #args #bounds {}
    })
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
