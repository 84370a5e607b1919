//! Why a kernel is refused.

use crate::ir::{Loc, Location, Module};
use serde::{Deserialize, Serialize};

/// Every reason why a kernel cannot run on a GPU, each once. Never empty.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{}", violations.iter().map(|v| v.message.as_str()).collect::<Vec<_>>().join("\n"))]
pub struct InvalidIr {
    pub violations: Vec<Violation>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Violation {
    /// What is wrong.
    pub message: String,
    /// What to do about it.
    pub help: String,
    /// Where it is, then each call that leads there, the kernel's own last. Never empty.
    pub chain: Vec<Frame>,
}

/// A place in the user's source.
#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    pub function: String,
    pub file: String,
    pub line: u32,
    pub column: u32,
    /// See [`Location::origin`](crate::ir::Location::origin).
    pub origin: u32,
}

/// Something in a kernel that only a host can do.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RuntimeCall {
    pub kind: RuntimeKind,
    /// As the user wrote it, such as `vec!` or `std::fs::read`.
    pub name: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum RuntimeKind {
    /// `Box`, `Vec`, `String`, `format!`, collections.
    Heap,
    /// `println!` and its kin.
    Print,
    /// Files, sockets, the environment, processes, clocks.
    Io,
    /// Threads, locks, channels.
    Thread,
    /// A function of an `extern` block that is not device code.
    HostFunction,
    /// A part of `core` or `std` that the built-in library lacks.
    Absent,
    /// A `dyn` type.
    Dynamic,
    /// A pointer cast that would show a layout which only rustc knows.
    Layout,
}

impl Violation {
    /// A violation at `loc`, with the calls that were inlined on the way to it.
    pub fn at(module: &Module, loc: Loc, message: String, help: String) -> Self {
        Violation::through(module, [loc].into_iter(), message, help)
    }

    /// A violation at the first of `locs`, reached through the calls at the others.
    pub(crate) fn through(
        module: &Module,
        locs: impl Iterator<Item = Loc>,
        message: String,
        help: String,
    ) -> Self {
        let locations = &module.locations;
        let frame = |place: &Location| Frame {
            function: locations.name(place.function).to_owned(),
            file: locations.name(place.file).to_owned(),
            line: place.line,
            column: place.column,
            origin: place.origin,
        };
        let mut chain: Vec<Frame> = locs.flat_map(|loc| locations.chain(loc)).map(frame).collect();
        if chain.is_empty() {
            chain.extend(locations.chain(module.loc).map(frame));
        }
        Violation { message, help, chain }
    }
}
