//! The instructions that `math`, `fast` and `random` are built on.

pub use intrinsics::{
    cos_approx as cos, exp2_approx as exp2, high_word, log2_approx as log2, mul_add as fma,
    recip_approx as recip, rsqrt_approx as rsqrt, saturate, sin_approx as sin, sqrt_approx as sqrt,
};

pub fn tanh(x: f32) -> f32 {
    if intrinsics::target_at_least(75) {
        intrinsics::tanh_approx(x)
    } else {
        super::math::single::common::exponential::tanh(x)
    }
}
