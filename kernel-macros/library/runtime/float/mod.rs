//! The bound for kernels that work on any float type.

use super::sealed::Sealed;
use super::{Plain, bf16, f16, packed};
use core::cmp::Ordering;
use core::fmt::{Debug, Display};
use core::iter::{Product, Sum};
use core::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Rem, RemAssign, Sub, SubAssign};

/// The body of a method of `f16` or `bf16`: the type's own if `half` has one, and else by way of `f32`.
#[rustfmt::skip]
macro_rules! small_method {
    ($float:ident abs $x:expr) => { $float::copysign($x, $float::ZERO) };
    ($float:ident powi $x:expr, $n:expr) => { $float::from_f32(f32::powi($x.to_f32(), $n)) };
    (f16 mul_add $($x:expr),*) => { f16::from_bits(packed::f16_fma($($x.to_bits()),*)) };
    (bf16 mul_add $($x:expr),*) => { bf16::from_bits(packed::bf16_fma($($x.to_bits()),*)) };
    ($float:ident clamp $($x:expr),*) => { $float::clamp($($x),*) };
    ($float:ident copysign $($x:expr),*) => { $float::copysign($($x),*) };
    ($float:ident is_finite $($x:expr),*) => { $float::is_finite($($x),*) };
    ($float:ident is_infinite $($x:expr),*) => { $float::is_infinite($($x),*) };
    ($float:ident is_nan $($x:expr),*) => { $float::is_nan($($x),*) };
    ($float:ident is_normal $($x:expr),*) => { $float::is_normal($($x),*) };
    ($float:ident is_sign_negative $($x:expr),*) => { $float::is_sign_negative($($x),*) };
    ($float:ident is_sign_positive $($x:expr),*) => { $float::is_sign_positive($($x),*) };
    ($float:ident max $($x:expr),*) => { $float::max($($x),*) };
    ($float:ident min $($x:expr),*) => { $float::min($($x),*) };
    ($float:ident signum $($x:expr),*) => { $float::signum($($x),*) };
    ($float:ident $method:ident $($x:expr),*) => { $float::from_f32(f32::$method($($x.to_f32()),*)) };
}

