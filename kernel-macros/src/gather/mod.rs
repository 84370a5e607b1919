//! Collects what an attribute needs before it can compile: answers to `cfg`s, and other items' source.
//!
//! A macro sees only its own tokens. So the work travels as a [`Job`] through a chain of macro calls, each of
//! which adds something, and comes back to us through `step!`. `docs/architecture.md` has the whole scheme.

pub mod carrier;
pub mod guesses;
pub mod host_items;
pub mod imports;
mod nearby;
pub mod needs;
pub mod probe;
pub mod surroundings;

use crate::syntax::ast::{ItemId, Link, Unit};
use crate::syntax::expand;
use proc_macro2::{Ident, Literal, TokenStream, TokenTree};
use quote::{ToTokens, quote};

#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    Kernel,
    /// A device item that has not been emitted yet.
    Undeclared,
    Device,
}

pub struct Job {
    pub stage: Stage,
    /// The id of its unit.
    pub id: u64,
    pub options: TokenStream,
    pub item: TokenStream,
    /// The value of each `cfg` predicate so far.
    cfgs: Vec<bool>,
    /// The paths that carriers were asked for, and what each gave.
    pub asked: Vec<String>,
    answers: Vec<Answer>,
    pub started: Option<Started>,
}

/// A kernel that the back end is at work on.
pub struct Started {
    pub ticket: u64,
    /// How many answers it was compiled with. It holds if no later one has a unit.
    pub answers: usize,
    /// The kernel's name, the arguments of each instance, and the rest of the expansion.
    pub name: Ident,
    pub instances: Vec<TokenStream>,
    pub checks: TokenStream,
}

/// An item of the first unit, and that unit with all that it needs. No unit for a path without a carrier.
struct Answer {
    item: ItemId,
    units: Vec<Literal>,
}

impl Job {
    pub fn new(stage: Stage, options: TokenStream, item: TokenStream) -> Job {
        let id = if stage == Stage::Kernel { 0 } else { surroundings::unique_id(&item) };
        Job {
            stage,
            id,
            options,
            item,
            cfgs: Vec::new(),
            asked: Vec::new(),
            answers: Vec::new(),
            started: None,
        }
    }

    pub fn answer_count(&self) -> usize {
        self.answers.len()
    }

    /// Whether any carrier has answered after the first `count` questions.
    pub fn has_units_after(&self, count: usize) -> bool {
        self.answers[count..].iter().any(|answer| !answer.units.is_empty())
    }

    /// Has rustc answer the next `cfg` predicate, if there is one.
    pub fn ask_cfg(&mut self) -> Option<TokenStream> {
        let predicate = expand::predicates(&self.item).into_iter().nth(self.cfgs.len())?;
        let runtime = surroundings::runtime();
        let mut branch = |value| {
            self.cfgs.push(value);
            let call = quote!(#runtime::__private::step! { [] #self });
            self.cfgs.pop();
            call
        };
        let (yes, no) = (branch(true), branch(false));
        Some(quote!(#[cfg(#predicate)] #yes #[cfg(not(#predicate))] #no))
    }

    pub fn expand(&self, items: &mut Vec<syn::Item>) -> Vec<syn::Error> {
        let predicates = if self.cfgs.is_empty() { Vec::new() } else { expand::predicates(&self.item) };
        let known: Vec<(String, bool)> =
            predicates.iter().map(ToString::to_string).zip(self.cfgs.iter().copied()).collect();
        let answer = |predicate: &TokenStream| {
            let text = predicate.to_string();
            known.iter().find(|entry| entry.0 == text).map(|entry| entry.1)
        };
        expand::items(items, &answer, false)
    }

    /// Links `own` to what has been gathered, and gives each of those units once, with its text.
    pub fn link(&self, own: &mut Unit) -> syn::Result<Vec<(Unit, Literal)>> {
        let mut units: Vec<(Unit, Literal)> = Vec::new();
        for (path, answer) in self.asked.iter().zip(&self.answers) {
            for (index, literal) in answer.units.iter().enumerate() {
                let text = literal.to_string();
                let unit = carrier::id(&text).ok_or_else(foreign)?;
                if index == 0 {
                    own.links.push(Link { path: path.clone(), unit, item: answer.item });
                }
                if units.iter().all(|known| known.0.id != unit) {
                    units.push((carrier::decode(&text).ok_or_else(foreign)?, literal.clone()));
                }
            }
        }
        Ok(units)
    }
}

pub fn foreign() -> syn::Error {
    let message = "this uses a `#[device]` item that was built with another version of `kernel-runtime`\n\
                   help: make all crates use one version, which `cargo tree -d` shows";
    syn::Error::new(proc_macro2::Span::call_site(), message)
}

/// The job in one group, then the answers, to which carriers append.
impl ToTokens for Job {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let Job { stage, id, options, item, cfgs, asked, answers, started } = self;
        let stage = *stage as u8;
        let answers = answers.iter().map(|Answer { item, units }| quote!((#item #(#units)*)));
        let started = started.as_ref().map(|Started { ticket, answers, name, instances, checks }| {
            quote!(#ticket #answers #name { #checks } #([#instances])*)
        });
        tokens
            .extend(quote!({ #stage #id [#(#cfgs)*] [#(#asked)*] (#options) (#started) #item } #(#answers)*));
    }
}

impl Job {
    /// Reads what `to_tokens` wrote and carriers added to. syn would walk all of the item's tokens to do that.
    pub fn read(tokens: TokenStream) -> Option<Job> {
        let mut tokens = tokens.into_iter().skip(1);
        let mut job = inside(tokens.next())?.into_iter();
        let stage = *[Stage::Kernel, Stage::Undeclared, Stage::Device].get(number(job.next())? as usize)?;
        let id = number(job.next())?;
        let cfgs = inside(job.next())?.into_iter().map(|value| value.to_string() == "true").collect();
        let text = |path: TokenTree| syn::parse2(path.into()).ok().as_ref().map(syn::LitStr::value);
        let asked = inside(job.next())?.into_iter().map(text).collect::<Option<_>>()?;
        let (options, started) = (inside(job.next())?, Started::read(inside(job.next())?));
        let answers = tokens.map(Answer::read).collect::<Option<_>>()?;
        Some(Job { stage, id, options, item: job.collect(), cfgs, asked, answers, started })
    }
}

impl Answer {
    fn read(group: TokenTree) -> Option<Answer> {
        let mut tokens = inside(Some(group))?.into_iter();
        let item = number(tokens.next())? as ItemId;
        let literal = |token| if let TokenTree::Literal(literal) = token { Some(literal) } else { None };
        Some(Answer { item, units: tokens.map(literal).collect::<Option<_>>()? })
    }
}

impl Started {
    fn read(tokens: TokenStream) -> Option<Started> {
        let mut tokens = tokens.into_iter();
        let (ticket, answers) = (number(tokens.next())?, number(tokens.next())? as usize);
        let TokenTree::Ident(name) = tokens.next()? else { return None };
        let checks = inside(tokens.next())?;
        let instances = tokens.map(|group| inside(Some(group))).collect::<Option<_>>()?;
        Some(Started { ticket, answers, name, instances, checks })
    }
}

fn inside(token: Option<TokenTree>) -> Option<TokenStream> {
    if let TokenTree::Group(group) = token? { Some(group.stream()) } else { None }
}

fn number(token: Option<TokenTree>) -> Option<u64> {
    token?.to_string().split(char::is_alphabetic).next()?.parse().ok()
}
