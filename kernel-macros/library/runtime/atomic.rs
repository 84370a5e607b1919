//! Atomic updates.

use super::Plain;
use lang::{Int, Number};

pub use super::order::{Order, Scope};

pub trait Atomic: Plain + Number {
    fn __same_bits(a: Self, b: Self) -> bool;
}

pub trait AtomicInt: Atomic + Int {}

macro_rules! atomic {
    ($($ty:ident $bits:ident $($marker:ident)?;)*) => {$(
        impl Atomic for $ty {
            fn __same_bits(a: $ty, b: $ty) -> bool {
                intrinsics::transmute::<$ty, $bits>(a) == intrinsics::transmute::<$ty, $bits>(b)
            }
        }

        $(impl $marker for $ty {})?
    )*};
}

atomic! {
    u32 u32 AtomicInt; i32 i32 AtomicInt; u64 u64 AtomicInt; i64 i64 AtomicInt;
    usize usize AtomicInt; isize isize AtomicInt; f32 u32; f64 u64;
}

pub fn add<T: Atomic>(place: &mut T, value: T) -> T {
    intrinsics::atomic_add(place as *mut T, value)
}

pub fn min<T: Atomic>(place: &mut T, value: T) -> T {
    intrinsics::atomic_min(place as *mut T, value)
}

pub fn max<T: Atomic>(place: &mut T, value: T) -> T {
    intrinsics::atomic_max(place as *mut T, value)
}

pub fn sub<T: Atomic>(place: &mut T, value: T) -> T {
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
