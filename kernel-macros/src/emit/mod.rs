//! Writes the expansions: launch wrappers, compiled kernels, carriers, and the guards that rustc checks.

mod carriers;
mod copy;
pub mod device;
mod embed;
mod foreign;
mod guards;
mod instances;
pub mod kernel;
mod members;
mod options;
mod plain;
mod refusal;
mod wrapper;

use proc_macro2::TokenStream;
use quote::quote;

/// Generated code has the user's spans, so lints would blame the user for it.
fn quiet() -> TokenStream {
    quote! {
        #[allow(warnings, unused, nonstandard_style, deprecated, unused_qualifications, unused_results)]
        #[allow(elided_lifetimes_in_paths)]
        #[allow(clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
    }
}

/// The lints that `attrs` allow or expect, for a copy of their item.
fn allowed(attrs: &[syn::Attribute]) -> Vec<syn::Attribute> {
    let lists = attrs.iter().filter_map(|attr| attr.meta.require_list().ok());
    let lenient = lists.filter(|list| list.path.is_ident("allow") || list.path.is_ident("expect"));
    lenient.map(|syn::MetaList { tokens, .. }| syn::parse_quote!(#[allow(#tokens)])).collect()
}