/// Declares the trait, and implements each listed member with the type's own member of that name.
macro_rules! float {
    (consts: $($constant:ident)*; $(fn $method:ident(self $(, $arg:ident: $ty:ty)*) -> $result:ty;)*) => {
        /// `f16`, `bf16`, `f32` or `f64`, in kernels and on the host. Sealed.
        ///
        /// The two small types compute in `f32` and round the result. Their `mul_add` rounds only once.
        pub trait Float:
            Sealed + Plain + Copy + Default + Debug + Display + PartialOrd + Neg<Output = Self> + Sum + Product
            + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
            + Rem<Output = Self> + AddAssign + SubAssign + MulAssign + DivAssign + RemAssign
        {
            /// Positive zero.
            const ZERO: Self;
            /// One.
            const ONE: Self;
            $(
                #[doc = concat!("As [`f32::", stringify!($constant), "`], for this type.")]
                const $constant: Self;
            )*

            /// The nearest value of this type.
            fn from_f32(value: f32) -> Self;
            /// The nearest value of this type.
            fn from_f64(value: f64) -> Self;
            /// The nearest `f32`.
            fn to_f32(self) -> f32;
            /// The same value as an `f64`.
            fn to_f64(self) -> f64;
            /// As [`f32::total_cmp`].
            fn total_cmp(&self, other: &Self) -> Ordering;
            /// As [`f32::sin_cos`].
            fn sin_cos(self) -> (Self, Self) {
                (self.sin(), self.cos())
            }
            $(
                #[doc = concat!("As [`f32::", stringify!($method), "`].")]
                fn $method(self $(, $arg: $ty)*) -> $result;
            )*
        }

        float!(f32: $($constant)*; $(fn $method(self $(, $arg: $ty)*) -> $result;)*);
        float!(f64: $($constant)*; $(fn $method(self $(, $arg: $ty)*) -> $result;)*);
        float!(small f16: $($constant)*; $(fn $method(self $(, $arg: $ty)*) -> $result;)*);
        float!(small bf16: $($constant)*; $(fn $method(self $(, $arg: $ty)*) -> $result;)*);
    };
    (small $float:ident: $($constant:ident)*; $(fn $method:ident(self $(, $arg:ident: $ty:ty)*) -> $result:ty;)*) => {
        impl Float for $float {
            const ZERO: Self = $float::ZERO;
            const ONE: Self = $float::ONE;
            $(const $constant: Self = $float::$constant;)*

            #[inline] fn from_f32(value: f32) -> Self { $float::from_f32(value) }
            #[inline] fn from_f64(value: f64) -> Self { $float::from_f64(value) }
            #[inline] fn to_f32(self) -> f32 { $float::to_f32(self) }
            #[inline] fn to_f64(self) -> f64 { $float::to_f64(self) }
            #[inline] fn total_cmp(&self, other: &Self) -> Ordering { $float::total_cmp(self, other) }
            $(#[inline] fn $method(self $(, $arg: $ty)*) -> $result { small_method!($float $method self $(, $arg)*) })*
        }
    };
    ($float:ident: $($constant:ident)*; $(fn $method:ident(self $(, $arg:ident: $ty:ty)*) -> $result:ty;)*) => {
        impl Float for $float {
            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;
            $(const $constant: Self = $float::$constant;)*

            #[inline]
            fn from_f32(value: f32) -> Self {
                value as $float
            }

            #[inline]
            fn from_f64(value: f64) -> Self {
                value as $float
            }

            #[inline]
            fn to_f32(self) -> f32 {
                self as f32
            }

            #[inline]
            fn to_f64(self) -> f64 {
                self as f64
            }

            #[inline]
            fn sin_cos(self) -> (Self, Self) {
                $float::sin_cos(self)
            }

            #[inline]
            fn total_cmp(&self, other: &Self) -> Ordering {
                $float::total_cmp(self, other)
            }

            $(
                #[inline]
                fn $method(self $(, $arg: $ty)*) -> $result {
                    $float::$method(self $(, $arg)*)
                }
            )*
        }
    };
}

float! {
    consts: EPSILON INFINITY MAX MIN MIN_POSITIVE NAN NEG_INFINITY;
    fn abs(self) -> Self;
    fn acos(self) -> Self;
    fn acosh(self) -> Self;
    fn asin(self) -> Self;
    fn asinh(self) -> Self;
    fn atan(self) -> Self;
    fn atan2(self, other: Self) -> Self;
    fn atanh(self) -> Self;
    fn cbrt(self) -> Self;
    fn ceil(self) -> Self;
    fn clamp(self, min: Self, max: Self) -> Self;
    fn copysign(self, sign: Self) -> Self;
    fn cos(self) -> Self;
    fn cosh(self) -> Self;
    fn div_euclid(self, rhs: Self) -> Self;
    fn exp(self) -> Self;
    fn exp2(self) -> Self;
    fn exp_m1(self) -> Self;
    fn floor(self) -> Self;
    fn fract(self) -> Self;
    fn hypot(self, other: Self) -> Self;
    fn is_finite(self) -> bool;
    fn is_infinite(self) -> bool;
    fn is_nan(self) -> bool;
    fn is_normal(self) -> bool;
    fn is_sign_negative(self) -> bool;
    fn is_sign_positive(self) -> bool;
    fn ln(self) -> Self;
    fn ln_1p(self) -> Self;
    fn log(self, base: Self) -> Self;
    fn log10(self) -> Self;
    fn log2(self) -> Self;
    fn max(self, other: Self) -> Self;
    fn midpoint(self, other: Self) -> Self;
    fn min(self, other: Self) -> Self;
    fn mul_add(self, a: Self, b: Self) -> Self;
    fn powf(self, n: Self) -> Self;
    fn powi(self, n: i32) -> Self;
    fn recip(self) -> Self;
    fn rem_euclid(self, rhs: Self) -> Self;
    fn round(self) -> Self;
    fn round_ties_even(self) -> Self;
    fn signum(self) -> Self;
    fn sin(self) -> Self;
    fn sinh(self) -> Self;
    fn sqrt(self) -> Self;
    fn tan(self) -> Self;
    fn tanh(self) -> Self;
    fn to_degrees(self) -> Self;
    fn to_radians(self) -> Self;
    fn trunc(self) -> Self;
}
