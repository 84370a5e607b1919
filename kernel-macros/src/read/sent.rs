//! Takes a kernel's tokens from rustc's thread, which alone can use them, to the thread that reads.

use super::Reading;
use super::places::Origin;
use crate::syntax::ast::DOLLAR_CRATE;
use proc_macro2::{Delimiter, Group, Ident, Literal, Punct, Spacing, Span, TokenStream, TokenTree};
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

/// Tokens as plain data. They are numbered in the order of the text, a group before what is in it.
#[derive(Default)]
pub struct Sent {
    trees: Vec<Tree>,
    pub(super) tokens: Vec<SentToken>,
    pub(super) files: Vec<SentFile>,
}

enum Tree {
    Group(Delimiter, Vec<Tree>),
    Ident(String),
    Punct(char, Spacing),
    Literal(String),
}

#[derive(Clone, Copy)]
pub struct SentToken {
    pub file: usize,
    pub line: u32,
    pub column: u32,
    /// The syntax context of a name. 0 is that of a file's own text.
    pub context: Option<u32>,
}

pub struct SentFile {
    pub name: Arc<str>,
    pub identity: Arc<Path>,
}

impl Sent {
    pub fn new(tokens: TokenStream) -> Sent {
        let mut sent = Sent::default();
        sent.trees = sent.trees(tokens);
        sent
    }

    /// The span of each token, by its number.
    pub fn spans(tokens: TokenStream) -> Vec<Span> {
        let spans = |tree: TokenTree| match tree {
            TokenTree::Group(group) => [vec![group.span()], Sent::spans(group.stream())].concat(),
            _ => vec![tree.span()],
        };
        tokens.into_iter().flat_map(spans).collect()
    }

    fn trees(&mut self, tokens: TokenStream) -> Vec<Tree> {
        let tree = |tree: TokenTree| {
            self.note(tree.span(), matches!(tree, TokenTree::Ident(_)));
            match tree {
                TokenTree::Group(group) => Tree::Group(group.delimiter(), self.trees(group.stream())),
                TokenTree::Ident(ident) => Tree::Ident(ident.to_string()),
                TokenTree::Punct(punct) => Tree::Punct(punct.as_char(), punct.spacing()),
                TokenTree::Literal(literal) => Tree::Literal(literal.to_string()),
            }
        };
        tokens.into_iter().map(tree).collect()
    }

    fn note(&mut self, span: Span, is_name: bool) {
        let name = span.file();
        let file = self.files.iter().position(|file| *file.name == name).unwrap_or_else(|| {
            let identity = super::code::identity(&span.local_file().unwrap_or_default());
            self.files.push(SentFile { name: name.into(), identity });
            self.files.len() - 1
        });
        let start = span.start();
        let context = is_name.then(|| context(span)).flatten();
        self.tokens.push(SentToken {
            file,
            line: start.line as u32,
            column: start.column as u32 + 1,
            context,
        });
    }
}

/// A span's `Debug` text is the only way to its syntax context.
fn context(span: Span) -> Option<u32> {
    format!("{span:?}").strip_prefix('#')?.split_once(' ')?.0.parse().ok()
}

impl Reading<'_, '_> {
    /// The tokens again, with spans of this thread.
    pub(super) fn receive(self, sent: &Rc<Sent>) -> TokenStream {
        let lines: TokenStream = "0\n".repeat(sent.tokens.len()).parse().expect("numbers are tokens");
        let spans: Vec<Span> = lines.into_iter().map(|token| token.span()).collect();
        self.places.add_origin(spans[0], Origin::Sent(sent.clone()));
        self.rebuild(&sent.trees, &mut spans.into_iter())
    }

    fn rebuild(self, trees: &[Tree], spans: &mut std::vec::IntoIter<Span>) -> TokenStream {
        let mut tokens = Vec::with_capacity(trees.len());
        for tree in trees {
            let span = spans.next().expect("one for each token");
            let mut token: TokenTree = match tree {
                Tree::Group(delimiter, inner) => Group::new(*delimiter, self.rebuild(inner, spans)).into(),
                Tree::Ident(name) if name == "$crate" => {
                    Ident::new(&format!("{DOLLAR_CRATE}{}", self.places.krate(span).unwrap_or(0)), span)
                        .into()
                }
                Tree::Ident(name) => crate::syntax::expand::marks::ident(0, name, span).into(),
                Tree::Punct(character, spacing) => Punct::new(*character, *spacing).into(),
                Tree::Literal(text) => text.parse().unwrap_or_else(|_| Literal::string(text)).into(),
            };
            token.set_span(span);
            tokens.push(token);
        }
        tokens.into_iter().collect()
    }
}
