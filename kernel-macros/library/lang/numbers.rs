//! The traits that let one function serve all integers or all floats, and the constants of those types.

pub trait Number: Copy {
    const ZERO: Self;
    const ONE: Self;
    /// What adding leaves unchanged. For floats that is -0, since -0 + 0 is 0.
    const EMPTY_SUM: Self;
}

pub trait Int: Number {
    type AsSigned: Signed;
    type AsUnsigned: Unsigned;
    type Bytes;
    const MIN: Self;
    const MAX: Self;
    const BITS: u32;
    const SIGNED: bool;

    /// The high half of the full product.
    fn high_product(a: Self, b: Self) -> Self;
}

pub trait Signed: Int {}

pub trait Unsigned: Int {}

pub trait Real: Number {
    type Bits: Unsigned;
    type Bytes;
    /// How many bits of the significand are stored.
    const FRACTION_BITS: u32;
    const SIGN_BIT: Self::Bits;
    const MAX: Self;
    const MIN_POSITIVE: Self;
    const INFINITY: Self;
    const NAN: Self;
    const DEGREES_PER_RADIAN: Self;
    const RADIANS_PER_DEGREE: Self;
}

macro_rules! int {
    ($ty:ident: $kind:ident, $signed:tt, $as_signed:ident, $as_unsigned:ident, $bits:tt, $bytes:tt,
     $min:expr, $max:expr, $high:path) => {
        impl $ty {
            pub const MIN: $ty = $min;
            pub const MAX: $ty = $max;
            pub const BITS: u32 = $bits;
        }

        impl Number for $ty {
            const ZERO: $ty = 0;
            const ONE: $ty = 1;
            const EMPTY_SUM: $ty = 0;
        }

        impl Int for $ty {
            type AsSigned = $as_signed;
            type AsUnsigned = $as_unsigned;
            type Bytes = [u8; $bytes];
            const MIN: $ty = $min;
            const MAX: $ty = $max;
            const BITS: u32 = $bits;
            const SIGNED: bool = $signed;

            fn high_product(a: $ty, b: $ty) -> $ty {
                $high(a, b)
            }
        }

        impl $kind for $ty {}
    };
}

macro_rules! ints {
    ($($signed:ident $unsigned:ident: $bits:tt, $bytes:tt, $min:expr, $max:expr, $top:expr, $high:path;)*) => {$(
        int!($signed: Signed, true, $signed, $unsigned, $bits, $bytes, $min, $max, $high);
        int!($unsigned: Unsigned, false, $signed, $unsigned, $bits, $bytes, 0, $top, $high);
    )*};
}

ints! {
    i8 u8: 8, 1, -0x80, 0x7f, 0xff, intrinsics::mul_high;
    i16 u16: 16, 2, -0x8000, 0x7fff, 0xffff, intrinsics::mul_high;
    i32 u32: 32, 4, -0x8000_0000, 0x7fff_ffff, 0xffff_ffff, intrinsics::mul_high;
    i64 u64: 64, 8, -0x8000_0000_0000_0000, 0x7fff_ffff_ffff_ffff, 0xffff_ffff_ffff_ffff, intrinsics::mul_high;
    isize usize: 64, 8, -0x8000_0000_0000_0000, 0x7fff_ffff_ffff_ffff, 0xffff_ffff_ffff_ffff, intrinsics::mul_high;
    i128 u128: 128, 16, 1 << 127, !(1 << 127), !0, lang::arithmetic::wide_high_product;
}

macro_rules! real {
    ($ty:ident: $bits:ident, $bytes:tt, $fraction:tt, $sign:tt, $max:tt, $min_positive:tt;
     $($name:ident: $kind:ident = $value:expr;)*) => {
        impl $ty {
            pub const RADIX: u32 = 2;
            pub const MANTISSA_DIGITS: u32 = $fraction + 1;
            pub const MIN: $ty = -$max;
            pub const MAX: $ty = $max;
            pub const MIN_POSITIVE: $ty = $min_positive;
            pub const INFINITY: $ty = 1.0 / 0.0;
            pub const NEG_INFINITY: $ty = -1.0 / 0.0;
            // Arithmetic does not promise a NaN's sign.
            pub const NAN: $ty = intrinsics::bitcast::<$bits, $ty>($sign - (1 << ($fraction - 1)));
            $(pub const $name: $kind = $value;)*
        }

        impl Number for $ty {
            const ZERO: $ty = 0.0;
            const ONE: $ty = 1.0;
            const EMPTY_SUM: $ty = -0.0;
        }

        impl Real for $ty {
            type Bits = $bits;
            type Bytes = [u8; $bytes];
            const FRACTION_BITS: u32 = $fraction;
            const SIGN_BIT: $bits = $sign;
            const MAX: $ty = $max;
            const MIN_POSITIVE: $ty = $min_positive;
            const INFINITY: $ty = $ty::INFINITY;
            const NAN: $ty = $ty::NAN;
            const DEGREES_PER_RADIAN: $ty = 57.295779513082320876798;
            const RADIANS_PER_DEGREE: $ty = 0.017453292519943295769237;
        }
    };
}

real! {
    f32: u32, 4, 23, 0x8000_0000, 3.4028235e38, 1.1754944e-38;
    EPSILON: f32 = 1.1920929e-7;
    DIGITS: u32 = 6;
    MIN_EXP: i32 = -125;
    MAX_EXP: i32 = 128;
    MIN_10_EXP: i32 = -37;
    MAX_10_EXP: i32 = 38;
}

real! {
    f64: u64, 8, 52, 0x8000_0000_0000_0000, 1.7976931348623157e308, 2.2250738585072014e-308;
    EPSILON: f64 = 2.220446049250313e-16;
    DIGITS: u32 = 15;
    MIN_EXP: i32 = -1021;
    MAX_EXP: i32 = 1024;
    MIN_10_EXP: i32 = -307;
    MAX_10_EXP: i32 = 308;
}
