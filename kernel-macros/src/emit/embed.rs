//! Puts compiled kernels into the program.

use super::quiet;
use crate::compile::{Compiled, inspect};
use crate::crates::host;
use proc_macro2::{Ident, Literal, TokenStream};
use quote::quote;

/// Gives each instance of the kernel `name` its code. `args` has the generic arguments of each.
pub fn instances(name: &Ident, args: &[Vec<TokenStream>], compiled: &[Compiled]) -> syn::Result<TokenStream> {
    compiled.iter().try_for_each(inspect::dump)?;
    Ok(args.iter().zip(compiled).map(|(args, compiled)| instance(name, args, &embed(compiled))).collect())
}

/// `body` is what the instance's `kernel()` does.
pub fn instance(name: &Ident, args: &[TokenStream], body: &TokenStream) -> TokenStream {
    let (runtime, quiet) = (host::runtime(), quiet());
    quote!(#quiet impl #name<#(#args),*> { fn __compiled() -> &'static #runtime::Kernel { #body } })
}

fn embed(Compiled { valid, variants, .. }: &Compiled) -> TokenStream {
    let (runtime, name, entry) =
        (host::runtime(), &valid.module().name, kernel_ir::llvm::entry_name(valid.module()));
    let (interface, ir) =
        (Literal::byte_string(&valid.interface().to_bytes()), Literal::byte_string(&valid.to_bytes()));
    let variants = variants.iter().map(|kernel_ir::llvm::Variant { target, version, ptx, reason, fast }| {
        let (target, major, minor) = (target.to_string(), version.major(), version.minor());
        let general = quote!(#runtime::__private::variant(#target, (#major, #minor), #ptx, #reason));
        let Some((ptx, guard)) = fast else { return general };
        let guard = Literal::byte_string(&guard.to_bytes());
        quote!(#runtime::__private::with_fast(#general, #ptx, #guard))
    });
    let dependencies = inspect::dependencies();
    quote! {
        #dependencies
        static KERNEL: #runtime::Kernel = #runtime::__private::kernel(#name, #entry, #interface, #ir, &[#(#variants),*]);
        &KERNEL
    }
}
