//! Writes the expansions: launch wrappers, compiled kernels, errors, and the claims that rustc checks.

mod alias;
mod claims;
pub mod compound;
pub mod device;
mod embed;
mod foreign;
mod instances;
pub mod kernel;
pub mod plain;
mod refusal;
mod wrapper;

use proc_macro2::{TokenStream, TokenTree};
use quote::quote;

/// Generated code has the user's spans, so lints would blame the user for it.
fn quiet() -> TokenStream {
    quote! {
        #[allow(warnings, unused, nonstandard_style, deprecated, unused_qualifications, unused_results)]
        #[allow(elided_lifetimes_in_paths)]
        #[allow(clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
    }
}

/// Whether `word` stands anywhere in `syntax`.
fn mentions(syntax: &dyn quote::ToTokens, word: &str) -> bool {
    syntax.to_token_stream().into_iter().any(|token| match token {
        TokenTree::Group(group) => mentions(&group.stream(), word),
        TokenTree::Ident(ident) => ident == word,
        _ => false,
    })
}
