//! The public types: devices and streams, their memory, and what a program does with a kernel.

pub(crate) mod array;
mod buffer;
mod device;
mod event;
mod graph;
mod kernel;
pub(crate) mod parameter;
mod pinned;
pub(crate) mod queue;
mod report;
mod resources;
pub(crate) mod slice;
mod stream;
pub(crate) mod tensor_map;

pub use buffer::{Buffer, ReadBack, View, ViewMut};
pub use device::{Device, rewriting};
pub use event::Event;
pub use graph::Graph;
pub use kernel::launch;
pub use parameter::Args;
pub use pinned::{Pinned, PinnedMut, PinnedRef};
pub use queue::Queue;
pub use report::{Report, report};
pub use resources::Resources;
pub use slice::{Slice, SliceMut};
pub use stream::Stream;
