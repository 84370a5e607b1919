//! The floats' inexact methods, which the `math` module computes.

use crate::runtime::fast;
use crate::runtime::math::{double, single};

/// A method that names a function after `or` takes that one for `f32` under `fast_math`.
macro_rules! methods {
    ($($name:ident($($arg:ident),*) -> $result:ty = $($step:ident)::+ $(or $fast:path)?;)*) => {
        impl f32 {$(
            pub fn $name(self $(, $arg: f32)*) -> $result {
                methods!(@choose (self $(, $arg)*), single$(::$step)+ $(, $fast)?)
            }
        )*}

        impl f64 {$(
            pub fn $name(self $(, $arg: f64)*) -> $result {
                double$(::$step)+(self $(, $arg)*)
            }
        )*}
    };
    (@choose $args:tt, $exact:path) => { $exact $args };
    (@choose $args:tt, $exact:path, $fast:path) => {
        if intrinsics::fast_math() { $fast $args } else { $exact $args }
    };
}

methods! {
    abs_sub(other) -> Self = common::scaling::fdim;
    acos() -> Self = common::inverse::acos;
    acosh() -> Self = common::logarithm::acosh;
    asin() -> Self = common::inverse::asin;
    asinh() -> Self = common::logarithm::asinh;
    atan() -> Self = common::inverse::atan;
    atan2(other) -> Self = common::inverse::atan2;
    atanh() -> Self = common::logarithm::atanh;
    cbrt() -> Self = common::power::cbrt;
    cos() -> Self = common::trigonometric::cos or fast::cos;
    cosh() -> Self = common::exponential::cosh;
    exp() -> Self = exp or fast::exp;
    exp2() -> Self = exp2 or fast::exp2;
    exp_m1() -> Self = common::exponential::exp_m1;
    hypot(other) -> Self = common::power::hypot;
    ln() -> Self = ln or fast::ln;
    ln_1p() -> Self = common::logarithm::ln_1p;
    log(base) -> Self = common::logarithm::log or fast_log;
    log10() -> Self = common::logarithm::log10 or fast::log10;
    log2() -> Self = common::logarithm::log2 or fast::log2;
    sin() -> Self = common::trigonometric::sin or fast::sin;
    sin_cos() -> (Self, Self) = common::trigonometric::sin_cos or fast::sin_cos;
    sinh() -> Self = common::exponential::sinh;
    tan() -> Self = common::trigonometric::tan or fast::tan;
    tanh() -> Self = common::exponential::tanh or fast::tanh;
}

impl f32 {
    pub fn powf(self, n: f32) -> f32 {
        if intrinsics::is_literal(n)
            && let Some(power) = single::common::power::simple_power(self, n)
        {
            return power;
        }
        if intrinsics::fast_math() { fast_powf(self, n) } else { single::common::power::powf(self, n) }
    }
}

impl f64 {
    pub fn powf(self, n: f64) -> f64 {
        if intrinsics::is_literal(n)
            && let Some(power) = double::common::power::simple_power(self, n)
        {
            return power;
        }
        double::common::power::powf(self, n)
    }
}

fn fast_log(x: f32, base: f32) -> f32 {
    fast::log2(x) / fast::log2(base)
}

/// An option may cost accuracy, but must not turn the square of a negative number into NaN.
fn fast_powf(x: f32, y: f32) -> f32 {
    let size = fast::powf(x.abs(), y);
    if x > 0.0 && size == size { size } else { single::common::power::finish_power(x, y, size) }
}
