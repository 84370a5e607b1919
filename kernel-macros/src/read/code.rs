//! A stretch of code: a part of a file, or tokens that a macro wrote. Items are found in both in the same way.

use super::skim;
use crate::syntax::expand::marks;
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

pub struct File {
    /// As rustc opened it.
    pub path: PathBuf,
    /// As messages show it.
    pub name: Arc<str>,
    /// The same for every path to the file.
    pub identity: Arc<Path>,
    pub krate: u32,
    pub text: String,
    line_starts: OnceCell<Vec<usize>>,
}

impl File {
    /// Like rustc, it drops a byte order mark, a shebang and the first half of each CRLF.
    pub fn new(path: PathBuf, name: String, krate: u32, text: &str) -> File {
        let mut text = text.strip_prefix('\u{feff}').unwrap_or(text);
        if text.starts_with("#!") && text.as_bytes().get(skim::skip_trivia(text.as_bytes(), 2)) != Some(&b'[')
        {
            text = &text[text.find('\n').unwrap_or(text.len())..];
        }
        let text = if text.contains('\r') { text.replace("\r\n", "\n") } else { text.to_owned() };
        File { identity: identity(&path), path, name: name.into(), krate, text, line_starts: OnceCell::new() }
    }

    /// The line of a byte, from 1.
    pub fn line(&self, offset: usize) -> usize {
        let starts =
            self.line_starts.get_or_init(|| self.text.match_indices('\n').map(|it| it.0 + 1).collect());
        starts.partition_point(|&start| start <= offset) + 1
    }

    /// The column of a byte, in characters from 0.
    pub fn column(&self, offset: usize) -> usize {
        self.text[..offset].chars().rev().take_while(|&character| character != '\n').count()
    }
}

pub fn identity(path: &Path) -> Arc<Path> {
    path.canonicalize().unwrap_or_else(|_| path.to_owned()).into()
}

#[derive(Clone)]
pub enum Code {
    Text(Rc<File>, Range<usize>),
    Tokens(TokenStream),
}

/// A token, or a group with all that is in it.
#[derive(Clone)]
pub struct Atom<'c> {
    /// A word, a literal, one character of punctuation, or a group's opening bracket. It is empty for the invisible
    /// group around a macro's fragment.
    pub text: Cow<'c, str>,
    source: Source<'c>,
}

#[derive(Clone)]
enum Source<'c> {
    Text(&'c Rc<File>, usize, usize),
    Tree(TokenTree),
}

impl Code {
    pub fn whole(file: Rc<File>) -> Code {
        let len = file.text.len();
        Code::Text(file, 0..len)
    }

    /// The code from the first of `atoms` to the last.
    pub fn of(atoms: &[Atom]) -> Code {
        if let (Some(Source::Text(file, start, _)), Some(Source::Text(_, _, end))) =
            (atoms.first().map(|atom| &atom.source), atoms.last().map(|atom| &atom.source))
        {
            return Code::Text(Rc::clone(file), *start..*end);
        }
        let tree =
            |atom: &Atom| if let Source::Tree(tree) = &atom.source { Some(tree.clone()) } else { None };
        Code::Tokens(atoms.iter().filter_map(tree).collect())
    }

    pub fn atoms(&self) -> Vec<Atom<'_>> {
        match self {
            Code::Text(file, range) => text_atoms(file, range.clone()),
            Code::Tokens(tokens) => tokens.clone().into_iter().map(Atom::of).collect(),
        }
    }

    /// As [`Code::atoms`], with each fragment's atoms in its place.
    pub fn flat_atoms(&self) -> Vec<Atom<'_>> {
        flatten(self.atoms())
    }

    /// Whether an impl may stand anywhere in it.
    pub fn may_have_impls(&self) -> bool {
        fn search(atoms: Vec<Atom>) -> bool {
            // After anything else, `impl` starts a type.
            let starts_item =
                |at: usize| at == 0 || matches!(text(&atoms, at - 1), ";" | "{" | "[" | "unsafe" | "");
            (0..atoms.len()).any(|at| match text(&atoms, at) {
                "impl" => starts_item(at),
                "{" | "(" | "[" | "" => atoms[at].contents().mentions("impl") && search(atoms[at].inside()),
                _ => false,
            })
        }
        self.mentions("impl") && search(self.atoms())
    }

    /// Whether `text` stands anywhere in it, perhaps in a comment or in a longer word.
    pub fn mentions(&self, text: &str) -> bool {
        match self {
            Code::Text(file, range) => file.text[range.clone()].contains(text),
            Code::Tokens(tokens) => tokens.to_string().contains(text),
        }
    }
}

