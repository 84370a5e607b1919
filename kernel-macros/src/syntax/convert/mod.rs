//! Turns an expanded syn tree into an item or a body of a [`Unit`], and refuses the syntax that the subset lacks.

mod expr;
mod foreign;
mod function;
mod item;
mod pattern;
mod sugar;
mod types;

use super::ast::{Body, ItemId, LabelId, LocalId, Node, Path, ScopeId, Unit, Visibility};
use proc_macro2::{Ident, Span};
use quote::ToTokens;
use rustc_hash::FxHashMap;

/// What is known of an item before its syntax is looked at.
pub struct Header {
    pub id: ItemId,
    pub parent: Option<ItemId>,
    pub visibility: Visibility,
    /// Where its body will be, if it has one.
    pub body: Option<u32>,
    pub members: Vec<(String, ItemId)>,
    /// It is a foreign function that is device code.
    pub is_foreign: bool,
}

/// Gives a node for some syntax, which a fault reports as being at the span.
pub type Nodes<'c, 's> = &'c dyn Fn(&'s dyn ToTokens, Span) -> Node;

pub struct Converter<'c, 's> {
    pub errors: Vec<syn::Error>,
    unit: &'c Unit,
    nodes: Nodes<'c, 's>,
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

impl<'c, 's> Converter<'c, 's> {
    /// For code in `scope` that can name the generic parameters of `owner`, which has been converted.
    pub fn new(unit: &'c Unit, nodes: Nodes<'c, 's>, scope: ScopeId, owner: Option<ItemId>) -> Self {
        let mut context = Context::default();
        for id in std::iter::successors(owner, |&id| unit.items[id].parent) {
            let item = &unit.items[id];
            context.params.splice(..0, item.generics.params.iter().map(|param| param.name.clone()));
            if let super::ast::ItemKind::Impl { .. } = item.kind {
                context.self_item = Some(id);
            }
        }
        Converter { errors: Vec::new(), unit, nodes, scope, context, body: BodyState::default() }
    }

    /// The body of a function, or the value of a const.
    pub fn body_of(&mut self, item: &'s syn::Item) -> Body {
        self.body(|this| match item {
            syn::Item::Fn(function) => {
                let params = function.sig.inputs.iter().map(|input| this.param_pattern(input)).collect();
                (params, this.block_expr(&function.block))
            }
            syn::Item::Const(constant) => (Vec::new(), this.expr(&constant.expr)),
            _ => unreachable!("only functions and consts have bodies"),
        })
    }

    fn node(&mut self, syntax: &'s dyn ToTokens, anchor: Span) -> Node {
        (self.nodes)(syntax, anchor)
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
