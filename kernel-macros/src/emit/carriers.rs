//! Gives each item under a `#[device]` its carrier.

use crate::compile;
use crate::gather::carrier;
use crate::source::{Source, ident};
use crate::syntax::ast::{ItemId, ItemKind, ScopeId, Unit};
use crate::syntax::convert;
use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::quote;

/// An item that gets a carrier.
pub struct Carried {
    /// The modules that it is in, below the outermost.
    module: Vec<String>,
    name: Ident,
    vis: syn::Visibility,
    item: ItemId,
}

/// The items of `source` that get one.
pub fn find(source: &Source) -> Vec<Carried> {
    let mut found = Vec::new();
    find_in(source.items, &source.own.unit, 0, &mut Vec::new(), &mut found);
    found
}

fn find_in(
    items: &[syn::Item],
    unit: &Unit,
    scope: ScopeId,
    module: &mut Vec<String>,
    found: &mut Vec<Carried>,
) {
    for (item, (name, vis)) in items.iter().flat_map(|item| std::iter::repeat(item).zip(declared(item))) {
        let text = convert::name(name);
        let is_module = |item: ItemId| matches!(unit.items.get(item).kind, ItemKind::Module(_));
        let mut names = unit.scopes.get(scope).names.iter();
        let Some(entry) = names
            .find(|entry| entry.name == text && is_module(entry.item) == matches!(item, syn::Item::Mod(_)))
        else {
            continue;
        };
        let mut carry = |module: &[String], name: String, vis: syn::Visibility| {
            if text != "_" && found.iter().all(|known| known.item != entry.item) {
                found.push(Carried {
                    module: module.to_vec(),
                    name: ident(&name, Span::call_site()),
                    vis,
                    item: entry.item,
                });
            }
        };
        if let (syn::Item::Mod(syn::ItemMod { content: Some((_, inner)), .. }), ItemKind::Module(inside)) =
            (item, &unit.items.get(entry.item).kind)
        {
            module.extend((scope != 0).then(|| text.clone()));
            carry(
                module,
                carrier::module_name(&text),
                if is_public(vis) { vis.clone() } else { syn::parse_quote!(pub(crate)) },
            );
            find_in(inner, unit, *inside, module, found);
            module.pop();
        } else {
            carry(module, carrier::name(&text), vis.clone());
        }
    }
}

/// The names that an item declares.
fn declared(item: &syn::Item) -> Vec<(&Ident, &syn::Visibility)> {
    match item {
        syn::Item::Fn(item) => vec![(&item.sig.ident, &item.vis)],
        syn::Item::Const(syn::ItemConst { ident, vis, .. })
        | syn::Item::Static(syn::ItemStatic { ident, vis, .. })
        | syn::Item::Struct(syn::ItemStruct { ident, vis, .. })
        | syn::Item::Enum(syn::ItemEnum { ident, vis, .. })
        | syn::Item::Union(syn::ItemUnion { ident, vis, .. })
        | syn::Item::Type(syn::ItemType { ident, vis, .. })
        | syn::Item::Trait(syn::ItemTrait { ident, vis, .. })
        | syn::Item::Mod(syn::ItemMod { ident, vis, .. }) => vec![(ident, vis)],
        syn::Item::ForeignMod(block) => {
            let functions = block.items.iter().filter_map(|item| match item {
                syn::ForeignItem::Fn(function) => Some((&function.sig.ident, &function.vis)),
                _ => None,
            });
            functions.collect()
        }
        _ => Vec::new(),
    }
}

fn is_public(vis: &syn::Visibility) -> bool {
    matches!(vis, syn::Visibility::Public(_))
}

/// Defines them all in the outermost module.
pub fn define(source: &Source, carried: &[Carried]) -> syn::Result<TokenStream> {
    let own = Literal::string(&compile::run(source, |program, _| {
        carrier::encode(program.unit(crate::program::OWN))
    })?);
    let units: Vec<Literal> =
        std::iter::once(own).chain(source.gathered.iter().map(|unit| unit.1.clone())).collect();
    let each = carried.iter().map(|Carried { module, name, vis, item }| {
        let hidden = carrier::macro_name(source.own.unit.id, *item);
        let definition = carrier::define(&hidden, *item, &units, is_public(vis));
        // An inner module imports its carriers from here.
        let import = match (module.is_empty(), is_public(vis)) {
            (true, _) => carrier::import(vis, quote!(#hidden), name),
            (false, true) => carrier::import(vis, quote!(#hidden), &hidden),
            (false, false) => carrier::import(&syn::parse_quote!(pub(crate)), quote!(#hidden), &hidden),
        };
        quote!(#definition #import)
    });
    Ok(each.collect())
}

/// Imports into the inner module at `path` the carriers of its own items.
pub fn imports(unit: u64, carried: &[Carried], path: &[String]) -> TokenStream {
    let each = carried.iter().filter(|entry| !path.is_empty() && entry.module == path).map(|entry| {
        let (up, hidden) = (path.iter().map(|_| quote!(super)), carrier::macro_name(unit, entry.item));
        carrier::import(&entry.vis, quote!(#(#up::)* #hidden), &entry.name)
    });
    each.collect()
}
