//! The public types: devices and streams, their memory, and what a program does with a kernel.

mod buffer;
mod device;
mod event;
mod graph;
mod kernel;
mod pinned;
pub(crate) mod queue;
mod report;
mod resources;
pub(crate) mod slice;
mod stream;
pub(crate) mod tensor_map;

pub use buffer::{Buffer, View, ViewMut};
pub use device::{Device, rewriting};
pub use event::Event;
pub use graph::Graph;
pub use kernel::launch;
pub use pinned::{Pinned, PinnedMut, PinnedRef};
pub use queue::Queue;
pub use report::{Report, report};
pub use resources::Resources;
pub use slice::{Slice, SliceMut};
pub use stream::Stream;
