//! Finds `macro_rules!` by their place in the text, and expands the calls that stand among items.
//!
//! As in rustc, the macros above a place are a chain of links, newest first:
//!
//! ```text
//! macro_rules! a { .. }      Rules(a)
//! #[macro_use] mod m;        Module(m): on to the end of `m`, whose chain leads back to `a`
//! b! { .. }                  Later: on to the end of the expansion, once there is one
//! ```
//!
//! So a module can be loaded at any time, and still has the macros of its place.

use super::code::Code;
use super::inside::Inside;
use super::{Entry, Folder, Form, Named, Reading, Reason, Setting};
use crate::syntax::ast::{DOLLAR_CRATE, ItemId, ScopeId};
use crate::syntax::expand::{self, At, Rules};
use proc_macro2::{Group, Ident, TokenStream, TokenTree};
use quote::quote_spanned;
use std::cell::Cell;
use std::rc::Rc;

pub enum Link {
    Rules(Rc<Entry>),
    Module { module: ScopeId, before: Option<u32> },
    Later { next: Cell<Option<u32>>, is_settled: Cell<bool> },
}

impl Link {
    pub fn later(before: At) -> Link {
        Link::Later { next: before.macros.into(), is_settled: false.into() }
    }
}

/// A macro's call among items, and the place after it.
pub struct Call {
    pub entry: Rc<Entry>,
    pub after: At,
}

/// A call above has not been expanded yet, and may define the macro.
pub struct Undetermined;

impl Reading<'_, '_> {
    pub(super) fn link(self, at: At, link: Link) -> At {
        At { macros: Some(self.links.push(link)), ..at }
    }

    pub(super) fn settle(self, after: At, end: At) {
        if let Some(Link::Later { next, is_settled }) = after.macros.map(|link| &self.reader.links[link]) {
            next.set(end.macros);
            is_settled.set(true);
        }
    }

    /// The newest `macro_rules!` called `name` above `at`. If `forced`, unexpanded calls count as empty.
    pub(super) fn textual(self, at: At, name: &str, forced: bool) -> Result<Option<ItemId>, Undetermined> {
        let mut link = at.macros;
        while let Some(index) = link {
            link = match &self.links[index] {
                Link::Rules(entry) if entry.outline.name == name => return Ok(Some(entry.id)),
                Link::Rules(entry) => entry.at.macros,
                Link::Later { next, is_settled } if forced || is_settled.get() => next.get(),
                Link::Later { .. } => return Err(Undetermined),
                Link::Module { module, before } if !self.shares_macros(*module) => *before,
                Link::Module { module, before } => {
                    self.load(*module);
                    self.homes[*module].end.get().map_or(*before, |end| end.macros)
                }
            };
        }
        Ok(None)
    }

    /// Whether only other definitions stand between a `macro_rules!` and a later item.
    pub fn has_no_calls_between(self, rules: ItemId, later: ItemId) -> bool {
        let definition = |at: At| {
            if let Link::Rules(entry) = &self.links[at.macros?] { Some(entry.clone()) } else { None }
        };
        let first = self.entry(later).and_then(|entry| definition(entry.at));
        std::iter::successors(first, |entry| definition(entry.at)).any(|entry| entry.id == rules)
    }

    pub(super) fn find_macro(
        self,
        at: At,
        path: &[String],
        forced: bool,
    ) -> Result<Option<Named>, Undetermined> {
        let textual = if let [name] = path { self.textual(at, name, forced)? } else { None };
        Ok(textual.map(Named::Rules).or_else(|| self.world.find_macro(at.scope, path)))
    }

    pub(super) fn rules(self, entry: &Entry) -> syn::Result<Rc<Rules>> {
        let compile = || {
            let body = entry.outline.body.as_ref().expect("`macro_rules!` has a body");
            let krate = entry.setting.krate;
            let export = entry.attributes.get("macro_export");
            let names = OwnNames {
                dollar_crate: format!("{DOLLAR_CRATE}{krate}"),
                has_local_calls: export.is_some_and(|export| export.mentions("local_inner_macros")),
            };
            let edition = self.places.edition_of_code(self.reader, body, krate);
            Rules::new(names.write_in(self.tokens(body)?), edition).map(Rc::new)
        };
        entry.rules.get_or_init(compile).clone()
    }

    /// Runs `work`. If no other loading is under way, it then sees to the calls that had to wait.
    pub(super) fn while_loading(self, work: impl FnOnce()) {
        self.loading.set(self.loading.get() + 1);
        work();
        while self.loading.get() == 1 && !self.stalled.borrow().is_empty() {
            let waiting = self.stalled.take();
            let count = waiting.len();
            let mut left: Vec<Call> = waiting.into_iter().filter(|call| !self.expand(call, false)).collect();
            if left.len() == count {
                // What is found only by passing over other calls may define the macros of those.
                let found = left.iter().position(|call| matches!(self.callee(call, true), Ok(Some(_))));
                self.expand(&left.remove(found.unwrap_or(0)), true);
            }
            self.stalled.borrow_mut().splice(..0, left);
        }
        self.loading.set(self.loading.get() - 1);
    }

