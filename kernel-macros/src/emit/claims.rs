//! Has rustc confirm what reading could not be sure of.

use super::{quiet, refusal};
use crate::compile::Claims;
use crate::crates::host;
use crate::resolve::Guard;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};

pub fn checks(Claims { module, call, names }: &Claims, kernel: &Ident) -> TokenStream {
    let (runtime, quiet) = (host::runtime(), quiet());
    let place = module.as_ref().map(|module| {
        let call = call.as_ref().map(|call| {
            let (line, column) = (call.line, call.column);
            quote!(&& ::core::line!() == #line && ::core::column!() == #column)
        });
        let holds = quote!(#runtime::__private::guard::is_module(::core::module_path!(), #module) #call);
        let text = "this kernel cannot be told from another with the same tokens, so what its names mean is not known\n\
                    help: let each call of the macro give its kernel's name";
        refusal::unless(&holds, (kernel.span(), kernel.span()), text)
    });
    let names = names.iter().map(|guard| not_hidden(guard, kernel.span()));
    quote!(#quiet const _: () = { #place #(#names)* };)
}

/// An import is ambiguous if a glob and an outer scope give its name to different items.
fn not_hidden(Guard { module, name }: &Guard, span: Span) -> TokenStream {
    let module =
        module.iter().map(|name| (!name.is_empty()).then(|| ident(name, span))).map(|name| quote!(#name));
    let name = ident(name, span);
    quote_spanned!(span=> { use #(#module)::*::*; use #name as _; })
}

/// Raw if it can be.
fn ident(name: &str, span: Span) -> Ident {
    match name {
        "self" | "super" | "crate" => Ident::new(name, span),
        _ => Ident::new_raw(name, span),
    }
}
