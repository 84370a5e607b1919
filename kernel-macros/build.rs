//! Parses the built-in library and expands its macros, so that no kernel's build has to.

#[allow(dead_code, unused_imports, reason = "the macro crate uses the rest")]
#[path = "src/syntax/mod.rs"]
mod syntax;

use std::error::Error;
use std::path::{Path, PathBuf};

fn main() -> Result<(), Box<dyn Error>> {
    // `kernel-ir`'s build script finds the library, and says why it is named here.
    if cfg!(target_os = "linux") {
        println!("cargo::rustc-link-arg=-lkernel_llvm");
    }
    println!("cargo::rerun-if-changed=library");
    let mut items = syntax::files::read(Path::new("library/lib.rs"), Path::new("library"))?.items;
    let mut errors = syntax::expand::items(&mut items, &|_| Some(false), true);
    let converted = syntax::convert::unit(&items, true);
    errors.extend(converted.errors);
    if let Some(error) = errors.first() {
        let (file, line) = (error.span().source_text().unwrap_or_default(), error.span().start().line);
        return Err(format!("built-in library, line {line}, at `{file}`: {error}").into());
    }
    let out = PathBuf::from(std::env::var("OUT_DIR")?).join("library.bin");
    Ok(std::fs::write(out, postcard::to_allocvec(&converted.unit).map_err(|error| error.to_string())?)?)
}
