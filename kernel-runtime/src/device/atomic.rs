//! Updates to memory that no other thread can come between.
//!
//! They work on buffers and shared memory, and are plain operations on a local. They are relaxed: they do not
//! order other accesses, unless [`ordered`] or [`fence`] asks for that. Where a GPU lacks an instruction, they
//! loop on a compare-and-swap. For a pair, each half is atomic by itself. All of them panic on the host.

use super::device_only;
use super::sealed::Sealed;
use crate::Plain;

pub use super::order::{Order, Scope};

/// The integers and floats of 32 and 64 bits, the floats of 16, and pairs of those. Sealed.
pub trait Atomic: Plain + Copy + Sealed {}

/// The integers of 32 and 64 bits. Sealed.
pub trait AtomicInt: Atomic {}

macro_rules! implement {
    ($name:ident for $($ty:ty)*) => {$(impl $name for $ty {})*};
}

implement!(Atomic for u32 u64 usize i32 i64 isize f32 f64 crate::f16 crate::bf16 crate::f16x2 crate::bf16x2);
implement!(AtomicInt for u32 u64 usize i32 i64 isize);

/// Adds `value` to `place`, and gives the old value. Integers wrap.
#[track_caller]
pub fn add<T: Atomic>(place: &mut T, value: T) -> T {
    let _ = (place, value);
    device_only("atomic::add")
}

/// Keeps the lesser of `place` and `value`, and gives the old value. Floats skip NaN, and put -0 below +0.
#[track_caller]
pub fn min<T: Atomic>(place: &mut T, value: T) -> T {
    let _ = (place, value);
    device_only("atomic::min")
}

/// Keeps the greater of `place` and `value`, and gives the old value. Floats skip NaN, and put -0 below +0.
#[track_caller]
pub fn max<T: Atomic>(place: &mut T, value: T) -> T {
    let _ = (place, value);
    device_only("atomic::max")
}

/// Subtracts `value` from `place`, and gives the old value. Integers wrap.
#[track_caller]
pub fn sub<T: Atomic>(place: &mut T, value: T) -> T {
    let _ = (place, value);
    device_only("atomic::sub")
}

/// Does `*place &= value`, and gives the old value.
#[track_caller]
pub fn and<T: AtomicInt>(place: &mut T, value: T) -> T {
    let _ = (place, value);
    device_only("atomic::and")
}

/// Does `*place |= value`, and gives the old value.
#[track_caller]
pub fn or<T: AtomicInt>(place: &mut T, value: T) -> T {
    let _ = (place, value);
    device_only("atomic::or")
}

/// Does `*place ^= value`, and gives the old value.
#[track_caller]
pub fn xor<T: AtomicInt>(place: &mut T, value: T) -> T {
    let _ = (place, value);
    device_only("atomic::xor")
}

/// Stores `value`, and gives the old value.
#[track_caller]
pub fn exchange<T: Atomic>(place: &mut T, value: T) -> T {
    let _ = (place, value);
    device_only("atomic::exchange")
}

/// Stores `new` if `place` has the same bits as `current`, and gives the old value either way.
#[track_caller]
pub fn compare_exchange<T: Atomic>(place: &mut T, current: T, new: T) -> T {
    let _ = (place, current, new);
    device_only("atomic::compare_exchange")
}

/// Reads `place` anew each time, so that a loop can wait for another thread's store.
#[track_caller]
pub fn load<T: Atomic>(place: &T) -> T {
    let _ = place;
    device_only("atomic::load")
}

/// Stores `value` where other threads' [`load`] will see it.
#[track_caller]
pub fn store<T: Atomic>(place: &mut T, value: T) {
    let _ = (place, value);
    device_only("atomic::store")
}

/// Replaces `place` with what `change` makes of it, and gives the old value. `change` runs again each time
/// that another thread gets there first.
#[track_caller]
pub fn update<T: Atomic>(place: &mut T, change: impl FnMut(T) -> T) -> T {
    let _ = (place, change);
    device_only("atomic::update")
}

/// Orders this thread's accesses, as [`std::sync::atomic::fence`] does. `Relaxed` does nothing.
#[track_caller]
pub fn fence(order: Order, scope: Scope) {
    let _ = (order, scope);
    device_only("atomic::fence")
}

/// Runs an atomic `operation` between the fences that give it this `order`.
///
/// ```
/// # use kernel_runtime::prelude::*;
/// #[kernel]
/// fn publish(data: &mut [f32], ready: &mut [u32]) {
///     use atomic::{Order, Scope};
///     data[0] = 1.5;
///     atomic::ordered(Order::Release, Scope::Device, || atomic::store(&mut ready[0], 1));
/// }
/// ```
#[track_caller]
pub fn ordered<R>(order: Order, scope: Scope, operation: impl FnOnce() -> R) -> R {
    let _ = (order, scope, operation);
    device_only("atomic::ordered")
}
