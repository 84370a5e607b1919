//! A GPU's context, and the calls on memory that need it. Its copies go to the default stream.

use super::api::{Api, Outcome};
use super::{Driver, Properties, RawStream};
use crate::error::{DriverError, Error, Result};
use cudarc::driver::sys::CUcontext;
use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::OnceLock;

/// A GPU's primary context, which other CUDA libraries in the process share, or one of cudarc's. The
/// primary one is never released: making it takes a quarter of a second, and releasing it would discard every compiled kernel.
pub(crate) struct Context {
    pub(super) api: &'static Api,
    pub(super) raw: CUcontext,
    /// The error that ended the context.
    pub(super) lost: OnceLock<DriverError>,
    /// Gives the text of a kernel's panic, if that is what has ended the context.
    pub find_panic: OnceLock<Box<dyn Fn() -> Option<String> + Send + Sync>>,
}

// SAFETY: the driver lets any number of threads use a context at once.
unsafe impl Send for Context {}
// SAFETY: as for `Send`.
unsafe impl Sync for Context {}

/// Proof that a context is current on this thread. A context that it displaced comes back on drop.
pub(crate) struct Current<'a> {
    context: &'a Context,
    is_pushed: bool,
}

impl Context {
    pub fn retain(driver: &'static Driver, gpu: &Properties) -> Result<Context> {
        let mut raw = null_mut();
        // SAFETY: the call writes only to `raw`.
        unsafe { driver.api.cuDevicePrimaryCtxRetain(&mut raw, gpu.device) }?;
        Ok(Context { api: &driver.api, raw, lost: OnceLock::new(), find_panic: OnceLock::new() })
    }

    /// Fails once an error has ended the context.
    #[inline]
    pub fn usable(&self) -> Result<()> {
        self.lost.get().map_or(Ok(()), |error| Err(lost(error)))
    }

    /// Remembers an error that ends the context.
    #[cold]
    pub(super) fn failed(&self, error: DriverError) -> Error {
        if !error.ends_context() {
            return error.into();
        }
        let error = match self.find_panic.get().and_then(|find| find()) {
            Some(panic) => error.caused_by(panic),
            None => error,
        };
        log::error!("{error}");
        lost(self.lost.get_or_init(|| error))
    }

    #[inline]
    pub fn enter(&self) -> Result<Current<'_>> {
        self.usable()?;
        let mut current = Current { context: self, is_pushed: false };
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
        if self.is_pushed {
            // SAFETY: this undoes the push, and the call writes only to its argument.
            let _ = unsafe { self.context.api.cuCtxPopCurrent_v2(&mut null_mut()) };
        }
    }
}

impl Current<'_> {
    /// `previous` may have been destroyed. Only the thread's stack keeps its handle valid then, so it must stay there.
    #[cold]
    fn displace(&mut self, previous: CUcontext) -> Result<()> {
        let raw = self.context.raw;
        // SAFETY: a context is released only once nothing can enter it.
        self.call(|api| unsafe {
            if previous.is_null() { api.cuCtxSetCurrent(raw) } else { api.cuCtxPushCurrent_v2(raw) }
        })?;
        self.is_pushed = !previous.is_null();
        Ok(())
    }

    #[inline]
    pub(super) fn call(&self, call: impl FnOnce(&Api) -> Outcome) -> Result<()> {
        call(self.context.api).map_err(|error| self.context.failed(error))
    }

    /// Waits for all work in the context, other libraries' too.
    pub fn synchronize_all(&self) -> Result<()> {
        // SAFETY: the call takes nothing.
        self.call(|api| unsafe { api.cuCtxSynchronize() })
    }

    /// A page of zeros that kernels write and the host reads, with its address for kernels. It is never freed.
    pub fn map_page(&self) -> Result<(*mut u8, u64)> {
        const PAGE: usize = 4096;
        const DEVICE_MAP: u32 = 2;
        #[repr(align(4096))]
        struct Page(#[allow(dead_code)] [u8; PAGE]);
        // Our own memory outlasts the context, whatever other code does to that.
        let mut page = Box::into_raw(Box::new(Page([0; PAGE]))).cast::<c_void>();
        let mut mapped = 0;
        // SAFETY: both pages have that size and are never freed, and the calls write only `page` and `mapped`.
        self.call(|api| unsafe {
            if api.cuMemHostRegister_v2(page, PAGE, DEVICE_MAP).is_err() {
                api.cuMemHostAlloc(&mut page, PAGE, DEVICE_MAP)?;
                page.cast::<u8>().write_bytes(0, PAGE);
            }
            api.cuMemHostGetDevicePointer_v2(&mut mapped, page, 0)
        })?;
        Ok((page.cast(), mapped))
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
