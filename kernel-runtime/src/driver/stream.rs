//! Streams, and the events, copies and graphs that go into them.
//!
//! The handles are plain copies. Whoever makes one destroys it, and uses it only in its own context.

use super::Current;
use crate::error::{Result, code};
use cudarc::driver::sys::{CUevent, CUgraphExec, CUstream, CUstreamCaptureMode};
use std::ptr::null_mut;
use std::time::Duration;

/// The stream does not wait for the default stream, nor that for it.
const NON_BLOCKING: u32 = 1;
const DISABLE_TIMING: u32 = 2;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct RawStream(pub(super) CUstream);

#[derive(Clone, Copy)]
pub(crate) struct RawEvent(CUevent);

/// A graph that is ready to launch.
#[derive(Clone, Copy)]
pub(crate) struct RawGraph(CUgraphExec);

macro_rules! shared_by_threads {
    ($($handle:ty),*) => {$(
        // SAFETY: any thread may use the driver's handles. Only a graph must be launched by one at a time,
        // which `launch_graph` asks of its caller.
        unsafe impl Send for $handle {}
        // SAFETY: as for `Send`.
        unsafe impl Sync for $handle {}
    )*};
}

shared_by_threads!(RawStream, RawEvent, RawGraph);

impl RawStream {
    pub const DEFAULT: RawStream = RawStream(null_mut());
}

/// Where a copy's bytes come from and go to.
#[derive(Clone, Copy)]
pub(crate) enum Copying {
    ToDevice { to: u64, from: *const u8 },
    ToHost { to: *mut u8, from: u64 },
    Within { to: u64, from: u64 },
    Zeros { to: u64 },
}

