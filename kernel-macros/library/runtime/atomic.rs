//! Atomic updates.

use super::Plain;
use lang::{Int, Number, Real};

pub use super::order::{Order, Scope};

// rustc has checked the width, against the host's traits.
pub trait Atomic: Plain + Copy {
    fn __same_bits(a: Self, b: Self) -> bool;
}

pub trait AtomicInt: Atomic {}

impl<T: Int> Atomic for T {
    fn __same_bits(a: T, b: T) -> bool {
        a == b
    }
}

impl<T: Real> Atomic for T {
    fn __same_bits(a: T, b: T) -> bool {
        a.to_bits() == b.to_bits()
    }
}

impl<T: Int> AtomicInt for T {}

pub fn add<T: Atomic>(place: &mut T, value: T) -> T {
    intrinsics::atomic_add(place as *mut T, value)
}

pub fn min<T: Atomic>(place: &mut T, value: T) -> T {
    intrinsics::atomic_min(place as *mut T, value)
}

pub fn max<T: Atomic>(place: &mut T, value: T) -> T {
    intrinsics::atomic_max(place as *mut T, value)
}

pub fn sub<T: Number>(place: &mut T, value: T) -> T {
    intrinsics::atomic_add(place as *mut T, -value)
}

pub fn and<T: AtomicInt>(place: &mut T, value: T) -> T {
    intrinsics::atomic_and(place as *mut T, value)
}

pub fn or<T: AtomicInt>(place: &mut T, value: T) -> T {
    intrinsics::atomic_or(place as *mut T, value)
}

pub fn xor<T: AtomicInt>(place: &mut T, value: T) -> T {
    intrinsics::atomic_xor(place as *mut T, value)
}

pub fn exchange<T: Atomic>(place: &mut T, value: T) -> T {
    intrinsics::atomic_exchange(place as *mut T, value)
}

pub fn compare_exchange<T: Atomic>(place: &mut T, current: T, new: T) -> T {
    intrinsics::atomic_compare_exchange(place as *mut T, current, new)
}

pub fn load<T: Atomic>(place: &T) -> T {
    intrinsics::atomic_load(place as *const T)
}

pub fn store<T: Atomic>(place: &mut T, value: T) {
    intrinsics::atomic_store(place as *mut T, value);
}

pub fn update<T: Atomic>(place: &mut T, mut change: impl FnMut(T) -> T) -> T {
    let mut old = load(place);
    loop {
        let seen = compare_exchange(place, old, change(old));
        if T::__same_bits(seen, old) {
            return old;
        }
        old = seen;
    }
}

pub fn fence(order: Order, scope: Scope) {
    match (order, scope) {
        (Order::Relaxed, _) => {}
        (Order::SeqCst, Scope::Block) => intrinsics::total_fence_block(),
        (Order::SeqCst, Scope::Device) => intrinsics::total_fence_device(),
        (_, Scope::Block) => intrinsics::fence_block(),
        (_, Scope::Device) => intrinsics::fence_device(),
    }
}

pub fn ordered<R>(order: Order, scope: Scope, operation: impl FnOnce() -> R) -> R {
    if order != Order::Acquire {
        fence(order, scope);
    }
    let result = operation();
    if order != Order::Relaxed && order != Order::Release {
        fence(Order::Acquire, scope);
    }
    result
}
