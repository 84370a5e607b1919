//! Makes tokens of text, and finds the way back from a span or a node to its file.
//!
//! proc-macro2 takes each text that it lexes for a file of its own, and makes up a name for it. [`Origin`] says what
//! each of those really is.

use super::code::{Code, File};
use super::sent::{Sent, SentToken};
use super::{Reader, Reading};
use crate::syntax::ast::Node;
use crate::syntax::expand::{self, Position};
use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::ToTokens;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

#[derive(Default)]
pub struct Places<'a> {
    pub files: RefCell<Vec<Rc<File>>>,
    origins: RefCell<FxHashMap<String, Origin>>,
    nodes: RefCell<Vec<Syntax<'a>>>,
}

#[derive(Clone)]
pub enum Origin {
    /// A file's text from this line and column on.
    Text { file: Rc<File>, line: usize, column: usize },
    /// Tokens from rustc, one a line.
    Sent(Rc<Sent>),
}

#[derive(Clone)]
enum Syntax<'a> {
    Tree(&'a dyn ToTokens, Span),
    Between(Span, Span),
    Code(Code),
}

/// A place in a file, by whichever path the file is reached.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Spot {
    pub file: Arc<Path>,
    pub line: u32,
    pub column: u32,
}

impl<'a> Places<'a> {
    pub fn add_origin(&self, span: Span, origin: Origin) {
        self.origins.borrow_mut().insert(span.file(), origin);
    }

    fn origin(&self, span: Span) -> Option<Origin> {
        self.origins.borrow().get(&span.file()).cloned()
    }

    /// The number of the token from rustc that `span` stands for, and what is known of it.
    pub fn sent(&self, span: Span) -> Option<(usize, SentToken)> {
        let Origin::Sent(sent) = self.origin(span)? else { return None };
        let index = span.start().line - 1;
        Some((index, sent.tokens[index]))
    }

    fn locate<T>(&self, span: Span, make: impl Fn(&Arc<str>, &Arc<Path>, u32, u32) -> T) -> Option<T> {
        let start = span.start();
        Some(match self.origin(span)? {
            Origin::Text { file, line, column } => {
                let column = start.column + if start.line == 1 { column } else { 0 };
                make(&file.name, &file.identity, (line + start.line - 1) as u32, column as u32 + 1)
            }
            Origin::Sent(sent) => {
                let token = sent.tokens[start.line - 1];
                let file = &sent.files[token.file];
                make(&file.name, &file.identity, token.line, token.column)
            }
        })
    }

    pub fn position(&self, span: Span) -> Position {
        self.locate(span, |file, _, line, column| Position { file: file.clone(), line, column })
            .unwrap_or_default()
    }

    pub fn spot(&self, span: Span) -> Option<Spot> {
        self.locate(span, |_, file, line, column| Spot { file: file.clone(), line, column })
    }

    fn file(&self, span: Span) -> Option<Rc<File>> {
        match self.origin(span)? {
            Origin::Text { file, .. } => Some(file),
            Origin::Sent(sent) => self.file_at(&sent.files[sent.tokens[span.start().line - 1].file].identity),
        }
    }

    pub fn file_at(&self, identity: &Path) -> Option<Rc<File>> {
        self.files.borrow().iter().find(|file| file.identity.as_os_str() == identity.as_os_str()).cloned()
    }

    pub fn path(&self, span: Span) -> Option<PathBuf> {
        Some(self.file(span)?.path.clone())
    }

    pub fn krate(&self, span: Span) -> Option<u32> {
        Some(self.file(span)?.krate)
    }

    /// That of the crate that wrote its first token, which is in `krate` now.
    pub fn edition_of_code(&self, reader: &Reader, code: &Code, krate: u32) -> u32 {
        let writer = match code {
            Code::Text(file, _) => Some(file.krate),
            Code::Tokens(tokens) => {
                tokens.clone().into_iter().next().and_then(|first| self.krate(first.span()))
            }
        };
        reader.crates[writer.unwrap_or(krate)].edition
    }

    fn add(&self, syntax: Syntax<'a>) -> Node {
        let mut nodes = self.nodes.borrow_mut();
        nodes.push(syntax);
        nodes.len() as Node - 1
    }

    pub fn of_syntax(&self, syntax: &'a dyn ToTokens, anchor: Span) -> Node {
        self.add(Syntax::Tree(syntax, anchor))
    }

