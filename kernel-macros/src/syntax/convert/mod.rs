//! Turns an expanded syn tree into a [`Unit`], and refuses the syntax that the subset lacks.

mod expr;
mod foreign;
mod function;
mod item;
mod pattern;
mod sugar;
mod types;

pub use expr::builtin_macro;

use super::ast::{
    Body, ImplKey, Item, ItemId, LabelId, LocalId, Namespace, Node, Path, Scope, ScopeId, Unit,
};
use super::table::Bytes;
use proc_macro2::{Ident, Span};
use quote::ToTokens;
use rustc_hash::FxHashMap;

/// A unit, and what ties it to its tokens.
pub struct Converted<'s> {
    pub unit: Unit,
    /// The syntax of each node.
    pub nodes: Vec<&'s dyn ToTokens>,
    /// Each path that starts in a scope, without its generic arguments.
    pub mentions: Vec<(Namespace, Path)>,
    /// The macros and types that only a host has: the place, the kind (`heap`, `print`, `thread` or
    /// `dynamic`) and the name.
    pub runtime: Vec<(Node, String, String)>,
    /// The `$crate` of the macro that wrote the unit. It cannot be made from text.
    pub dollar_crate: Option<Ident>,
    pub errors: Vec<syn::Error>,
}

/// Converts `items` as the contents of scope 0.
pub fn unit(items: &[syn::Item], library: bool) -> Converted<'_> {
    let mut converter = Converter { library, ..Converter::default() };
    converter.scopes.push(Scope { is_module: library, ..Scope::default() });
    for item in items {
        converter.item(item);
    }
    let (impl_groups, impls): (_, Vec<_>) = converter.impls.into_iter().unzip();
    let items: Vec<Item> = converter.items.into_iter().map(|item| item.expect("filled in")).collect();
    let unit = Unit {
        id: 0,
        file: String::new(),
        runtime: String::new(),
        places: converter.places,
        items: items.into(),
        scopes: converter.scopes.into(),
        bodies: converter.bodies.into(),
        impl_groups,
        impls: impls.into(),
        trait_members: converter.trait_members,
        links: Vec::new(),
        doubles: false,
        edition: super::edition(),
        relaxes_sized: converter.relaxes_sized,
        hints: Vec::new(),
        poisoned: false,
    };
    let Converter { nodes, mentions, runtime, dollar_crate, errors, .. } = converter;
    Converted { unit, nodes, mentions, runtime, dollar_crate, errors }
}

#[derive(Default)]
struct Converter<'s> {
    library: bool,
    relaxes_sized: bool,
    nodes: Vec<&'s dyn ToTokens>,
    places: Bytes,
    /// An item has its id before its parts are converted.
    items: Vec<Option<Item>>,
    scopes: Vec<Scope>,
    bodies: Vec<Body>,
    impls: Vec<(String, Vec<ImplKey>)>,
    trait_members: Vec<(String, ItemId)>,
    mentions: Vec<(Namespace, Path)>,
    runtime: Vec<(Node, String, String)>,
    dollar_crate: Option<Ident>,
    errors: Vec<syn::Error>,
    scope: ScopeId,
    context: Context,
    body: BodyState,
}

/// What the item being converted can name besides its scope.
#[derive(Default)]
struct Context {
    /// The generic parameters, in the order of their numbers.
    params: Vec<String>,
    /// The impl or type that `Self` stands for.
    self_item: Option<ItemId>,
    impl_trait: ImplTrait,
}

/// What `impl Trait` means where it stands.
#[derive(Default)]
enum ImplTrait {
    /// rustc reports it.
    #[default]
    Invalid,
    /// A new parameter, whose bounds are collected here.
    Param(Vec<(u32, Path)>),
    /// An opaque type of this function.
    Opaque(ItemId),
}

#[derive(Default)]
struct BodyState {
    /// By the number that expansion gave each. `self` has none.
    named: FxHashMap<Option<u32>, LocalId>,
    locals: u32,
    labels: u32,
    /// The enclosing loops and labelled blocks: the name, the id and whether it is a loop.
    breakable: Vec<(Option<String>, LabelId, bool)>,
}

impl<'s> Converter<'s> {
    /// A node for `syntax`, which a fault reports as being at `anchor`.
    fn node(&mut self, syntax: &'s dyn ToTokens, anchor: Span) -> Node {
        let start = anchor.start();
        self.places.0.extend_from_slice(&(start.line as u32).to_le_bytes());
        self.places.0.extend_from_slice(&(start.column as u32 + 1).to_le_bytes());
        self.nodes.push(syntax);
        self.nodes.len() as Node - 1
    }

    fn refuse(&mut self, syntax: &dyn ToTokens, what: &str, help: &str) {
        let message = format!("{what} cannot be used in device code\nhelp: {help}");
        self.errors.push(syn::Error::new_spanned(syntax, message));
    }

    fn fresh_local(&mut self) -> LocalId {
        self.body.locals += 1;
        self.body.locals - 1
    }

    /// The local that `ident` names, if it names one.
    fn local(&mut self, ident: &Ident) -> Option<LocalId> {
        let name = ident.to_string();
        let key = if name == "self" { None } else { Some(super::expand::local(&name)?.0) };
        Some(self.keyed_local(key))
    }

    fn keyed_local(&mut self, key: Option<u32>) -> LocalId {
        if let Some(&local) = self.body.named.get(&key) {
            return local;
        }
        let local = self.fresh_local();
        self.body.named.insert(key, local);
        local
    }
}

/// An identifier's text, without the `r#` of a raw one.
pub fn name(ident: &Ident) -> String {
    let text = ident.to_string();
    text.strip_prefix("r#").map(str::to_owned).unwrap_or(text)
}

fn member(member: &syn::Member) -> String {
    match member {
        syn::Member::Named(ident) => name(ident),
        syn::Member::Unnamed(index) => index.index.to_string(),
    }
}

/// How often `word` stands in `tokens`, at any depth.
pub fn occurrences(tokens: proc_macro2::TokenStream, word: &str) -> usize {
    let count = |token| match token {
        proc_macro2::TokenTree::Group(group) => occurrences(group.stream(), word),
        proc_macro2::TokenTree::Ident(ident) => usize::from(ident == word),
        _ => 0,
    };
    tokens.into_iter().map(count).sum()
}
