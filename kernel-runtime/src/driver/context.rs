//! A GPU's context, and the calls on memory that need it. Its copies go to the default stream.

use super::api::{Api, Outcome};
use super::{Driver, Properties, RawStream};
use crate::error::{DriverError, Error, Result};
use cudarc::driver::sys::CUcontext;
use std::ptr::null_mut;
use std::sync::OnceLock;

/// A GPU's primary context, which other CUDA libraries in the process share, or one of cudarc's. It is never
/// released: making one takes a quarter of a second, and releasing it would discard every compiled kernel.
pub(crate) struct Context {
    pub(super) api: &'static Api,
    pub(super) raw: CUcontext,
    /// The error that ended the context.
    pub(super) lost: OnceLock<DriverError>,
}

// SAFETY: the driver lets any number of threads use a context at once.
unsafe impl Send for Context {}
// SAFETY: as for `Send`.
unsafe impl Sync for Context {}

/// Proof that a context is current on this thread. A context that it displaced comes back on drop.
pub(crate) struct Current<'a> {
    context: &'a Context,
    displaced: CUcontext,
}

impl Context {
    pub fn retain(driver: &'static Driver, gpu: &Properties) -> Result<Context> {
        let mut raw = null_mut();
        // SAFETY: the call writes only to `raw`.
        unsafe { driver.api.cuDevicePrimaryCtxRetain(&mut raw, gpu.device) }?;
        Ok(Context { api: &driver.api, raw, lost: OnceLock::new() })
    }

    /// Fails once an error has ended the context.
    #[inline]
    pub fn usable(&self) -> Result<()> {
        self.lost.get().map_or(Ok(()), |error| Err(lost(error)))
    }

    /// Remembers an error that ends the context.
    #[cold]
    fn failed(&self, error: DriverError) -> Error {
        if !error.ends_context() {
            return error.into();
        }
        log::error!("{error}");
        lost(self.lost.get_or_init(|| error))
    }

    #[inline]
    pub fn enter(&self) -> Result<Current<'_>> {
        self.usable()?;
        let mut current = Current { context: self, displaced: null_mut() };
        let mut previous = null_mut();
        // SAFETY: the call writes only to `previous`.
        current.call(|api| unsafe { api.cuCtxGetCurrent(&mut previous) })?;
        if previous != self.raw {
            current.displace(previous)?;
        }
        Ok(current)
    }
}

#[cold]
fn lost(error: &DriverError) -> Error {
    error.clone().into()
}

impl Drop for Current<'_> {
    #[inline]
    fn drop(&mut self) {
        if !self.displaced.is_null() {
            // SAFETY: that context was current on this thread a moment ago. If it has gone, the call fails.
            let _ = unsafe { self.context.api.cuCtxSetCurrent(self.displaced) };
        }
    }
}

impl Current<'_> {
    #[cold]
    fn displace(&mut self, previous: CUcontext) -> Result<()> {
        // SAFETY: the context is never released.
        self.call(|api| unsafe { api.cuCtxSetCurrent(self.context.raw) })?;
        self.displaced = previous;
        Ok(())
    }

    #[inline]
    pub(super) fn call(&self, call: impl FnOnce(&Api) -> Outcome) -> Result<()> {
        call(self.context.api).map_err(|error| self.context.failed(error))
    }

    pub fn free_memory(&self) -> Result<usize> {
        let (mut free, mut total) = (0, 0);
        // SAFETY: the call writes only to the two numbers.
        self.call(|api| unsafe { api.cuMemGetInfo_v2(&mut free, &mut total) }).map(|()| free)
    }

    /// At least one byte, aligned to 256.
    pub fn allocate(&self, bytes: usize) -> Result<u64> {
        let mut address = 0;
        // SAFETY: the call writes only to `address`.
        self.call(|api| unsafe { api.cuMemAlloc_v2(&mut address, bytes) }).map(|()| address)
    }

    /// Waits for the work that may use the memory, which the driver does not promise to do, and frees it.
    ///
    /// # Safety
    ///
    /// `address` came from `allocate`, and no later work uses it.
    pub unsafe fn free(&self, address: u64) -> Result<()> {
        self.synchronize(RawStream::DEFAULT)?;
        // SAFETY: earlier work has ended, and the caller rules out later work.
        self.call(|api| unsafe { api.cuMemFree_v2(address) })
    }

    /// Host memory that the GPU can copy without the host's help: at least one byte, aligned to 256.
    pub fn allocate_pinned(&self, bytes: usize) -> Result<u64> {
        let mut address = null_mut();
        // SAFETY: the call writes only to `address`.
        self.call(|api| unsafe { api.cuMemHostAlloc(&mut address, bytes, 0) })?;
        Ok(address.expose_provenance() as u64)
    }

    /// # Safety
    ///
    /// `address` came from `allocate_pinned`, and nothing uses it any more.
    pub unsafe fn free_pinned(&self, address: *mut u8) -> Result<()> {
        // SAFETY: the caller vouches for it.
        self.call(|api| unsafe { api.cuMemFreeHost(address.cast()) })
    }

    /// Has read `from` when it returns.
    ///
    /// # Safety
    ///
    /// Here and in the next three, each address is good for `bytes` bytes, and the ranges do not overlap.
    pub unsafe fn upload(&self, to: u64, from: *const u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for both ranges.
        self.call(|api| unsafe { api.cuMemcpyHtoD_v2(to, from.cast(), bytes) })
    }

    /// Waits for earlier work, and for the copy.
    pub unsafe fn download(&self, to: *mut u8, from: u64, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for both ranges.
        self.call(|api| unsafe { api.cuMemcpyDtoH_v2(to.cast(), from, bytes) })
    }

    pub unsafe fn copy(&self, to: u64, from: u64, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for both ranges.
        self.call(|api| unsafe { api.cuMemcpyDtoD_v2(to, from, bytes) })
    }

    pub unsafe fn zero(&self, to: u64, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for the range.
        self.call(|api| unsafe { api.cuMemsetD8_v2(to, 0, bytes) })
    }
}
