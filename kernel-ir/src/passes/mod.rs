//! The transformations between the front end and the back ends. `pipeline` lists them in order.

mod align;
mod block_rows;
mod blocks;
mod checks;
mod counters;
mod denest;
mod edit;
mod fast;
mod forward;
mod inline;
mod meetings;
mod outline;
mod overlay;
mod partition;
mod peel;
mod pipeline;
mod prefetch;
mod producer;
mod promote;
mod questions;
mod simplify;
mod stride;
mod strip;
mod sweep;
mod table;
mod thread;
mod tiles;
mod warps;

pub use counters::allocate as allocate_counters;
#[cfg(feature = "llvm")]
pub(crate) use edit::is_self_contained;
pub(crate) use edit::is_speculable;
pub use fast::{Assumptions, Coarse, FastVersion, Guarantee};
pub use inline::inline;
pub use outline::{Callee, Outlined};
pub use pipeline::{Observer, Pipeline, record_in, unobserved, verify_after, with_unit_strides};
pub use stride::indices_per_thread;
pub use tiles::has_tiles;

#[cfg(test)]
mod tests;
