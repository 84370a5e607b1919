//! The floats' exact methods.

use core::cmp::Ordering;
use core::num::FpCategory;
use lang::{Int, Real, Unsigned};

macro_rules! intrinsic_methods {
    ($($name:ident($($arg:ident),*))*) => {$(
        pub fn $name(self $(, $arg: T)*) -> T {
            intrinsics::$name(self $(, $arg)*)
        }
    )*};
}

macro_rules! byte_order {
    ($($to:ident $from:ident: $reorder:path;)*) => {$(
        pub fn $to(self) -> T::Bytes {
            intrinsics::transmute::<T::Bits, T::Bytes>($reorder(self.to_bits()))
        }

        pub fn $from(bytes: T::Bytes) -> T {
            T::from_bits($reorder(intrinsics::transmute::<T::Bytes, T::Bits>(bytes)))
        }
    )*};
}

/// An integer that rises with the float of these bits.
fn rank<B: Unsigned>(bits: B, sign: B) -> B {
    if bits >= sign { !bits } else { bits | sign }
}

/// The bits of the next float above the one with these, which is not a NaN or +∞.
fn successor<B: Unsigned>(bits: B, sign: B) -> B {
    if bits > sign { bits - 1 } else { (bits & !sign) + 1 }
}

impl<T: Real> T {
    intrinsic_methods!(abs() ceil() floor() trunc() round_ties_even() sqrt() min(other) max(other) mul_add(a, b));

    byte_order! {
        to_le_bytes from_le_bytes: core::convert::identity;
        to_ne_bytes from_ne_bytes: core::convert::identity;
        to_be_bytes from_be_bytes: intrinsics::swap_bytes;
    }

    pub fn to_bits(self) -> T::Bits {
        intrinsics::bitcast::<T, T::Bits>(self)
    }

    pub fn from_bits(bits: T::Bits) -> T {
        intrinsics::bitcast::<T::Bits, T>(bits)
    }

    pub unsafe fn to_int_unchecked<I: Int>(self) -> I {
        self as I
    }

    pub fn round(self) -> T {
        let whole = intrinsics::trunc(self);
        if intrinsics::abs(self - whole) >= 0.5 { whole + T::ONE.copysign(self) } else { whole }
    }

    pub fn fract(self) -> T {
        self - intrinsics::trunc(self)
    }

    pub fn copysign(self, sign: T) -> T {
        T::from_bits((self.to_bits() & !T::SIGN_BIT) | (sign.to_bits() & T::SIGN_BIT))
    }

    pub fn signum(self) -> T {
        if self != self { T::NAN } else { T::ONE.copysign(self) }
    }

    pub fn recip(self) -> T {
        T::ONE / self
    }

    pub fn to_degrees(self) -> T {
        self * T::DEGREES_PER_RADIAN
    }

    pub fn to_radians(self) -> T {
        self * T::RADIANS_PER_DEGREE
    }

    pub fn div_euclid(self, rhs: T) -> T {
        let quotient = intrinsics::trunc(self / rhs);
        if !(self % rhs < 0.0) {
            quotient
        } else if rhs > 0.0 {
            quotient - 1.0
        } else {
            quotient + 1.0
        }
    }

    pub fn rem_euclid(self, rhs: T) -> T {
        let rest = self % rhs;
        if rest < 0.0 { rest + intrinsics::abs(rhs) } else { rest }
    }

    /// Multiplies in the order that Rust does on Linux, so that the roundings are the same.
    pub fn powi(self, n: i32) -> T {
        let mut exponent = n.unsigned_abs();
        let mut square = self;
        let mut result = T::ONE;
        let mut step = || {
            if exponent & 1 == 1 {
                result *= square;
            }
            square *= square;
            exponent >>= 1u32;
            exponent != 0
        };
        // Without a loop, the code around it can take several elements at a time.
        if intrinsics::is_literal(n) && n.unsigned_abs() < 32 {
            let _ = step() && step() && step() && step() && step();
        } else {
            while step() {}
        }
        if n < 0 { T::ONE / result } else { result }
    }

    pub fn midpoint(self, other: T) -> T {
        let sum = self + other;
        if intrinsics::abs(sum) <= T::MAX { sum * 0.5 } else { self * 0.5 + other * 0.5 }
    }

    pub fn clamp(self, min: T, max: T) -> T {
        assert!(min <= max, "min > max, or either was NaN. min = {:?}, max = {:?}", min, max);
        let raised = intrinsics::select(self < min, min, self);
        intrinsics::select(raised > max, max, raised)
    }

    pub fn is_nan(self) -> bool {
        self != self
    }

    pub fn is_infinite(self) -> bool {
        intrinsics::abs(self) > T::MAX
    }

    pub fn is_finite(self) -> bool {
        intrinsics::abs(self) <= T::MAX
    }

    pub fn is_subnormal(self) -> bool {
        self != 0.0 && intrinsics::abs(self) < T::MIN_POSITIVE
    }

    pub fn is_normal(self) -> bool {
        self.is_finite() && intrinsics::abs(self) >= T::MIN_POSITIVE
    }

    pub fn classify(self) -> FpCategory {
        if self.is_nan() {
            FpCategory::Nan
        } else if self.is_infinite() {
            FpCategory::Infinite
        } else if self == 0.0 {
            FpCategory::Zero
        } else if self.is_subnormal() {
            FpCategory::Subnormal
        } else {
            FpCategory::Normal
        }
    }

    pub fn is_sign_negative(self) -> bool {
        self.to_bits() >= T::SIGN_BIT
    }

    pub fn is_sign_positive(self) -> bool {
        self.to_bits() < T::SIGN_BIT
    }

    pub fn next_up(self) -> T {
        if self <= T::MAX { T::from_bits(successor(self.to_bits(), T::SIGN_BIT)) } else { self }
    }

    pub fn next_down(self) -> T {
        if self != self { self } else { -(-self).next_up() }
    }

    pub fn total_cmp(&self, other: &T) -> Ordering {
        let (a, b) = (T::to_bits(*self), T::to_bits(*other));
        Ord::cmp(&rank(a, T::SIGN_BIT), &rank(b, T::SIGN_BIT))
    }
}
