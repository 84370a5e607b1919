//! Slices: their length, their contents and how they compare.
//!
//! Other threads may change the elements at any time, so no access here depends on them to stay in bounds.

mod ascii;
mod index;
pub mod iter;
mod order;
mod parts;
mod splitting;

pub use self::index::{GetDisjointMutError, SliceIndex};
pub use self::iter::{
    ArrayWindows, Chunks, ChunksExact, ChunksExactMut, ChunksMut, Iter, IterMut, RChunks, RChunksExact,
    RChunksExactMut, RChunksMut, Windows,
};
pub use self::splitting::{
    ChunkBy, ChunkByMut, RSplit, RSplitMut, RSplitN, RSplitNMut, Split, SplitInclusive, SplitInclusiveMut,
    SplitMut, SplitN, SplitNMut,
};

use core::cmp::Ordering;
use core::ops::{Bound, RangeBounds};

pub unsafe fn from_raw_parts<'a, T>(first: *const T, len: usize) -> &'a [T] {
    &*intrinsics::slice_from_parts(first, len)
}

pub unsafe fn from_raw_parts_mut<'a, T>(first: *mut T, len: usize) -> &'a mut [T] {
    &mut *intrinsics::slice_from_parts(first as *const T, len)
}

pub fn from_ref<T>(value: &T) -> &[T] {
    from_raw_parts(value as *const T, 1)
}

pub fn from_mut<T>(value: &mut T) -> &mut [T] {
    from_raw_parts_mut(value as *mut T, 1)
}

/// The element at an index that is known to be in bounds.
pub fn element<T>(slice: &[T], index: usize) -> &mut T {
    &mut *intrinsics::offset(slice as *const [T] as *const T, index)
}

/// `len` elements from `start`, which are known to be in bounds.
pub fn part<T>(slice: &[T], start: usize, len: usize) -> &mut [T] {
    let first = intrinsics::offset(slice as *const [T] as *const T, start);
    &mut *intrinsics::slice_from_parts(first as *const T, len)
}

impl<T> [T] {
    pub fn len(&self) -> usize {
        intrinsics::slice_len(self as *const [T])
    }

    pub fn is_empty(&self) -> bool {
        intrinsics::slice_len(self as *const [T]) == 0
    }

    pub fn as_ptr(&self) -> *const T {
        self as *const [T] as *const T
    }

    pub fn as_mut_ptr(&mut self) -> *mut T {
        self as *mut [T] as *mut T
    }

    pub fn swap(&mut self, a: usize, b: usize) {
        core::mem::swap(&mut self[a], &mut self[b]);
    }

    pub fn reverse(&mut self) {
        let len = self.len();
        for i in 0..to_move::<T>(len >> 1u32) {
            core::mem::swap(element(self, i), element(self, len - 1 - i));
        }
    }

    pub fn rotate_left(&mut self, mid: usize) {
        assert!(mid <= self.len(), "assertion failed: mid <= self.len()");
        part(self, 0, mid).reverse();
        part(self, mid, self.len() - mid).reverse();
        self.reverse();
    }

    pub fn rotate_right(&mut self, k: usize) {
        assert!(k <= self.len(), "assertion failed: k <= self.len()");
        self.rotate_left(self.len() - k);
    }

    pub fn fill_with<F: FnMut() -> T>(&mut self, mut f: F) {
        for i in 0..self.len() {
            *element(self, i) = f();
        }
    }

    pub fn copy_from_slice(&mut self, source: &[T]) {
        assert!(
            source.len() == self.len(),
            "copy_from_slice: source slice length ({}) does not match destination slice length ({})",
            source.len(),
            self.len()
        );
        let mut i = 0usize;
        while i < to_move::<T>(self.len()) {
            *element(self, i) = *element(source, i);
            i += 1;
        }
    }

