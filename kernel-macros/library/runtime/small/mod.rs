//! Pairs of 16-bit floats, and floats of 8 bits. All of them work on every GPU and on the host.
#![allow(non_camel_case_types)]

use super::{bf16, f16, packed, target};
use core::cmp::Ordering;
use core::ops::{Add, AddAssign, Mul, MulAssign, Neg, Sub, SubAssign};

macro_rules! operator {
    ($pair:ident: $name:ident $method:ident $assign:ident $assign_method:ident |$a:ident, $b:ident| $bits:expr) => {
        impl $name for $pair {
            type Output = $pair;

            fn $method(self, rhs: $pair) -> $pair {
                let ($a, $b) = (self.0, rhs.0);
                $pair($bits)
            }
        }

        impl $assign for $pair {
            fn $assign_method(&mut self, rhs: $pair) {
                *self = $name::$method(*self, rhs);
            }
        }
    };
}

macro_rules! pair {
    ($pair:ident: $float:ident, $mul_add:ident) => {
        /// Two 16-bit floats in one word, the low one first in memory. Arithmetic works on both at once, and
        /// gives the same bits as on each alone.
        #[derive(Clone, Copy, Debug, Default)]
        #[repr(transparent)]
        pub struct $pair(u32);

        impl $pair {
            /// The pair of these two.
            pub const fn new(low: $float, high: $float) -> $pair {
                $pair(low.to_bits() as u32 | (high.to_bits() as u32) << 16)
            }

            /// `value` twice.
            pub const fn splat(value: $float) -> $pair {
                $pair::new(value, value)
            }

            /// The first of the two.
            pub const fn low(self) -> $float {
                $float::from_bits(self.0 as u16)
            }

            /// The second of the two.
            pub const fn high(self) -> $float {
                $float::from_bits((self.0 >> 16) as u16)
            }

            /// The pair with these bits.
            pub const fn from_bits(bits: u32) -> $pair {
                $pair(bits)
            }

            /// The bits of both.
            pub const fn to_bits(self) -> u32 {
                self.0
            }

            /// `self * a + b`, rounded once.
            pub fn mul_add(self, a: $pair, b: $pair) -> $pair {
                $pair(packed::$mul_add(self.0, a.0, b.0))
            }
        }

        impl PartialEq for $pair {
            fn eq(&self, other: &$pair) -> bool {
                self.low() == other.low() && self.high() == other.high()
            }
        }

        impl Neg for $pair {
            type Output = $pair;

            fn neg(self) -> $pair {
                $pair(self.0 ^ 0x8000_8000)
            }
        }
    };
}

pair!(f16x2: f16, f16_mul_add);
pair!(bf16x2: bf16, bf16_mul_add);

const ONES: bf16x2 = bf16x2::splat(bf16::ONE);
const NEG_ONES: bf16x2 = bf16x2::splat(bf16::NEG_ONE);
const NEG_ZEROS: bf16x2 = bf16x2::splat(bf16::NEG_ZERO);

operator!(f16x2: Add add AddAssign add_assign |a, b| packed::f16_add(a, b));
operator!(f16x2: Sub sub SubAssign sub_assign |a, b| packed::f16_sub(a, b));
operator!(f16x2: Mul mul MulAssign mul_assign |a, b| packed::f16_mul(a, b));
operator!(bf16x2: Add add AddAssign add_assign |a, b| packed::bf16_mul_add(b, ONES.0, a));
operator!(bf16x2: Sub sub SubAssign sub_assign |a, b| packed::bf16_mul_add(b, NEG_ONES.0, a));
operator!(bf16x2: Mul mul MulAssign mul_assign |a, b| packed::bf16_mul_add(a, b, NEG_ZEROS.0));

/// The byte for the finite value nearest to `value`, in a format with `fraction` bits and this `bias`.
fn narrow(value: f32, fraction: u32, bias: u32, largest: u32) -> u8 {
    let size = value.abs();
    // Adding this power of two leaves just the bits that the format keeps, rounded, at the end of the sum.
    let exponent = (size.to_bits() >> 23).clamp(128 - bias, 129 + bias);
    let ruler = f32::from_bits((exponent + 23 - fraction) << 23);
    let steps = (size + ruler).to_bits() - ruler.to_bits();
    let code = (steps + ((exponent + bias - 128) << fraction)).min(largest);
    if value.is_nan() { 0x7f } else { (code | value.to_bits() >> 31 << 7) as u8 }
}

macro_rules! byte {
    ($(#[$doc:meta])* $float:ident: $fraction:tt bits, bias $bias:tt, largest $largest:tt, $native:ident;
     |$bits:ident| $widen:expr) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default)]
        #[repr(transparent)]
        pub struct $float(u8);

        impl $float {
            /// The largest finite value.
            pub const MAX: $float = $float($largest);
            /// The smallest finite value.
            pub const MIN: $float = $float(0x80 | $largest);
            /// Zero.
            pub const ZERO: $float = $float(0);
            /// One.
            pub const ONE: $float = $float($bias << $fraction);
            /// Not a number.
            pub const NAN: $float = $float(0x7f);

            /// The nearest finite value, with ties to even. NaN stays NaN.
            pub fn from_f32(value: f32) -> $float {
                if target::at_least(89) {
                    $float(packed::$native(value) as u8)
                } else {
                    $float(narrow(value, $fraction, $bias, $largest))
                }
            }

            /// The same value as an `f32`.
            pub fn to_f32(self) -> f32 {
                let $bits = self.0 as u16;
                $widen
            }

            /// The value with these bits.
            pub const fn from_bits(bits: u8) -> $float {
                $float(bits)
            }

            /// The bits of this value.
            pub const fn to_bits(self) -> u8 {
                self.0
            }

            /// Whether it is not a number.
            pub fn is_nan(self) -> bool {
                self.to_f32().is_nan()
            }
        }

        impl PartialEq for $float {
            fn eq(&self, other: &$float) -> bool {
                self.to_f32() == other.to_f32()
            }
        }

        impl PartialOrd for $float {
            fn partial_cmp(&self, other: &$float) -> Option<Ordering> {
                self.to_f32().partial_cmp(&other.to_f32())
            }
        }

        impl Neg for $float {
            type Output = $float;

            fn neg(self) -> $float {
                $float(self.0 ^ 0x80)
            }
        }

        impl From<$float> for f32 {
            fn from(value: $float) -> f32 {
                value.to_f32()
            }
        }

        impl From<$float> for f64 {
            fn from(value: $float) -> f64 {
                f64::from(value.to_f32())
            }
        }
    };
}

byte! {
    /// A float for storage, with 4 bits of exponent and 3 of fraction. It reaches 448, and has no infinity.
    f8e4m3: 3 bits, bias 7, largest 0x7e, e4m3_from_f32;
    |bits| {
        let scaled = f16::from_bits((bits & 0x80) << 8 | (bits & 0x7f) << 7);
        if bits & 0x7f == 0x7f { f32::NAN } else { scaled.to_f32() * 256.0 }
    }
}

byte! {
    /// A float for storage, with 5 bits of exponent and 2 of fraction: the high byte of an `f16`.
    f8e5m2: 2 bits, bias 15, largest 0x7b, e5m2_from_f32;
    |bits| f16::from_bits(bits << 8).to_f32()
}