fn text_atoms(file: &Rc<File>, range: Range<usize>) -> Vec<Atom<'_>> {
    let bytes = &file.text.as_bytes()[..range.end];
    let mut atoms = Vec::new();
    let mut start = skim::skip_trivia(bytes, range.start);
    while start < range.end {
        let end = skim::atom_end(bytes, start);
        let shown = if matches!(bytes[start], b'(' | b'[' | b'{') { start + 1 } else { end };
        atoms.push(Atom {
            text: Cow::Borrowed(&file.text[start..shown]),
            source: Source::Text(file, start, end),
        });
        start = skim::skip_trivia(bytes, end);
    }
    atoms
}

pub fn flatten(atoms: Vec<Atom<'_>>) -> Vec<Atom<'_>> {
    if !atoms.iter().any(Atom::is_fragment) {
        return atoms;
    }
    atoms
        .into_iter()
        .flat_map(|atom| if atom.is_fragment() { flatten(atom.inside()) } else { vec![atom] })
        .collect()
}

impl<'c> Atom<'c> {
    fn of(tree: TokenTree) -> Self {
        let text = match &tree {
            TokenTree::Group(group) => Cow::Borrowed(match group.delimiter() {
                Delimiter::Parenthesis => "(",
                Delimiter::Bracket => "[",
                Delimiter::Brace => "{",
                Delimiter::None => "",
            }),
            TokenTree::Ident(ident) => Cow::Owned(marks::name(ident)),
            TokenTree::Punct(punct) => Cow::Owned(punct.as_char().into()),
            TokenTree::Literal(literal) => Cow::Owned(marks::strip_literal(literal.clone()).to_string()),
        };
        Atom { text, source: Source::Tree(tree) }
    }

    pub fn is_fragment(&self) -> bool {
        self.text.is_empty()
    }

    pub fn is_word(&self) -> bool {
        self.text.bytes().next().is_some_and(skim::is_word)
    }

    /// A word without the `r#` of a raw one.
    pub fn name(&self) -> String {
        self.text.strip_prefix("r#").unwrap_or(&self.text).to_owned()
    }

    /// The value of a string literal.
    pub fn string(&self) -> Option<String> {
        match self.text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
            Some(plain) if !plain.contains('\\') => Some(plain.to_owned()),
            _ => Some(syn::parse_str::<syn::LitStr>(&self.text).ok()?.value()),
        }
    }

    /// What is between the brackets of a group.
    pub fn contents(&self) -> Code {
        match &self.source {
            Source::Text(file, start, end) => Code::Text(Rc::clone(file), between(file, *start, *end)),
            Source::Tree(TokenTree::Group(group)) => Code::Tokens(group.stream()),
            Source::Tree(_) => Code::Tokens(TokenStream::new()),
        }
    }

    pub fn inside(&self) -> Vec<Atom<'c>> {
        match &self.source {
            Source::Text(file, start, end) => text_atoms(file, between(file, *start, *end)),
            Source::Tree(TokenTree::Group(group)) => group.stream().into_iter().map(Atom::of).collect(),
            Source::Tree(_) => Vec::new(),
        }
    }
}

fn between(file: &File, start: usize, end: usize) -> Range<usize> {
    match &file.text.as_bytes()[start..end] {
        [b'(' | b'[' | b'{', .., b')' | b']' | b'}'] => start + 1..end - 1,
        _ => start..start,
    }
}

/// The text of the atom at `index`. Past the last, it is one that no atom has.
pub fn text<'t>(atoms: &'t [Atom], index: usize) -> &'t str {
    if index < atoms.len() { &atoms[index].text } else { "the end" }
}

/// The parts between commas.
pub fn split_at_commas<'t, 'c>(atoms: &'t [Atom<'c>]) -> impl Iterator<Item = &'t [Atom<'c>]> {
    atoms.split(|atom| atom.text == ",").filter(|part| !part.is_empty())
}

/// The names of the path that `atoms` start with, and how many atoms it takes. After a leading `::`, the first name
/// is empty.
pub fn path(atoms: &[Atom]) -> (Vec<String>, usize) {
    let mut names = Vec::new();
    let mut at = 0;
    loop {
        if at < atoms.len() && atoms[at].is_word() {
            names.push(atoms[at].name());
            at += 1;
        } else if at == 0 && text(atoms, 0) == ":" {
            names.push(String::new());
        } else {
            return (names, at);
        }
        if text(atoms, at) != ":" || text(atoms, at + 1) != ":" {
            return (names, at);
        }
        at += 2;
    }
}
