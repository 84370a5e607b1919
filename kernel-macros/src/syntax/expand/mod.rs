//! Turns a syntax tree into plain Rust: no macros, no `cfg`, no derives, and a unique name for each local.
//!
//! The build script includes this module too, so it names nothing else in the crate.

mod builtin;
mod cfg;
mod derive;
pub mod format;
mod fragment;
mod groups;
mod hygiene;
mod lists;
mod marks;
mod matcher;
mod nesting;
pub mod ptx;
mod rules;
mod scope;
#[cfg(test)]
mod tests;
mod tokens;
mod unroll;
mod walk;
mod where_clauses;

pub use cfg::{is_inline_never, predicates};
pub use derive::marks_debug;
pub use groups::spell_out_groups;
pub use hygiene::local;
pub use nesting::check_nesting;
pub use unroll::hide_unroll;
pub use where_clauses::move_where_clauses;

use proc_macro2::{Span, TokenStream};
use std::fmt::Display;

/// Expands `items` in place. `cfg` answers each of [`predicates`].
///
/// Afterwards every local and label has a name that [`local`] recognises, and any other path is an item. A
/// panic is a call of `__kernel::fault`, `kprintln!` one of `__kernel::print`, and a macro that needs the host
/// one of `__kernel::runtime`. The tree is well formed even when there are errors.
pub fn items(
    items: &mut Vec<syn::Item>,
    cfg: &dyn Fn(&TokenStream) -> Option<bool>,
    library: bool,
) -> Vec<syn::Error> {
    let mut expander = walk::Expander::new(cfg, library);
    expander.list(items);
    hygiene::rename(items, &expander.marks);
    expander.errors
}

const MALFORMED: &str = "cannot expand this: ";

/// Whether an error of [`items`] is about code that is not valid Rust, which rustc reports by itself.
pub fn rustc_reports(error: &syn::Error) -> bool {
    error.to_string().starts_with(MALFORMED)
}

fn malformed(span: Span, reason: impl Display) -> syn::Error {
    syn::Error::new(span, format!("{MALFORMED}{reason}"))
}
