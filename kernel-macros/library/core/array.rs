//! Arrays. Most of their methods are those of slices.

pub use core::slice::iter::ArrayIter as IntoIter;

use core::cmp::Ordering;
use core::mem::ManuallyDrop;
use core::ops::{Index, IndexMut};
use core::slice::SliceIndex;

#[derive(Clone, Copy, Debug)]
pub struct TryFromSliceError(());

pub fn from_fn<T, const N: usize, F: FnMut(usize) -> T>(mut f: F) -> [T; N] {
    let mut array = intrinsics::uninit::<[T; N]>();
    let mut i = 0usize;
    while i < N {
        let element = f(i);
        intrinsics::write::<T>(&mut array[i], element);
        i += 1;
    }
    array
}

pub fn repeat<T: Clone, const N: usize>(value: T) -> [T; N] {
    let mut value = ManuallyDrop(value);
    if N == 0 {
        ManuallyDrop::drop(&mut value);
    }
    from_fn(|i| if i + 1 < N { T::clone(&value.0) } else { ManuallyDrop::take(&mut value) })
}

pub fn from_ref<T>(value: &T) -> &[T; 1] {
    &*(value as *const T as *const [T; 1])
}

pub fn from_mut<T>(value: &mut T) -> &mut [T; 1] {
    &mut *(value as *mut T as *mut [T; 1])
}

impl<T, const N: usize> [T; N] {
    pub fn map<F: FnMut(T) -> U, U>(self, mut f: F) -> [U; N] {
        let array = ManuallyDrop(self);
        from_fn(|i| f(intrinsics::read::<T>(&array.0[i])))
    }

    pub fn as_slice(&self) -> &[T] {
        self
    }

    pub fn as_mut_slice(&mut self) -> &mut [T] {
        self
    }

    pub fn each_ref(&self) -> [&T; N] {
        from_fn(|i| &self[i])
    }

    pub fn each_mut(&mut self) -> [&mut T; N] {
        from_fn(|i| &mut self[i])
    }
}

impl<T: Default, const N: usize> Default for [T; N] {
    fn default() -> Self {
        from_fn(|_| T::default())
    }
}

impl<T, I: SliceIndex<[T]>, const N: usize> Index<I> for [T; N] {
    type Output = I::Output;

    fn index(&self, index: I) -> &I::Output {
        &*index.__checked(self.as_slice())
    }
}

impl<T, I: SliceIndex<[T]>, const N: usize> IndexMut<I> for [T; N] {
    fn index_mut(&mut self, index: I) -> &mut I::Output {
        &mut *index.__checked(self.as_slice())
    }
}

impl<T, const N: usize> AsRef<[T]> for [T; N] {
    fn as_ref(&self) -> &[T] {
        self
    }
}

impl<T, const N: usize> AsMut<[T]> for [T; N] {
    fn as_mut(&mut self) -> &mut [T] {
        self
    }
}

macro_rules! from_slices {
    ($($slice:ty => $array:ty, |$pointer:ident| $result:expr;)*) => {$(
        impl<T, const N: usize> TryFrom<$slice> for $array {
            type Error = TryFromSliceError;

            fn try_from(slice: $slice) -> Result<$array, TryFromSliceError> {
                let $pointer = slice.as_ptr() as *mut [T; N];
                if slice.len() == N { Ok($result) } else { Err(TryFromSliceError(())) }
            }
        }
    )*};
}

from_slices! {
    &[T] => [T; N], |array| *array;
    &mut [T] => [T; N], |array| *array;
    &[T] => &[T; N], |array| &*array;
    &mut [T] => &mut [T; N], |array| &mut *array;
}

macro_rules! equal {
    ($($left:ty, $right:ty => |$a:ident, $b:ident| $x:expr, $y:expr;)*) => {$(
        impl<T: PartialEq<U>, U, const N: usize> PartialEq<$right> for $left {
            fn eq(&self, $b: &$right) -> bool {
                let $a = self;
                <[T] as PartialEq<[U]>>::eq($x, $y)
            }
        }
    )*};
}

equal! {
    [T; N], [U; N] => |a, b| a, b;
    [T; N], [U] => |a, b| a, b;
    [T; N], &[U] => |a, b| a, &**b;
    [T; N], &mut [U] => |a, b| a, &**b;
    [T], [U; N] => |a, b| a, b;
    &[T], [U; N] => |a, b| &**a, b;
    &mut [T], [U; N] => |a, b| &**a, b;
}

impl<T: Eq, const N: usize> Eq for [T; N] {}

impl<T: PartialOrd, const N: usize> PartialOrd for [T; N] {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        <[T] as PartialOrd>::partial_cmp(self, other)
    }
}

impl<T: Ord, const N: usize> Ord for [T; N] {
    fn cmp(&self, other: &Self) -> Ordering {
        <[T] as Ord>::cmp(self, other)
    }
}
