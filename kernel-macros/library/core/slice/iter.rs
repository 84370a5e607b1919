//! Iterators over slices and arrays.
//!
//! Each counts from `front` to `back` and works out its item from the count, which is the loop that LLVM
//! unrolls best.

use core::mem::ManuallyDrop;
use core::slice::part;

/// `$owns` says whether the items that are passed over must be dropped.
macro_rules! counting {
    ([$($generics:tt)*] $ty:ty: $item:ty, |$this:ident, $i:ident| $at:expr $(, $owns:expr)?) => {
        impl<$($generics)*> Iterator for $ty {
            type Item = $item;
            const __PURE: bool = true $(&& !$owns)?;
            const __SHIFTS: bool = true $(&& !$owns)?;

            fn next(&mut self) -> Option<$item> {
                let $i = self.front;
                if $i >= self.back {
                    return None;
                }
                self.front = $i + 1;
                let $this = self;
                Some($at)
            }

            fn __next_counted(&mut self) -> $item {
                let ($this, $i) = (self, self.front);
                $this.front = $i + 1;
                $at
            }

            fn size_hint(&self) -> (usize, Option<usize>) {
                (self.back - self.front, Some(self.back - self.front))
            }

            fn nth(&mut self, n: usize) -> Option<$item> {
                let passed = intrinsics::min(n, self.back - self.front);
                $(if $owns {
                    self.drop_elements(self.front, passed);
                })?
                self.front += passed;
                self.next()
            }

            fn count(self) -> usize {
                self.back - self.front
            }

            fn last(mut self) -> Option<$item> {
                self.next_back()
            }

            fn __shift(&mut self, n: usize) {
                self.front += n;
            }
        }

        impl<$($generics)*> DoubleEndedIterator for $ty {
            fn next_back(&mut self) -> Option<$item> {
                if self.front >= self.back {
                    return None;
                }
                self.back -= 1;
                let ($this, $i) = (self, self.back);
                Some($at)
            }

            fn __next_back_counted(&mut self) -> $item {
                self.back -= 1;
                let ($this, $i) = (self, self.back);
                $at
            }

            fn nth_back(&mut self, n: usize) -> Option<$item> {
                let passed = intrinsics::min(n, self.back - self.front);
                self.back -= passed;
                $(if $owns {
                    self.drop_elements(self.back, passed);
                })?
                self.next_back()
            }
        }

        impl<$($generics)*> ExactSizeIterator for $ty {}
    };
}

/// By hand, since a derive would need `T: Clone`.
macro_rules! clone {
    ([$($generics:tt)*] $ty:ty) => {
        impl<$($generics)*> Clone for $ty {
            fn clone(&self) -> Self {
                *self
            }
        }
    };
}

macro_rules! elements {
    ([$($mut:tt)?] $name:ident $method:ident) => {
        pub struct $name<'a, T> {
            first: *const T,
            front: usize,
            back: usize,
        }

        counting!(['a, T] $name<'a, T>: &'a $($mut)? T, |this, i| &$($mut)? *intrinsics::offset(this.first, i));

        impl<'a, T> $name<'a, T> {
            pub fn as_slice(&self) -> &'a [T] {
                let first = intrinsics::offset(self.first, self.front);
                &*intrinsics::slice_from_parts(first as *const T, self.back - self.front)
            }
        }

        impl<T> [T] {
            pub fn $method(&$($mut)? self) -> $name<'_, T> {
                let slice = self as *const [T];
                $name { first: slice as *const T, front: 0, back: intrinsics::slice_len(slice) }
            }
        }

        elements!([$($mut)?] $name $method ['a, T] [T]);
        elements!([$($mut)?] $name $method ['a, T, const N: usize] [T; N]);
    };
    ([$($mut:tt)?] $name:ident $method:ident [$($generics:tt)*] $sequence:ty) => {
        impl<$($generics)*> IntoIterator for &'a $($mut)? $sequence {
            type Item = &'a $($mut)? T;
            type IntoIter = $name<'a, T>;

            fn into_iter(self) -> $name<'a, T> {
                <[T]>::$method(self)
            }
        }
    };
}

elements!([] Iter iter);
elements!([mut] IterMut iter_mut);
clone!(['a, T] Iter<'a, T>);

impl<'a, T> IterMut<'a, T> {
    pub fn into_slice(self) -> &'a mut [T] {
        part(self.as_slice(), 0, self.back - self.front)
    }
}

/// An iterator over `$count` pieces of `$size` elements or fewer. Piece `$i` is `$piece`.
macro_rules! pieces {
    ($message:tt, |$slice:ident, $size:ident, $i:ident| $count:expr, $piece:expr;) => {};
    ($message:tt, |$slice:ident, $size:ident, $i:ident| $count:expr, $piece:expr;
     [$($mut:tt)?] $name:ident $method:ident $($more:tt)*) => {
        pub struct $name<'a, T> {
            slice: &'a [T],
            size: usize,
            front: usize,
            back: usize,
        }

        impl<T> [T] {
            pub fn $method(&$($mut)? self, $size: usize) -> $name<'_, T> {
                assert!($size != 0, $message);
                let $slice = &*self;
                $name { slice: $slice, size: $size, front: 0, back: $count }
            }
        }

        counting!(['a, T] $name<'a, T>: &'a $($mut)? [T], |this, $i| {
            let ($slice, $size) = (this.slice, this.size);
            &$($mut)? *$piece
        });
        clone!(['a, T] $name<'a, T>);
        pieces!($message, |$slice, $size, $i| $count, $piece; $($more)*);
    };
}

