//! Finds the reasons why a kernel cannot run on a GPU.

mod callees;
mod calls;
mod foreign;
mod kernel;
mod snippets;
pub(crate) mod tiles;

pub(crate) use callees::out_of_line;
pub use calls::{ABSENT, MAX_DEPTH, explain};
pub(crate) use calls::{inlinable, without_runtime_calls};
pub(crate) use kernel::{MAX_LOCAL_BYTES, branches, memory_bytes, simplified_kernel, static_shared_bytes};

use crate::invalid::{InvalidIr, Violation};
use std::collections::HashSet;

/// Keeps the first violation of each kind at each place: inlining and instantiation make copies.
fn outcome(mut violations: Vec<Violation>) -> Result<(), InvalidIr> {
    let mut seen = HashSet::new();
    violations.retain(|violation| {
        // Under rust-analyzer all lines are the same, and only the origin tells places apart.
        let place = violation.chain.first().map(|at| (at.file.clone(), at.line, at.column, at.origin));
        seen.insert((violation.message.clone(), place))
    });
    if violations.is_empty() { Ok(()) } else { Err(InvalidIr { violations }) }
}

#[cfg(test)]
mod tests;
