//! The impls of `Instance` that let a kernel be launched, and the checks that make them sound.

use super::mentions;
use super::options::{Options, param_name};
use super::{quiet, refusal, wrapper};
use crate::crates::host;
use proc_macro2::TokenStream;
use quote::quote;

/// It stands apart from the code, so that launches have no errors of their own if the kernel has.
pub fn listed(sig: &syn::Signature, args: &[TokenStream]) -> TokenStream {
    let (runtime, name, quiet) = (host::runtime(), &sig.ident, quiet());
    quote! {
        #quiet
        // SAFETY: this is the kernel that `launch` was written for.
        unsafe impl #runtime::Instance for #name<#(#args),*> {
            fn kernel() -> &'static #runtime::Kernel {
                use #runtime::__private::guard::Uncompiled as _;
                Self::__compiled()
            }
        }
    }
}

/// Lets every launch of a kernel with an error type-check.
pub fn any(sig: &syn::Signature) -> TokenStream {
    let (runtime, name) = (host::runtime(), &sig.ident);
    let params = sig.generics.params.iter().filter(|param| param_name(param).is_some());
    let (names, bounds) = (params.clone().filter_map(param_name), &sig.generics.where_clause);
    quote! {
        // SAFETY: a crate with an error has no code.
        unsafe impl<#(#params),*> #runtime::Instance for #name<#(#names),*> #bounds {
            fn kernel() -> &'static #runtime::Kernel { loop {} }
        }
    }
}

/// Has rustc check that each instance meets the kernel's bounds and takes only `Plain` types.
pub fn plain_checks(sig: &syn::Signature, options: &Options) -> TokenStream {
    let (runtime, quiet, params) = (host::runtime(), quiet(), &sig.generics.params);
    let bounds: Vec<_> = sig.generics.where_clause.iter().flat_map(|clause| &clause.predicates).collect();
    let is_generic = |ty: &syn::Type| {
        let lifetimes = sig.generics.lifetimes().map(|param| &param.lifetime.ident);
        params.iter().filter_map(param_name).chain(lifetimes).any(|name| mentions(ty, &name.to_string()))
    };
    let for_each_instance = |plain: TokenStream| {
        let instances = options.instances.iter().map(|args| quote!(__plain::<#(#args),*>));
        quote!({ fn __plain<#params>() where #(#bounds,)* #plain {} #(#instances;)* })
    };
    let bound = |ty: &syn::Type| {
        let bound = refusal::respan(quote!(: #runtime::Plain), syn::spanned::Spanned::span(ty));
        quote!(#ty #bound,)
    };
    let (mut always, mut apart) = (TokenStream::new(), TokenStream::new());
    for (ty, cfgs) in wrapper::plain_types(sig) {
        if !is_generic(ty) {
            // A bound without parameters would be reported twice: where it stands, and for the instance.
            apart.extend(quote!(#(#cfgs)* #runtime::__private::guard::kernel_parameter::<#ty>();));
        } else if cfgs.is_empty() {
            always.extend(bound(ty));
        } else {
            let check = for_each_instance(bound(ty));
            apart.extend(quote!(#(#cfgs)* #check));
        }
    }
    let always = for_each_instance(always);
    quote!(#quiet const _: () = { #always #apart };)
}
