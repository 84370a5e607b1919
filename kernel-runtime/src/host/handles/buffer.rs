//! Buffers, and views of parts of them.

use super::slice::Slice;
use super::slice::sealed::Readable;
use crate::Plain;
use crate::error::Result;
use crate::host::memory::{Allocation, Region, Storage};
use crate::host::submit::Source;
use crate::host::tracking::DeviceState;
use std::alloc::Layout;
use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;
use std::sync::Arc;

/// An array in a device's memory, made by [`Device::upload`](crate::Device::upload) or
/// [`Device::zeros`](crate::Device::zeros).
///
/// `&buffer` fits a kernel's `&[T]`, and `&mut buffer` its `&mut [T]`. The launches and copies that use a
/// buffer take effect in the order in which they were asked for, on any [`Stream`](crate::Stream). Dropping a
/// buffer waits for the device's work, unless it is [pooled](crate::Stream::zeros).
///
/// ```
/// # fn main() -> kernel_runtime::Result<()> {
/// let dev = kernel_runtime::Device::best()?;
/// let mut buffer = dev.upload(&[1, 2, 3, 4])?;
/// buffer.slice_mut(2..).fill(0)?;
/// assert_eq!(buffer.slice(1..).to_vec()?, [2, 0, 0]);
/// # Ok(())
/// # }
/// ```
pub struct Buffer<T> {
    /// Shared with the graphs that use it.
    allocation: Arc<Allocation>,
    len: usize,
    element: PhantomData<fn(T) -> T>,
}

/// A part of a [`Buffer`] to read, made by [`Buffer::slice`].
#[must_use]
pub struct View<'a, T>(Region<'a, T>);

/// A part of a [`Buffer`] to read and write, made by [`Buffer::slice_mut`].
#[must_use]
pub struct ViewMut<'a, T>(Region<'a, T>);

impl<T: Plain> Buffer<T> {
    pub(crate) fn allocate(state: &'static DeviceState, storage: Storage, len: usize) -> Result<Self> {
        Ok(Buffer {
            allocation: Allocation::new(state, storage, len, Layout::new::<T>())?,
            len,
            element: PhantomData,
        })
    }

    pub(crate) fn zeros(state: &'static DeviceState, len: usize) -> Result<Self> {
        let mut buffer = Buffer::allocate(state, Storage::Device, len)?;
        if state.gpu().is_some() {
            buffer.fill_zero()?;
        }
        Ok(buffer)
    }

    pub(crate) fn upload(state: &'static DeviceState, values: &[T]) -> Result<Self> {
        let mut buffer = Buffer::allocate(state, Storage::Device, values.len())?;
        buffer.copy_from_slice(values)?;
        Ok(buffer)
    }

    pub(crate) fn whole(&self) -> Region<'_, T> {
        // SAFETY: that is what `allocate` asked for.
        unsafe { Region::whole(&self.allocation, self.len) }
    }
}

impl<'a, T> View<'a, T> {
    fn whole(&self) -> Region<'a, T> {
        self.0
    }
}

impl<T> ViewMut<'_, T> {
    fn whole(&self) -> Region<'_, T> {
        self.0
    }
}

impl<T> Clone for View<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for View<'_, T> {}

impl<'a> View<'a, u8> {
    /// The same bytes as values of `U`, as for weights that were uploaded as one file.
    ///
    /// It fails unless the view starts at a multiple of `U`'s alignment and holds a whole number of values.
    pub fn cast<U: Plain>(&self) -> Result<View<'a, U>> {
        self.0.cast().map(View)
    }
}

