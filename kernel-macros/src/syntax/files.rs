//! Reads the source of the built-in library.

use quote::ToTokens;
use std::error::Error;
use std::path::Path;

/// Gives each `mod name;` among `items` the contents of its file, which is in `folder`.
pub fn write_modules_in(items: &mut [syn::Item], folder: &Path) -> Result<(), Box<dyn Error>> {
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
pub fn read(path: &Path, folder: &Path) -> Result<syn::File, Box<dyn Error>> {
    let text = std::fs::read_to_string(path).map_err(|error| format!("{}: {error}", path.display()))?;
    let mut file =
        syn::parse_file(&text).map_err(|e| format!("{}:{}: {e}", path.display(), e.span().start().line))?;
    write_modules_in(&mut file.items, folder)?;
    Ok(file)
}