    pub(super) fn expand_all(self, calls: Vec<Call>) {
        for call in calls {
            if !self.expand(&call, call.entry.setting.owner.is_some()) {
                self.stalled.borrow_mut().push(call);
            }
        }
    }

    fn callee(self, call: &Call, forced: bool) -> Result<Option<Named>, Undetermined> {
        self.find_macro(call.entry.at, &super::code::path(&call.entry.outline.head.flat_atoms()).0, forced)
    }

    /// False if the call has to wait.
    fn expand(self, call: &Call, forced: bool) -> bool {
        let entry = &call.entry;
        let callee = match self.callee(call, forced) {
            Ok(callee) if forced || callee.is_some() => callee,
            _ => return false,
        };
        let mut setting = Setting { recursion: entry.setting.recursion + 1, ..entry.setting.inside(entry) };
        let is_include = matches!(&callee, Some(Named::BuiltIn(name)) if name == "include");
        let mut calls = Vec::new();
        let end = match self.output(entry, is_include, &mut setting) {
            Ok(code) => self.declare_all(&code, entry.at, &setting, &mut calls),
            Err(error) => {
                // The standard library's macros declare only what they are given.
                if !matches!(&callee, Some(Named::BuiltIn(name)) if name != "paste") || is_include {
                    self.give_up(entry, &error);
                }
                entry.at
            }
        };
        self.settle(call.after, end);
        self.expand_all(calls);
        true
    }

    fn output(self, entry: &Rc<Entry>, is_include: bool, setting: &mut Setting) -> syn::Result<Code> {
        let call: syn::Macro = syn::parse2(self.tokens(&entry.outline.head)?)?;
        let inside = Inside { reading: self, entry: entry.clone() };
        let mut expander = inside.expander();
        let fuel = setting.fuel.get_or_insert_with(|| Rc::new(Cell::new(10 * expander.fuel)));
        expander.fuel = fuel.get();
        if is_include && expander.recursion <= expander.recursion_limit {
            // As text, it is read no further than a module's file is.
            let span = call.bang_token.span;
            let path = inside.beside(span, &expander.first_literal(&call, span)?);
            let folder = Folder { path: path.parent().unwrap_or(&path).to_owned(), below: None };
            (setting.folder, setting.fuel) = (Rc::new(folder), None);
            return self.read_file(setting.krate, &path).map_err(|error| expand::malformed(span, error));
        }
        let tokens = expander.invoke(&call, |input| input.parse());
        fuel.set(expander.fuel);
        let error =
            || expander.errors.pop().unwrap_or_else(|| expand::malformed(call.bang_token.span, "too large"));
        tokens.map(Code::Tokens).ok_or_else(error)
    }

    /// Notes that a call may have declared anything.
    pub(super) fn give_up(self, call: &Entry, error: &syn::Error) {
        let name = super::code::path(&call.outline.head.flat_atoms()).0.pop().unwrap_or_default();
        let reason = Reason::of(error);
        self.add_flaw(call, reason.clone());
        match call.setting.owner.and_then(|owner| self.entry(owner)) {
            Some(owner) => self.add_flaw(&owner, reason),
            None => self.leave_unexpanded(call, Form::Call, format!("`{name}!`")),
        }
    }
}

/// What ties a macro's definition to its crate.
struct OwnNames {
    dollar_crate: String,
    /// It has `local_inner_macros`, which puts `$crate::` before each macro that it calls.
    has_local_calls: bool,
}

impl OwnNames {
    fn write_in(&self, tokens: TokenStream) -> TokenStream {
        let trees: Vec<TokenTree> = tokens.into_iter().collect();
        let is =
            |at: usize, wanted| matches!(trees.get(at), Some(TokenTree::Punct(it)) if it.as_char() == wanted);
        let mut written = Vec::with_capacity(trees.len());
        for (at, tree) in trees.iter().enumerate() {
            let before = at.wrapping_sub(1);
            match tree {
                TokenTree::Group(group) => {
                    let mut copy = Group::new(group.delimiter(), self.write_in(group.stream()));
                    copy.set_span(group.span());
                    written.push(copy.into());
                }
                TokenTree::Ident(name) if is(before, '$') && name == "crate" => {
                    written.pop();
                    written.push(Ident::new(&self.dollar_crate, name.span()).into());
                }
                TokenTree::Ident(name)
                    if self.has_local_calls
                        && is(at + 1, '!')
                        && matches!(trees.get(at + 2), Some(TokenTree::Group(_)))
                        && !is(before, '$')
                        && !(is(before, ':') && is(before.wrapping_sub(1), ':'))
                        && syn::parse2::<Ident>(tree.clone().into()).is_ok() =>
                {
                    let own = Ident::new(&self.dollar_crate, name.span());
                    written.extend(quote_spanned!(name.span()=> #own::#name));
                }
                _ => written.push(tree.clone()),
            }
        }
        written.into_iter().collect()
    }
}