/// The methods of all three types. A view made by one lives for `$view`.
macro_rules! readable {
    ($name:ident $(<$a:lifetime>)?, $view:lifetime) => {
        impl<$($a,)? T: Plain> $name<$($a,)? T> {
            /// The number of elements.
            pub fn len(&self) -> usize {
                self.whole().len
            }

            /// Whether there are no elements.
            pub fn is_empty(&self) -> bool {
                self.len() == 0
            }

            /// Waits for the launches that write the buffer, and copies the elements to the host.
            ///
            /// If one of those launches panicked, or one that their inputs came from, that is the error. The buffer
            /// returns each such fault once, unless `synchronize` has returned it.
            pub fn to_vec(&self) -> Result<Vec<T>> {
                self.whole().to_vec()
            }

            /// As [`to_vec`](Self::to_vec), but into a slice, which must have the same length.
            pub fn copy_to_slice(&self, to: &mut [T]) -> Result<()> {
                self.whole().copy_to_slice(to)
            }

            /// A view of the elements in `range`.
            ///
            /// # Panics
            ///
            /// If the range is out of bounds, as slicing does in Rust. [`get`](Self::get) does not.
            #[track_caller]
            pub fn slice(&self, range: impl RangeBounds<usize>) -> View<$view, T> {
                View(self.whole().slice(&range))
            }

            /// A view of the elements in `range`, or `None` if that is out of bounds.
            pub fn get(&self, range: impl RangeBounds<usize>) -> Option<View<$view, T>> {
                self.whole().get(&range).map(View)
            }
        }

        impl<$($a,)? T: Plain> Readable<T> for $name<$($a,)? T> {
            fn source(&self) -> Source<'_, T> {
                Source::Ours(self.whole())
            }
        }

        impl<$($a,)? T: Plain> fmt::Debug for $name<$($a,)? T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let element = std::any::type_name::<T>();
                let device = self.whole().allocation.device.label();
                write!(f, "{}<{element}> of {} on {device}", stringify!($name), self.len())
            }
        }
    };
}

readable!(Buffer, '_);
readable!(View<'a>, 'a);
readable!(ViewMut<'a>, '_);

/// The methods of the two types that can be written.
macro_rules! writable {
    ($ty:ty) => {
        impl<T: Plain> $ty {
            /// A mutable view of the elements in `range`.
            ///
            /// # Panics
            ///
            /// If the range is out of bounds, as slicing does in Rust. [`get_mut`](Self::get_mut) does not.
            #[track_caller]
            pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> ViewMut<'_, T> {
                ViewMut(self.whole().slice(&range))
            }

            /// A mutable view of the elements in `range`, or `None` if that is out of bounds.
            pub fn get_mut(&mut self, range: impl RangeBounds<usize>) -> Option<ViewMut<'_, T>> {
                self.whole().get(&range).map(ViewMut)
            }

            /// Mutable views of the elements before `mid` and of the rest, which one launch can take together.
            ///
            /// # Panics
            ///
            /// If `mid` is above the length.
            #[track_caller]
            pub fn split_at_mut(&mut self, mid: usize) -> (ViewMut<'_, T>, ViewMut<'_, T>) {
                (ViewMut(self.whole().slice(&(..mid))), ViewMut(self.whole().slice(&(mid..))))
            }

            /// Overwrites the elements with those of a host slice, which must have the same length.
            pub fn copy_from_slice(&mut self, from: &[T]) -> Result<()> {
                // SAFETY: `self` is borrowed exclusively.
                unsafe { self.whole().copy_from_slice(from) }
            }

            /// Overwrites the elements with those of a buffer or view of the same length and device.
            ///
            /// This reads `from` as [`to_vec`](Self::to_vec) does: it waits for the launches that write it. If `from`
            /// has a fault, that is the error, and nothing is copied.
            pub fn copy_from(&mut self, from: &(impl Slice<T> + ?Sized)) -> Result<()> {
                // SAFETY: `self` is borrowed exclusively.
                unsafe { self.whole().copy_from(from.region()?) }
            }

            /// Sets every element to `value`.
            pub fn fill(&mut self, value: T) -> Result<()> {
                // SAFETY: `self` is borrowed exclusively.
                unsafe { self.whole().fill(&value) }
            }

            /// Sets every byte to zero, which is faster than [`fill`](Self::fill).
            pub fn fill_zero(&mut self) -> Result<()> {
                // SAFETY: `self` is borrowed exclusively.
                unsafe { self.whole().fill_zero() }
            }
        }
    };
}

writable!(Buffer<T>);
writable!(ViewMut<'_, T>);
