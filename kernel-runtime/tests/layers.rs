//! No layer of the runtime names one above it, or beside it.

use std::path::{Path, PathBuf};

/// From the bottom up, as paths under `src`.
const LAYERS: &[&[&str]] = &[
    &["error"],
    &["driver"],
    &["host/backend"],
    &["host/tracking"],
    &["host/memory"],
    &["host/submit"],
    &["host/handles"],
    &["host/tune", "host/export", "host/interop"],
];
/// What any layer may take from the crate's root and from `host`, whose other names would hide their layer.
const SHARED: &[&str] = &[
    "Plain",
    "plain",
    "Result",
    "device",
    "tensor",
    "host/lock",
    "host/setting",
    "host/tell_user",
    "host/to_json",
];

fn source() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

fn files(path: &Path) -> Vec<PathBuf> {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| files(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.with_extension("rs")],
    }
}

fn is_within(path: &str, module: &str) -> bool {
    path.strip_prefix(module).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Each path in `code` that starts with `crate` or `super`, from the crate's root, with braces multiplied out.
fn paths(module: &str, code: &str) -> Vec<String> {
    let code = code.split("#[cfg(test)]\nmod").next().unwrap();
    let code: String = code.lines().flat_map(|line| [line.split("//").next().unwrap(), " "]).collect();
    let mut spaced = code.replace("::", " / ");
    for mark in "{}(),;<>&[]!|:.".chars() {
        spaced = spaced.replace(mark, &format!(" {mark} "));
    }
    let mut tokens = spaced.split_whitespace().peekable();
    let mut found = Vec::new();
    while let Some(token) = tokens.next() {
        if matches!(token, "crate" | "super") && tokens.peek() == Some(&"/") {
            follow(token, module.split('/').collect(), &mut tokens, &mut found);
        }
    }
    found
}

fn follow<'a>(
    token: &'a str,
    mut path: Vec<&'a str>,
    tokens: &mut std::iter::Peekable<impl Iterator<Item = &'a str>>,
    found: &mut Vec<String>,
) {
    match token {
        "crate" => path.clear(),
        "super" => _ = path.pop(),
        "self" => {}
        "{" => {
            while let Some(next) = tokens.next().filter(|&next| next != "}") {
                if next != "," {
                    follow(next, path.clone(), tokens, found);
                }
            }
            return;
        }
        name => path.push(name),
    }
    match tokens.next_if_eq(&"/").and_then(|_| tokens.next()) {
        Some(next) => follow(next, path, tokens, found),
        None => found.push(path.join("/")),
    }
}

/// What the code of `module` names, and may not.
fn violations(module: &str, code: &str) -> Vec<String> {
    let height = LAYERS.iter().position(|layer| layer.iter().any(|own| is_within(module, own))).unwrap();
    let own = LAYERS[height].iter().filter(|own| is_within(module, own));
    let allowed: Vec<_> = LAYERS[..height].iter().copied().flatten().chain(own).chain(SHARED).collect();
    paths(module, code)
        .into_iter()
        .filter(|path| !allowed.iter().any(|module| is_within(path, module)))
        .collect()
}

#[test]
fn no_layer_imports_one_above_it() {
    for file in LAYERS.iter().copied().flatten().flat_map(|layer| files(&source().join(layer))) {
        let name =
            file.strip_prefix(source()).unwrap().with_extension("").to_str().unwrap().replace('\\', "/");
        let code = std::fs::read_to_string(&file).unwrap();
        assert_eq!(violations(name.trim_end_matches("/mod"), &code), [""; 0], "in {}", file.display());
    }
}

#[test]
fn each_module_of_the_host_has_a_layer() {
    for entry in std::fs::read_dir(source().join("host")).unwrap() {
        let name = format!("host/{}", entry.unwrap().path().file_stem().unwrap().display());
        assert!(name == "host/mod" || LAYERS.iter().any(|layer| layer.contains(&name.as_str())), "{name}");
    }
}

#[test]
fn an_import_from_above_is_found_however_it_is_spelt() {
    let code =
        "use super::super::submit::Arg; use crate::host::{lock, handles::{self, Device}, tracking::Id};
                fn f(_: &crate::Stream) {} // crate::host::tune";
    let wanted = ["host/submit/Arg", "host/handles", "host/handles/Device", "Stream"];
    assert_eq!(violations("host/memory/pool", code), wanted);
}
