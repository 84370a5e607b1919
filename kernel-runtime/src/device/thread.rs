//! Where a thread is in its launch, and how it waits for its block.

use super::device_only;
use super::sealed::Sealed;

/// A position or an extent in three dimensions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Dim3 {
    /// The dimension that varies fastest, and the only one of a one-dimensional launch.
    pub x: usize,
    /// The second dimension.
    pub y: usize,
    /// The third dimension.
    pub z: usize,
}

/// This thread's position in its block. Panics on the host.
#[track_caller]
pub fn thread_idx() -> Dim3 {
    device_only("thread_idx")
}

/// This block's position in the grid. Panics on the host.
#[track_caller]
pub fn block_idx() -> Dim3 {
    device_only("block_idx")
}

/// The size of a block, in threads. Panics on the host.
#[track_caller]
pub fn block_dim() -> Dim3 {
    device_only("block_dim")
}

/// The size of the grid, in blocks. Panics on the host.
#[track_caller]
pub fn grid_dim() -> Dim3 {
    device_only("grid_dim")
}

/// This thread's position in the grid: `block_idx() * block_dim() + thread_idx()` in each dimension.
///
/// A launch may have more threads than were asked for, so compare it with the size of your data. Panics on
/// the host.
#[track_caller]
pub fn global_idx() -> Dim3 {
    device_only("global_idx")
}

/// Iterates over this thread's share of `0..n`.
///
/// Together the threads of a launch visit each index once, whatever the grid's size and shape. Which thread
/// gets which index is the compiler's choice, but is the same for equal `n` throughout a launch. A kernel that may
/// leave the iterator before its end gets all the threads that its launch asks for. Panics on the host.
#[track_caller]
pub fn grid_stride(n: usize) -> GridStride {
    let _ = n;
    device_only("grid_stride")
}

/// The iterator that [`grid_stride`] gives.
#[derive(Clone, Debug)]
#[must_use = "iterators do nothing unless consumed"]
pub struct GridStride(());

impl Iterator for GridStride {
    type Item = usize;

    fn next(&mut self) -> Option<usize> {
        device_only("grid_stride")
    }
}

/// Waits until each thread of the block has got here or returned. Afterwards each sees what the others wrote
/// before.
///
/// Calling it under a condition that depends on the thread is a compile error, which [`assume_uniform`]
/// overrules. Panics on the host.
#[track_caller]
pub fn sync_threads() {
    device_only("sync_threads")
}

/// Gives `value` back, with your promise that it is the same for all threads of a block, so that it may decide
/// whether they reach [`sync_threads`].
///
/// If the promise is false, the barrier orders nothing, which makes data races, and a warp that it splits is a fault.
pub fn assume_uniform<T: Uniform>(value: T) -> T {
    value
}

/// What [`assume_uniform`] takes: integers, floats and `bool`. Sealed.
pub trait Uniform: Copy + Sealed {}

macro_rules! uniform {
    ($($ty:ty)*) => {$(impl Uniform for $ty {})*};
}

uniform!(bool u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64);
