//! Declares the parts of the built-in library that the host runs too.

use crate::crates::host::{self, Host};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use std::error::Error;
use std::path::Path;

pub fn module(visibility_and_name: TokenStream) -> syn::Result<TokenStream> {
    let mut visibility: Vec<_> = visibility_and_name.into_iter().collect();
    let name = visibility.pop().expect("the module has a name");
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/library/runtime");
    let file = format!("{folder}/{name}/mod.rs");
    let module = quote!(#[path = #file] #(#visibility)* mod #name;);
    if host::host() != Host::Editor {
        return Ok(module);
    }
    // rust-analyzer follows no `#[path]` out of a package.
    let mut items = [syn::parse2(module)?];
    write_modules_in(&mut items, folder.as_ref()).map_err(|error| syn::Error::new(name.span(), error))?;
    Ok(quote!(#(#items)*))
}

/// Gives each `mod name;` among `items` the contents of its file, which is in `folder`.
fn write_modules_in(items: &mut [syn::Item], folder: &Path) -> Result<(), Box<dyn Error>> {
    for item in items {
        let syn::Item::Mod(module @ syn::ItemMod { content: None, .. }) = item else { continue };
        // The math functions are compiled once for each width, from a `mod.rs` that `#[path]` names.
        let inner = match module.attrs.pop_if(|attr| attr.path().is_ident("path")) {
            Some(attr) => {
                let path: syn::LitStr = syn::parse2(attr.meta.require_name_value()?.value.to_token_stream())?;
                folder.join(path.value().trim_end_matches("/mod.rs"))
            }
            None => folder.join(module.ident.to_string()),
        };
        let file = Some(inner.with_extension("rs")).filter(|file| file.exists());
        let file = read(&file.unwrap_or_else(|| inner.join("mod.rs")), &inner)?;
        module.attrs.extend(file.attrs);
        (module.content, module.semi) = (Some((Default::default(), file.items)), None);
    }
    Ok(())
}

/// The file at `path`, with its modules, which are in `folder`, written in.
fn read(path: &Path, folder: &Path) -> Result<syn::File, Box<dyn Error>> {
    let text = std::fs::read_to_string(path).map_err(|error| format!("{}: {error}", path.display()))?;
    let mut file =
        syn::parse_file(&text).map_err(|e| format!("{}:{}: {e}", path.display(), e.span().start().line))?;
    write_modules_in(&mut file.items, folder)?;
    Ok(file)
}
