//! Tells which items of a device module are for the host alone, and so are left out of its unit.

use quote::ToTokens;

/// Impls of these serve only the host, so a device module may have them.
const HOST_TRAITS: [&str; 18] = [
    "Debug",
    "Display",
    "Error",
    "Hash",
    "FromStr",
    "Binary",
    "LowerHex",
    "UpperHex",
    "Octal",
    "LowerExp",
    "UpperExp",
    "Serialize",
    "Deserialize",
    "Pod",
    "Zeroable",
    "Send",
    "Sync",
    "Unpin",
];

pub fn has_attribute(attrs: &[syn::Attribute], name: &str) -> bool {
    attrs.iter().any(|attr| attr.path().segments.last().is_some_and(|last| last.ident == name))
}

/// Whether an item of a device module is not device code.
pub fn is_for_host(item: &syn::Item) -> bool {
    let only_in_tests =
        |attr: &syn::Attribute| attr.meta.to_token_stream().to_string().replace(' ', "") == "cfg(test)";
    match item {
        syn::Item::Fn(function) => {
            has_attribute(&function.attrs, "kernel") || has_attribute(&function.attrs, "test")
        }
        syn::Item::Mod(module) => module.attrs.iter().any(only_in_tests),
        syn::Item::Impl(block) => block
            .trait_
            .iter()
            .flat_map(|(path, _)| path.segments.last())
            .any(|last| HOST_TRAITS.iter().any(|name| last.ident == name)),
        _ => false,
    }
}

/// The items of an inline module.
pub fn contents(item: &mut syn::Item) -> Option<&mut Vec<syn::Item>> {
    if let syn::Item::Mod(module) = item {
        module.content.as_mut().map(|content| &mut content.1)
    } else {
        None
    }
}

pub fn drop_host_items(item: &mut syn::Item) {
    if let Some(items) = contents(item) {
        items.retain(|item| !is_for_host(item));
        items.iter_mut().for_each(drop_host_items);
    }
}
