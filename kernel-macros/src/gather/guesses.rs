//! Guesses at the items around an attribute, from the text of its file.

use super::nearby;
use super::surroundings::runtime_name;
use crate::syntax::ast::Namespace;
use proc_macro2::Span;

/// Whether the source file seems to have an item of its own with a built-in name. This only chooses which of the
/// two a device item tries: if it is wrong, there is an error.
pub fn file_has_own(name: &str) -> bool {
    let whose = |text: &str| owner(text, name, &runtime_name());
    file_text().is_some_and(|text| match whose(&text) {
        Some(Owner::Library) => whose(&nearby::in_scope(&text)) == Some(Owner::User),
        found => found.is_some(),
    })
}

/// Whether `name` must be a misspelt local: an item's `uses` of it are all that its file has, no glob could bring
/// it in, and it is not called, as a function that some macro declares would be.
pub fn file_lacks(name: &str, uses: usize) -> bool {
    file_text().is_some_and(|text| {
        let has_globs = text.split(';').any(imports_unknown_names);
        let is_called = ["(", "::"].iter().any(|next| text.contains(&format!("{name}{next}")));
        !has_globs && !is_called && words(&text).filter(|&word| word == name).count() == uses
    })
}

/// Whether `name` is sure to be a host item: it and the attribute both stand at the top level of the file, and
/// nothing could have marked it.
pub fn file_has_host_item(name: &str, ns: Namespace) -> bool {
    Span::call_site().start().column == 0 && file_text().is_some_and(|text| has_host_item(&text, name, ns))
}

fn has_host_item(text: &str, name: &str, ns: Namespace) -> bool {
    let keywords: &[&str] = if ns == Namespace::Value {
        &["fn", "const", "static"]
    } else {
        &["struct", "enum", "type", "trait"]
    };
    let declares = |line: &str| {
        let is_qualifier = |word: &&str| ["pub", "crate", "super", "unsafe"].contains(word);
        let head: Vec<&str> = words(line).skip_while(is_qualifier).take(3).collect();
        let head = if head.starts_with(&["const", "fn"]) { &head[1..] } else { &head };
        matches!(head, [keyword, found, ..] if keywords.contains(keyword) && *found == name)
    };
    let lines: Vec<&str> = text.lines().collect();
    // Code that is not indented, or is commented out in a block, says nothing about where an item stands.
    let is_flat = |pair: &[&str]| {
        pair[0].ends_with(['{', '(', '[']) && !pair[1].starts_with([' ', '\t']) && pair[1].len() > 2
    };
    let mut found = (0..lines.len()).filter(|&at| declares(lines[at]));
    let (Some(at), None, false) =
        (found.next(), found.next(), text.contains("/*") || lines.windows(2).any(is_flat))
    else {
        return false;
    };
    let is_inert = |line: &&&str| {
        line.is_empty()
            || ["//", "#[derive(", "#[inline", "#[repr(", "#[allow(", "#[must_use"]
                .iter()
                .any(|start| line.starts_with(start))
    };
    let before = lines[..at].iter().rev().find(|line| !is_inert(line));
    lines[at].starts_with(char::is_alphabetic) && before.is_none_or(|line| line.ends_with([';', '}']))
}

/// Whether the file's only function called `name` has `#[device]` on it.
pub fn file_marks_function(name: &str) -> bool {
    file_text().is_some_and(|text| {
        let declarations =
            |text: &str| words(text).zip(words(text).skip(1)).filter(|&pair| pair == ("fn", name)).count();
        let mut headers = text.split("device]").skip(1).filter_map(|rest| rest.split(['{', ';']).next());
        declarations(&text) == 1 && headers.any(|header| declarations(header) == 1)
    })
}

fn imports_unknown_names(statement: &str) -> bool {
    let globs = statement.rsplit_once("use ").map_or(0, |(_, tree)| tree.matches('*').count());
    globs > statement.matches("runtime::prelude::*").count()
}

fn file_text() -> Option<String> {
    std::fs::read_to_string(Span::call_site().local_file()?).ok()
}

pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

#[derive(PartialEq)]
enum Owner {
    Library,
    User,
}

/// Whose item `text` declares or imports as `name`. The library's, if it has both.
fn owner(text: &str, name: &str, runtime: &str) -> Option<Owner> {
    let lines = text.lines().map(|line| line.split("//").next().unwrap_or(line));
    let (code, mut own) = (lines.collect::<Vec<_>>().join(" "), false);
    for statement in code.split(';').filter(|statement| statement.contains(name)) {
        let words: Vec<&str> = words(statement).collect();
        let import = words.iter().rposition(|&word| word == "use").map(|at| &words[at + 1..]);
        match import {
            Some([root, rest @ ..])
                if rest.contains(&name) && ["core", "std", "tensor", runtime].contains(root) =>
            {
                return Some(Owner::Library);
            }
            Some([_, rest @ ..]) if rest.contains(&name) => own = true,
            _ => {}
        }
        own |= (1..words.len()).any(|at| {
            let is_method = words[at + 1..].iter().take(2).any(|&word| word == "self");
            let keywords = ["const", "static", "fn", "struct", "enum", "trait", "type", "mod"];
            words[at] == name && keywords.contains(&words[at - 1]) && !is_method
        });
    }
    own.then_some(Owner::User)
}

#[test]
fn a_file_has_its_own_item_if_it_declares_or_imports_one() {
    let has = |text| owner(text, "min", "rt") == Some(Owner::User);
    assert!(has("#[device] fn min(a: u32) -> u32 { a }") && has("use crate::util::{max, min};"));
    assert!(
        !has("impl V { fn min(&mut self) {} }") && !has("// fn min()") && !has("fn minimum() { min(1, 2); }")
    );
    assert!(!has("use std::cmp::min; impl V { fn min() {} }") && !has("use rt::atomic::min;"));
}

#[test]
fn only_an_unmarked_item_at_the_top_level_is_surely_the_hosts() {
    let has = |text| has_host_item(text, "f", Namespace::Value);
    assert!(has("use a::b;\n\n/// Docs.\n#[inline]\npub(crate) const fn f() {}") && has("const f: u8 = 1;"));
    assert!(!has("#[device]\n#[inline]\nfn f() {}") && !has("#[device] fn f() {}") && !has("struct f {}"));
    assert!(
        !has("mod m {\n    fn f() {}\n}")
            && !has("mark! {\nfn g() {}\nfn f() {}\n}")
            && !has("/*\n}\nfn f() {}*/")
    );
    assert!(!has("fn f() {}\nmod m {\n    #[device]\n    fn f() {}\n}"));
}
