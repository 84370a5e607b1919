//! Checks that each message in the source stands in a snapshot.
//!
//! Any string that reads as prose counts as a message, wherever it stands, so a new way of making errors is covered
//! too. What is not one must be excused here.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use std::path::{Path, PathBuf};

/// The functions, macros and attributes whose strings need no case of their own.
const EXCUSED_CALLS: &[(&str, &str)] = &[
    ("expect unreachable! panic! assert! Internal", "a bug of ours, shown as an internal error"),
    (
        "malformed Malformed",
        "invalid Rust or invalid IR: rustc reports the first, and the second is an internal error",
    ),
    ("puzzle", "the detail of \"cannot compile this for the device\", which has a case"),
    ("replace", "edits a message"),
    ("doc allow", "not a message"),
];

/// The starts of other strings that need no case, and why.
const EXCUSED_TEXTS: &[(&[&str], &str)] = &[
    (
        &["internal error: ", "this is a bug in ", "a thread of the compiler ended"],
        "a bug of ours, or else the panic of `unreachable!`",
    ),
    (&["a parameter list of "], "a variant's reason, which the runtime shows"),
    (&["inline must_use ", "assert assert_eq "], "a list of names"),
    (&["fn main(", "use kernel_runtime::", "the end"], "not a message"),
    (
        &["pub use ::", "{declaration} const", "0u8 as ", "{attributes} ", "struct {name}", "&& match "],
        "code",
    ),
    (&["a `use` whose "], "stands for a macro's name in a message that has a case"),
    (&["index out of bounds: ", " but the index is ", "Formatting argument "], "a running kernel's panic"),
    (&["no pattern matches, ", "divergent warp operation: "], "a running kernel's panic"),
    (&["explicit panic", "not yet implemented", "not implemented", "assertion "], "a running kernel's panic"),
];

/// Which strings can be shown as a crate compiles.
#[derive(Clone, Copy, PartialEq)]
enum Shown {
    All,
    /// Those of panics, in code that runs at compile time.
    Panics,
    /// Those of `#[diagnostic]` attributes, and of panics in consts and, if `functions`, in each `const fn`.
    InConsts {
        functions: bool,
    },
}

struct Message {
    line: usize,
    text: String,
}

#[test]
fn every_message_has_a_case() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let read = |path: &Path| std::fs::read_to_string(path).unwrap();
    let snapshots = files(&root.join("tests/tests/ui/fail"), "stderr");
    let errors: Vec<String> = snapshots
        .iter()
        .flat_map(|path| super::messages(&read(path)))
        .map(|error| spaced(&error.1))
        .collect();

    let mut unused: Vec<&str> = EXCUSED_TEXTS.iter().flat_map(|excuse| excuse.0).copied().collect();
    let (excused, mut faults) = (unused.clone(), Vec::new());
    for (folder, shown) in [
        ("kernel-macros/src", Shown::All),
        ("kernel-ir/src", Shown::All),
        ("kernel-macros/library", Shown::InConsts { functions: false }),
        ("kernel-runtime/src", Shown::InConsts { functions: true }),
    ] {
        let mut count = 0;
        for path in files(&root.join(folder), "rs") {
            let (source, mut messages) = (read(&path), Vec::new());
            // `kernel-ir` refuses a kernel only through these types. Most of its other strings are code.
            let refuses = ["InvalidIr", "Violation", "ErrorKind"].iter().any(|name| source.contains(name));
            if folder != "kernel-ir/src" || refuses {
                collect(source.parse().unwrap(), shown, &mut messages);
            }
            count += messages.len();
            for Message { line, text } in messages {
                if let Some(start) = excused.iter().find(|start| text.starts_with(**start)) {
                    unused.retain(|other| other != start);
                } else if !errors.iter().any(|error| says(error, &text)) {
                    faults.push(format!("{}:{line}: no snapshot says {text:?}", path.display()));
                }
            }
        }
        assert!(count > 0, "found no message in {folder}");
    }
    faults.extend(unused.iter().map(|start| format!("{start:?} is excused, but no string starts so")));
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

