//! The expansion of `#[device]`.

use super::carriers::{self, Carried};
use super::{copy, foreign, guards, members, plain};
use crate::compile::{self, Facts, Level, Problem};
use crate::gather::host_items::{contents, drop_host_items, has_attribute, is_for_host};
use crate::gather::needs::{self, Need, Role};
use crate::gather::{Job, Stage, guesses, probe, surroundings};
use crate::source::Source;
use crate::syntax::ast::Namespace;
use crate::syntax::convert::{self, occurrences};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};

pub fn attribute(options: TokenStream, item: TokenStream) -> syn::Result<TokenStream> {
    let problem = match syn::parse2(item.clone())? {
        _ if !options.is_empty() => {
            Some(syn::Error::new_spanned(options, "`#[device]` takes no options\nhelp: remove them"))
        }
        syn::Item::Impl(_) | syn::Item::Macro(_) | syn::Item::Use(_) => {
            let help = "put it in a `#[device] mod`, with the types and functions that it belongs to";
            Some(syn::Error::new(
                Span::call_site(),
                format!("`#[device]` cannot stand on this item\nhelp: {help}"),
            ))
        }
        syn::Item::Fn(function) if function.sig.receiver().is_some() => {
            let help = "put the type and its impls in a `#[device] mod`";
            Some(syn::Error::new(
                Span::call_site(),
                format!("`#[device]` cannot stand on a method\nhelp: {help}"),
            ))
        }
        _ => None,
    };
    match problem.map(syn::Error::into_compile_error) {
        Some(error) => Ok(quote!(#error #item)),
        None => step(Job::new(Stage::Undeclared, TokenStream::new(), item)),
    }
}

pub fn step(mut job: Job) -> syn::Result<TokenStream> {
    if let Some(question) = job.ask_cfg() {
        return Ok(question);
    }
    let mut item: syn::Item = syn::parse2(job.item.clone())?;
    if job.stage == Stage::Device {
        return Ok(advance(job, item)?.0);
    }
    prepare(&mut item);
    (job.stage, job.item) = (Stage::Device, item.to_token_stream());
    let (id, (rest, expanded)) = (job.id, advance(job, item.clone())?);
    foreign::replace_blocks(&mut item);
    match (&mut item, expanded.items.first()) {
        (syn::Item::Mod(module @ syn::ItemMod { content: Some(_), .. }), Some(syn::Item::Mod(twin))) => {
            extend(module, twin, id, &expanded.carried, &mut Vec::new());
            module.content.iter_mut().for_each(|content| content.1.push(syn::Item::Verbatim(rest.clone())));
            Ok(item.into_token_stream())
        }
        _ => {
            let additions = plain::additions(id, &expanded.items, true);
            Ok(quote!(#item #additions #rest))
        }
    }
}

/// Gives each function a lifetime that a path can name, which tells it from a host function of the same name.
fn prepare(item: &mut syn::Item) {
    if is_for_host(item) {
        return;
    }
    match item {
        syn::Item::Fn(syn::ItemFn { attrs, .. })
        | syn::Item::Const(syn::ItemConst { attrs, .. })
        | syn::Item::Struct(syn::ItemStruct { attrs, .. })
        | syn::Item::Enum(syn::ItemEnum { attrs, .. })
        | syn::Item::Union(syn::ItemUnion { attrs, .. })
        | syn::Item::Type(syn::ItemType { attrs, .. })
        | syn::Item::Trait(syn::ItemTrait { attrs, .. })
        | syn::Item::Impl(syn::ItemImpl { attrs, .. })
        | syn::Item::Static(syn::ItemStatic { attrs, .. })
        | syn::Item::ForeignMod(syn::ItemForeignMod { attrs, .. })
        | syn::Item::Mod(syn::ItemMod { attrs, .. }) => {
            attrs.retain(|attr| !has_attribute(std::slice::from_ref(attr), "device"))
        }
        _ => {}
    }
    // An editor checks no guards, and would show the lifetime.
    let mark = |syn::Signature { generics, .. }: &mut syn::Signature| {
        if !surroundings::in_editor() {
            generics.params.insert(generics.lifetimes().count(), syn::parse_quote!('__device: '__device));
        }
    };
    match item {
        syn::Item::Fn(function) => mark(&mut function.sig),
        syn::Item::ForeignMod(block) => block.items.iter_mut().for_each(|item| {
            if let syn::ForeignItem::Fn(function) = item {
                mark(&mut function.sig);
            }
        }),
        _ => {}
    }
    contents(item).into_iter().flatten().for_each(prepare);
}

struct Expanded {
    items: Vec<syn::Item>,
    carried: Vec<Carried>,
}

/// Gives what follows the item: the next question, or its carriers and guards.
fn advance(mut job: Job, mut item: syn::Item) -> syn::Result<(TokenStream, Expanded)> {
    let is_module = matches!(item, syn::Item::Mod(_));
    drop_host_items(&mut item);
    let mut items = vec![item];
    let mut source = Source::new(&job, &mut items)?;
    let carried = carriers::find(&source);

    let mut needs = compile::run(&source, |program, input| needs::needs(program, input.mentions))?;
    for need in &mut needs {
        need.otherwise.take_if(|meaning| meaning != "std" && guesses::file_has_own(&need.outside.path[0]));
    }
    // A misspelt local is rustc's to report, and asking for its carrier would add two errors.
    let is_misspelt = needs.iter().any(|need| match (&need.outside.path[..], &need.otherwise, need.role) {
        ([name], None, Role::Named(Some(Namespace::Value))) if !name.starts_with(char::is_uppercase) => {
            guesses::file_lacks(name, occurrences(job.item.clone(), name))
        }
        _ => false,
    });
    // The call of a missing carrier would add an error of rustc's to ours.
    let is_host_item = |need: &Need| match (&need.outside.path[..], need.role) {
        ([name], Role::Named(Some(ns))) if !is_module && need.outside.globs.is_empty() => {
            guesses::file_has_host_item(name, ns)
        }
        ([name], Role::Named(None))
            if !is_module && need.outside.globs.is_empty() && !name.contains(char::is_lowercase) =>
        {
            [Namespace::Value, Namespace::Type].into_iter().any(|ns| guesses::file_has_host_item(name, ns))
        }
        _ => false,
    };
    // An import that nothing else mentions is there for a trait's methods.
    let is_called = |need: &&Need| {
        // What refused syntax declared would be missed, with an error for each use.
        source.errors.is_empty()
            && !is_misspelt
            && need.otherwise.is_none()
            && !is_host_item(need)
            && match need.role {
                Role::Named(_) => true,
                Role::Imported => occurrences(job.item.clone(), need.last()) == 1,
                Role::Glob { outermost } => !(outermost && need.is_module()),
            }
    };
    let called: Vec<&Need> = needs.iter().filter(is_called).collect();
    let round = probe::next_round(&mut job, called.into_iter());
    if !round.is_empty() {
        let call = probe::call(&source, &round, is_module, &job);
        let explain = |need: &&Need| probe::branch(&source, need, TokenStream::new(), missing(&source, need));
        let explanations: TokenStream = round.iter().map(explain).collect();
        // A call of a missing carrier stalls the probes too. rustc then gives up on them one by one, from either
        // end, until it gets to the call. It shows an error that comes twice only once.
        return Ok((quote!(#explanations #call #explanations), Expanded { items, carried }));
    }

    let outcome = compile::either_float(&mut source, compile::check)?;
    let mut output = source.report(&outcome.problems, if is_misspelt { Level::Certain } else { Level::Name });
    source.own.unit.poisoned |= is_misspelt || !output.is_empty() || source.malformed.is_some();
    output.extend(carriers::define(&source, &carried)?);
    if surroundings::in_editor() {
        return Ok((output, Expanded { items, carried }));
    }
    let mut facts = outcome.facts;
    for need in &needs {
        let Some(error) = taken_for_built_in(&source, need) else { continue };
        // The guard of the same name would only repeat the error.
        let names = facts.names.extract_if(.., |fact| fact.0 == need.outside).collect();
        let guard = guards::names(&source, &Facts { names, ..Facts::default() }, &TokenStream::new());
        output.extend(probe::branch(&source, need, error, guard));
    }
    output.extend(guards::names(&source, &facts, &job.item));
    let marks =
        (outcome.problems.is_empty() && !source.own.unit.poisoned).then(|| copy::Marks::new(&source, &facts));
    let inner =
        if is_module && let Some(inner) = items.first_mut().and_then(contents) { inner } else { &mut items };
    output.extend((!facts.inherited.is_empty()).then(|| guards::inherent_items(&facts, inner)));
    output.extend(members::checks(marks, inner, is_module));
    Ok((output, Expanded { items, carried }))
}

fn missing(source: &Source, need: &Need) -> TokenStream {
    let mention = source.own.mentions.iter().find(|mention| mention.1.node == need.node);
    let text = match mention {
        Some((ns, path)) => Problem::of_name(path, &need.outside.path, *ns).text,
        None => format!(
            "`{}` is not marked `#[device]`\nhelp: mark it, or remove this import and name the items that you use",
            need.outside.path.join("::")
        ),
    };
    source.error(need.node, &text)
}

fn taken_for_built_in(source: &Source, need: &Need) -> Option<TokenStream> {
    let name = need.outside.path.join("::");
    let text = format!(
        "a `#[device]` item takes `{name}` for the built-in one\nhelp: to use your own, write a path that starts with `self::`, `super::` or `crate::`"
    );
    need.otherwise
        .as_ref()
        .filter(|_| !matches!(need.role, Role::Glob { .. }))
        .map(|_| source.error(need.node, &text))
}

/// Adds to `module`, and to each inside it, what its expanded `twin` calls for.
fn extend(
    module: &mut syn::ItemMod,
    twin: &syn::ItemMod,
    id: u64,
    carried: &[Carried],
    path: &mut Vec<String>,
) {
    let (Some((_, items)), Some((_, twins))) = (&mut module.content, &twin.content) else { return };
    for item in items.iter_mut() {
        let syn::Item::Mod(inner) = item else { continue };
        if let Some(syn::Item::Mod(twin)) =
            twins.iter().find(|twin| matches!(twin, syn::Item::Mod(twin) if twin.ident == inner.ident))
        {
            path.push(convert::name(&inner.ident));
            extend(inner, twin, id, carried, path);
            path.pop();
        }
    }
    let checks = (!path.is_empty() && !surroundings::in_editor()).then(|| members::inner_checks(path));
    let (imports, additions) = (carriers::imports(id, carried, path), plain::additions(id, twins, false));
    items.push(syn::Item::Verbatim(quote!(#imports #additions #checks)));
}
