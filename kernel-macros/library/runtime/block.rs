//! Reductions and scans over a block.
//!
//! Each warp scans its lanes, and the first warp scans their totals. The totals are written before the first
//! barrier and read before the second, and the results one barrier later. So a call in a loop needs no third.

use super::{Plain, warp};
use core::ops::Add;

fn threads() -> u32 {
    intrinsics::block_dim_x() * intrinsics::block_dim_y() * intrinsics::block_dim_z()
}

fn own_warp() -> u32 {
    let row = intrinsics::thread_idx_z() * intrinsics::block_dim_y() + intrinsics::thread_idx_y();
    intrinsics::same_in_warp((row * intrinsics::block_dim_x() + intrinsics::thread_idx_x()) >> 5u32)
}

fn last_warp() -> u32 {
    (threads() - 1) >> 5u32
}

/// The entry of a warp, of which a block has at most 32.
fn entry<T>(table: *mut [T; 32], warp: u32) -> *mut T {
    intrinsics::offset(table as *const T, warp as usize)
}

/// The scan of this thread's warp, and a table of the block's scan at the end of each warp.
fn scan_warps<T: Plain>(value: T, op: &impl Fn(T, T) -> T) -> (T, *mut [T; 32]) {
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

pub fn reduce<T: Plain>(value: T, op: impl Fn(T, T) -> T) -> T {
    *entry(scan_warps(value, &op).1, last_warp())
}

pub fn sum<T: Plain + Add<Output = T>>(value: T) -> T {
    reduce(value, |a: T, b: T| a + b)
}

pub fn inclusive_scan<T: Plain>(value: T, op: impl Fn(T, T) -> T) -> T {
    let ((scanned, results), own) = (scan_warps(value, &op), own_warp());
    if own == 0 { scanned } else { op(*entry(results, own - 1), scanned) }
}

pub fn exclusive_scan<T: Plain>(value: T, first: T, op: impl Fn(T, T) -> T) -> T {
    let ((scanned, results), own) = (scan_warps(value, &op), own_warp());
    let below = warp::from_below(scanned, 1);
    let start = if own == 0 { first } else { op(first, *entry(results, own - 1)) };
    if intrinsics::lane() == 0 { start } else { op(start, below) }
}

pub(super) fn sync_all() {
    intrinsics::full_barrier();
}
