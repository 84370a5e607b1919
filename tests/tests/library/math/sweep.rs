//! Each `f32` function against its `f64` twin, on the device, for up to every bit pattern.

use super::functions::{FUNCTIONS, among_roots, apply};
use kernel_runtime::Result;
use kernel_runtime::prelude::*;
use kernel_tests::device;

/// Compares `f32` with `f64` at every `stride`th bit pattern. Leaves the largest error in 256ths of an ULP and
/// the largest distance, each above the bits of its argument.
#[kernel]
fn sweep(id: u32, skip_roots: bool, stride: usize, worst: &mut [u64]) {
    let (mut most_error, mut most_steps) = (0, 0);
    for i in grid_stride((1 << 32) / stride) {
        let bits = (i * stride) as u32;
        let x = f32::from_bits(bits);
        let (got, exact) = (apply(id, x, x), apply(id, x as f64, x as f64));
        let want = exact as f32;
        if (got.is_nan() && want.is_nan()) || (skip_roots && among_roots(x as f64)) {
            continue;
        }
        let steps =
            if got.is_nan() || want.is_nan() { u32::MAX } else { got.to_bits().abs_diff(want.to_bits()) };
        let binade = f64::from_bits(exact.to_bits() & (0x7ff << 52)).max(f32::MIN_POSITIVE as f64);
        let ulps = (got as f64 - exact).abs() / (binade * f32::EPSILON as f64);
        let error = if got.is_finite() && want.is_finite() { (ulps * 256.0).ceil() as u32 } else { 0 };
        most_error = u64::max(most_error, (error as u64) << 32 | bits as u64);
        most_steps = u64::max(most_steps, (steps as u64) << 32 | bits as u64);
    }
    atomic::max(&mut worst[0], most_error);
    atomic::max(&mut worst[1], most_steps);
}

fn sweep_all(stride: usize, threads: usize) -> Result<()> {
    let (dev, mut failures) = (device(), Vec::new());
    println!(
        "{dev}: f32 at every bit pattern in {stride}; ULP from the rounded result (bound), and from the exact"
    );
    for function in FUNCTIONS.iter().filter(|function| !function.is_binary()) {
        let (name, bound, mut worst) = (function.name, function.bounds[0], dev.zeros(2)?);
        sweep::launch(&dev, threads, function.id, name == "lgamma", stride, &mut worst)?;
        let worst = worst.to_vec()?;
        let (error, steps) = ((worst[0] >> 32) as f64 / 256.0, worst[1] >> 32);
        println!("{name:10} {steps} ({bound})  {error:.2} at {:e}", f32::from_bits(worst[0] as u32));
        // No function is exact everywhere, so no error would mean that nothing was compared.
        if steps > bound || error == 0.0 {
            failures.push((name, f32::from_bits(worst[1] as u32)));
        }
    }
    assert_eq!(failures, []);
    Ok(())
}

#[test]
fn single_agrees_with_double() -> Result<()> {
    sweep_all(1_000_003, 64)
}

#[test]
#[ignore = "needs a GPU"]
fn every_f32_is_within_the_bounds() -> Result<()> {
    sweep_all(1, 1 << 20)
}
