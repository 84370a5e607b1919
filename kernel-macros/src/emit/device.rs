//! The expansion of `#[device]`.

use super::{copy, foreign, guards, members, plain};
use crate::compile::{self, Facts, Level, Problem};
use crate::gather::needs::{self, Need, Role};
use crate::gather::{Job, Stage, carrier, probe, surroundings};
use crate::source::{Source, ident};
use crate::syntax::ast::{ItemId, ItemKind, Namespace, ScopeId, Unit};
use crate::syntax::convert::{self, occurrences};
use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{ToTokens, quote};

/// Impls of these serve only the host, so a device module may have them.
const HOST_TRAITS: [&str; 14] = [
    "Debug",
    "Display",
    "Error",
    "Hash",
    "FromStr",
    "Binary",
    "LowerHex",
    "UpperHex",
    "Serialize",
    "Deserialize",
    "Pod",
    "Zeroable",
    "Send",
    "Sync",
];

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

fn has_attribute(attrs: &[syn::Attribute], name: &str) -> bool {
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

fn contents(item: &mut syn::Item) -> Option<&mut Vec<syn::Item>> {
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

/// An item that gets a carrier.
struct Carried {
    /// The modules that it is in, below the outermost.
    module: Vec<String>,
    name: Ident,
    vis: syn::Visibility,
    item: ItemId,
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
    let (mut carried, unit) = (Vec::new(), &source.own.unit);
    find_carried(source.items, unit, 0, &mut Vec::new(), &mut carried);

    let mut needs = compile::run(&source, |program, input| needs::needs(program, input.mentions))?;
    for need in &mut needs {
        need.otherwise
            .take_if(|meaning| meaning != "std" && surroundings::file_has_own(&need.outside.path[0]));
    }
    // A misspelt local is rustc's to report, and asking for its carrier would add two errors.
    let is_misspelt = needs.iter().any(|need| match (&need.outside.path[..], &need.otherwise, need.role) {
        ([name], None, Role::Named(Some(Namespace::Value))) if !name.starts_with(char::is_uppercase) => {
            surroundings::file_lacks(name, occurrences(job.item.clone(), name))
        }
        _ => false,
    });
    // The call of a missing carrier would add an error of rustc's to ours.
    let is_host_item = |need: &Need| match (&need.outside.path[..], need.role) {
        ([name], Role::Named(Some(ns))) if !is_module && need.outside.globs.is_empty() => {
            surroundings::file_has_host_item(name, ns)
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
    output.extend(carriers(&source, &carried)?);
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
    let has_modules = inner.iter().any(|item| is_module && matches!(item, syn::Item::Mod(_)));
    let mut inner_copies = Vec::new();
    if let Some(marks) = &marks {
        output.extend(members::checked_copies(marks, inner));
        inner_modules(marks, inner, "", &mut inner_copies);
    }
    if has_modules {
        let (paths, copies): (Vec<_>, Vec<_>) = inner_copies.into_iter().unzip();
        output.extend(quote! {
            #[allow(unused_macros)]
            macro_rules! __device_checks { #((#paths) => { #copies };)* ($other:tt) => {}; }
            #[allow(unused_imports)]
            use __device_checks;
        });
    }
    Ok((output, Expanded { items, carried }))
}

/// Collects the checked copies of each inner module. They need its private items, so it calls a macro for them.
fn inner_modules(
    marks: &copy::Marks,
    items: &mut [syn::Item],
    path: &str,
    found: &mut Vec<(String, TokenStream)>,
) {
    for item in items {
        let syn::Item::Mod(syn::ItemMod { ident, content: Some((_, inner)), .. }) = item else { continue };
        let path = format!("{path}{}/", convert::name(ident));
        found.push((path.clone(), members::checked_copies(marks, inner)));
        inner_modules(marks, inner, &path, found);
    }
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

fn find_carried(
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
            find_carried(inner, unit, *inside, module, found);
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

fn carriers(source: &Source, carried: &[Carried]) -> syn::Result<TokenStream> {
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
    let imports = carried.iter().filter(|entry| !path.is_empty() && entry.module == *path).map(|entry| {
        let (up, hidden) = (path.iter().map(|_| quote!(super)), carrier::macro_name(id, entry.item));
        carrier::import(&entry.vis, quote!(#(#up::)* #hidden), &entry.name)
    });
    let checks = (!path.is_empty() && !surroundings::in_editor()).then(|| {
        let (up, key) = (path.iter().map(|_| quote!(super)), path.join("/") + "/");
        quote!(const _: () = { #(#up::)* __device_checks! { #key } };)
    });
    items.push(syn::Item::Verbatim(
        imports.chain([plain::additions(id, twins, false)]).chain(checks).collect(),
    ));
}
