//! Turns a syntax tree into plain Rust: no macros, no `cfg`, no items in blocks, and a unique name for each local.

mod builtin;
mod cfg;
pub mod derive;
pub mod format;
mod fragment;
mod groups;
mod hygiene;
mod lists;
pub mod marks;
mod matcher;
mod nesting;
mod paste;
pub mod ptx;
mod rules;
mod surroundings;
#[cfg(test)]
mod tests;
mod tokens;
mod unroll;
mod walk;
mod where_clauses;

pub use builtin::STANDARD_MACROS;
pub use cfg::is_inline_never;
pub use derive::marks_debug;
pub use groups::spell_out_groups;
pub use hygiene::{local, rename};
pub use lists::Marker;
pub use nesting::check_nesting;
pub use rules::Rules;
pub use surroundings::{Alone, At, Macro, Position, Surroundings, Value};
pub use unroll::hide_unroll;
pub use walk::{Expander, macro_path};
pub use where_clauses::move_where_clauses;

use proc_macro2::Span;
use std::fmt::Display;

/// An error about code that is not valid Rust, which rustc reports by itself. It has no line of help.
pub fn malformed(span: Span, reason: impl Display) -> syn::Error {
    syn::Error::new(span, reason)
}
