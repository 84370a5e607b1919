//! Indexing slices by positions and ranges.

use core::ops::{Index, IndexMut, Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};

pub trait SliceIndex<S: ?Sized> {
    type Output: ?Sized;

    fn __fits(&self, slice: &S) -> bool;

    fn __unchecked(self, slice: &S) -> *mut Self::Output;

    fn __checked(self, slice: &S) -> *mut Self::Output;
}

impl<T> SliceIndex<[T]> for usize {
    type Output = T;

    fn __fits(&self, slice: &[T]) -> bool {
        *self < intrinsics::slice_len(slice as *const [T])
    }

    fn __unchecked(self, slice: &[T]) -> *mut T {
        intrinsics::offset(slice as *const [T] as *const T, self)
    }

    fn __checked(self, slice: &[T]) -> *mut T {
        &slice[self] as *const T as *mut T
    }
}

/// A range that fits has `$start <= $end <= len`, and a `$last` below `len`.
macro_rules! ranges {
    ($($ty:ty: |$range:ident, $len:ident| $start:expr, $end:expr $(, $last:expr)?;)*) => {$(
        impl<T> SliceIndex<[T]> for $ty {
            type Output = [T];

            fn __fits(&self, slice: &[T]) -> bool {
                let ($range, $len) = (self, intrinsics::slice_len(slice as *const [T]));
                ($start <= $end) & ($end <= $len) $(& ($last < $len))?
            }

            fn __unchecked(self, slice: &[T]) -> *mut [T] {
                let ($range, $len) = (self, intrinsics::slice_len(slice as *const [T]));
                let first = intrinsics::offset(slice as *const [T] as *const T, $start);
                intrinsics::slice_from_parts(first as *const T, $end - $start)
            }

            fn __checked(self, slice: &[T]) -> *mut [T] {
                let ($range, $len) = (self, intrinsics::slice_len(slice as *const [T]));
                let (start, end) = ($start, $end);
                assert!(start <= $len, "range start index {} out of range for slice of length {}", start, $len);
                $(assert!($last < $len, "range end index {} out of range for slice of length {}", $last, $len);)?
                assert!(end <= $len, "range end index {} out of range for slice of length {}", end, $len);
                assert!(start <= end, "slice index starts at {} but ends at {}", start, end);
                let first = intrinsics::offset(slice as *const [T] as *const T, start);
                intrinsics::slice_from_parts(first as *const T, end - start)
            }
        }
    )*};
}

ranges! {
    Range<usize>: |range, len| range.start, range.end;
    RangeFrom<usize>: |range, len| range.start, len;
    RangeTo<usize>: |range, len| 0usize, range.end;
    RangeFull: |range, len| 0usize, len;
    RangeInclusive<usize>: |range, len| range.start, range.end + 1, range.end;
    RangeToInclusive<usize>: |range, len| 0usize, range.end + 1, range.end;
}

impl<T, I: SliceIndex<[T]>> Index<I> for [T] {
    type Output = I::Output;

    fn index(&self, index: I) -> &I::Output {
        &*index.__checked(self)
    }
}

impl<T, I: SliceIndex<[T]>> IndexMut<I> for [T] {
    fn index_mut(&mut self, index: I) -> &mut I::Output {
        &mut *index.__checked(self)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum GetDisjointMutError {
    IndexOutOfBounds,
    OverlappingIndices,
}

pub trait GetDisjointMutIndex: Clone {
    fn __is_valid(&self, len: usize) -> bool;

    fn __overlaps(&self, other: &Self) -> bool;
}

macro_rules! disjoint {
    ($($ty:ty: |$a:ident, $len:ident, $b:ident| $valid:expr, $overlaps:expr;)*) => {$(
        impl GetDisjointMutIndex for $ty {
            fn __is_valid(&self, $len: usize) -> bool {
                let $a = self;
                $valid
            }

            fn __overlaps(&self, $b: &Self) -> bool {
                let $a = self;
                $overlaps
            }
        }
    )*};
}

disjoint! {
    usize: |a, len, b| *a < len, *a == *b;
    Range<usize>: |a, len, b| (a.start <= a.end) & (a.end <= len), (a.start < b.end) & (b.start < a.end);
    RangeInclusive<usize>: |a, len, b| (a.start <= a.end) & (a.end < len), (a.start <= b.end) & (b.start <= a.end);
}

impl<T> [T] {
    pub fn get_disjoint_mut<I: GetDisjointMutIndex + SliceIndex<[T]>, const N: usize>(
        &mut self,
        indices: [I; N],
    ) -> Result<[&mut I::Output; N], GetDisjointMutError> {
        for i in 0..N {
            if !indices[i].__is_valid(self.len()) {
                return Err(GetDisjointMutError::IndexOutOfBounds);
            }
            for earlier in 0..i {
                if indices[i].__overlaps(&indices[earlier]) {
                    return Err(GetDisjointMutError::OverlappingIndices);
                }
            }
        }
        Ok(indices.map(|index| &mut *index.__unchecked(self)))
    }

    pub fn get<I: SliceIndex<[T]>>(&self, index: I) -> Option<&I::Output> {
        if index.__fits(self) { Some(&*index.__unchecked(self)) } else { None }
    }

    pub fn get_mut<I: SliceIndex<[T]>>(&mut self, index: I) -> Option<&mut I::Output> {
        if index.__fits(self) { Some(&mut *index.__unchecked(self)) } else { None }
    }

    pub unsafe fn get_unchecked<I: SliceIndex<[T]>>(&self, index: I) -> &I::Output {
        &*index.__unchecked(self)
    }

    pub unsafe fn get_unchecked_mut<I: SliceIndex<[T]>>(&mut self, index: I) -> &mut I::Output {
        &mut *index.__unchecked(self)
    }
}
