//! `tensor`, against plain Rust. The numbers are small integers, so that every sum is exact.

mod fragments;
mod hopper;

use kernel_runtime::prelude::*;
use kernel_runtime::tensor::{Factor, tf32};

trait Number: Factor<Sum: Into<f64>> {
    /// A number of the type, from any byte.
    fn pick(byte: u8) -> (Self, f64);
}

macro_rules! numbers {
    ($($ty:ident |$byte:ident| $value:expr, $convert:expr;)*) => {$(
        impl Number for $ty {
            fn pick($byte: u8) -> ($ty, f64) {
                ($convert($value), $value.into())
            }
        }
    )*};
}

numbers! {
    f16 |byte| f32::from(byte as i8), f16::from_f32;
    bf16 |byte| f32::from(byte as i8), bf16::from_f32;
    tf32 |byte| f32::from(byte as i8), tf32::from_f32;
    f8e4m3 |byte| f32::from(byte as i8 / 16), f8e4m3::from_f32;
    f8e5m2 |byte| f32::from(byte as i8 / 16), f8e5m2::from_f32;
    i8 |byte| byte as i8, i8::from;
    u8 |byte| byte, u8::from;
}

fn matrix<T: Number>(len: usize, seed: u64) -> (Vec<T>, Vec<f64>) {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..len).map(|_| T::pick(rng.u8(..))).unzip()
}

/// The m by n product of `a(row, k)` and `b(k, column)`, row by row.
fn product(
    [m, n, k]: [usize; 3],
    a: impl Fn(usize, usize) -> f64,
    b: impl Fn(usize, usize) -> f64,
) -> Vec<f64> {
    (0..m * n).map(|i| (0..k).map(|k| a(i / n, k) * b(k, i % n)).sum()).collect()
}

fn sums<S: kernel_runtime::Plain + Into<f64>>(buffer: &Buffer<S>) -> Vec<f64> {
    buffer.to_vec().unwrap().into_iter().map(Into::into).collect()
}
