//! What a macro can find out about the build that it runs in.

use proc_macro_crate::FoundCrate;
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{LazyLock, Mutex, PoisonError};

/// Whether this is rust-analyzer, which wants our errors at once and has no use for PTX.
pub fn in_editor() -> bool {
    static EDITOR: LazyLock<bool> = LazyLock::new(|| {
        let program = std::env::current_exe().unwrap_or_default();
        program.file_name().is_some_and(|name| name.to_string_lossy().contains("analyzer"))
    });
    *EDITOR || Span::call_site().file().is_empty()
}

/// What the crate being built calls `kernel-runtime`.
pub fn runtime_name() -> String {
    static NAMES: Mutex<BTreeMap<String, String>> = Mutex::new(BTreeMap::new());
    let folder = std::env::var("CARGO_MANIFEST_DIR").unwrap_or_default();
    let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
    let find = |folder: &String| {
        // Parsing the manifest takes longer than a kernel does, and few crates rename a dependency.
        let manifest = std::fs::read_to_string(format!("{folder}/Cargo.toml")).unwrap_or_default();
        let is_plain = manifest.lines().any(|line| line.starts_with("kernel-runtime"));
        match (!is_plain).then(|| proc_macro_crate::crate_name("kernel-runtime")) {
            Some(Ok(FoundCrate::Name(name))) => name,
            _ => "kernel_runtime".into(),
        }
    };
    names.entry(folder).or_insert_with_key(find).clone()
}

pub fn runtime() -> TokenStream {
    let name = Ident::new(&runtime_name(), Span::call_site());
    quote!(::#name)
}

/// A number that no other item in any crate has, even if a macro wrote the same item twice.
pub fn unique_id(item: &TokenStream) -> u64 {
    static SEEN: Mutex<BTreeMap<u64, u64>> = Mutex::new(BTreeMap::new());
    let mut hasher = DefaultHasher::new();
    let package = ["CARGO_PKG_NAME", "CARGO_PKG_VERSION", "CARGO_CRATE_NAME"].map(std::env::var_os);
    (package, Span::call_site().file(), item.to_string()).hash(&mut hasher);
    let mut seen = SEEN.lock().unwrap_or_else(PoisonError::into_inner);
    let count = seen.entry(hasher.finish()).or_default();
    *count += 1;
    count.hash(&mut hasher);
    hasher.finish()
}
