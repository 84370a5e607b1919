//! Sums, reductions, scans and sorts over all threads of a block, whatever its size and shape.
//!
//! Every thread of the block must make the call. It is a compile error under a condition that depends on the
//! thread, or after a `return` that does, unless [`assume_uniform`](super::assume_uniform) wraps that condition.
//!
//! Threads count along x, then y, then z. An `op` must be associative, and gets the values of earlier threads on
//! its left. Each call acts as [`sync_threads`](super::sync_threads), and takes shared memory for up to 64 values,
//! or a sort for as many as it orders.
//! All of them panic on the host.

use super::device_only;
use std::cmp::Ordering;
use std::ops::Add;

/// The sum of all threads' values. Each gets the same bits.
#[track_caller]
pub fn sum<T: Add<Output = T>>(value: T) -> T {
    let _ = value;
    device_only("block::sum")
}

/// All threads' values, combined with `op`. Each gets the result, so a condition on it may guard a barrier.
#[track_caller]
pub fn reduce<T>(value: T, op: impl Fn(T, T) -> T) -> T {
    let _ = (value, op);
    device_only("block::reduce")
}

/// The values of the threads up to and including this one, combined with `op`.
#[track_caller]
pub fn inclusive_scan<T>(value: T, op: impl Fn(T, T) -> T) -> T {
    let _ = (value, op);
    device_only("block::inclusive_scan")
}

/// `first` and the values of the threads before this one, combined with `op`.
#[track_caller]
pub fn exclusive_scan<T>(value: T, first: T, op: impl Fn(T, T) -> T) -> T {
    let _ = (value, first, op);
    device_only("block::exclusive_scan")
}

/// Sorts an array in shared memory or in a buffer, stably. All threads pass the same.
#[track_caller]
pub fn sort_by<T: Copy, const N: usize>(values: &mut [T; N], compare: impl Fn(&T, &T) -> Ordering) {
    let _ = (values, compare);
    device_only("block::sort_by")
}

/// As [`sort_by`], but leaves the `k` greatest at the start, from the greatest down. The rest are unspecified.
#[track_caller]
pub fn top_k_by<T: Copy, const N: usize>(
    values: &mut [T; N],
    k: usize,
    compare: impl Fn(&T, &T) -> Ordering,
) {
    let _ = (values, k, compare);
    device_only("block::top_k_by")
}

/// A barrier before which no thread may have returned, for work that is shared out among all of them.
#[track_caller]
pub(super) fn sync_all() {
    device_only("blas::block")
}
