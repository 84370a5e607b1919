//! What the host gets in place of the `extern` blocks of a `#[device]` item: functions that panic, so that no
//! host binary needs a symbol that only a GPU has.

use crate::crates::host;
use crate::syntax::convert;
use quote::quote;
use syn::visit_mut::{self, VisitMut};

pub fn replace_blocks(item: &mut syn::Item) {
    Replacer.visit_item_mut(item);
}

struct Replacer;

impl VisitMut for Replacer {
    fn visit_item_mut(&mut self, item: &mut syn::Item) {
        let syn::Item::ForeignMod(block) = item else {
            // A kernel's own attribute reads its blocks later, and a test keeps its own.
            let is_apart = |attr: &syn::Attribute| {
                attr.path().segments.last().is_some_and(|it| it.ident == "kernel" || it.ident == "test")
            };
            if !matches!(item, syn::Item::Fn(function) if function.attrs.iter().any(is_apart)) {
                visit_mut::visit_item_mut(self, item);
            }
            return;
        };
        let functions = block.items.iter().map(|item| match item {
            syn::ForeignItem::Fn(function) => Some(stand_in(function, &block.attrs)),
            _ => None,
        });
        // What a macro declares is not known here.
        let Some(functions) = functions.collect::<Option<Vec<_>>>() else { return };
        // rustc still judges the block itself.
        let judged = quote!(#[allow(dead_code, clashing_extern_declarations)] const _: () = { #block };);
        *item = syn::Item::Verbatim(quote!(#(#functions)* #judged));
    }
}

fn stand_in(function: &syn::ForeignItemFn, outer: &[syn::Attribute]) -> proc_macro2::TokenStream {
    let is_any = |attr: &syn::Attribute, names: &[&str]| names.iter().any(|name| attr.path().is_ident(name));
    let own =
        function.attrs.iter().filter(|attr| is_any(attr, &["cfg", "doc", "deprecated", "must_use", "allow"]));
    let outer = outer.iter().filter(|attr| is_any(attr, &["cfg", "allow"])).map(|attr| &attr.meta);
    let (vis, mut sig) = (&function.vis, function.sig.clone());
    let is_safe = matches!(std::mem::take(&mut sig.safety), syn::Safety::Safe(_));
    let (safety, runtime) = ((!is_safe).then(|| quote!(unsafe)), host::runtime());
    let name = convert::name(&sig.ident);
    sig.variadic = None;
    quote! {
        #(#[#outer])*
        #(#own)*
        #[allow(non_snake_case, unused_variables, clippy::all, clippy::pedantic)]
        #[track_caller]
        #vis #safety #sig { #runtime::__private::guard::foreign(#name) }
    }
}
