//! What users read when a kernel is refused. `TRYBUILD=overwrite` refreshes the snapshots.
//!
//! A comment `//~ words` marks each line that must get an error, with words from its message. That is checked
//! against the snapshots, so refreshing them cannot hide an error that moves, doubles or goes missing.

mod coverage;

use std::path::Path;

#[test]
#[cfg_attr(any(older_rust, newer_rust), ignore = "the snapshots have the words of Rust 1.95")]
fn diagnostics() {
    // Cargo runs it for the cases alone. A variable of this process would reach their dependencies' kernels too.
    let wrapper = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/ui/with-environment");
    // SAFETY: the other test of this process reads the environment only through `std`, which takes a lock.
    unsafe { std::env::set_var("RUSTC_WORKSPACE_WRAPPER", wrapper) };
    let cases = trybuild::TestCases::new();
    // With a passing case, trybuild builds instead of checking, which some errors need.
    cases.pass("tests/ui/pass/*.rs");
    cases.compile_fail("tests/ui/fail/*.rs");
    drop(cases);

    let mut faults = Vec::new();
    for entry in Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/ui/fail").read_dir().unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|extension| extension == "rs") {
            faults.extend(compare(&path).into_iter().map(|fault| format!("{}:{fault}", path.display())));
        }
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

/// The line and the text of each error and warning.
fn messages(snapshot: &str) -> Vec<(usize, String)> {
    let mut messages: Vec<(usize, String)> = Vec::new();
    for text in snapshot.lines() {
        if text.starts_with("error") || text.starts_with("warning") {
            messages.push((0, String::new()));
        }
        let Some((line, message)) = messages.last_mut() else { continue };
        if let (0, Some(place)) = (*line, text.trim_start().strip_prefix("--> tests/ui/")) {
            *line = place.split(':').nth(1).unwrap().parse().unwrap();
        }
        // Quoted source has the marker in it, and may have a message of ours.
        if text.split_once(" |").is_none_or(|(number, _)| number.trim().parse::<u32>().is_err()) {
            *message += text.split("//~").next().unwrap();
        }
    }
    messages
}

fn compare(path: &Path) -> Vec<String> {
    let mut messages = messages(&std::fs::read_to_string(path.with_extension("stderr")).unwrap());
    let mut faults = Vec::new();
    for (text, number) in std::fs::read_to_string(path).unwrap().lines().zip(1..) {
        for words in text.split("//~").skip(1).map(str::trim) {
            match messages.iter().position(|(line, message)| *line == number && message.contains(words)) {
                Some(found) => drop(messages.remove(found)),
                None => faults.push(format!("{number}: no error says \"{words}\"")),
            }
        }
    }
    faults.extend(messages.iter().map(|(line, message)| format!("{line}: unexpected {message:.150}")));
    faults
}
