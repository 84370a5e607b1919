//! Has rustc confirm what we took the names around a unit to mean.

use super::{quiet, refusal};
use crate::compile::{Claim, Facts};
use crate::gather::{imports, surroundings};
use crate::source::{Source, ident, mentions};
use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{quote, quote_spanned};

pub fn names(source: &Source, facts: &Facts, item: &TokenStream) -> TokenStream {
    let (runtime, quiet) = (surroundings::runtime(), quiet());
    let guard = quote!(#runtime::__private::guard);
    let checks = facts.names.iter().map(|(outside, node, claim)| {
        let (globs, path, spans) =
            (source.globs(&outside.globs, *node), source.path(&outside.path, *node), source.spans(*node));
        let shadowed = || {
            let name = outside.path.join("::");
            let help = "rename one of the two, or write the path to the device item";
            refusal::panic(
                spans,
                &format!(
                    "`{name}` here is a host item, which hides a device item of that name\nhelp: {help}"
                ),
            )
        };
        let check = match claim {
            // Importing it would be ambiguous with rustc's unstable `f16`.
            Claim::BuiltIn(meaning) if meaning[0] == "runtime" && meaning[meaning.len() - 1] == "f16" => {
                quote_spanned!(spans.0=> let _: ::core::option::Option<#runtime::f16> = ::core::option::Option::None::<#path>;)
            }
            Claim::BuiltIn(meaning) => same_item(path, meaning, spans.0),
            Claim::Function(lifetimes) => {
                let lifetimes = (0..*lifetimes).map(|_| quote_spanned!(spans.0=> '_));
                quote_spanned!(spans.0=> let _ = #path::<#(#lifetimes),*>;)
            }
            Claim::Const(hash) => {
                let shadowed = shadowed();
                quote!(if unsafe { #guard::fingerprint(&#path) } != #hash { #shadowed })
            }
            Claim::Constructor(id, fields) => {
                let fields =
                    fields.map(|count| vec![quote!(loop {}); count]).map(|args| quote!((#(#args),*)));
                let shadowed = shadowed();
                let found = quote_spanned!(spans.0=> identity(&|| #path #fields));
                quote!(use #guard::result_identity as identity; if #found != #id { #shadowed })
            }
            Claim::Type(id) => {
                let shadowed = shadowed();
                quote!(if <#path as #guard::Identity>::ID != #id { #shadowed })
            }
        };
        quote!(const _: () = { #globs #check };)
    });
    let mut macros = Vec::new();
    find_macros(item.clone(), &mut macros);
    if !macros.is_empty() && mentions(item, "macro_rules") {
        macros.retain(|name| !defines_macro(item.clone(), name));
    }
    let macros = macros.iter().map(standard_macro);
    quote!(#quiet const _: () = { #(#checks)* #(#macros)* };)
}

/// The macros that we expand ourselves, and that a user may have another of.
const STANDARD_MACROS: &str = "assert assert_eq assert_ne debug_assert debug_assert_eq debug_assert_ne matches todo \
                               unimplemented unreachable panic concat stringify line column file cfg";

/// Fails if `name!` is not the standard library's.
fn standard_macro(name: &Ident) -> TokenStream {
    let span = name.span();
    // A `macro_rules!` from outside a module is ambiguous with an import inside it.
    let not_by_macro_rules =
        |args| quote_spanned!(span=> mod not_std { use ::core::#name; fn call() { || #name!(#args); } });
    match name.to_string().as_str() {
        // An import of the bare name would be ambiguous with the attribute.
        "cfg" => {
            let check = not_by_macro_rules(quote!(all()));
            quote!({ #check })
        }
        // It is std's or core's, so it is compared with whichever a module without imports gets, unless the file
        // imports one of the two. `#[macro_use] extern crate` can replace that too, but then it must at least diverge.
        "panic" => {
            let check = not_by_macro_rules(quote!());
            let alias = ident("device_code_takes_this_name_for_the_standard_panic_so_rename_it", span);
            let hints = imports::hints([span].into_iter(), |name| name == "panic");
            let not_by_import = hints.iter().all(|hint| hint.name.is_none() || hint.path != ["core", "panic"]).then(|| {
                quote!(use #name as #alias; { mod built_in { pub(crate) use #name as #alias; } use built_in::*; use #alias as _; })
            });
            quote!({ #check #not_by_import fn diverges() -> ! { #name!() } })
        }
        _ => same_item(quote!(#name), &["core".into(), name.to_string()], span),
    }
}

/// Adds the first call by its bare name of each standard macro.
fn find_macros(tokens: TokenStream, found: &mut Vec<Ident>) {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    for at in 0..tokens.len() {
        match &tokens[..=at] {
            [.., TokenTree::Group(group)] => find_macros(group.stream(), found),
            [.., TokenTree::Punct(a), TokenTree::Punct(b), _, _]
                if a.as_char() == ':' && b.as_char() == ':' => {}
            [.., TokenTree::Ident(name), TokenTree::Punct(bang)]
                if bang.as_char() == '!'
                    && matches!(tokens.get(at + 1), Some(TokenTree::Group(_)))
                    && STANDARD_MACROS.split_whitespace().any(|standard| name == standard)
                    && !found.contains(name) =>
            {
                found.push(name.clone())
            }
            _ => {}
        }
    }
}

fn defines_macro(tokens: TokenStream, name: &Ident) -> bool {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    (0..tokens.len()).any(|at| match &tokens[at..] {
        [TokenTree::Group(group), ..] => defines_macro(group.stream(), name),
        [TokenTree::Ident(keyword), _, TokenTree::Ident(defined), ..] => {
            keyword == "macro_rules" && defined == name
        }
        _ => false,
    })
}

/// An import is ambiguous if a glob and an outer scope give its name to different items. rustc's error quotes the
/// name, so that says what to do.
fn same_item(path: TokenStream, meaning: &[String], span: Span) -> TokenStream {
    let rest = meaning[1..].iter().map(|name| ident(name, Span::call_site()));
    let meant = match meaning[0].as_str() {
        "self" => quote!(super),
        "runtime" => {
            let runtime = surroundings::runtime();
            quote!(#runtime #(::#rest)*)
        }
        _ if meaning[1] == "prelude" => {
            let name = ident(&meaning[2], Span::call_site());
            quote!(::core::prelude::rust_2021::#name)
        }
        _ if meaning[1] == "os" => quote!(::std #(::#rest)*),
        _ => quote!(::core #(::#rest)*),
    };
    let alias =
        format!("device_code_takes_this_name_for_{}_so_write_its_full_path_or_rename_it", meaning.join("_"));
    let alias = ident(&alias, span);
    quote!({
        use #path as #alias;
        { mod built_in { pub(crate) use #meant as #alias; } use built_in::*; use #alias as _; }
    })
}

/// Fails if an impl outside a device module gives one of its types an item that would hide a trait's.
///
/// The same name in a second inherent impl is an error. These are private to their module, so they hide nothing.
pub fn inherent_items(facts: &Facts, items: &[syn::Item]) -> TokenStream {
    let impls = items.iter().filter_map(super::plain::type_of).filter_map(|(name, generics, _)| {
        let members = &facts.inherited.iter().find(|entry| crate::syntax::convert::name(name) == entry.0)?.1;
        let members = members.iter().map(|member| ident(member, name.span()));
        let (params, args, bounds) = generics.split_for_impl();
        Some(quote_spanned!(name.span()=> impl #params #name #args #bounds { #(const #members: () = ();)* }))
    });
    let quiet = quiet();
    quote!(#quiet const _: () = { mod methods_belong_in_the_device_module { use super::*; #(#impls)* } };)
}