/// Without unit tests.
fn files(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let paths = paths.filter(|path| path.file_stem().is_some_and(|stem| stem != "tests"));
    let paths = paths.flat_map(|path| if path.is_dir() { files(&path, extension) } else { vec![path] });
    paths.filter(|path| path.extension().is_some_and(|found| found == extension)).collect()
}

/// Reads tokens, and not a syntax tree, to see inside macros.
fn collect(tokens: TokenStream, shown: Shown, messages: &mut Vec<Message>) {
    let trees: Vec<TokenTree> = tokens.into_iter().collect();
    let word = |tree: &TokenTree| match tree {
        TokenTree::Group(_) | TokenTree::Literal(_) => String::new(),
        _ => tree.to_string(),
    };
    let words: Vec<String> = trees.iter().map(word).collect();
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    // What the item that is being read has turned out to be.
    let (mut is_test, mut is_const) = (false, false);
    for (at, tree) in trees.iter().enumerate() {
        is_const |= match (&words[..at], &words[at..]) {
            ([.., "*" | "<" | ","], _) => false,
            (_, ["const", "fn" | "unsafe", ..]) => shown == Shown::InConsts { functions: true },
            (_, ["const", "", ..] | ["const", _, ":", ..]) => shown != Shown::All,
            _ => false,
        };
        match tree {
            TokenTree::Literal(literal) if !is_test && shown == Shown::All => {
                let line = literal.span().start().line;
                messages.extend(prose(&literal.to_string()).map(|text| Message { line, text }));
            }
            TokenTree::Group(group) if !is_test => {
                let callee = match &words[..at] {
                    [.., "#"] | [.., "#", "!"] => {
                        is_test = ["test", "cfg (test)"].contains(&&*group.stream().to_string());
                        group.stream().into_iter().next().as_ref().map(word).unwrap_or_default()
                    }
                    [.., name, "!"] => format!("{name}!"),
                    [.., name] if group.delimiter() == Delimiter::Parenthesis => (*name).to_owned(),
                    _ => String::new(),
                };
                let mut excused = EXCUSED_CALLS.iter().flat_map(|excuse| excuse.0.split(' '));
                match (if is_const { Shown::Panics } else { shown }, callee.as_str()) {
                    (Shown::Panics, "assert!" | "panic!") | (_, "diagnostic" | "compile_error!") => {
                        collect(group.stream(), Shown::All, messages)
                    }
                    _ if excused.any(|name| name == callee) => {}
                    (shown, _) => collect(group.stream(), shown, messages),
                }
            }
            _ => {}
        }
        if words[at] == ";"
            || matches!(tree, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace)
        {
            (is_test, is_const) = (false, false);
        }
    }
}

/// The value of a string literal that has several words, one of them English.
fn prose(literal: &str) -> Option<String> {
    let quoted = literal.strip_prefix('"')?.strip_suffix('"')?;
    let joined: String =
        quoted.split("\\\n").enumerate().map(|(at, it)| if at == 0 { it } else { it.trim_start() }).collect();
    let parts = joined.split("\\\\").map(|part| part.replace("\\n", "\n").replace("\\\"", "\""));
    let text = parts.collect::<Vec<_>>().join("\\");
    let is_english = |word: &str| word.chars().all(|c| c.is_ascii_lowercase());
    (text.split_whitespace().count() > 1 && text.split_whitespace().any(is_english)).then_some(text)
}

fn spaced(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Whether `error` has the parts of `format` that lie outside braces, in their order.
fn says(error: &str, format: &str) -> bool {
    let mut parts = format.split('}').map(|part| spaced(part.split('{').next().unwrap_or(part)));
    parts.try_fold(error, |rest, part| Some(rest.split_once(&part)?.1)).is_some()
}
