//! Turns each page of the manual into a test, whose body is the page's Rust snippets in their order.
//!
//! A line `<!-- test: code -->` adds code that readers do not see. The prelude and a device `dev` are in scope.

use std::io;
use std::path::{Path, PathBuf};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=../../docs");
    println!("cargo::rerun-if-changed=../../README.md");
    let out = PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets it"));
    std::fs::write(out.join("manual.rs"), tests("../..".as_ref())?)
}

fn tests(checkout: &Path) -> io::Result<String> {
    let docs = checkout.join("docs").read_dir()?.map(|entry| entry.map(|entry| entry.path()));
    let mut pages = docs.chain([Ok(checkout.join("README.md"))]).collect::<io::Result<Vec<_>>>()?;
    pages.retain(|page| page.extension().is_some_and(|extension| extension == "md"));
    pages.sort();
    let test = |page: &PathBuf| {
        let name = page.file_stem().unwrap_or_default().to_string_lossy().to_lowercase().replace('-', "_");
        let code = code(&std::fs::read_to_string(page)?);
        let end = if code.contains("fn main()") { "main()?;" } else { "" };
        let test = format!(
            "#[test]\nfn page_{name}() -> Outcome {{\nlet dev = Device::best()?;\n{code}{end}\nOk(())\n}}\n"
        );
        Ok(if code.is_empty() { String::new() } else { test })
    };
    pages.iter().map(test).collect()
}

fn code(page: &str) -> String {
    let (mut code, mut in_snippet) = (String::new(), false);
    for line in page.lines().map(str::trim_start) {
        let hidden = line.strip_prefix("<!-- test:").and_then(|rest| rest.strip_suffix("-->"));
        if line.starts_with("```") {
            in_snippet = line.starts_with("```rust");
        } else if let Some(line) = hidden.or(in_snippet.then_some(line)) {
            code.extend([line, "\n"]);
        }
    }
    code
}
