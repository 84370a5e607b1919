//! The traits through which a launch takes device memory.

use super::buffer::{Buffer, View, ViewMut};
use crate::host::submit::Source;
use std::rc::Rc;
use std::sync::Arc;

/// These are generic because another crate may implement a public trait for our types if `T` is its own.
pub(crate) mod sealed {
    use crate::error::Result;
    use crate::host::memory::Region;
    use crate::host::submit::Source;

    pub trait Readable<T> {
        fn source(&self) -> Source<'_, T>;

        /// Fails for another library's memory.
        fn region(&self) -> Result<Region<'_, T>> {
            self.source().region()
        }
    }

    /// While it is borrowed mutably, nothing else can reach its region's memory.
    pub trait Writable<T>: Readable<T> {
        fn source_mut(&mut self) -> Source<'_, T> {
            self.source()
        }
    }
}

use sealed::{Readable, Writable};

/// Device memory that a kernel can take as `&[T]`: a [`Buffer`], a [`View`] or a [`ViewMut`], or a reference or
/// smart pointer to one. With the feature `cudarc-0_19`, so are cudarc's slices and views. The trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed to a kernel as `&[{T}]`",
    label = "expected a `Buffer<{T}>`, or a view of one",
    note = "a kernel reads device memory: `dev.upload(&values)?` makes a `Buffer<{T}>` from a `&[{T}]`"
)]
pub trait Slice<T>: Readable<T> {
    /// The number of elements.
    fn len(&self) -> usize {
        self.source().len()
    }

    /// Whether there are no elements.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Where the first element lies on its device. The benchmark hands it to CUDA C++.
    #[doc(hidden)]
    fn __address(&self) -> u64 {
        self.region().map_or(0, |region| region.address)
    }
}

/// Device memory that a kernel can take as `&mut [T]`: a [`Buffer`] or a [`ViewMut`], or a mutable reference
/// or a `Box` to one. With the feature `cudarc-0_19`, so are `CudaSlice` and `CudaViewMut`. The trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed to a kernel as `&mut [{T}]`",
    label = "expected a `Buffer<{T}>`, or a mutable view of one",
    note = "a kernel writes device memory: `dev.zeros(n)?` and `dev.upload(&values)?` make a `Buffer<{T}>`, and \
            its `slice_mut` makes a mutable view"
)]
pub trait SliceMut<T>: Slice<T> + Writable<T> {}

impl<T: 'static> Slice<T> for Buffer<T> {}
impl<T: 'static> Slice<T> for View<'_, T> {}
impl<T: 'static> Slice<T> for ViewMut<'_, T> {}

impl<T: 'static> Writable<T> for Buffer<T> {}
impl<T: 'static> SliceMut<T> for Buffer<T> {}
impl<T: 'static> Writable<T> for ViewMut<'_, T> {}
impl<T: 'static> SliceMut<T> for ViewMut<'_, T> {}

// A generic parameter gets no deref coercion, so pointers need impls of their own.
macro_rules! pointers {
    (shared: $($shared:ty),*; exclusive: $($exclusive:ty),*) => {
        $(
            impl<T, S: Slice<T> + ?Sized> Readable<T> for $shared {
                fn source(&self) -> Source<'_, T> {
                    (**self).source()
                }
            }

            #[diagnostic::do_not_recommend]
            impl<T, S: Slice<T> + ?Sized> Slice<T> for $shared {}
        )*
        $(
            impl<T, S: SliceMut<T> + ?Sized> Writable<T> for $exclusive {
                fn source_mut(&mut self) -> Source<'_, T> {
                    (**self).source_mut()
                }
            }

            #[diagnostic::do_not_recommend]
            impl<T, S: SliceMut<T> + ?Sized> SliceMut<T> for $exclusive {}
        )*
    };
}

pointers!(shared: &S, &mut S, Box<S>, Rc<S>, Arc<S>; exclusive: &mut S, Box<S>);
