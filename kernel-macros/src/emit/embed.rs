//! Puts compiled kernels into the program.

use super::quiet;
use crate::compile::Compiled;
use crate::gather::surroundings;
use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::quote;
use std::hash::{DefaultHasher, Hash, Hasher};

/// Gives each instance of the kernel `name` its code. `args` has the generic arguments of each.
pub fn instances(name: &Ident, args: &[TokenStream], compiled: &[Compiled]) -> syn::Result<TokenStream> {
    compiled.iter().try_for_each(dump)?;
    Ok(args.iter().zip(compiled).map(|(args, compiled)| instance(name, args, &embed(compiled))).collect())
}

/// `body` is what the instance's `kernel()` does.
pub fn instance(name: &Ident, args: &TokenStream, body: &TokenStream) -> TokenStream {
    let (runtime, quiet) = (surroundings::runtime(), quiet());
    quote!(#quiet impl #name<#args> { fn __compiled() -> &'static #runtime::Kernel { #body } })
}

fn embed(Compiled { valid, variants }: &Compiled) -> TokenStream {
    let (runtime, name, entry) =
        (surroundings::runtime(), &valid.module().name, kernel_ir::llvm::entry_name(valid.module()));
    let (interface, ir) =
        (Literal::byte_string(&valid.interface().to_bytes()), Literal::byte_string(&valid.to_bytes()));
    let variants = variants.iter().map(|kernel_ir::llvm::Variant { target, version, ptx, reason, fast }| {
        let (target, major, minor) = (target.to_string(), version.major(), version.minor());
        let general = quote!(#runtime::__private::variant(#target, (#major, #minor), #ptx, #reason));
        let Some((ptx, guard)) = fast else { return general };
        let guard = Literal::byte_string(&guard.to_bytes());
        quote!(#runtime::__private::with_fast(#general, #ptx, #guard))
    });
    quote! {
        static KERNEL: #runtime::Kernel = #runtime::__private::kernel(#name, #entry, #interface, #ir, &[#(#variants),*]);
        &KERNEL
    }
}

/// Writes each variant's PTX to the folder that `KERNEL_DUMP` names.
fn dump(Compiled { valid, variants }: &Compiled) -> syn::Result<()> {
    let Some(folder) =
        std::env::var_os("KERNEL_DUMP").filter(|folder| !folder.is_empty()).map(std::path::PathBuf::from)
    else {
        return Ok(());
    };
    let mut hasher = DefaultHasher::new();
    valid.to_bytes().hash(&mut hasher);
    let stem = format!("{:.80}-{:08x}", kernel_ir::llvm::entry_name(valid.module()), hasher.finish() as u32);
    let write = |variant: &kernel_ir::llvm::Variant| {
        if let Some((ptx, _)) = &variant.fast {
            std::fs::write(folder.join(format!("{stem}.{}.fast.ptx", variant.target)), ptx)?;
        }
        std::fs::write(folder.join(format!("{stem}.{}.ptx", variant.target)), &variant.ptx)
    };
    std::fs::create_dir_all(&folder).and_then(|()| variants.iter().try_for_each(write)).map_err(|error| {
        let message = format!("cannot write to `{}`: {error}\nhelp: set `KERNEL_DUMP` to a folder that you can write to, or unset it", folder.display());
        syn::Error::new(Span::call_site(), message)
    })
}
