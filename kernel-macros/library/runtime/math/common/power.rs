//! Powers and roots.

use super::exponential::{NORMAL, finish_exp, rounded_exp_parts};
use super::logarithm::ln_pair;
use super::pair::{product, times};
use super::scaling::{exponent_of, nearest, power_of_two, scale_normal};
use super::{BIAS, DOUBLE, F, fma, hardware, recip, split_exponent};

pub fn powf(x: F, y: F) -> F {
    let log = times(ln_pair(x.abs()), y);
    let (m, n) = rounded_exp_parts(log);
    if (x > 0.0) & (log.hi.abs() < NORMAL) {
        scale_normal(m, n)
    } else {
        finish_power(x, y, finish_exp(log.hi, m, n))
    }
}

/// x^y, for the few `y` where that takes at most two roundings.
pub fn simple_power(x: F, y: F) -> Option<F> {
    // A power that is not whole takes -0 and -∞ for 0 and ∞.
    let root = || if x == F::NEG_INFINITY { F::INFINITY } else { x.sqrt().abs() };
    Some(match y {
        -1.0 => 1.0 / x,
        -0.5 => 1.0 / root(),
        0.0 => 1.0,
        0.5 => root(),
        1.0 => x,
        1.5 => x.abs() * root(),
        2.0 => x * x,
        3.0 => x * x * x,
        _ => return None,
    })
}

/// x^y, from a `size` that is |x|^y where both are finite and `x` is not zero.
pub fn finish_power(x: F, y: F, size: F) -> F {
    let a = x.abs();
    let limit = if (a > 1.0) == (y > 0.0) { F::INFINITY } else { 0.0 };
    let size = if a == 0.0 || a == F::INFINITY || y.abs() == F::INFINITY { limit } else { size };
    let size = if a == 1.0 { 1.0 } else { size };
    let whole = y.trunc() == y;
    if y == 0.0 || x == 1.0 {
        1.0
    } else if x.is_nan() || y.is_nan() || (x < 0.0 && a < F::INFINITY && !whole) {
        F::NAN
    } else if whole && (0.5 * y).trunc() != 0.5 * y {
        size.copysign(x)
    } else {
        size
    }
}

/// A step of Newton's method towards the cube root of `a`.
fn refine_cbrt(y: F, a: F) -> F {
    let square = product(y, y);
    fma(fma(-square.lo, y, fma(-square.hi, y, a)), recip(3.0 * square.hi), y)
}

pub fn cbrt(x: F) -> F {
    let (m, e) = split_exponent(x.abs());
    let (third, exponent) = nearest(e, 1.0 / 3.0);
    let a = m * power_of_two(fma(third, -3.0, e) as i32);
    let root = refine_cbrt(hardware::exp2(hardware::log2(a as f32) * (1.0 / 3.0)) as F, a);
    let root = if DOUBLE { refine_cbrt(root, a) } else { root };
    if e.is_finite() { (root * power_of_two(exponent)).copysign(x) } else { x }
}

pub fn hypot(x: F, y: F) -> F {
    let (a, b) = (x.abs(), y.abs());
    // Brings the larger near 1, so that no square that matters overflows or underflows.
    let exponent = exponent_of(a + b).clamp(1 - BIAS, BIAS - 1);
    let (p, q) = (a * power_of_two(-exponent), b * power_of_two(-exponent));
    let length = fma(p, p, q * q).sqrt() * power_of_two(exponent);
    if a == F::INFINITY || b == F::INFINITY { F::INFINITY } else { length }
}
