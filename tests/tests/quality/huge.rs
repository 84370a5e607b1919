//! Where inlining every call would make one huge function, the large ones stay out of line.

use kernel_runtime::prelude::*;
use kernel_runtime::{Kernel, Result};
use kernel_tests::device;

fn assert_is_in_parts(kernel: &Kernel) {
    for variant in kernel.variants() {
        let (ptx, lines) = (variant.ptx(), variant.ptx().lines().count());
        assert!(ptx.contains(".func") && lines < 15_000, "{lines} lines");
    }
}

trait Transform {
    const LEN: usize;

    fn run(x: &[[f32; 2]], stride: usize, out: &mut [[f32; 2]]);
}

struct One;
struct Twice<T>(T);

impl Transform for One {
    const LEN: usize = 1;

    fn run(x: &[[f32; 2]], _: usize, out: &mut [[f32; 2]]) {
        out[0] = x[0];
    }
}

impl<T: Transform> Transform for Twice<T> {
    const LEN: usize = 2 * T::LEN;

    fn run(x: &[[f32; 2]], stride: usize, out: &mut [[f32; 2]]) {
        let (even, odd) = out.split_at_mut(T::LEN);
        T::run(x, 2 * stride, even);
        T::run(&x[stride..], 2 * stride, odd);
        for k in 0..T::LEN {
            let (sin, cos) = (-core::f32::consts::PI * k as f32 / T::LEN as f32).sin_cos();
            let ([a, b], [c, d]) = (even[k], odd[k]);
            let (re, im) = (c * cos - d * sin, c * sin + d * cos);
            (even[k], odd[k]) = ([a + re, b + im], [a - re, b - im]);
        }
    }
}

type Times32<T> = Twice<Twice<Twice<Twice<Twice<T>>>>>;

#[kernel]
fn fft(x: &[[f32; 2]], out: &mut [[f32; 2]]) {
    Times32::<Times32<One>>::run(x, 1, out);
}

#[test]
fn a_transform_of_nested_generic_calls() -> Result<()> {
    assert_is_in_parts(fft::kernel());
    let wave = |k| (std::f32::consts::TAU * (5 * k % 1024) as f32 / 1024.0).sin_cos();
    let (dev, x) = (device(), (0..1024).map(wave).map(|(sin, cos)| [cos, sin]).collect::<Vec<_>>());
    let mut out = dev.zeros(1024)?;
    fft::launch(&dev, Grid::new(1, 1), &dev.upload(&x)?, &mut out)?;
    for (k, [re, im]) in out.to_vec()?.into_iter().enumerate() {
        assert!((re - if k == 5 { 1024.0 } else { 0.0 }).hypot(im) < 0.01, "{k}: {re} {im}");
    }
    Ok(())
}

fn step(table: &[u32], x: u32) -> u32 {
    if x.is_multiple_of(2) { x / 2 + table[x as usize % 8] } else { 3 * x + 1 }
}

macro_rules! diamonds {
    ($last:ident) => {};
    ($outer:ident $inner:ident $($rest:ident)*) => {
        fn $outer(table: &[u32], x: u32) -> u32 {
            $inner(table, $inner(table, x) + 1)
        }
        diamonds!($inner $($rest)*);
    };
}

diamonds!(f13 f12 f11 f10 f9 f8 f7 f6 f5 f4 f3 f2 f1 step);

#[kernel]
fn deep(table: &[u32], x: &mut [u32]) {
    let i = global_idx().x;
    x[i] = f13(table, x[i]);
}

#[test]
fn helpers_that_call_each_other_in_diamonds() -> Result<()> {
    assert_is_in_parts(deep::kernel());
    let (dev, table, first) = (device(), [3, 1, 4, 1, 5, 9, 2, 6], [1, 20, 300]);
    let mut x = dev.upload(&first)?;
    deep::launch(&dev, Grid::new(1, 3), &dev.upload(&table)?, &mut x)?;
    assert_eq!(x.to_vec()?, first.map(|x| f13(&table, x)));
    deep::launch(&dev, Grid::new(1, 1), &dev.upload(&table[..0])?, &mut x)?;
    let fault = x.to_vec().unwrap_err().to_string();
    assert!(["the len is 0", "f1", "f8", "f13"].iter().all(|part| fault.contains(part)), "{fault}");
    Ok(())
}
