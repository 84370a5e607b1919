//! The expansion of `#[kernel]` on a type alias, which compiles an instance of an open kernel.
//!
//! The orphan rule forbids an impl of `Instance` for another crate's kernel. So the alias gets one more argument, a
//! type of this crate that has the code:
//!
//! ```text
//! #[kernel] type square = library::map<f32, Square>;
//! type square = library::map<f32, Square, (__square,)>;
//! ```

use super::{claims, embed, kernel, quiet, refusal};
use crate::compile::{self, Batch, Compiled, OPEN_KERNEL, Problem, Request, Started, options, signature};
use crate::crates::host::{self, Host};
use crate::syntax::convert;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote};

pub fn attribute(options: TokenStream, item: TokenStream, alias: syn::ItemType) -> syn::Result<TokenStream> {
    if !options.is_empty() {
        let message = "an instance has the options of its kernel\nhelp: remove these";
        return Err(syn::Error::new_spanned(options, message));
    }
    let (runtime, quiet, marker) = (host::runtime(), quiet(), marker(&alias));
    let (mut with_code, kernel, vis) = (alias.clone(), &alias.ty, &alias.vis);
    *with_code.ty = signature::peel(kernel).clone();
    let Some(args) = arguments(&mut with_code.ty) else {
        let message = "this alias has no generic arguments\nhelp: name an instance, as in `type square = map<f32, Square>;`";
        return Err(syn::Error::new_spanned(kernel, message));
    };
    args.args.push(syn::parse_quote!((#marker,)));

    let request = Request {
        name: convert::name(&alias.ident),
        line: Span::call_site().start().line as u32,
        function: None,
    };
    let start = || compile::start(sent(&item, &alias), &request);
    let rest = match host::host() {
        Host::Rustdoc => TokenStream::new(),
        Host::Editor => {
            let problems = start().batch.and_then(Batch::wait).err().unwrap_or_default();
            refusal::report(&problems, sent(&item, &alias), alias.ident.span(), None)
        }
        Host::Rustc => {
            let Started { claims, batch } = start();
            let rest = match batch {
                Ok(batch) => kernel::later(batch.park(), &options, &item),
                Err(problems) => finish(&item, &alias, Err(problems))?,
            };
            [claims::checks(&claims, &alias.ident), rest].into_iter().collect()
        }
    };
    let name = &alias.ident;
    Ok(quote! {
        #[allow(non_camel_case_types)]
        #with_code

        #[doc(hidden)]
        #quiet
        #vis enum #marker {}

        #quiet
        const _: () = {
            // SAFETY: this is that kernel, compiled for those arguments.
            unsafe impl #runtime::__private::Code<#kernel> for #marker {
                fn kernel() -> &'static #runtime::Kernel {
                    use #runtime::__private::guard::Uncompiled as _;
                    Self::__compiled()
                }
            }
            // It exists only if the arguments meet the kernel's bounds.
            let _ = #name::kernel;
            #rest
        };
    })
}

pub fn finish(
    item: &TokenStream,
    alias: &syn::ItemType,
    compiled: Result<Vec<Compiled>, Vec<Problem>>,
) -> syn::Result<TokenStream> {
    match compiled {
        Ok(compiled) => embed::instances(&marker(alias), &[Vec::new()], &compiled),
        Err(problems) => {
            let errors = refusal::report(&problems, sent(item, alias), alias.ident.span(), None);
            Ok([errors, embed::instance(&marker(alias), &[], &refusal::last_resort(&problems))]
                .into_iter()
                .collect())
        }
    }
}

fn marker(alias: &syn::ItemType) -> Ident {
    format_ident!("__{}", alias.ident)
}

fn arguments(ty: &mut syn::Type) -> Option<&mut syn::AngleBracketedGenericArguments> {
    let syn::Type::Path(path) = ty else { return None };
    let syn::PathArguments::AngleBracketed(args) = &mut path.path.segments.last_mut()?.arguments else {
        return None;
    };
    Some(args)
}

/// What the front end gets: the alias, and a function that has its arguments.
fn sent(item: &TokenStream, alias: &syn::ItemType) -> TokenStream {
    let mut ty = signature::peel(&alias.ty).clone();
    let args: Vec<_> =
        arguments(&mut ty).iter().flat_map(|it| &it.args).map(ToTokens::to_token_stream).collect();
    [item.clone(), options::naming(0, &Ident::new(OPEN_KERNEL, alias.ident.span()), &args)]
        .into_iter()
        .collect()
}
