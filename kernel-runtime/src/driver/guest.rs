//! The contexts and streams that cudarc has made, as this module's own types.

use super::{Context, Current, Driver, RawStream};
use crate::error::{DriverError, Error, Result};
use cudarc::driver::sys::{CUstreamCaptureMode, CUstreamCaptureStatus};
use cudarc::driver::{CudaContext, CudaStream};
use std::sync::{Arc, OnceLock};

/// The handle that means another stream on each thread.
const PER_THREAD: usize = 2;

impl Context {
    /// Keeps `context` for the rest of the process, as the kernels that will be compiled into it are kept.
    pub fn adopt(driver: &'static Driver, context: &Arc<CudaContext>) -> Context {
        std::mem::forget(Arc::clone(context));
        Context { api: &driver.api, raw: context.cu_ctx(), lost: OnceLock::new() }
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

impl Error {
    pub(crate) fn of_cudarc(error: cudarc::driver::DriverError) -> Error {
        DriverError::new("cudarc", error.0 as u32, None).into()
    }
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
