//! What expansion asks about the crate around the code that it works on.

use super::marks::Marks;
use super::rules::Rules;
use crate::syntax::ast::ScopeId;
use proc_macro2::{Span, TokenStream};
use std::rc::Rc;

/// A place in the code, as far as the names there depend on it.
#[derive(Clone, Copy, Default)]
pub struct At {
    pub scope: ScopeId,
    /// The textual scope: the newest link in the chain of `macro_rules!` definitions above it.
    pub macros: Option<u32>,
}

/// What a macro's path names.
pub enum Macro {
    /// A definition's number, and its rules.
    Rules(usize, Rc<Rules>),
    /// One of the standard library's or of `kernel-runtime`'s.
    BuiltIn(String),
    Unusable(syn::Error),
}

/// What a bare name is among the values of a scope.
#[derive(Clone, Copy, PartialEq)]
pub enum Value {
    /// A const, or a struct or variant without fields, which a pattern compares with.
    Constant,
    Other,
    Absent,
    Unknown,
    /// It is a constant in only some of the orders in which rustc may resolve globs.
    Contested,
}

/// A place in a file.
#[derive(Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Position {
    pub file: std::sync::Arc<str>,
    pub line: u32,
    pub column: u32,
}

/// The defaults are for code that stands alone, and so has only the built-in macros and no `cfg`s.
pub trait Surroundings {
    fn marks(&self) -> &Marks;

    /// The value of a `cfg` predicate, or why it has none.
    fn holds(&self, _predicate: TokenStream) -> Result<bool, String> {
        Ok(false)
    }

    fn find_macro(&self, _at: At, path: &[String]) -> Macro {
        Macro::BuiltIn(path.last().cloned().unwrap_or_default())
    }

    fn value(&self, _scope: ScopeId, _name: &str) -> Value {
        Value::Unknown
    }

    /// Whether a block itself declares or imports a value called `name`.
    fn block_has_value(&self, _block: ScopeId, _name: &str) -> bool {
        false
    }

    /// The scope of a new block.
    fn open_block(&self, at: At) -> At {
        at
    }

    /// Enters an item in its block. Gives the place after it, and the definition's number if it is a macro.
    fn declare(&self, at: At, _item: TokenStream) -> (At, Option<usize>) {
        (at, None)
    }

    /// The place after a macro's call, which may turn out to define macros.
    fn defer(&self, at: At) -> At {
        at
    }

    /// Says where the expansion ended that [`Surroundings::defer`] gave `after` for.
    fn settle(&self, _after: At, _end: At) {}

    /// Notes a call that could not be expanded, and so may declare anything.
    fn give_up(&self, _at: At, _call: TokenStream, _error: &syn::Error) {}

    fn position(&self, _span: Span) -> Position {
        Position::default()
    }

    fn edition(&self, _span: Span) -> u32 {
        2024
    }

    /// The syntax context of a token that rustc gave us.
    fn context(&self, _span: Span) -> Option<u32> {
        None
    }

    /// Whether the tokens of a macro that is defined at `definition` are reported at its call.
    fn blames_call(&self, _definition: Span) -> bool {
        false
    }

    fn module_path(&self, _at: At) -> String {
        String::new()
    }

    /// What `env!` gives.
    fn variable(&self, name: &str) -> Option<String> {
        std::env::var(name).ok()
    }

    /// The file that `path` names from the file of `span`.
    fn bytes(&self, span: Span, path: &str) -> std::io::Result<Vec<u8>> {
        let folder = span.local_file().and_then(|file| Some(file.parent()?.to_owned()));
        std::fs::read(folder.unwrap_or_default().join(path))
    }

    fn include(&self, _span: Span, _path: &str) -> std::io::Result<TokenStream> {
        Err(std::io::ErrorKind::Unsupported.into())
    }
}

#[derive(Default)]
pub struct Alone(Marks);

impl Surroundings for Alone {
    fn marks(&self) -> &Marks {
        &self.0
    }
}