pieces! {
    "chunk size must be non-zero",
    |slice, size, i| slice.len().div_ceil(size), part(slice, i * size, intrinsics::min(size, slice.len() - i * size));
    [] Chunks chunks [mut] ChunksMut chunks_mut
}

pieces! {
    "chunk size must be non-zero",
    |slice, size, i| intrinsics::div(slice.len(), size), part(slice, i * size, size);
    [] ChunksExact chunks_exact [mut] ChunksExactMut chunks_exact_mut
}

pieces! {
    "chunk size must be non-zero",
    |slice, size, i| slice.len().div_ceil(size), ending_at(slice, slice.len() - i * size, size);
    [] RChunks rchunks [mut] RChunksMut rchunks_mut
}

pieces! {
    "chunk size must be non-zero",
    |slice, size, i| intrinsics::div(slice.len(), size), part(slice, slice.len() - (i + 1) * size, size);
    [] RChunksExact rchunks_exact [mut] RChunksExactMut rchunks_exact_mut
}

pieces! {
    "window size must be non-zero",
    |slice, size, i| slice.len().saturating_sub(size - 1), part(slice, i, size);
    [] Windows windows
}

fn ending_at<T>(slice: &[T], end: usize, most: usize) -> &mut [T] {
    let len = intrinsics::min(most, end);
    part(slice, end - len, len)
}

impl<'a, T> ChunksExact<'a, T> {
    pub fn remainder(&self) -> &'a [T] {
        ending_at(self.slice, self.slice.len(), self.slice.len() % self.size)
    }
}

impl<'a, T> ChunksExactMut<'a, T> {
    pub fn into_remainder(self) -> &'a mut [T] {
        ending_at(self.slice, self.slice.len(), self.slice.len() % self.size)
    }
}

impl<'a, T> RChunksExact<'a, T> {
    pub fn remainder(&self) -> &'a [T] {
        part(self.slice, 0, self.slice.len() % self.size)
    }
}

impl<'a, T> RChunksExactMut<'a, T> {
    pub fn into_remainder(self) -> &'a mut [T] {
        part(self.slice, 0, self.slice.len() % self.size)
    }
}

pub struct ArrayWindows<'a, T, const N: usize> {
    first: *const T,
    front: usize,
    back: usize,
}

impl<T> [T] {
    pub fn array_windows<const N: usize>(&self) -> ArrayWindows<'_, T, N> {
        ArrayWindows { first: self.as_ptr(), front: 0, back: self.windows(N).back }
    }
}

counting!(['a, T, const N: usize] ArrayWindows<'a, T, N>: &'a [T; N], |this, i| {
    &*(intrinsics::offset(this.first, i) as *const [T; N])
});
clone!(['a, T, const N: usize] ArrayWindows<'a, T, N>);

/// `array::IntoIter`. The front end takes it to have `Drop` only if `T` needs dropping.
pub struct ArrayIter<T, const N: usize> {
    front: usize,
    back: usize,
    array: ManuallyDrop<[T; N]>,
}

impl<T, const N: usize> IntoIterator for [T; N] {
    type Item = T;
    type IntoIter = ArrayIter<T, N>;

    fn into_iter(self) -> ArrayIter<T, N> {
        ArrayIter { front: 0, back: N, array: ManuallyDrop(self) }
    }
}

/// Only what is left is cloned: the other elements have been moved out.
impl<T: Clone, const N: usize> Clone for ArrayIter<T, N> {
    fn clone(&self) -> Self {
        let mut clone = intrinsics::read::<Self>(self);
        if !intrinsics::is_copy::<T>() {
            for i in self.front..self.back {
                intrinsics::write::<T>(&mut clone.array.0[i], T::clone(&self.array.0[i]));
            }
        }
        clone
    }
}

impl<T, const N: usize> Drop for ArrayIter<T, N> {
    fn drop(&mut self) {
        self.drop_elements(self.front, self.back - self.front);
    }
}

counting!(
    [T, const N: usize] ArrayIter<T, N>: T,
    |this, i| intrinsics::read::<T>(&this.array.0[i]),
    intrinsics::needs_drop::<T>()
);

impl<T, const N: usize> ArrayIter<T, N> {
    pub fn as_slice(&self) -> &[T] {
        part(self.array.0.as_slice(), self.front, self.back - self.front)
    }

    pub fn as_mut_slice(&mut self) -> &mut [T] {
        part(self.array.0.as_slice(), self.front, self.back - self.front)
    }

    fn drop_elements(&mut self, first: usize, count: usize) {
        core::ptr::drop_in_place::<[T]>(part(self.array.0.as_slice(), first, count));
    }
}
