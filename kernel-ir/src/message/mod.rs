//! The messages of panics and of `kprintln!`, and the record in which a thread reports a panic.

pub mod output;
mod render;

pub(crate) use render::push_words;

use crate::ir::Type;
use serde::{Deserialize, Serialize};

/// A format string. Each [`Piece::Arg`] takes the next argument of the `Check`, `Fault` or `Print`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Message(pub Vec<Piece>);

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Piece {
    Text(String),
    /// The string is what follows the colon in Rust's syntax, such as `?` or `>8.3`, with widths and
    /// precisions written as numbers.
    Arg(ArgKind, String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ArgKind {
    Scalar(Type),
    /// A `u32` that holds a `char`.
    Char,
    /// A `u32` index into the module's strings.
    Str,
    /// A `u64` that shows nothing itself, but is the width of the next value.
    Width,
    /// The same for the precision.
    Precision,
}

impl ArgKind {
    pub fn ty(self) -> Type {
        match self {
            ArgKind::Scalar(ty) => ty,
            ArgKind::Char | ArgKind::Str => Type::U32,
            ArgKind::Width | ArgKind::Precision => Type::U64,
        }
    }

    /// How many words it takes in a record.
    pub fn words(self) -> usize {
        self.ty().size().div_ceil(8) as usize
    }
}

impl Message {
    pub fn words(&self) -> usize {
        self.0.iter().map(|piece| if let Piece::Arg(kind, _) = piece { kind.words() } else { 0 }).sum()
    }
}

/// How many words the arguments of one message may take.
pub const MAX_WORDS: usize = 27;

/// In PTX, the path of each panic starts with this, and then the register that has its [`FaultRecord`]'s address.
pub const PANIC_START: &str = "{ .reg .pred late; .reg .b32 a, b; atom.global.cas.b32 a, [";
/// Ends that path, once the thread has filled in the record. The runtime can put code of its own before it.
pub const PANIC_END: &str = "exit; }";

/// What the first thread of a launch to panic leaves behind. It starts as zeros.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct FaultRecord {
    /// The message's id plus one. The thread that swaps it in for 0 fills in the rest.
    pub message: u32,
    /// The `Loc` of the `Check` or `Fault`.
    pub loc: u32,
    pub block: [u32; 3],
    pub thread: [u32; 3],
    /// The arguments' bits, zero-extended: one word each, or two for 128 bits, the low one first.
    pub words: [u64; MAX_WORDS],
    /// Where `grid::sync` counts the blocks that have arrived. A launch that does not panic leaves 0 or 2^31,
    /// and either will do for the next.
    pub grid_counter: u64,
}
