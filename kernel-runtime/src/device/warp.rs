//! Exchanges between the 32 threads, or lanes, of a warp.
//!
//! Every lane that is still running must reach a call together: lanes that wait at different calls, or at a barrier,
//! are a fault. A lane that has returned, or that the block does not have, adds nothing to a vote, sum or scan, and a
//! shuffle from it gives zero, or the lane's own value if zero may be invalid. `Device::checked()` reports that.
//!
//! A value can be of any type without references, cells or a destructor.
//!
//! An `op` must be associative, and gets the values of lower lanes on its left. The functions that end in `_in`
//! split the warp into groups: each lane passes the mask of its own group, as [`match_any`] gives it, and a lane
//! that wants no part passes 0. All of them panic on the host.

use super::atomic::AtomicInt;
use super::device_only;
use std::ops::Add;

/// This thread's position in its warp, below 32.
#[track_caller]
pub fn lane() -> usize {
    device_only("warp::lane")
}

/// Waits for the running lanes. What each wrote to memory before, all see after.
#[track_caller]
pub fn sync() {
    device_only("warp::sync")
}

/// The `value` of lane `lane % 32`.
#[track_caller]
pub fn shuffle<T>(value: T, lane: usize) -> T {
    let _ = (value, lane);
    device_only("warp::shuffle")
}

/// In a kernel, the library's cheaper form for a lane that must be running.
pub(crate) use shuffle as from_lane;

/// The `value` of lane `lane() ^ (mask % 32)`.
#[track_caller]
pub fn shuffle_xor<T>(value: T, mask: usize) -> T {
    let _ = (value, mask);
    device_only("warp::shuffle_xor")
}

/// The `value` of lane `lane() - delta % 32`, or this lane's own if that is below 0.
#[track_caller]
pub fn shuffle_up<T>(value: T, delta: usize) -> T {
    let _ = (value, delta);
    device_only("warp::shuffle_up")
}

/// The `value` of lane `lane() + delta % 32`, or this lane's own if that is above 31.
#[track_caller]
pub fn shuffle_down<T>(value: T, delta: usize) -> T {
    let _ = (value, delta);
    device_only("warp::shuffle_down")
}

/// A bit for each running lane whose `vote` is true, with lane 0 the lowest.
#[track_caller]
pub fn ballot(vote: bool) -> u32 {
    let _ = vote;
    device_only("warp::ballot")
}

/// Whether any running lane's `vote` is true.
#[track_caller]
pub fn any(vote: bool) -> bool {
    let _ = vote;
    device_only("warp::any")
}

/// Whether every running lane's `vote` is true.
#[track_caller]
pub fn all(vote: bool) -> bool {
    let _ = vote;
    device_only("warp::all")
}

/// A bit for each running lane that has the same `value`, an integer of 32 or 64 bits.
#[track_caller]
pub fn match_any<T: AtomicInt>(value: T) -> u32 {
    let _ = value;
    device_only("warp::match_any")
}

/// Whether all running lanes have the same `value`, an integer of 32 or 64 bits.
#[track_caller]
pub fn match_all<T: AtomicInt>(value: T) -> bool {
    let _ = value;
    device_only("warp::match_all")
}

/// The sum of the running lanes' values. Each gets the same bits.
#[track_caller]
pub fn sum<T: Add<Output = T>>(value: T) -> T {
    let _ = value;
    device_only("warp::sum")
}

/// The running lanes' values, combined with `op`. Each gets the result.
#[track_caller]
pub fn reduce<T>(value: T, op: impl Fn(T, T) -> T) -> T {
    let _ = (value, op);
    device_only("warp::reduce")
}

/// The values of the running lanes up to and including this one, combined with `op`.
#[track_caller]
pub fn inclusive_scan<T>(value: T, op: impl Fn(T, T) -> T) -> T {
    let _ = (value, op);
    device_only("warp::inclusive_scan")
}

/// `first` and the values of the running lanes below this one, combined with `op`.
#[track_caller]
pub fn exclusive_scan<T>(value: T, first: T, op: impl Fn(T, T) -> T) -> T {
    let _ = (value, first, op);
    device_only("warp::exclusive_scan")
}

/// As [`sum`], within the group `mask`.
#[track_caller]
pub fn sum_in<T: Add<Output = T>>(mask: u32, value: T) -> T {
    let _ = (mask, value);
    device_only("warp::sum_in")
}

/// As [`reduce`], within the group `mask`.
#[track_caller]
pub fn reduce_in<T>(mask: u32, value: T, op: impl Fn(T, T) -> T) -> T {
    let _ = (mask, value, op);
    device_only("warp::reduce_in")
}

/// As [`inclusive_scan`], within the group `mask`.
#[track_caller]
pub fn inclusive_scan_in<T>(mask: u32, value: T, op: impl Fn(T, T) -> T) -> T {
    let _ = (mask, value, op);
    device_only("warp::inclusive_scan_in")
}
