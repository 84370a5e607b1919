//! Makes bounds checks cheap on a GPU: proves some, takes others out of loops or defers them, and merges the rest.
//!
//! A thread still reports the same first fault, with the same line and numbers. It may do so before stores that
//! the source makes first, since what a faulting launch wrote is unspecified.

mod bisection;
mod bounds;
mod counters;
mod defer;
mod defs;
mod exits;
mod facts;
mod flags;
mod hoist;
mod merge;
mod polynomial;
mod selects;
mod term;
mod termination;
mod turns;

pub use bisection::{Bisection, bisections};
pub use defer::defer;
pub use defs::{Def, Defs};
pub use exits::join_exits;
pub use facts::{Claim, Fact, Facts, Site};
pub use hoist::hoist;
pub use merge::merge;
pub use selects::form_selects;
pub use termination::mark_ending_loops;
pub use turns::open_turns;
