//! Reductions, scans and sorts over a block.
//!
//! Each warp scans its lanes, and the first warp scans their totals. The totals are written before the first
//! barrier and read before the second, and the results one barrier later. So a call in a loop needs no third.

use super::warp;
use core::cmp::Ordering;
use core::ops::Add;

fn threads() -> u32 {
    intrinsics::block_dim_x() * intrinsics::block_dim_y() * intrinsics::block_dim_z()
}

fn own_thread() -> u32 {
    let row = intrinsics::thread_idx_z() * intrinsics::block_dim_y() + intrinsics::thread_idx_y();
    row * intrinsics::block_dim_x() + intrinsics::thread_idx_x()
}

fn own_warp() -> u32 {
    intrinsics::same_in_warp(own_thread() >> 5u32)
}

fn last_warp() -> u32 {
    (threads() - 1) >> 5u32
}

/// The entry of a warp, of which a block has at most 32.
fn entry<T>(table: *mut [T; 32], warp: u32) -> *mut T {
    intrinsics::offset(table as *const T, warp as usize)
}

/// The scan of this thread's warp, and a table of the block's scan at the end of each warp.
fn scan_warps<T>(value: T, op: &impl Fn(T, T) -> T) -> (T, *mut [T; 32]) {
    let (totals, results) = (intrinsics::scratch::<[T; 32]>(), intrinsics::scratch::<[T; 32]>());
    let (own, last, lane) = (own_warp(), last_warp(), intrinsics::lane());
    let scanned = warp::scan_first(32, value, op);
    if lane == intrinsics::min(threads() - 1 - own * 32, 31) {
        *entry(totals, own) = scanned;
    }
    intrinsics::full_barrier();
    if own == 0 {
        let result = warp::scan_first(last + 1, *entry(totals, intrinsics::min(lane, last)), op);
        *entry(results, lane) = result;
    }
    intrinsics::barrier();
    (scanned, results)
}

pub fn reduce<T>(value: T, op: impl Fn(T, T) -> T) -> T {
    *entry(scan_warps(value, &op).1, last_warp())
}

pub fn sum<T: Add<Output = T>>(value: T) -> T {
    reduce(value, |a: T, b: T| a + b)
}

pub fn inclusive_scan<T>(value: T, op: impl Fn(T, T) -> T) -> T {
    let ((scanned, results), own) = (scan_warps(value, &op), own_warp());
    if own == 0 { scanned } else { op(*entry(results, own - 1), scanned) }
}

pub fn exclusive_scan<T>(value: T, first: T, op: impl Fn(T, T) -> T) -> T {
    let ((scanned, results), own) = (scan_warps(value, &op), own_warp());
    let below = warp::from_below(scanned, 1);
    let start = if own == 0 { first } else { op(first, *entry(results, own - 1)) };
    if intrinsics::lane() == 0 { start } else { op(start, below) }
}

pub fn sort_by<T: Copy, const N: usize>(values: &mut [T; N], compare: impl Fn(&T, &T) -> Ordering) {
    sort_first(values, N, |a: &T, b: &T| compare(a, b) == Ordering::Less);
}

pub fn top_k_by<T: Copy, const N: usize>(
    values: &mut [T; N],
    k: usize,
    compare: impl Fn(&T, &T) -> Ordering,
) {
    assert!(k <= N, "cannot take {} of {} values", k, N);
    sort_first(values, k, |a: &T, b: &T| compare(a, b) == Ordering::Greater);
}

/// Merges runs of 1, 2, 4 and so on, and keeps the first `keep` values of each. A value's place is that in its own run
/// plus the number of values in the other that go before it: the 5 in `[2 5] [3 4]` goes to 1 + 2.
fn sort_first<T: Copy, const N: usize>(values: &mut [T; N], keep: usize, precedes: impl Fn(&T, &T) -> bool) {
    assert!(
        !intrinsics::is_local(values.as_ptr()),
        "a block cannot sort a local, of which each thread has its own"
    );
    let (merged, mut run) = (super::shared::<[T; N]>(), 1usize);
    let own = || (own_thread() as usize..N).step_by(threads() as usize);
    intrinsics::full_barrier();
    while run < N {
        for at in own().filter(|at| at & (run - 1) < keep) {
            let (value, other) = (values[at], ((at & !(run - 1)) ^ run).min(N));
            let goes_first = |it: &T| if other < at { !precedes(&value, it) } else { precedes(it, &value) };
            let place =
                (at & (run - 1)) + values[other..(other + run.min(keep)).min(N)].partition_point(goes_first);
            if place < keep {
                merged[(at & !(2 * run - 1)) + place] = value;
            }
        }
        intrinsics::barrier();
        run *= 2;
        own().filter(|at| at & (run - 1) < keep).for_each(|at| values[at] = merged[at]);
        intrinsics::barrier();
    }
}

pub(super) fn sync_all() {
    intrinsics::full_barrier();
}
