//! The instructions that `small`, `float` and `integer` are built on, computed as the CPU device computes them.

use kernel_ir::intrinsic::{Intrinsic, meaning};
use kernel_ir::ir::Type;

fn run(intrinsic: Intrinsic, args: &[(Type, u128)], result: Type) -> u128 {
    meaning::eval(intrinsic, args, result).expect("each of these is defined for all arguments")
}

macro_rules! on_words {
    ($($name:ident($($arg:ident),*) = $intrinsic:ident;)*) => {$(
        pub fn $name($($arg: u32),*) -> u32 {
            run(Intrinsic::$intrinsic, &[$((Type::U32, $arg.into())),*], Type::U32) as u32
        }
    )*};
}

on_words! {
    f16_add(a, b) = F16Add;
    f16_sub(a, b) = F16Sub;
    f16_mul(a, b) = F16Mul;
    f16_mul_add(a, b, c) = F16MulAdd;
    bf16_mul_add(a, b, c) = Bf16MulAdd;
    dot_unsigned(a, b, sum) = DotUnsigned;
    dot_signed(a, b, sum) = DotSigned;
    permute(low, high, selector) = Permute;
}

pub fn f16_fma(a: u16, b: u16, c: u16) -> u16 {
    f16_mul_add(a.into(), b.into(), c.into()) as u16
}

pub fn bf16_fma(a: u16, b: u16, c: u16) -> u16 {
    bf16_mul_add(a.into(), b.into(), c.into()) as u16
}

pub fn e4m3_from_f32(value: f32) -> u16 {
    run(Intrinsic::E4m3FromF32, &[(Type::F32, value.to_bits().into())], Type::U16) as u16
}

pub fn e5m2_from_f32(value: f32) -> u16 {
    run(Intrinsic::E5m2FromF32, &[(Type::F32, value.to_bits().into())], Type::U16) as u16
}
