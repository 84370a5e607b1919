//! The parts of Rust's `core` that work on a GPU.

pub mod any;
pub mod arch;
pub mod array;
pub mod borrow;
pub mod cell;
pub mod char;
pub mod cmp;
pub mod convert;
pub mod ffi;
pub mod hash;
pub mod hint;
pub mod iter;
pub mod marker;
pub mod mem;
pub mod num;
pub mod ops;
pub mod option;
pub mod ptr;
pub mod result;
pub mod slice;
mod text;
mod tuple;

pub mod os {
    pub use core::ffi as raw;
}

pub mod prelude {
    pub use core::clone::Clone;
    pub use core::cmp::{Eq, Ord, PartialEq, PartialOrd};
    pub use core::convert::{AsMut, AsRef, From, Into, TryFrom, TryInto};
    pub use core::default::Default;
    pub use core::iter::{
        DoubleEndedIterator, ExactSizeIterator, Extend, FromIterator, IntoIterator, Iterator,
    };
    pub use core::marker::{Copy, Send, Sized, Sync};
    pub use core::mem::{align_of, drop, size_of, size_of_val};
    pub use core::ops::{Drop, Fn, FnMut, FnOnce};
    pub use core::option::Option;
    pub use core::option::Option::{None, Some};
    pub use core::result::Result;
    pub use core::result::Result::{Err, Ok};
}

pub mod clone {
    pub trait Clone {
        fn clone(&self) -> Self;

        fn clone_from(&mut self, source: &Self) {
            *self = Clone::clone(source);
        }
    }
}

pub mod default {
    use lang::Number;

    pub trait Default {
        fn default() -> Self;
    }

    impl<T: Number> Default for T {
        fn default() -> T {
            T::ZERO
        }
    }

    impl Default for bool {
        fn default() -> bool {
            false
        }
    }
}

pub mod fmt {
    pub trait Debug {}

    pub trait Display {}
}

macro_rules! int_modules {
    ($($ty:ident)*) => {$(
        pub mod $ty {
            pub const MIN: $ty = <$ty>::MIN;
            pub const MAX: $ty = <$ty>::MAX;
        }
    )*};
}

int_modules!(i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);

macro_rules! float_modules {
    ($($ty:ident)*) => {$(
        pub mod $ty {
            pub const RADIX: u32 = <$ty>::RADIX;
            pub const MANTISSA_DIGITS: u32 = <$ty>::MANTISSA_DIGITS;
            pub const DIGITS: u32 = <$ty>::DIGITS;
            pub const EPSILON: $ty = <$ty>::EPSILON;
            pub const MIN: $ty = <$ty>::MIN;
            pub const MIN_POSITIVE: $ty = <$ty>::MIN_POSITIVE;
            pub const MAX: $ty = <$ty>::MAX;
            pub const MIN_EXP: i32 = <$ty>::MIN_EXP;
            pub const MAX_EXP: i32 = <$ty>::MAX_EXP;
            pub const MIN_10_EXP: i32 = <$ty>::MIN_10_EXP;
            pub const MAX_10_EXP: i32 = <$ty>::MAX_10_EXP;
            pub const NAN: $ty = <$ty>::NAN;
            pub const INFINITY: $ty = <$ty>::INFINITY;
            pub const NEG_INFINITY: $ty = <$ty>::NEG_INFINITY;

            pub mod consts {
                pub const PI: $ty = 3.14159265358979323846264;
                pub const TAU: $ty = 6.28318530717958647692529;
                pub const FRAC_PI_2: $ty = 1.57079632679489661923132;
                pub const FRAC_PI_3: $ty = 1.04719755119659774615421;
                pub const FRAC_PI_4: $ty = 0.785398163397448309615661;
                pub const FRAC_PI_6: $ty = 0.523598775598298873077107;
                pub const FRAC_PI_8: $ty = 0.392699081698724154807830;
                pub const FRAC_1_PI: $ty = 0.318309886183790671537768;
                pub const FRAC_2_PI: $ty = 0.636619772367581343075535;
                pub const FRAC_2_SQRT_PI: $ty = 1.12837916709551257389616;
                pub const SQRT_2: $ty = 1.41421356237309504880169;
                pub const FRAC_1_SQRT_2: $ty = 0.707106781186547524400844;
                pub const E: $ty = 2.71828182845904523536029;
                pub const LOG2_E: $ty = 1.44269504088896340735992;
                pub const LOG2_10: $ty = 3.32192809488736234787032;
                pub const LOG10_E: $ty = 0.434294481903251827651129;
                pub const LOG10_2: $ty = 0.301029995663981195213739;
                pub const LN_2: $ty = 0.693147180559945309417232;
                pub const LN_10: $ty = 2.30258509299404568401799;
                pub const EULER_GAMMA: $ty = 0.577215664901532860606512;
                pub const GOLDEN_RATIO: $ty = 1.61803398874989484820459;
            }
        }
    )*};
}

float_modules!(f32 f64);
