//! Finds the symbols of the foreign functions that users declare.

use super::{Converter, name};

impl Converter<'_, '_> {
    pub(super) fn symbol(&mut self, function: &syn::ItemFn) -> String {
        if let Some(dots) = &function.sig.variadic {
            self.refuse(
                dots,
                "a variadic function",
                "call it from a CUDA function that has fixed parameters",
            );
        }
        let link_name = function.attrs.iter().find(|attr| attr.path().is_ident("link_name"));
        let symbol =
            match link_name.and_then(|attr| attr.meta.require_name_value().ok()).map(|pair| &pair.value) {
                None => name(&function.sig.ident),
                Some(syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(text), .. })) => text.value(),
                Some(_) => String::new(),
            };
        let is_word = symbol.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        if !is_word || !symbol.starts_with(|first: char| !first.is_ascii_digit()) {
            let help = "give the function a `#[link_name = \"..\"]` of ASCII letters, digits and underscores";
            self.refuse(&function.sig.ident, "this function's symbol", help);
        }
        symbol
    }
}
