//! From tokens to our own syntax tree. The build script includes this module too, for the built-in library.

pub mod ast;
pub mod convert;
pub mod expand;
pub mod files;
pub mod table;

/// The edition of the crate being built. A macro runs inside rustc, and so has its command line.
pub fn edition() -> u32 {
    static EDITION: std::sync::LazyLock<u32> = std::sync::LazyLock::new(|| {
        let args: Vec<String> = std::env::args_os().map(|arg| arg.to_string_lossy().into_owned()).collect();
        let mut words = args.iter().flat_map(|arg| arg.split('='));
        words
            .find(|word| *word == "--edition")
            .and(words.next())
            .and_then(|year| year.parse().ok())
            .unwrap_or(2024)
    });
    *EDITION
}
