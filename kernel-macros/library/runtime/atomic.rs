//! Atomic updates.

use super::{Plain, bf16, bf16x2, f16, f16x2};
use intrinsics::transmute;
use lang::{Int, Number};

pub use super::order::{Order, Scope};

pub trait Atomic: Plain + Copy {
    /// What the intrinsics move.
    type __Moved: Number;

    fn __same_bits(a: Self, b: Self) -> bool;
    fn __add(place: &mut Self, value: Self) -> Self;
    fn __min(place: &mut Self, value: Self) -> Self;
    fn __max(place: &mut Self, value: Self) -> Self;
    fn __negated(self) -> Self;
}

pub trait AtomicInt: Atomic + Int {}

macro_rules! numbers {
    ($($ty:ident $bits:ident $($marker:ident)?;)*) => {$(
        impl Atomic for $ty {
            type __Moved = $ty;

            fn __same_bits(a: $ty, b: $ty) -> bool {
                intrinsics::transmute::<$ty, $bits>(a) == intrinsics::transmute::<$ty, $bits>(b)
            }

            fn __add(place: &mut $ty, value: $ty) -> $ty {
                intrinsics::atomic_add(place as *mut $ty, value)
            }

            fn __min(place: &mut $ty, value: $ty) -> $ty {
                intrinsics::atomic_min(place as *mut $ty, value)
            }

            fn __max(place: &mut $ty, value: $ty) -> $ty {
                intrinsics::atomic_max(place as *mut $ty, value)
            }

            fn __negated(self) -> $ty {
                -self
            }
        }

        $(impl $marker for $ty {})?
    )*};
}

numbers! {
    u32 u32 AtomicInt; i32 i32 AtomicInt; u64 u64 AtomicInt; i64 i64 AtomicInt;
    usize usize AtomicInt; isize isize AtomicInt; f32 u32; f64 u64;
}

/// `$each` applies an operation on `f32`s to each half of two values.
macro_rules! halves {
    ($($ty:ident $bits:ident, $add:ident from $sm:literal, |$a:ident, $b:ident, $op:ident| $each:expr;)*) => {$(
        impl Atomic for $ty {
            type __Moved = $bits;

            fn __same_bits(a: $ty, b: $ty) -> bool {
                a.to_bits() == b.to_bits()
            }

            fn __add(place: &mut $ty, value: $ty) -> $ty {
                if intrinsics::target_at_least($sm) && !intrinsics::is_local(place as *const $ty) {
                    $ty::from_bits(intrinsics::$add(moved(place), value.to_bits()))
                } else {
                    update(place, |old| old + value)
                }
            }

            fn __min(place: &mut $ty, $b: $ty) -> $ty {
                let $op = intrinsics::min::<f32>;
                update(place, |$a| $each)
            }

            fn __max(place: &mut $ty, $b: $ty) -> $ty {
                let $op = intrinsics::max::<f32>;
                update(place, |$a| $each)
            }

            fn __negated(self) -> $ty {
                -self
            }
        }
    )*};
}

macro_rules! through_f32 {
    ($float:ident, $op:ident, $a:expr, $b:expr) => {
        $float::from_f32($op($a.to_f32(), $b.to_f32()))
    };
}

halves! {
    f16 u16, atomic_f16_add from 70, |a, b, op| through_f32!(f16, op, a, b);
    bf16 u16, atomic_bf16_add from 90, |a, b, op| through_f32!(bf16, op, a, b);
    f16x2 u32, atomic_f16_add from 70,
    |a, b, op| f16x2::new(through_f32!(f16, op, a.low(), b.low()), through_f32!(f16, op, a.high(), b.high()));
    bf16x2 u32, atomic_bf16_add from 90,
    |a, b, op| bf16x2::new(through_f32!(bf16, op, a.low(), b.low()), through_f32!(bf16, op, a.high(), b.high()));
}

pub(super) fn moved<T: Atomic>(place: &T) -> *mut T::__Moved {
    place as *const T as *mut T::__Moved
}

pub fn add<T: Atomic>(place: &mut T, value: T) -> T {
    T::__add(place, value)
}

pub fn min<T: Atomic>(place: &mut T, value: T) -> T {
    T::__min(place, value)
}

pub fn max<T: Atomic>(place: &mut T, value: T) -> T {
    T::__max(place, value)
}

pub fn sub<T: Atomic>(place: &mut T, value: T) -> T {
    T::__add(place, value.__negated())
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
    if const { intrinsics::size_of::<T>() == 2 } {
        update(place, |_| value)
    } else {
        transmute(intrinsics::atomic_exchange(moved(place), transmute(value)))
    }
}

pub fn compare_exchange<T: Atomic>(place: &mut T, current: T, new: T) -> T {
    transmute(intrinsics::atomic_compare_exchange(moved(place), transmute(current), transmute(new)))
}

pub fn load<T: Atomic>(place: &T) -> T {
    transmute(intrinsics::atomic_load(moved(place) as *const T::__Moved))
}

pub fn store<T: Atomic>(place: &mut T, value: T) {
    intrinsics::atomic_store(moved(place), transmute(value));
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
