//! Parses, expands and converts an item's header, members and body, each when it is first needed.

use super::code::Code;
use super::inside::Inside;
use super::outline::Keyword;
use super::{Entry, Flaw, Named, Reading, Reason, Setting};
use crate::syntax::ast::{Body, Generics, Item, ItemId, ItemKind, ScopeId};
use crate::syntax::convert::{Converter, Header};
use crate::syntax::expand::{self, STANDARD_MACROS, derive};
use proc_macro2::{Group, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use std::rc::Rc;
use syn::parse::{ParseStream, Parser};
use syn::visit_mut::VisitMut;

/// How far a body has come.
#[derive(Default)]
pub enum Stage {
    #[default]
    Unread,
    Opening,
    /// Its item with the macros expanded, unless it does not parse.
    Open(Option<Box<syn::Item>>, Vec<syn::Error>),
    Converted(Vec<Flaw>),
}

impl<'a> Reading<'_, 'a> {
    /// One that cannot be read is [`ItemKind::Other`], and has a flaw.
    pub fn item(self, id: ItemId) -> &'a Item {
        if let Some(item) = self.unit.items.made(id) {
            return item;
        }
        let entry = self.entry(id).expect("only an entry is converted late");
        entry.setting.owner.inspect(|&owner| _ = self.item(owner));
        let errors = self.convert(&entry).unwrap_or_else(|error| vec![error]);
        let flaws = self.flaws_of(&entry, errors);
        entry.flaws.borrow_mut().extend(flaws);
        self.unit.items.made(id).unwrap_or_else(|| {
            let other = Item {
                name: entry.outline.name.clone(),
                node: self.places.of_code(&entry.outline.head),
                scope: entry.at.scope,
                parent: entry.setting.owner,
                visibility: None,
                generics: Generics::default(),
                kind: ItemKind::Other,
            };
            self.reader.unit.items.fill(id, other)
        })
    }

    fn convert(self, entry: &Rc<Entry>) -> syn::Result<Vec<syn::Error>> {
        let Some(mut tree) = self.parse_head(entry)? else { return Ok(Vec::new()) };
        let inside = Inside { reading: self, entry: entry.clone() };
        let mut expander = inside.expander();
        expander.visit_item_mut(&mut tree);
        let mut errors = expander.errors;
        let derived = derive::impls(&mut tree, &mut |path| self.standard_derive(entry.at.scope, path))?;
        let setting = entry.setting.inside(entry);
        self.declare_all(&Code::Tokens(derived.into_iter().collect()), entry.at, &setting, &mut Vec::new());
        // A length or a discriminant may have locals. A function's parameters have theirs in its body.
        errors.extend(expand::rename(&mut tree, &inside, entry.at.scope));

        let Setting { owner, is_foreign, is_device, .. } = entry.setting;
        if is_foreign && entry.keyword() != Keyword::Fn {
            let text = "a foreign item that is not a function cannot be used in device code\n\
                        help: declare a foreign function that returns its address";
            self.add_flaw(entry, Reason::Refused(text.into()));
        }
        let is_inherent = |owner| matches!(self.item(owner).kind, ItemKind::Impl { of: None, .. });
        let has_body = matches!(entry.keyword(), Keyword::Fn | Keyword::Const | Keyword::Static);
        let header = Header {
            id: entry.id,
            parent: owner,
            visibility: self.visibility(entry).filter(|_| owner.is_none_or(is_inherent)),
            body: (has_body && entry.outline.body.is_some()).then(|| self.unit.bodies.reserve()),
            members: self.members(entry),
            is_foreign: is_foreign && is_device,
        };
        errors.extend(self.converting(entry, owner, tree, |converter, tree| converter.item(header, tree)));
        Ok(errors)
    }

    fn converting(
        self,
        entry: &Entry,
        owner: Option<ItemId>,
        tree: syn::Item,
        work: impl FnOnce(&mut Converter<'_, 'a>, &'a syn::Item),
    ) -> Vec<syn::Error> {
        let trees = self.reader.trees;
        let nodes = |syntax, anchor| self.places.of_syntax(syntax, anchor);
        let mut converter = Converter::new(self.unit, &nodes, entry.at.scope, owner);
        work(&mut converter, &trees[trees.push(tree)]);
        converter.errors
    }

    fn head(self, entry: &Entry) -> syn::Result<TokenStream> {
        let is_method = entry.keyword() == Keyword::Fn && entry.setting.owner.is_some();
        let tokens = self.tokens(&entry.outline.head)?;
        Ok(if is_method && self.crates[entry.setting.krate].edition == 2015 {
            name_parameters(tokens)
        } else {
            tokens
        })
    }

    /// The item without its body and its members. `None` if it is neither a type nor a value.
    fn parse_head(self, entry: &Entry) -> syn::Result<Option<syn::Item>> {
        let kept = ["derive", "repr", "inline", "link_name"];
        let attrs = entry.attributes.list.iter().filter(|attribute| kept.contains(&attribute.name.as_str()));
        let attrs = attrs.map(|attribute| self.tokens(&attribute.code)).collect::<syn::Result<Vec<_>>>()?;
        let head = || self.head(entry);
        let tokens = match entry.keyword() {
            Keyword::Fn | Keyword::Impl | Keyword::Trait => then(head()?, quote!({})),
            Keyword::Const | Keyword::Static => then(head()?, quote!(= ();)),
            Keyword::Type if entry.setting.owner.is_some() => {
                return associated_type(then(head()?, quote!(;))).map(Some);
            }
            Keyword::Type | Keyword::Struct { has_value: true, .. } => then(head()?, quote!(;)),
            Keyword::Struct { .. } | Keyword::Enum | Keyword::Union => head()?,
            _ => return Ok(None),
        };
        syn::parse2(quote!(#(#[#attrs])* #tokens)).map(Some)
    }

    /// The name of the standard library's derive, if that is what `path` names.
    fn standard_derive(self, scope: ScopeId, path: &syn::Path) -> Option<String> {
        let path = expand::macro_path(path);
        STANDARD_MACROS.split(' ').find(|name| Some(*name) == path.last().map(String::as_str))?;
        if let Named::BuiltIn(name) = self.world.find_macro(scope, &path)? { Some(name) } else { None }
    }

    /// Those of an impl or a trait.
    pub(super) fn members(self, entry: &Entry) -> Vec<(String, ItemId)> {
        if let (Keyword::Impl | Keyword::Trait, Some(body)) = (entry.keyword(), &entry.outline.body)
            && entry.members.borrow().is_none()
        {
            entry.members.replace(Some(Vec::new()));
            let setting = Setting { owner: Some(entry.id), ..entry.setting.inside(entry) };
            let mut calls = Vec::new();
            self.declare_all(body, entry.at, &setting, &mut calls);
            self.expand_all(calls);
        }
        entry.members.borrow().clone().unwrap_or_default()
    }

    /// Finds the items inside an item: its members, or those in the blocks of its body.
    pub(super) fn open(self, entry: &Rc<Entry>) {
        let Some(body) = &entry.outline.body else { return };
        if matches!(entry.keyword(), Keyword::Impl | Keyword::Trait) {
            return drop(self.members(entry));
        }
        // A kernel's body is read from the tokens that rustc gives its attribute.
        if !matches!(*entry.body.borrow(), Stage::Unread) || entry.attributes.has("kernel") {
            return;
        }
        entry.body.replace(Stage::Opening);
        let parsed = self.tokens(body).and_then(|body| match entry.keyword() {
            Keyword::Fn => parse(then(self.head(entry)?, body)),
            _ => parse(quote!(const _: () = #body;)),
        });
        let stage = match parsed {
            Ok(mut tree) => {
                let inside = Inside { reading: self, entry: entry.clone() };
                let mut expander = inside.expander();
                expander.visit_item_mut(&mut tree);
                Stage::Open(Some(Box::new(tree)), expander.errors)
            }
            Err(error) => Stage::Open(None, vec![error]),
        };
        entry.body.replace(stage);
    }

    /// The body of an item, which has its place at `index`.
    pub fn body(self, id: ItemId, index: u32) -> Result<&'a Body, Vec<Flaw>> {
        let bodies = &self.reader.unit.bodies;
        let Some(entry) = self.entry(id) else { return Ok(&bodies[index]) };
        self.open(&entry);
        let flaws = match entry.body.take() {
            Stage::Converted(flaws) => flaws,
            Stage::Open(tree, mut errors) => {
                if let Some(mut tree) = tree {
                    let inside = Inside { reading: self, entry: entry.clone() };
                    errors.extend(expand::rename(&mut tree, &inside, entry.at.scope));
                    errors.extend(self.converting(&entry, Some(id), *tree, |converter, tree| {
                        bodies.fill(index, converter.body_of(tree));
                    }));
                }
                self.flaws_of(&entry, errors)
            }
            Stage::Unread | Stage::Opening => self.flaws(id),
        };
        entry.body.replace(Stage::Converted(flaws.clone()));
        bodies.made(index).filter(|_| flaws.is_empty()).ok_or(flaws)
    }

    fn flaws_of(self, entry: &Entry, errors: Vec<syn::Error>) -> Vec<Flaw> {
        let flaw = |error: syn::Error| Flaw {
            node: self.places.of_error(&error).unwrap_or_else(|| self.places.of_code(&entry.outline.head)),
            reason: Reason::of(&error),
        };
        errors.into_iter().map(flaw).collect()
    }

    /// Loads a crate, and opens the bodies that have impls, so that [`super::Crate::impls`] has them all.
    pub fn find_impls(self, krate: u32) {
        let found = &self.reader.crates[krate];
        loop {
            self.load_crate(krate);
            let next = found.containers.borrow().get(found.searched.get()).cloned();
            let Some(entry) = next else { return };
            found.searched.set(found.searched.get() + 1);
            // An unnamed const is there for its items, which a macro may write.
            let is_wanted =
                |body: &Code| body.may_have_impls() || entry.outline.name == "_" && body.mentions("!");
            if entry.outline.body.as_ref().is_some_and(is_wanted) {
                self.open(&entry);
            }
        }
    }

    pub fn module_path(self, scope: ScopeId) -> String {
        let mut names: Vec<&str> =
            self.unit.ancestors(scope).filter_map(|scope| self.unit.scopes[scope].name.as_deref()).collect();
        names.reverse();
        names.join("::")
    }
}

fn parse<T: syn::parse::Parse>(tokens: TokenStream) -> syn::Result<T> {
    syn::parse2(tokens.clone())
        .or_else(|error| syn::parse2(expand::move_where_clauses(&tokens).ok_or(error)?))
}

fn then(mut head: TokenStream, rest: TokenStream) -> TokenStream {
    head.extend(rest);
    head
}

/// In edition 2015, a trait's method may leave out the names of its parameters.
fn name_parameters(head: TokenStream) -> TokenStream {
    let name_each = |input: ParseStream| {
        let mut named = TokenStream::new();
        while !input.is_empty() {
            let parameter = match input.fork().parse::<syn::FnArg>() {
                Ok(_) => input.parse::<syn::FnArg>()?.into_token_stream(),
                Err(_) => then(quote!(_:), input.parse::<syn::Type>()?.into_token_stream()),
            };
            named.extend(quote!(#parameter,));
            input.parse::<Option<syn::Token![,]>>()?;
        }
        Ok(named)
    };
    let mut trees: Vec<TokenTree> = head.into_iter().collect();
    let code = Code::Tokens(trees.iter().cloned().collect());
    let at = super::outline::outside_generics(&code.atoms(), 0, &["("]);
    if let Some(TokenTree::Group(list)) = trees.get(at)
        && let Ok(named) = name_each.parse2(list.stream())
    {
        trees[at] = Group::new(list.delimiter(), named).into();
    }
    trees.into_iter().collect()
}

/// An impl's as an alias, and a trait's in a trait of its own.
fn associated_type(tokens: TokenStream) -> syn::Result<syn::Item> {
    let mut member: syn::TraitItemType = parse(tokens)?;
    let Some((_, ty)) = member.default.take() else { return syn::parse2(quote!(trait Owner { #member })) };
    let syn::TraitItemType { ident, generics, .. } = member;
    let bounds = &generics.where_clause;
    syn::parse2(quote!(type #ident #generics #bounds = #ty;))
}
