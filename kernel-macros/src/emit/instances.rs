//! The impls of `Instance` that let a kernel be launched.

use super::quiet;
use crate::compile::options::param_name;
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

/// Lets an open kernel be launched with the code that a type alias supplies.
pub fn open(sig: &syn::Signature) -> TokenStream {
    let (runtime, name, quiet) = (host::runtime(), &sig.ident, quiet());
    let params = sig.generics.params.iter().filter(|param| param_name(param).is_some());
    let (names, bounds) = (Vec::from_iter(params.clone().filter_map(param_name)), &sig.generics.where_clause);
    let code = quote!(#runtime::__private::Code<#name<#(#names),*>>);
    quote! {
        #quiet
        // SAFETY: `Code` promises the same.
        unsafe impl<#(#params,)* __Code: #code> #runtime::Instance for #name<#(#names,)* (__Code,)> #bounds {
            fn kernel() -> &'static #runtime::Kernel {
                <__Code as #code>::kernel()
            }
        }
    }
}

/// Has rustc check that each instance meets the kernel's bounds.
pub fn bounds_checks(sig: &syn::Signature, instances: &[Vec<TokenStream>]) -> TokenStream {
    let (quiet, params, bounds) = (quiet(), &sig.generics.params, &sig.generics.where_clause);
    let name = &sig.ident;
    quote!(#quiet const _: () = { fn #name<#params>() #bounds {} #(#name::<#(#instances),*>;)* };)
}