impl Current<'_> {
    pub fn create_stream(&self) -> Result<RawStream> {
        let mut raw = null_mut();
        // SAFETY: the call writes only to `raw`.
        self.call(|api| unsafe { api.cuStreamCreate(&mut raw, NON_BLOCKING) }).map(|()| RawStream(raw))
    }

    pub fn synchronize(&self, stream: RawStream) -> Result<()> {
        // SAFETY: a handle is alive as long as its maker hands it out.
        self.call(|api| unsafe { api.cuStreamSynchronize(stream.0) })
    }

    /// Returns before the copy is made.
    ///
    /// # Safety
    ///
    /// Until then each address is good for `bytes` bytes, and no rival work uses them. They do not overlap.
    pub unsafe fn queue_copy(&self, stream: RawStream, copying: Copying, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for the ranges.
        self.call(|api| unsafe {
            match copying {
                _ if bytes == 0 => Ok(()),
                Copying::ToDevice { to, from } => api.cuMemcpyHtoDAsync_v2(to, from.cast(), bytes, stream.0),
                Copying::ToHost { to, from } => api.cuMemcpyDtoHAsync_v2(to.cast(), from, bytes, stream.0),
                Copying::Within { to, from } => api.cuMemcpyDtoDAsync_v2(to, from, bytes, stream.0),
                Copying::Zeros { to } => api.cuMemsetD8Async(to, 0, bytes, stream.0),
            }
        })
    }

    /// # Safety
    ///
    /// `to` is the address of a word that lasts until the stream has set it.
    #[cfg(feature = "nccl")]
    pub unsafe fn queue_store(&self, stream: RawStream, to: u64, value: u32) -> Result<()> {
        // SAFETY: the contract is the same.
        self.call(|api| unsafe { api.cuMemsetD32Async(to, value, 1, stream.0) })
    }

    /// One that is not `timed` costs less to record.
    pub fn create_event(&self, timed: bool) -> Result<RawEvent> {
        let (mut raw, flags) = (null_mut(), if timed { 0 } else { DISABLE_TIMING });
        // SAFETY: the call writes only to `raw`.
        self.call(|api| unsafe { api.cuEventCreate(&mut raw, flags) }).map(|()| RawEvent(raw))
    }

    /// Moves `event` to the present end of `stream`. Streams that wait for it already are not affected.
    pub fn record(&self, event: RawEvent, stream: RawStream) -> Result<()> {
        // SAFETY: a handle is alive as long as its maker hands it out.
        self.call(|api| unsafe { api.cuEventRecord(event.0, stream.0) })
    }

    /// Makes the later work of `stream` wait for `event`.
    pub fn follow(&self, stream: RawStream, event: RawEvent) -> Result<()> {
        // SAFETY: a handle is alive as long as its maker hands it out.
        self.call(|api| unsafe { api.cuStreamWaitEvent(stream.0, event.0, 0) })
    }

    pub fn wait_for(&self, event: RawEvent) -> Result<()> {
        // SAFETY: a handle is alive as long as its maker hands it out.
        self.call(|api| unsafe { api.cuEventSynchronize(event.0) })
    }

    pub fn has_passed(&self, event: RawEvent) -> Result<bool> {
        // SAFETY: a handle is alive as long as its maker hands it out.
        readiness(self.call(|api| unsafe { api.cuEventQuery(event.0) }))
    }

    /// Both events are timed, and have passed. Zero if `end` came first.
    pub fn elapsed(&self, start: RawEvent, end: RawEvent) -> Result<Duration> {
        let mut milliseconds = 0.0;
        // SAFETY: the call writes only to `milliseconds`.
        self.call(|api| unsafe { api.cuEventElapsedTime(&mut milliseconds, start.0, end.0) })?;
        Ok(Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3).unwrap_or_default())
    }

    /// # Safety
    ///
    /// Nothing uses the event again. It need not have passed.
    pub unsafe fn destroy_event(&self, event: RawEvent) -> Result<()> {
        // SAFETY: the contract is the same.
        self.call(|api| unsafe { api.cuEventDestroy_v2(event.0) })
    }

    /// A graph of what `work` puts into the stream that it is given. None of that runs now.
    pub fn capture(&self, work: impl FnOnce(RawStream) -> Result<()>) -> Result<RawGraph> {
        let stream = self.create_stream()?;
        let graph = self.capture_on(stream, work);
        // SAFETY: the stream was made above, and holds no work.
        let _ = self.call(|api| unsafe { api.cuStreamDestroy_v2(stream.0) });
        graph
    }

    fn capture_on(&self, stream: RawStream, work: impl FnOnce(RawStream) -> Result<()>) -> Result<RawGraph> {
        // Any other mode would forbid some calls to this thread or to all.
        let mode = CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED;
        // SAFETY: the stream is alive, and nothing else knows it.
        self.call(|api| unsafe { api.cuStreamBeginCapture_v2(stream.0, mode) })?;
        let recorded = work(stream);
        let (mut graph, mut executable) = (null_mut(), null_mut());
        // SAFETY: the call writes only to `graph`.
        self.call(|api| unsafe { api.cuStreamEndCapture(stream.0, &mut graph) })?;
        // SAFETY: the graph was just made, and the call writes only to `executable`.
        let instantiate =
            |()| self.call(|api| unsafe { api.cuGraphInstantiateWithFlags(&mut executable, graph, 0) });
        let made = recorded.and_then(instantiate);
        // SAFETY: the executable does not need the graph that it was made from.
        let _ = self.call(|api| unsafe { api.cuGraphDestroy(graph) });
        made.map(|()| RawGraph(executable))
    }

    /// # Safety
    ///
    /// The graph's work is sound at this point of `stream`, and no other thread is launching it.
    pub unsafe fn launch_graph(&self, graph: RawGraph, stream: RawStream) -> Result<()> {
        // SAFETY: the contract is the same.
        self.call(|api| unsafe { api.cuGraphLaunch(graph.0, stream.0) })
    }

    /// # Safety
    ///
    /// Nothing uses the graph again. The driver lets launches that are under way finish.
    pub unsafe fn destroy_graph(&self, graph: RawGraph) -> Result<()> {
        // SAFETY: the contract is the same.
        self.call(|api| unsafe { api.cuGraphExecDestroy(graph.0) })
    }
}

fn readiness(answer: Result<()>) -> Result<bool> {
    match answer {
        Err(error) if error.driver_code() == Some(code::NOT_READY) => Ok(false),
        answer => answer.map(|()| true),
    }
}
