//! cudarc's slices and views as a launch's arguments.

use crate::Plain;
use crate::error::Result;
use crate::host::handles::slice::sealed::{Readable, Writable};
use crate::host::handles::{Slice, SliceMut};
use crate::host::submit::Source;
use crate::host::submit::guest::{Guest, GuestSlice, GuestSliceMut, Work};
use cudarc::driver::{CudaSlice, CudaStream, CudaView, CudaViewMut, DevicePtr, DevicePtrMut, DeviceSlice};
use std::sync::Arc;

macro_rules! readable {
    ($($slice:ty),*) => {$(
        impl<T> GuestSlice for $slice {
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
                Source::Guest(Guest::shared(self), DeviceSlice::len(self))
            }
        }

        impl<T: Plain> Slice<T> for $slice {}
    )*};
}

macro_rules! writable {
    ($($slice:ty),*) => {$(
        impl<T> GuestSliceMut for $slice {
            fn write(&mut self, stream: &CudaStream, work: Work<'_>) -> Result<()> {
                let (address, _record) = self.device_ptr_mut(stream);
                work(address)
            }
        }

        impl<T: Plain> Writable<T> for $slice {
            fn source_mut(&mut self) -> Source<'_, T> {
                const { super::refuse_bools::<T>() };
                let len = DeviceSlice::len(self);
                Source::Guest(Guest::exclusive(self), len)
            }
        }

        impl<T: Plain> SliceMut<T> for $slice {}
    )*};
}

readable!(CudaSlice<T>, CudaView<'_, T>, CudaViewMut<'_, T>);
writable!(CudaSlice<T>, CudaViewMut<'_, T>);
