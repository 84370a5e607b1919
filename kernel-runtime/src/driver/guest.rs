//! The contexts and streams that cudarc has made, as this module's own types.

use super::{Context, Current, Driver, RawStream};
use crate::error::{DriverError, Error, Result};
use cudarc::driver::sys::{CUgraph, CUstreamCaptureMode, CUstreamCaptureStatus};
use cudarc::driver::{CudaContext, CudaStream};
use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

/// The handle that means another stream on each thread.
const PER_THREAD: usize = 2;
const CONTEXT_IS_DESTROYED: u32 = 709;

impl Context {
    /// The caller keeps `context` alive until it calls [`close`](Self::close).
    pub fn adopt(driver: &'static Driver, context: &CudaContext) -> Context {
        Context {
            api: &driver.api,
            raw: context.cu_ctx(),
            lost: OnceLock::new(),
            find_panic: OnceLock::new(),
        }
    }

    /// Makes each later use an error, and has cudarc destroy the context by dropping `owner`, its last reference.
    pub fn close(&self, owner: Arc<CudaContext>) {
        let _ = self.lost.set(DriverError::new("cuCtxDestroy_v2", CONTEXT_IS_DESTROYED, None));
        // cudarc makes it current in place of the top of the thread's stack, and destroying it pops that.
        // SAFETY: `owner` keeps the context alive.
        let _ = unsafe { self.api.cuCtxPushCurrent_v2(self.raw) };
        drop(owner);
    }

    /// An error that cudarc met in this context.
    pub fn error_of_cudarc(&self, error: cudarc::driver::DriverError) -> Error {
        self.failed(DriverError::new("cudarc", error.0 as u32, None))
    }

    pub fn is(&self, context: &CudaContext) -> bool {
        self.raw == context.cu_ctx()
    }
}

impl RawStream {
    /// It is good for as long as `stream` is borrowed, and on this thread.
    pub fn of(stream: &CudaStream) -> RawStream {
        RawStream(stream.cu_stream())
    }

    pub fn is_per_thread(self) -> bool {
        self.0.addr() == PER_THREAD
    }
}

/// A graph that another library is capturing.
#[derive(Clone, Copy)]
pub(crate) struct Capture {
    /// No other capture in the process has it.
    pub id: u64,
    graph: CUgraph,
}

impl Current<'_> {
    /// Whether another library is making a graph of what goes into `stream`.
    pub fn is_capturing(&self, stream: RawStream) -> Result<bool> {
        if stream == RawStream::DEFAULT {
            return Ok(false);
        }
        // A number, because a newer driver may give one that the enum lacks.
        let mut status = 0u32;
        // SAFETY: the call writes only to `status`, which has the enum's size.
        let answer = self.call(|api| unsafe { api.cuStreamIsCapturing(stream.0, (&raw mut status).cast()) });
        match answer {
            // A driver without the function has no graphs.
            Err(Error::Driver(error)) if error.code().is_none() => Ok(false),
            answer => answer.map(|()| status != CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE as u32),
        }
    }

    /// The capture that `stream` is in.
    pub fn capture_of(&self, stream: RawStream) -> Result<Capture> {
        let mut status = 0u32;
        let mut capture = Capture { id: 0, graph: null_mut() };
        let Capture { id, graph } = &mut capture;
        // SAFETY: the call writes only to those three, and `status` has the enum's size.
        self.call(|api| unsafe {
            api.cuStreamGetCaptureInfo_v2(
                stream.0,
                (&raw mut status).cast(),
                id,
                graph,
                null_mut(),
                null_mut(),
            )
        })?;
        Ok(capture)
    }

    /// A flag that the driver sets once the graph and all copies of it are gone, and their replays have ended.
    pub fn watch_graph(&self, capture: Capture) -> Result<Arc<AtomicBool>> {
        const NO_DESTRUCTOR_SYNC: u32 = 1;
        const MOVE_REFERENCE: u32 = 1;
        unsafe extern "C" fn set(flag: *mut c_void) {
            // SAFETY: this is the reference that was given to the driver below, which calls this once.
            unsafe { Arc::from_raw(flag.cast::<AtomicBool>()) }.store(true, Ordering::Release);
        }
        let flag = Arc::new(AtomicBool::new(false));
        let data = Arc::into_raw(Arc::clone(&flag)).cast_mut().cast();
        let mut object = null_mut();
        // SAFETY: the graph lasts as long as its capture, and takes over the new object's one reference.
        self.call(|api| unsafe {
            api.cuUserObjectCreate(&mut object, data, Some(set), 1, NO_DESTRUCTOR_SYNC)?;
            api.cuGraphRetainUserObject(capture.graph, object, 1, MOVE_REFERENCE)
        })?;
        Ok(flag)
    }

    /// Lets `work` allocate and wait, which would otherwise spoil a capture that this thread has begun.
    pub fn beside_capture<R>(&self, work: impl FnOnce() -> R) -> R {
        let mut mode = CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED as u32;
        // SAFETY: the call swaps a valid mode for another, and `mode` has the enum's size.
        let mut swap =
            || self.call(|api| unsafe { api.cuThreadExchangeStreamCaptureMode((&raw mut mode).cast()) });
        let swapped = swap().is_ok();
        let result = work();
        if swapped {
            let _ = swap();
        }
        result
    }
}