    pub fn copy_within<R: RangeBounds<usize>>(&mut self, source: R, dest: usize) {
        let len = self.len();
        let end = match source.end_bound() {
            Bound::Included(last) => self[..=*last].len(),
            Bound::Excluded(end) => self[..*end].len(),
            Bound::Unbounded => len,
        };
        let start = match source.start_bound() {
            Bound::Included(start) => *start,
            Bound::Excluded(before) => (*before).saturating_add(1),
            Bound::Unbounded => 0,
        };
        let count = self[start..end].len();
        assert!(dest <= len - count, "dest is out of bounds");
        for step in 0..to_move::<T>(count) {
            let i = if dest <= start { step } else { count - 1 - step };
            *element(self, dest + i) = *element(self, start + i);
        }
    }

    pub fn swap_with_slice(&mut self, other: &mut [T]) {
        assert!(self.len() == other.len(), "destination and source slices have different lengths");
        for i in 0..to_move::<T>(self.len()) {
            core::mem::swap(element(self, i), element(other, i));
        }
    }
}

/// How many of `count` elements have anything to move. There can be `usize::MAX` of no size.
pub fn to_move<T>(count: usize) -> usize {
    if intrinsics::is_zero_sized::<T>() { 0 } else { count }
}

impl<T: Clone> [T] {
    pub fn fill(&mut self, value: T) {
        if intrinsics::is_copy::<T>() {
            for i in 0..to_move::<T>(self.len()) {
                *element(self, i) = value;
            }
        } else if let Some((last, others)) = self.split_last_mut() {
            others.iter_mut().for_each(|other| T::clone_from(other, &value));
            *last = value;
        }
    }

    pub fn clone_from_slice(&mut self, source: &[T]) {
        if intrinsics::is_copy::<T>() {
            return self.copy_from_slice(source);
        }
        assert!(self.len() == source.len(), "destination and source slices have different lengths");
        for i in 0..self.len() {
            T::clone_from(element(self, i), element(source, i));
        }
    }
}

impl<T: PartialEq> [T] {
    pub fn contains(&self, wanted: &T) -> bool {
        self.iter().any(|item| *item == *wanted)
    }

    pub fn starts_with(&self, prefix: &[T]) -> bool {
        prefix.len() <= self.len() && *prefix == *part(self, 0, prefix.len())
    }

    pub fn strip_prefix<P: ?Sized + AsRef<[T]>>(&self, prefix: &P) -> Option<&[T]> {
        let prefix = P::as_ref(prefix);
        self.starts_with(prefix).then(|| &*part(self, prefix.len(), self.len() - prefix.len()))
    }

    pub fn strip_suffix<P: ?Sized + AsRef<[T]>>(&self, suffix: &P) -> Option<&[T]> {
        let suffix = P::as_ref(suffix);
        self.ends_with(suffix).then(|| &*part(self, 0, self.len() - suffix.len()))
    }

    pub fn ends_with(&self, suffix: &[T]) -> bool {
        suffix.len() <= self.len() && *suffix == *part(self, self.len() - suffix.len(), suffix.len())
    }
}

impl<T> AsRef<[T]> for [T] {
    fn as_ref(&self) -> &[T] {
        self
    }
}

impl<T> AsMut<[T]> for [T] {
    fn as_mut(&mut self) -> &mut [T] {
        self
    }
}

impl<T> Default for &[T] {
    fn default() -> Self {
        let empty: [T; 0] = [];
        empty.as_slice()
    }
}

impl<T> Default for &mut [T] {
    fn default() -> Self {
        let mut empty: [T; 0] = [];
        empty.as_mut_slice()
    }
}

impl<T: PartialEq<U>, U> PartialEq<[U]> for [T] {
    fn eq(&self, other: &[U]) -> bool {
        if self.len() != other.len() {
            return false;
        }
        for i in 0..self.len() {
            if *element(self, i) != *element(other, i) {
                return false;
            }
        }
        true
    }
}

impl<T: Eq> Eq for [T] {}

impl<T: PartialOrd> PartialOrd for [T] {
    fn partial_cmp(&self, other: &[T]) -> Option<Ordering> {
        Iterator::partial_cmp(self.iter(), other.iter())
    }
}

impl<T: Ord> Ord for [T] {
    fn cmp(&self, other: &[T]) -> Ordering {
        Iterator::cmp(self.iter(), other.iter())
    }
}