    pub fn of_code(&self, code: &Code) -> Node {
        self.add(Syntax::Code(code.clone()))
    }

    /// `None` if the error has no place.
    pub fn of_error(&self, error: &syn::Error) -> Option<Node> {
        let (first, last) = ends(error.to_compile_error())?;
        self.origin(first).map(|_| self.add(Syntax::Between(first, last)))
    }

    fn syntax(&self, node: Node) -> Syntax<'a> {
        self.nodes.borrow()[node as usize].clone()
    }

    /// Where a node is reported as being.
    fn anchor(&self, node: Node) -> Option<Span> {
        match self.syntax(node) {
            Syntax::Tree(_, span) | Syntax::Between(span, _) => Some(span),
            Syntax::Code(Code::Tokens(tokens)) => Some(ends(tokens)?.0),
            Syntax::Code(Code::Text(..)) => None,
        }
    }
}

fn ends(tokens: TokenStream) -> Option<(Span, Span)> {
    let mut spans = tokens.into_iter().map(|token| token.span());
    let first = spans.next()?;
    Some((first, spans.last().unwrap_or(first)))
}

impl Reader<'_> {
    #[allow(dead_code, reason = "the build script uses it")]
    pub fn node_count(&self) -> u32 {
        self.places.nodes.borrow().len() as u32
    }

    pub fn position(&self, node: Node) -> Position {
        match self.places.syntax(node) {
            Syntax::Code(Code::Text(file, range)) => Position {
                file: file.name.clone(),
                line: file.line(range.start) as u32,
                column: file.column(range.start) as u32 + 1,
            },
            _ => self.places.anchor(node).map(|span| self.places.position(span)).unwrap_or_default(),
        }
    }

    /// The crate in whose text a node is, if it is in any.
    pub fn writer(&self, node: Node) -> Option<u32> {
        match self.places.syntax(node) {
            Syntax::Code(Code::Text(file, _)) => Some(file.krate),
            _ => self.places.krate(self.places.anchor(node)?),
        }
    }

    /// The numbers of a node's first and last tokens, if they are among `sent`.
    pub fn sent_range(&self, node: Node, sent: &Rc<Sent>) -> Option<RangeInclusive<usize>> {
        let number = |span: Span| match self.places.origin(span)? {
            Origin::Sent(origin) if Rc::ptr_eq(&origin, sent) => Some(span.start().line - 1),
            _ => None,
        };
        let anchor = number(self.places.anchor(node)?)?;
        let tokens = match self.places.syntax(node) {
            Syntax::Tree(syntax, _) => ends(syntax.to_token_stream()),
            Syntax::Between(first, last) => Some((first, last)),
            Syntax::Code(Code::Tokens(tokens)) => ends(tokens),
            Syntax::Code(Code::Text(..)) => None,
        };
        let (first, last) = tokens?;
        let first = number(first).unwrap_or(anchor);
        Some(first..=number(last).unwrap_or(first).max(first))
    }
}

impl Reading<'_, '_> {
    pub(super) fn tokens(self, code: &Code) -> syn::Result<TokenStream> {
        let (file, range) = match code {
            Code::Tokens(tokens) => return Ok(tokens.clone()),
            Code::Text(file, range) => (file, range.clone()),
        };
        let lexed = file.text[range.clone()].parse::<TokenStream>();
        let tokens = lexed.map_err(|error| expand::malformed(Span::call_site(), error))?;
        if let Some(first) = tokens.clone().into_iter().next() {
            let origin = Origin::Text {
                file: file.clone(),
                line: file.line(range.start),
                column: file.column(range.start),
            };
            self.places.add_origin(first.span(), origin);
        }
        Ok(if self.crates[file.krate].edition == 2015 { escape_new_keywords(tokens) } else { tokens })
    }
}

/// Edition 2015 may use some of today's keywords as names.
pub fn escape_new_keywords(tokens: TokenStream) -> TokenStream {
    let escape = |tree| match tree {
        TokenTree::Ident(word) if word == "try" || word == "async" || word == "await" => {
            Ident::new_raw(&word.to_string(), word.span()).into()
        }
        TokenTree::Group(group) => {
            let mut escaped = Group::new(group.delimiter(), escape_new_keywords(group.stream()));
            escaped.set_span(group.span());
            escaped.into()
        }
        other => other,
    };
    tokens.into_iter().map(escape).collect()
}
