//! Every operator and cast, on every scalar type.

use crate::prelude::*;

macro_rules! integers {
    ($($module:ident: $int:ty),*) => {$(
        mod $module {
            use crate::prelude::*;

            same_as_host! {
                operators($int, $int) -> [$int; 16];
                division($int, $int) -> [$int; 2];
                casts($int, bool) -> [f64; 10];
            }

            #[device]
            fn operators(a: $int, b: $int) -> [$int; 16] {
                let mut c = a;
                c += b;
                c *= 3;
                c -= a;
                c ^= 21;
                c <<= 2;
                c |= b;
                c >>= 1u8;
                c &= !4;
                c /= 3;
                c %= 101;
                let order = [a < b, a <= b, a == b, a != b, a >= b, a > b];
                let order = order.iter().fold(0, |bits, &holds| bits << 1 | holds as $int);
                let by_reference = &a + b;
                [
                    a + b, a - b, a * b, a & b, a | b, a ^ b, !a, a << b, a >> b,
                    a << (b as i8), a >> (b as u64), a / 7, a % 8, by_reference, order, c,
                ]
            }

            #[device]
            fn division(a: $int, b: $int) -> [$int; 2] {
                if a.checked_div(b).is_some() { [a / b, a % b] } else { [0; 2] }
            }

            #[device]
            #[allow(clippy::unnecessary_cast, reason = "each type is also cast to itself")]
            fn casts(a: $int, flag: bool) -> [f64; 10] {
                [
                    a as i8 as f64, a as u8 as f64, a as i16 as f64, a as u32 as f64,
                    (a as i64 >> 20) as f64, (a as u128 >> 90) as f64, (a as usize % 1000) as f64,
                    a as f32 as f64, a as f64, flag as $int as f64,
                ]
            }
        }
    )*};
}

integers! {
    of_i8: i8, of_i16: i16, of_i32: i32, of_i64: i64, of_i128: i128, of_isize: isize,
    of_u8: u8, of_u16: u16, of_u32: u32, of_u64: u64, of_u128: u128, of_usize: usize
}

macro_rules! floats {
    ($($module:ident: $float:ty),*) => {$(
        mod $module {
            use crate::prelude::*;

            same_as_host! {
                operators($float, $float) -> [$float; 10];
                comparisons($float, $float) -> [bool; 7];
                casts_saturate($float, bool) -> [i128; 12];
            }

            #[device]
            fn operators(a: $float, b: $float) -> [$float; 10] {
                let mut c = a;
                c += b;
                c *= 0.3;
                c -= a;
                c /= 7.0;
                c %= 2.5;
                // Adding zero hides which zero `min` picks, which Rust leaves open.
                [a + b, a - b, a * b, a / b, a % b, -a, a / 3.0, a.min(b) + 0.0, a.max(b) + 0.0, c]
            }

            #[device]
            #[allow(clippy::neg_cmp_op_on_partial_ord, reason = "it differs from `>=` for NaN")]
            fn comparisons(a: $float, b: $float) -> [bool; 7] {
                [a < b, a <= b, a == b, a != b, a >= b, a > b, !(a < b)]
            }

            #[device]
            fn casts_saturate(a: $float, negate: bool) -> [i128; 12] {
                let a = if negate { -a } else { a };
                [
                    a as i8 as i128, a as u8 as i128, a as i16 as i128, a as u16 as i128,
                    a as i32 as i128, a as u32 as i128, a as i64 as i128, a as u64 as i128,
                    a as isize as i128, a as usize as i128, a as i128, a as u128 as i128,
                ]
            }
        }
    )*};
}

floats!(of_f32: f32, of_f64: f64);

same_as_host! {
    negation_wraps(i8, i64) -> [i64; 2];
    floats_change_width(f64, f32) -> [f64; 2];
    logic(bool, bool) -> [bool; 8];
    precedence(i32, i32) -> [i32; 4];
    literals(u8, bool) -> [i128; 9];
    characters(u8, bool) -> [u32; 3];
}

#[device]
fn negation_wraps(a: i8, b: i64) -> [i64; 2] {
    [(-a).into(), -b]
}

#[device]
fn floats_change_width(a: f64, b: f32) -> [f64; 2] {
    [a as f32 as f64, b as f64 * 0.1]
}

#[device]
fn logic(a: bool, b: bool) -> [bool; 8] {
    let mut c = a;
    c ^= b;
    c |= !a;
    c &= b;
    [a & b, a | b, a ^ b, a == b, a.lt(&b), a && !b, !a || b, c]
}

#[device]
#[allow(clippy::precedence, reason = "it is the subject")]
fn precedence(a: i32, b: i32) -> [i32; 4] {
    [a + b * 3 - a / 5, a << 1 + 2 & b | 1 ^ a, -a as u8 as i32 * 2, a - b - 1 - -a]
}

#[device]
#[allow(clippy::excessive_precision, reason = "the last digit decides the rounding")]
fn literals(a: u8, _: bool) -> [i128; 9] {
    [
        0xff_u8 as i128,
        0o17 + 0b1010 + 1_000,
        -128i8 as i128,
        -170_141_183_460_469_231_731_687_303_715_884_105_728,
        (a ^ b'\n').into(),
        b"abc"[a as usize % 3].into(),
        // Just above halfway between two `f32`s. By way of `f64` it would round down.
        1.000_000_059_604_644_775_390_625_1_f32.to_bits().into(),
        2f64.to_bits().into(),
        1e-45f32.to_bits().into(),
    ]
}

#[device]
fn characters(a: u8, accent: bool) -> [u32; 3] {
    let letter = if accent { 'é' } else { a as char };
    let class = match letter {
        'a'..='z' | 'A'..='Z' => 1,
        ' ' => 2,
        _ => 0,
    };
    [letter as u32, class, (letter > '\u{7f}') as u32]
}

#[test]
fn a_float_remainder_is_exact_beside_each_multiple() -> Result<()> {
    #[kernel(T = [f32, f64], fast_math)]
    fn remainders<T: Float>(divisors: &[T], x: &mut [T]) {
        for i in grid_stride(x.len()) {
            x[i] %= divisors[i];
        }
    }
    macro_rules! check {
        ($ty:ty) => {
            let (mut divisors, mut x) = (Vec::new(), Vec::new());
            for divisor in [1.0 as $ty, 0.1, -3.0, 1.9999999, 6.3, 1.1e-18, 9e17, 1e-38, 1e30] {
                for times in [1.0, 2.0, 3.0, -7.0, 1000.0, 262_143.0, 262_144.0, 3e7] {
                    let near = divisor * times;
                    x.extend([near.next_down(), near, near.next_up()]);
                    divisors.extend([divisor; 3]);
                }
            }
            let dev = test_device();
            let mut got = dev.upload(&x)?;
            remainders::<$ty>::launch(&dev, x.len(), &dev.upload(&divisors)?, &mut got)?;
            for ((got, x), divisor) in got.to_vec()?.into_iter().zip(x).zip(divisors) {
                assert_eq!(got.to_bits(), (x % divisor).to_bits(), "{x} % {divisor}");
            }
        };
    }
    check!(f32);
    check!(f64);
    Ok(())
}
