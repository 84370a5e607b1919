//! Reads the imports of built-in items from the text of the source file, since a macro cannot see them.
//!
//! They are only hints: text is a poor guide to scopes, so rustc confirms each one that is used.

use super::{nearby, surroundings};
use crate::syntax::ast::Hint;
use crate::syntax::convert::name;
use proc_macro2::Span;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::collections::BTreeSet;
use syn::UseTree;

/// The modules of the prelude. An editor gives a macro no file, so there anything in them may have been imported.
const MODULES: [&str; 11] =
    ["access", "atomic", "blas", "block", "fast", "integer", "math", "random", "target", "tensor", "warp"];

/// The globs in the files of `spans`, and their imports of the names that `is_mentioned`.
pub fn hints(spans: impl Iterator<Item = Span>, is_mentioned: impl Fn(&str) -> bool) -> Vec<Hint> {
    thread_local! {
        static LAST: RefCell<(String, Vec<Hint>)> = RefCell::default();
    }
    let files: BTreeSet<_> = spans.filter_map(|span| span.local_file()).collect();
    let text: String = files.iter().filter_map(|file| std::fs::read_to_string(file).ok()).collect();
    if text.is_empty() {
        let glob = |module: &&str| Hint { name: None, path: segments(&format!("runtime::{module}")) };
        let descriptor =
            Hint { name: Some("Descriptor".into()), path: segments("runtime::tensor::wgmma::Descriptor") };
        return MODULES.iter().map(glob).chain([descriptor]).filter(|_| surroundings::in_editor()).collect();
    }
    LAST.with_borrow_mut(|last| {
        if last.0 != text {
            last.1 = read(&text, &surroundings::runtime_name());
            last.0 = text;
        }
        let is_wanted = |hint: &&Hint| hint.name.as_deref().is_none_or(&is_mentioned);
        let mut hints: Vec<Hint> = last.1.iter().filter(is_wanted).cloned().collect();
        if files.len() == 1 {
            settle(&mut hints, &last.0);
        }
        hints
    })
}

/// Where the file imports several items under one name, keeps the one that the attribute's own module imports.
fn settle(hints: &mut Vec<Hint>, text: &str) {
    let mut paths = FxHashMap::default();
    let mut named = hints.iter().filter_map(|hint| Some((hint.name.as_ref()?, &hint.path)));
    if named.any(|(name, path)| *paths.entry(name).or_insert(path) != path) {
        let near = read(&nearby::in_scope(text), &surroundings::runtime_name());
        hints.retain(|hint| {
            let mut rivals =
                near.iter().filter(|near| hint.name.is_some() && near.name == hint.name).peekable();
            rivals.peek().is_none() || rivals.any(|near| near.path == hint.path)
        });
    }
}

fn read(text: &str, runtime: &str) -> Vec<Hint> {
    let mut hints = Vec::new();
    for (at, _) in text.match_indices("use ") {
        let tree = text[at + 4..].split(';').next().unwrap_or_default().trim_start_matches([' ', ':']);
        let Some((root, rest)) = tree.split_once("::") else { continue };
        let root = match root {
            "std" | "core" => vec!["core".into()],
            _ if root == runtime && rest != "prelude::*" => vec!["runtime".into()],
            _ if MODULES.contains(&root) => vec!["runtime".into(), root.into()],
            _ => continue,
        };
        // Text that is not Rust makes rustc's lexer report an error of its own.
        let is_plain = |c: char| c.is_ascii_alphanumeric() || c.is_ascii_whitespace() || "_:,{}*".contains(c);
        let depths = rest.chars().scan(0, |depth, c| {
            *depth += i32::from(c == '{') - i32::from(c == '}');
            Some(*depth)
        });
        let is_balanced = depths.clone().all(|depth| depth >= 0) && depths.last() == Some(0);
        let has_number = rest
            .split(|c: char| !c.is_alphanumeric() && c != '_')
            .any(|word| word.starts_with(char::is_numeric));
        if is_balanced
            && !has_number
            && rest.chars().all(is_plain)
            && let Ok(tree) = syn::parse_str(rest)
        {
            flatten(&tree, root, &mut hints);
        }
    }
    hints
}

fn segments(path: &str) -> Vec<String> {
    path.split("::").map(str::to_owned).collect()
}

fn flatten(tree: &UseTree, mut path: Vec<String>, hints: &mut Vec<Hint>) {
    let (last, alias) = match tree {
        UseTree::Path(inner) => {
            path.push(name(&inner.ident));
            return flatten(&inner.tree, path, hints);
        }
        UseTree::Group(group) => {
            return group.items.iter().for_each(|tree| flatten(tree, path.clone(), hints));
        }
        UseTree::Glob(_) => return hints.push(Hint { name: None, path }),
        UseTree::Name(last) => (&last.ident, None),
        UseTree::Rename(last) => (&last.ident, Some(name(&last.rename))),
    };
    path.extend((last != "self").then(|| name(last)));
    hints.push(Hint { name: alias.or_else(|| path.last().cloned()), path });
}

#[test]
fn imports_of_built_in_items_are_read_and_prose_is_not() {
    let text = "// We use std::mem, don't we?\nuse ::std::{f64::consts::*, cmp::{self, min as least}};
        use rt::prelude::*; use other::Thing; pub use rt::access::Wide;";
    let shown = |hint: &Hint| format!("{} = {}", hint.name.as_deref().unwrap_or("*"), hint.path.join("::"));
    assert_eq!(
        read(text, "rt").iter().map(shown).collect::<Vec<_>>(),
        [
            "* = core::f64::consts",
            "cmp = core::cmp",
            "least = core::cmp::min",
            "Wide = runtime::access::Wide"
        ]
    );
}
