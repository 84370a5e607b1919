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

use crate::error::Result;
use crate::host::backend::cpu::Rewrite;
use crate::host::memory::{Region, Storage, Transfer};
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

impl Place<'_> {
    /// Where its temporaries come from. A graph keeps its own, so those are not pooled.
    pub(crate) fn storage(&self) -> Storage {
        if self.recorder.is_some() { Storage::Device } else { Storage::Pooled(self.route.timeline) }
    }

    /// Queues or records a copy, or without `from` the zeroing of `to`.
    ///
    /// # Safety
    ///
    /// The caller borrows `to` exclusively, and vouches for zeros.
    pub(crate) unsafe fn transfer<T>(&self, from: Option<Region<'_, T>>, to: Region<'_, T>) -> Result<()> {
        // SAFETY: the contract is the same.
        let transfer = unsafe { Transfer::new(self.device, to, from) }?;
        #[cfg(feature = "cudarc-0_19")]
        guest::refuse_capture(self, "use a buffer")?;
        if let Some(recorder) = self.recorder {
            recorder.push(Step::Transfer(transfer));
            return Ok(());
        }
        let _no_replay = self.device.hold_off_replays(transfer.uses());
        transfer.run(self.route)
    }
}
