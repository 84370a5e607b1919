//! cudarc's slices and views as a launch's arguments.

use crate::Plain;
use crate::error::Result;
use crate::host::slice::sealed::{Readable, Source, Writable};
use crate::host::slice::{Slice, SliceMut};
use cudarc::driver::{CudaSlice, CudaStream, CudaView, CudaViewMut, DevicePtr, DevicePtrMut, DeviceSlice};
use std::ptr::NonNull;
use std::sync::Arc;

/// Queues work on the memory at an address.
type Work<'a> = &'a mut dyn FnMut(u64) -> Result<()>;

/// cudarc makes `stream` wait for the slice's events before `work`, and records them after it.
trait Tracked {
    fn home(&self) -> &Arc<CudaStream>;

    fn read(&self, stream: &CudaStream, work: Work<'_>) -> Result<()>;
}

trait TrackedMut: Tracked {
    fn write(&mut self, stream: &CudaStream, work: Work<'_>) -> Result<()>;
}

/// One of cudarc's slices, borrowed for `'a`.
#[derive(Clone, Copy)]
pub struct Guest<'a>(Borrow<'a>);

#[derive(Clone, Copy)]
enum Borrow<'a> {
    Shared(&'a dyn Tracked),
    Exclusive(NonNull<dyn TrackedMut + 'a>),
}

impl Guest<'_> {
    /// The stream that the slice was made on.
    pub(super) fn home(&self) -> &Arc<CudaStream> {
        match self.0 {
            Borrow::Shared(slice) => slice.home(),
            // SAFETY: the borrow lasts, and `lend` is not using it.
            Borrow::Exclusive(slice) => unsafe { slice.as_ref().home() },
        }
    }

    /// # Safety
    ///
    /// No copy of the guest is used meanwhile.
    pub(super) unsafe fn lend(self, stream: &CudaStream, work: Work<'_>) -> Result<()> {
        match self.0 {
            Borrow::Shared(slice) => slice.read(stream, work),
            // SAFETY: the borrow lasts, and the caller vouches that this is its only use.
            Borrow::Exclusive(mut slice) => unsafe { slice.as_mut().write(stream, work) },
        }
    }
}

macro_rules! readable {
    ($($slice:ty),*) => {$(
        impl<T> Tracked for $slice {
            fn home(&self) -> &Arc<CudaStream> {
                DeviceSlice::stream(self)
            }

            fn read(&self, stream: &CudaStream, work: Work<'_>) -> Result<()> {
                let (address, _record) = self.device_ptr(stream);
                work(address)
            }
        }

        impl<T: Plain> Readable<T> for $slice {
            fn source(&self) -> Source<'_, T> {
                Source::Guest(Guest(Borrow::Shared(self)), DeviceSlice::len(self))
            }
        }

        impl<T: Plain> Slice<T> for $slice {}
    )*};
}

macro_rules! writable {
    ($($slice:ty),*) => {$(
        impl<T> TrackedMut for $slice {
            fn write(&mut self, stream: &CudaStream, work: Work<'_>) -> Result<()> {
                let (address, _record) = self.device_ptr_mut(stream);
                work(address)
            }
        }

        impl<T: Plain> Writable<T> for $slice {
            fn source_mut(&mut self) -> Source<'_, T> {
                const { super::refuse_bools::<T>() };
                let len = DeviceSlice::len(self);
                Source::Guest(Guest(Borrow::Exclusive(NonNull::from(self as &mut dyn TrackedMut))), len)
            }
        }

        impl<T: Plain> SliceMut<T> for $slice {}
    )*};
}

readable!(CudaSlice<T>, CudaView<'_, T>, CudaViewMut<'_, T>);
writable!(CudaSlice<T>, CudaViewMut<'_, T>);
