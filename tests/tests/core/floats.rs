//! The floats' methods and constants, and casts from them.

macro_rules! float {
    ($name:ident, $t:ident, $bits:ident) => {
        cases! {
            // Random bits are mostly huge or tiny, so half of the values are near 1 instead.
            $name(a: $t, b: $t, n: u32) in crate::inputs::numbers(|bits| match $t::from_bits(bits as $bits) {
                value if bits & 2 == 0 && !value.is_nan() => value,
                _ => (bits >> 2) as i16 as $t / 64.0,
            }), {
                use core::$t::consts::*;
                use kernel_runtime::Float;

                fn generic<T: Float>(a: T, b: T) -> (T, T, T, bool) {
                    let mut sum = [a, b, T::ONE].into_iter().sum::<T>();
                    sum %= T::from_f32(0.75);
                    (sum, (a / b).abs().sqrt().mul_add(a, -b), T::from_f64(a.to_f64()).max(T::EPSILON), a < b)
                }
            } =>
            (a.floor(), a.ceil(), a.trunc(), a.fract());
            (a.round(), a.round_ties_even(), (a + 0.5).round(), $t::next_down(0.5).round());
            (a.abs(), a.signum(), a.copysign(b), a.recip());
            (a.sqrt(), a.mul_add(b, n as $t), a.to_degrees(), a.to_radians());
            (a % b, a.div_euclid(b), a.rem_euclid(b), a.midpoint(b));
            (a.powi(n as i32), a.powi(-(n as i32)));
            // Rust leaves open which zero is the lesser.
            (a.min(b) + 0.0, a.max(b) + 0.0);
            (n as $t).clamp(a, b);
            a.clamp(-1.0, 2.5);
            (a.is_nan(), a.is_infinite(), a.is_finite(), a.classify() as u8);
            (a.is_normal(), a.is_subnormal(), a.is_sign_negative(), a.is_sign_positive());
            (a.next_up(), a.next_down(), a.total_cmp(&b), a.partial_cmp(&b));
            (a.to_bits(), a.to_be_bytes(), a.to_le_bytes(), a.to_ne_bytes());
            $t::from_be_bytes(a.to_le_bytes());
            $t::from_le_bytes(a.to_le_bytes());
            $t::from_ne_bytes(a.to_be_bytes());
            (a as i128, a as u128, (a * 1e25) as i128, (a * 1e25) as u128);
            (&a + b, a - &b, &a * &b, -&a);
            ([a, b].iter().sum::<$t>(), [a, b].iter().product::<$t>(), [a; 0].iter().sum::<$t>());
            generic(a, b);
            [$t::EPSILON, $t::MIN, $t::MAX, $t::MIN_POSITIVE, $t::INFINITY, $t::NEG_INFINITY, core::$t::MAX];
            ($t::NAN.to_bits(), $t::RADIX, $t::DIGITS, $t::MANTISSA_DIGITS);
            [$t::MIN_EXP, $t::MAX_EXP, $t::MIN_10_EXP, $t::MAX_10_EXP];
            [PI, TAU, FRAC_PI_2, FRAC_PI_3, FRAC_PI_4, FRAC_PI_6, FRAC_PI_8, FRAC_1_PI, FRAC_2_PI, FRAC_2_SQRT_PI];
            [SQRT_2, FRAC_1_SQRT_2, E, LOG2_E, LOG2_10, LOG10_E, LOG10_2, LN_2, LN_10];
            newer!([EULER_GAMMA, GOLDEN_RATIO]);
        }
    };
}

float!(of_f32, f32, u32);
float!(of_f64, f64, u64);
