//! The operators and casts that are more than one intrinsic.

use lang::{Int, Real, Unsigned};

pub fn div<T: Int>(a: T, b: T) -> T {
    assert!(b != 0, "attempt to divide by zero");
    if T::SIGNED {
        assert!((a != T::MIN) | (b != !0), "attempt to divide with overflow");
    }
    intrinsics::div(a, b)
}

pub fn rem<T: Int>(a: T, b: T) -> T {
    assert!(b != 0, "attempt to calculate the remainder with a divisor of zero");
    if T::SIGNED {
        assert!((a != T::MIN) | (b != !0), "attempt to calculate the remainder with overflow");
    }
    intrinsics::rem(a, b)
}

/// It stays exact under `fma` and `fast_math`.
pub fn float_rem<T: Real>(a: T, b: T) -> T {
    let (x, y) = (intrinsics::abs(a), intrinsics::abs(b));
    if x < y {
        return a;
    }
    // For a moderate divisor, a small quotient is off by at most one. With the right one, the fused product is exact.
    let guess = intrinsics::trunc(x * (1.0 / y));
    if guess < 262_144.0 && y > 1e-18 && y < 1e18 {
        let rest = intrinsics::mul_add(-guess, y, x);
        let lowered = intrinsics::select(rest < 0.0, guess - 1.0, guess);
        let quotient = intrinsics::select(rest >= y, guess + 1.0, lowered);
        return T::from_bits(intrinsics::mul_add(-quotient, y, x).to_bits() | (a.to_bits() & T::SIGN_BIT));
    }
    if !(x <= T::MAX && y > 0.0) {
        return T::NAN;
    }
    let rest = magnitude_rem(x.to_bits(), y.to_bits(), T::FRACTION_BITS);
    T::from_bits(rest | (a.to_bits() & T::SIGN_BIT))
}

/// Long division, on the bits of two finite floats with `a >= b > 0`.
fn magnitude_rem<B: Unsigned>(a: B, b: B, fraction_bits: u32) -> B {
    let (mut rest, mut exponent) = unpack(a, fraction_bits);
    let (divisor, last) = unpack(b, fraction_bits);
    loop {
        if rest >= divisor {
            rest -= divisor;
        }
        if exponent == last {
            break;
        }
        rest <<= 1u32;
        exponent -= 1;
    }
    if rest == 0 {
        return 0;
    }
    let shift = intrinsics::leading_zeros(rest) - (B::BITS - 1 - fraction_bits);
    rest <<= shift;
    exponent -= shift as i32;
    if exponent > 0 {
        // The leading one carries into the exponent.
        (((exponent - 1) as B) << fraction_bits) + rest
    } else {
        rest >> (1 - exponent) as u32
    }
}

/// The significand with its leading one in place, and the biased exponent, which is below 1 for a subnormal.
fn unpack<B: Unsigned>(bits: B, fraction_bits: u32) -> (B, i32) {
    let leading = B::ONE << fraction_bits;
    if bits >= leading {
        return ((bits & (leading - 1)) | leading, (bits >> fraction_bits) as i32);
    }
    let shift = intrinsics::leading_zeros(bits) - (B::BITS - 1 - fraction_bits);
    (bits << shift, 1 - shift as i32)
}

pub fn wide_to_float<T: Int, F: Real>(value: T) -> F {
    let negative = value < 0;
    let magnitude = if negative { 0 - value as u128 } else { value as u128 };
    let shift = 64 - intrinsics::leading_zeros((magnitude >> 64u32) as u64);
    let top = (magnitude >> shift) as u64;
    // The lowest bit stands for all that were shifted out, so that there is one rounding.
    let inexact = ((top as u128) << shift) != magnitude;
    let scale = f64::from_bits(((1023 + shift) as u64) << 52u32);
    let result = (top | inexact as u64) as F * scale as F;
    if negative { -result } else { result }
}

pub fn float_to_wide<F: Real, T: Int>(value: F) -> T {
    let value = value as f64;
    if value != value || (value < 0.0 && !T::SIGNED) {
        return 0;
    }
    let bits = value.to_bits();
    let exponent = ((bits >> 52u32) & 0x7ff) as i32 - 1023;
    if exponent >= 128 - T::SIGNED as i32 {
        return if value < 0.0 { T::MIN } else { T::MAX };
    }
    let magnitude = if exponent < 64 {
        intrinsics::abs(value) as u64 as T
    } else {
        (((bits & 0xf_ffff_ffff_ffff) | 0x10_0000_0000_0000) as T) << (exponent - 52) as u32
    };
    if value < 0.0 { 0 - magnitude } else { magnitude }
}

/// The high half of a product of 128-bit integers, from four of 64 bits.
pub fn wide_high_product<T: Int>(a: T, b: T) -> T {
    let (a0, a1) = (a as u64 as u128, a as u128 >> 64u32);
    let (b0, b1) = (b as u64 as u128, b as u128 >> 64u32);
    let first = a1 * b0 + ((a0 * b0) >> 64u32);
    let second = a0 * b1 + first as u64 as u128;
    let mut high = (a1 * b1 + (first >> 64u32) + (second >> 64u32)) as T;
    // Read as unsigned, a negative factor is 2^128 too large.
    if a < 0 {
        high -= b;
    }
    if b < 0 {
        high -= a;
    }
    high
}
