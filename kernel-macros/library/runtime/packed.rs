//! The instructions that `small`, `float` and `integer` are built on. On the host, the CPU device's code stands in.

pub use intrinsics::{
    bf16_mul_add, dot_signed, dot_unsigned, e4m3_from_f32, e5m2_from_f32, f16_add, f16_mul, f16_mul_add,
    f16_sub, permute,
};
// The same on one value instead of a pair.
pub use intrinsics::{bf16_mul_add as bf16_fma, f16_mul_add as f16_fma};
