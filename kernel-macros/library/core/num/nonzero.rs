//! Integers that are not zero.

use core::convert::identity;
use core::num::TryFromIntError;
use core::ops::{Div, DivAssign, Rem, RemAssign};
use lang::{Int, Signed, Unsigned};

/// Methods of the number inside. `$arg` passes as `$value`, and `$wrap` is applied to the result.
macro_rules! forward {
    ($($name:ident($($arg:ident: $ty:ty = $value:expr)?) -> $result:ty = $wrap:path;)*) => {$(
        pub fn $name(self $(, $arg: $ty)?) -> $result {
            $wrap(self.0.$name($($value)?))
        }
    )*};
}

fn checked<T>(value: Option<T>) -> Option<NonZero<T>> {
    value.map(NonZero)
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NonZero<T>(T);

impl<T: Int> NonZero<T> {
    pub const BITS: u32 = T::BITS;
    pub const MIN: Self = NonZero(if T::SIGNED { T::MIN } else { T::ONE });
    pub const MAX: Self = NonZero(T::MAX);

    pub fn new(value: T) -> Option<Self> {
        if value == 0 { None } else { Some(NonZero(value)) }
    }

    pub unsafe fn new_unchecked(value: T) -> Self {
        NonZero(value)
    }

    pub fn get(self) -> T {
        self.0
    }

    forward! {
        leading_zeros() -> u32 = identity;
        trailing_zeros() -> u32 = identity;
        count_ones() -> NonZero<u32> = NonZero;
        checked_mul(rhs: Self = rhs.0) -> Option<Self> = checked;
        checked_pow(exponent: u32 = exponent) -> Option<Self> = checked;
        saturating_mul(rhs: Self = rhs.0) -> Self = NonZero;
        saturating_pow(exponent: u32 = exponent) -> Self = NonZero;
    }
}

impl<T: Unsigned> NonZero<T> {
    forward! {
        ilog2() -> u32 = identity;
        ilog10() -> u32 = identity;
        is_power_of_two() -> bool = identity;
        isqrt() -> Self = NonZero;
        midpoint(rhs: Self = rhs.0) -> Self = NonZero;
        div_ceil(rhs: Self = rhs.0) -> Self = NonZero;
        checked_add(rhs: T = rhs) -> Option<Self> = checked;
        checked_next_power_of_two() -> Option<Self> = checked;
        saturating_add(rhs: T = rhs) -> Self = NonZero;
        cast_signed() -> NonZero<T::AsSigned> = NonZero;
    }
}

impl<T: Signed> NonZero<T> {
    forward! {
        is_positive() -> bool = identity;
        is_negative() -> bool = identity;
        abs() -> Self = NonZero;
        checked_abs() -> Option<Self> = checked;
        checked_neg() -> Option<Self> = checked;
        saturating_abs() -> Self = NonZero;
        saturating_neg() -> Self = NonZero;
        wrapping_abs() -> Self = NonZero;
        wrapping_neg() -> Self = NonZero;
        unsigned_abs() -> NonZero<T::AsUnsigned> = NonZero;
        cast_unsigned() -> NonZero<T::AsUnsigned> = NonZero;
    }
}

impl<T: Signed> core::ops::Neg for NonZero<T> {
    type Output = Self;

    fn neg(self) -> Self {
        NonZero::new_unchecked(-self.get())
    }
}

impl<T: Int> From<NonZero<T>> for T {
    fn from(value: NonZero<T>) -> T {
        value.0
    }
}

impl<T: Int> TryFrom<T> for NonZero<T> {
    type Error = TryFromIntError;

    fn try_from(value: T) -> Result<Self, TryFromIntError> {
        NonZero::new(value).ok_or(TryFromIntError(()))
    }
}

macro_rules! divisions {
    ($($name:ident $method:ident $assign:ident $assign_method:ident;)*) => {$(
        impl<T: Unsigned> $name<NonZero<T>> for T {
            type Output = T;

            fn $method(self, rhs: NonZero<T>) -> T {
                intrinsics::$method(self, rhs.0)
            }
        }

        impl<T: Unsigned> $assign<NonZero<T>> for T {
            fn $assign_method(&mut self, rhs: NonZero<T>) {
                *self = intrinsics::$method(*self, rhs.0);
            }
        }
    )*};
}

divisions! {
    Div div DivAssign div_assign;
    Rem rem RemAssign rem_assign;
}

pub type NonZeroU8 = NonZero<u8>;
pub type NonZeroU16 = NonZero<u16>;
pub type NonZeroU32 = NonZero<u32>;
pub type NonZeroU64 = NonZero<u64>;
pub type NonZeroU128 = NonZero<u128>;
pub type NonZeroUsize = NonZero<usize>;
pub type NonZeroI8 = NonZero<i8>;
pub type NonZeroI16 = NonZero<i16>;
pub type NonZeroI32 = NonZero<i32>;
pub type NonZeroI64 = NonZero<i64>;
pub type NonZeroI128 = NonZero<i128>;
pub type NonZeroIsize = NonZero<isize>;
