//! Taking a slice apart, each way in a shared and a mutable form.

use core::slice::{element, part};

/// `N` elements from `start`, which are known to be in bounds.
fn chunk<T, const N: usize>(slice: &[T], start: usize) -> *mut [T; N] {
    intrinsics::offset(slice as *const [T] as *const T, start) as *mut [T; N]
}

/// Where the part of `slice` that can be seen as `U`s starts, how many of them it has, and how many `T`s.
fn aligned_part<T, U>(slice: &[T]) -> (usize, usize, usize) {
    let start = slice.as_ptr().align_offset(align_of::<U>());
    if size_of::<T>() == 0 || size_of::<U>() == 0 || start > slice.len() {
        return (slice.len(), 0, 0);
    }
    let common = const { greatest_divisor(size_of::<T>(), size_of::<U>()) };
    let (olds, news) = (size_of::<U>() / common, size_of::<T>() / common);
    let groups = (slice.len() - start) / olds;
    (start, groups * news, groups * olds)
}

fn greatest_divisor(a: usize, b: usize) -> usize {
    if b == 0 { a } else { greatest_divisor(b, a % b) }
}

macro_rules! parts {
    ([$($mut:tt)?] $first:ident $last:ident $split_first:ident $split_last:ident
     $split_at:ident $split_at_checked:ident $split_at_unchecked:ident
     $first_chunk:ident $last_chunk:ident $split_first_chunk:ident $split_last_chunk:ident
     $as_array:ident $as_chunks:ident $as_rchunks:ident $as_chunks_unchecked:ident $as_flattened:ident
     $split_off_first:ident $split_off_last:ident $align_to:ident) => {
        impl<T> [T] {
            pub fn $first(&$($mut)? self) -> Option<&$($mut)? T> {
                if self.is_empty() { None } else { Some(&$($mut)? *element(self, 0)) }
            }

            pub fn $last(&$($mut)? self) -> Option<&$($mut)? T> {
                if self.is_empty() { None } else { Some(&$($mut)? *element(self, self.len() - 1)) }
            }

            pub fn $split_first(&$($mut)? self) -> Option<(&$($mut)? T, &$($mut)? [T])> {
                let Some(first) = <[T]>::$first(self) else { return None };
                Some((first, &$($mut)? *part(self, 1, self.len() - 1)))
            }

            pub fn $split_last(&$($mut)? self) -> Option<(&$($mut)? T, &$($mut)? [T])> {
                let Some(last) = <[T]>::$last(self) else { return None };
                Some((last, &$($mut)? *part(self, 0, self.len() - 1)))
            }

            pub fn $split_off_first<'a>(self: &mut &'a $($mut)? Self) -> Option<&'a $($mut)? T> {
                let (first, rest) = <[T]>::$split_first(*self)?;
                *self = rest;
                Some(first)
            }

            pub fn $split_off_last<'a>(self: &mut &'a $($mut)? Self) -> Option<&'a $($mut)? T> {
                let (last, rest) = <[T]>::$split_last(*self)?;
                *self = rest;
                Some(last)
            }

            pub fn $split_at(&$($mut)? self, mid: usize) -> (&$($mut)? [T], &$($mut)? [T]) {
                assert!(mid <= self.len(), "mid > len");
                self.$split_at_unchecked(mid)
            }

            pub fn $split_at_checked(&$($mut)? self, mid: usize) -> Option<(&$($mut)? [T], &$($mut)? [T])> {
                if mid <= self.len() { Some(self.$split_at_unchecked(mid)) } else { None }
            }

            pub unsafe fn $split_at_unchecked(&$($mut)? self, mid: usize) -> (&$($mut)? [T], &$($mut)? [T]) {
                (&$($mut)? *part(self, 0, mid), &$($mut)? *part(self, mid, self.len() - mid))
            }

            pub fn $first_chunk<const N: usize>(&$($mut)? self) -> Option<&$($mut)? [T; N]> {
                if self.len() < N { None } else { Some(&$($mut)? *chunk::<T, N>(self, 0)) }
            }

            pub fn $last_chunk<const N: usize>(&$($mut)? self) -> Option<&$($mut)? [T; N]> {
                if self.len() < N { None } else { Some(&$($mut)? *chunk::<T, N>(self, self.len() - N)) }
            }

            pub fn $split_first_chunk<const N: usize>(
                &$($mut)? self,
            ) -> Option<(&$($mut)? [T; N], &$($mut)? [T])> {
                let Some(first) = self.$first_chunk::<N>() else { return None };
                Some((first, &$($mut)? *part(self, N, self.len() - N)))
            }

            pub fn $split_last_chunk<const N: usize>(
                &$($mut)? self,
            ) -> Option<(&$($mut)? [T], &$($mut)? [T; N])> {
                let Some(last) = self.$last_chunk::<N>() else { return None };
                Some((&$($mut)? *part(self, 0, self.len() - N), last))
            }

            pub fn $as_array<const N: usize>(&$($mut)? self) -> Option<&$($mut)? [T; N]> {
                if self.len() == N { Some(&$($mut)? *chunk::<T, N>(self, 0)) } else { None }
            }

            pub fn $as_chunks<const N: usize>(&$($mut)? self) -> (&$($mut)? [[T; N]], &$($mut)? [T]) {
                assert!(N != 0, "chunk size must be non-zero");
                let (whole, rest) = self.$split_at_unchecked(self.len() - self.len() % N);
                (whole.$as_chunks_unchecked::<N>(), rest)
            }

            pub fn $as_rchunks<const N: usize>(&$($mut)? self) -> (&$($mut)? [T], &$($mut)? [[T; N]]) {
                assert!(N != 0, "chunk size must be non-zero");
                let (rest, whole) = self.$split_at_unchecked(self.len() % N);
                (rest, whole.$as_chunks_unchecked::<N>())
            }

            pub unsafe fn $align_to<U>(&$($mut)? self) -> (&$($mut)? [T], &$($mut)? [U], &$($mut)? [T]) {
                let (start, whole, taken) = aligned_part::<T, U>(self);
                let first = intrinsics::offset(self.as_ptr(), start) as *const U;
                let (before, after) = (part(self, 0, start), part(self, start + taken, self.len() - start - taken));
                (&$($mut)? *before, &$($mut)? *intrinsics::slice_from_parts(first, whole), &$($mut)? *after)
            }

            pub unsafe fn $as_chunks_unchecked<const N: usize>(&$($mut)? self) -> &$($mut)? [[T; N]] {
                &$($mut)? *intrinsics::slice_from_parts(self.as_ptr() as *const [T; N], self.len() / N)
            }
        }

        impl<T, const N: usize> [[T; N]] {
            pub fn $as_flattened(&$($mut)? self) -> &$($mut)? [T] {
                if intrinsics::is_zero_sized::<T>() {
                    self.len().checked_mul(N).expect("slice len overflow");
                }
                &$($mut)? *intrinsics::slice_from_parts(self.as_ptr() as *const T, self.len() * N)
            }
        }
    };
}

parts! {
    [] first last split_first split_last
    split_at split_at_checked split_at_unchecked
    first_chunk last_chunk split_first_chunk split_last_chunk
    as_array as_chunks as_rchunks as_chunks_unchecked as_flattened
    split_off_first split_off_last align_to
}

parts! {
    [mut] first_mut last_mut split_first_mut split_last_mut
    split_at_mut split_at_mut_checked split_at_mut_unchecked
    first_chunk_mut last_chunk_mut split_first_chunk_mut split_last_chunk_mut
    as_mut_array as_chunks_mut as_rchunks_mut as_chunks_unchecked_mut as_flattened_mut
    split_off_first_mut split_off_last_mut align_to_mut
}
