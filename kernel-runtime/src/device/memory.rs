//! The memory that the threads of a block share.

use super::device_only;
use crate::Plain;

/// A `T` in the block's memory, the same one for all of its threads.
///
/// Each call in the source is an allocation of its own, and so is each call of a helper that makes one. Put
/// [`sync_threads`](super::sync_threads) between one thread's write and another's read. A read of what no thread
/// has written gives zero, and `Device::checked()` reports it. Panics on the host.
///
/// All bytes must be valid for `T`, as for the elements of a kernel's `&mut [T]`.
#[track_caller]
pub fn shared<T>() -> &'static mut T {
    device_only("shared")
}

/// The block's dynamic shared memory: as many `T` as fit in the launch's `Grid::shared_bytes`.
///
/// All calls give the same memory, with the rules of [`shared`]. It is empty for a `T` of no size. Panics on the host.
#[track_caller]
pub fn shared_slice<T: Plain>() -> &'static mut [T] {
    device_only("shared_slice")
}
