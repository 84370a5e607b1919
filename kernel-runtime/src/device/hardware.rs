//! The instructions that `math`, `fast` and `random` are built on. A GPU approximates most, and here they are exact.

use super::Float;

macro_rules! exact {
    ($($name:ident)*) => {$(
        #[inline]
        pub fn $name(x: f32) -> f32 {
            x.$name()
        }
    )*};
}

exact!(cos exp2 log2 sin sqrt tanh);

#[inline]
pub fn fma<T: Float>(a: T, b: T, c: T) -> T {
    a.mul_add(b, c)
}

#[inline]
pub fn high_word(a: u32, b: u32) -> u32 {
    ((u64::from(a) * u64::from(b)) >> 32) as u32
}

#[inline]
pub fn recip<T: Float>(x: T) -> T {
    x.recip()
}

#[inline]
pub fn rsqrt(x: f32) -> f32 {
    f64::from(x).sqrt().recip() as f32
}

#[inline]
pub fn saturate(x: f32) -> f32 {
    if x > 0.0 { x.min(1.0) } else { 0.0 }
}
