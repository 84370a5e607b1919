//! Takes a launch with its buffers: checks it, and then runs it in its turn or records it for a graph.

mod args;
mod cuda_graph;
#[cfg(feature = "cudarc-0_19")]
pub(crate) mod guest;
mod launch;
mod recorder;

pub use args::{Arg, Source};
pub(crate) use cuda_graph::CudaGraph;
pub(crate) use launch::launch;
pub(crate) use recorder::{Recorder, Step};

use crate::host::backend::cpu::Rewrite;
use crate::host::tracking::{DeviceState, Id, Route};

/// Where a queue's work goes.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub(crate) device: &'static DeviceState,
    /// The handle that gets the faults.
    pub(crate) handle: Id,
    pub(crate) route: Route,
    pub(crate) rewrite: Option<Rewrite>,
    /// During a capture, the work goes here instead.
    pub(crate) recorder: Option<&'a Recorder>,
    /// The queue, if it is cudarc's.
    #[cfg(feature = "cudarc-0_19")]
    pub(crate) cudarc: Option<&'a cudarc::driver::CudaStream>,
    /// Whether the user collects the faults of launches that write cudarc's memory.
    #[cfg(feature = "cudarc-0_19")]
    pub(crate) recoverable: bool,
}
