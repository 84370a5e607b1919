//! Records which expansion a name came from.
//!
//! A procedural macro cannot make a syntax context, so the mark is written into the token: as a prefix of an
//! identifier, and as the suffix of a string that could capture a local. [`super::hygiene`] removes it.

use super::tokens;
use proc_macro2::{Delimiter, Ident, Literal, Span, TokenStream, TokenTree};
use std::cell::RefCell;

const PREFIX: &str = "__hygiene";

/// Mark 0 is the source as it was written.
pub type Mark = usize;

#[derive(Clone, Copy)]
pub struct Expansion {
    /// The mark that the name had in the macro's definition.
    pub parent: Mark,
    /// Built-in macros have none.
    pub definition: Option<usize>,
    /// The outermost invocation, which is where Rust says that a panic happened.
    pub site: Span,
}

#[derive(Default)]
pub struct Marks(RefCell<Vec<Expansion>>);

impl Marks {
    pub fn add(&self, expansion: Expansion) -> Mark {
        self.0.borrow_mut().push(expansion);
        self.0.borrow().len()
    }

    pub fn get(&self, mark: Mark) -> Option<Expansion> {
        self.0.borrow().get(mark.checked_sub(1)?).copied()
    }

    pub fn is_empty(&self) -> bool {
        self.0.borrow().is_empty()
    }
}

/// An identifier with this mark. `name` may be raw.
pub fn ident(mark: Mark, name: &str, span: Span) -> Ident {
    match (mark, name.strip_prefix("r#")) {
        (0, None) => Ident::new(name, span),
        (0, Some(raw)) => Ident::new_raw(raw, span),
        (_, None) => Ident::new(&format!("{PREFIX}{mark}_i{name}"), span),
        (_, Some(raw)) => Ident::new(&format!("{PREFIX}{mark}_r{raw}"), span),
    }
}

pub fn split(ident: &Ident) -> (Mark, String) {
    let text = ident.to_string();
    if let Some(rest) = text.strip_prefix(PREFIX)
        && let Some((digits, rest)) = rest.split_once('_')
        && let Ok(mark) = digits.parse()
        && let Some((form, name)) = rest.split_at_checked(1)
        && name.starts_with(|first: char| !first.is_numeric())
        && !matches!(name, "_" | "self" | "Self" | "super" | "crate")
    {
        return (mark, if form == "r" { format!("r#{name}") } else { name.to_owned() });
    }
    (0, text)
}

pub fn name(ident: &Ident) -> String {
    split(ident).1
}

/// The text of a name without its mark and its `r#`.
pub fn bare(text: &str) -> &str {
    match text.strip_prefix(PREFIX).and_then(|rest| rest.split_once('_')) {
        Some((_, name)) => name.get(1..).unwrap_or(text),
        None => text.strip_prefix("r#").unwrap_or(text),
    }
}

/// Parses the text of a string literal, and marks it.
pub fn literal(mark: Mark, text: &str, span: Span) -> Literal {
    let marked = if mark == 0 { text.to_owned() } else { format!("{text}{PREFIX}{mark}") };
    let mut literal: Literal = marked.parse().unwrap_or_else(|_| Literal::string(text));
    literal.set_span(span);
    literal
}

pub fn split_literal(text: &str) -> (Mark, &str) {
    if let Some((plain, digits)) = text.rsplit_once(PREFIX)
        && let Ok(mark) = digits.parse()
    {
        return (mark, plain);
    }
    (0, text)
}

pub fn strip_ident(marked: &mut Ident) {
    let (mark, name) = split(marked);
    if mark != 0 {
        *marked = ident(0, &name, marked.span());
    }
}

pub fn strip_literal(marked: Literal) -> Literal {
    match split_literal(&marked.to_string()) {
        (0, _) => marked,
        (_, plain) => literal(0, plain, marked.span()),
    }
}

/// The tokens without marks and invisible groups.
pub fn strip(marked: TokenStream) -> TokenStream {
    let mut plain = Vec::new();
    for tree in marked {
        match tree {
            TokenTree::Ident(mut ident) => {
                strip_ident(&mut ident);
                plain.push(ident.into());
            }
            TokenTree::Literal(literal) => plain.push(strip_literal(literal).into()),
            TokenTree::Group(group) if group.delimiter() == Delimiter::None => {
                plain.extend(strip(group.stream()))
            }
            TokenTree::Group(group) => {
                plain.push(tokens::group(group.delimiter(), group.span(), strip(group.stream())));
            }
            TokenTree::Punct(_) => plain.push(tree),
        }
    }
    plain.into_iter().collect()
}
