//! The expansion of `#[device]`: the item as it is, made fit for the host.

use super::{compound, foreign, plain};
use proc_macro2::TokenStream;
use quote::ToTokens;

pub fn attribute(options: TokenStream, item: TokenStream) -> syn::Result<TokenStream> {
    if !options.is_empty() {
        return Err(syn::Error::new_spanned(options, "`#[device]` takes no options\nhelp: remove them"));
    }
    let item = compound::mark_structs(plain::mark_structs(item));
    // A trait's method without a body is no item to syn.
    match super::mentions(&item, "extern").then(|| syn::parse2::<syn::Item>(item.clone())) {
        Some(Ok(mut parsed)) => {
            foreign::replace_blocks(&mut parsed);
            Ok(parsed.into_token_stream())
        }
        _ => Ok(item),
    }
}
