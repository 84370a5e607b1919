//! Our buffers as cudarc's views.

use super::streams::refuse_capture;
use crate::Plain;
use crate::error::{Error, Result};
use crate::host::gpu::Gpu;
use crate::host::queue::sealed::Sealed;
use crate::host::schedule::{Route, Use};
use crate::host::slice::{Slice, SliceMut};
use crate::host::span::Span;
use cudarc::driver::{CudaSlice, CudaStream, CudaView, CudaViewMut, DevicePtrMut};
use std::sync::Arc;

/// Gives `work` a buffer or view as cudarc's `CudaView`, with no copy and no waiting on the host.
///
/// What `work` queues on `stream` follows the buffer's earlier work, and its later work follows that. So does
/// what `work` queues on other streams, if cudarc is tracking events. No fault is collected.
///
/// ```no_run
/// # fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let stream = cudarc::driver::CudaContext::new(0)?.new_stream()?;
/// let buffer = kernel_runtime::Device::gpu(0)?.upload(&[1u32, 2])?;
/// let values = kernel_runtime::cudarc_0_19::lend(&stream, &buffer, |view| stream.clone_dtoh(&view))??;
/// # Ok(())
/// # }
/// ```
///
/// Elements that hold a `bool` cannot be lent:
///
/// ```compile_fail,E0080
/// # fn main() -> Result<(), Box<dyn std::error::Error>> {
/// # let stream = cudarc::driver::CudaContext::new(0)?.new_stream()?;
/// let buffer = kernel_runtime::Device::gpu(0)?.upload(&[true])?;
/// let values = kernel_runtime::cudarc_0_19::lend(&stream, &buffer, |view| stream.clone_dtoh(&view))??;
/// # Ok(())
/// # }
/// ```
pub fn lend<T: Plain, R>(
    stream: &Arc<CudaStream>,
    buffer: &(impl Slice<T> + ?Sized),
    work: impl FnOnce(CudaView<'_, T>) -> R,
) -> Result<R> {
    const { super::refuse_bools::<T>() };
    // SAFETY: the types are the same, and the view only reads.
    unsafe { lend_span(stream, buffer.span()?, false, |slice| work(slice.as_view())) }
}

/// As [`lend`], with a `CudaViewMut`.
pub fn lend_mut<T: Plain, R>(
    stream: &Arc<CudaStream>,
    buffer: &mut (impl SliceMut<T> + ?Sized),
    work: impl FnOnce(CudaViewMut<'_, T>) -> R,
) -> Result<R> {
    const { super::refuse_bools::<T>() };
    // SAFETY: the types are the same, and `buffer` is borrowed exclusively.
    unsafe { lend_span(stream, buffer.span()?, true, |slice| work(slice.as_view_mut())) }
}

/// # Safety
///
/// `U` is laid out as `T`. `work` leaves the slice in its place, and writes it only if `writes`, for which the caller
/// borrows the span exclusively.
pub(in crate::host) unsafe fn lend_span<T, U, R>(
    stream: &Arc<CudaStream>,
    span: Span<'_, T>,
    writes: bool,
    work: impl FnOnce(&mut CudaSlice<U>) -> R,
) -> Result<R> {
    let (place, engine) = (stream.place()?, span.allocation.engine);
    let Some(gpu) = engine.gpu().filter(|_| std::ptr::eq(engine, place.device.engine)) else {
        return Err(Error::invalid(format!(
            "cannot lend a buffer of {} to a stream of another device, {}\nhelp: make the buffer with \
             `stream.device()`, from the trait `Queue`",
            engine.label, place.device.engine.label
        )));
    };
    refuse_capture(place, "use a buffer")?;
    let (_loan, used) = (span.allocation.lend(), Use { allocation: span.allocation, writes });
    // cudarc would panic on an error that is waiting to be reported.
    stream.context().bind_to_thread().map_err(Error::of_cudarc)?;
    gpu.schedule().admit(&gpu.context.enter()?, place.route, [used].into_iter())?;
    // SAFETY: the span is in the stream's context, and `Lent` keeps the slice from freeing it.
    let slice = Some(unsafe { stream.upgrade_device_ptr(span.address, span.len) });
    let mut lent = Lent { slice, gpu, route: place.route, used };
    let slice = lent.slice.as_mut().expect("it was just made");
    // This counts as a write, which any other stream of cudarc's then waits for.
    drop(slice.device_ptr_mut(stream));
    let result = work(slice);
    lent.end().map(|()| result)
}

/// Takes the memory back, even if the borrower panics.
struct Lent<'a, T> {
    slice: Option<CudaSlice<T>>,
    gpu: &'a Gpu,
    route: Route,
    used: Use<'a>,
}

impl<T> Lent<'_, T> {
    fn end(&mut self) -> Result<()> {
        let Some(slice) = self.slice.take() else { return Ok(()) };
        // This also makes the stream wait for the slice's events.
        slice.leak();
        self.gpu.schedule().stamp(&self.gpu.context.enter()?, self.route, [self.used].into_iter()).map(drop)
    }
}

impl<T> Drop for Lent<'_, T> {
    fn drop(&mut self) {
        self.used.allocation.engine.in_drop(|| self.end());
    }
}
