//! Powers fold, and a math function runs once for each value.

use crate::ptx::Flow;
use kernel_runtime::prelude::*;
use kernel_runtime::{Kernel, Result};
use kernel_tests::{device, optimized};

/// The general module, and the entries of the fast one.
fn entries(kernel: &'static Kernel) -> Vec<Flow> {
    let has_fast = kernel.variants().last().unwrap().fast_ptx().is_some();
    let fast = has_fast.then(|| [Some(Flow::of_fast(kernel)), Flow::of_coarse(kernel)]);
    [Flow::of(kernel)].into_iter().chain(fast.into_iter().flatten().flatten()).collect()
}

#[kernel]
fn powers(x: &[f32], out: &mut [f32]) {
    const HALF: f32 = 1.0 / 2.0;
    for i in grid_stride(out.len()) {
        out[i] = x[i].powf(2.0) + x[i].powf(HALF) + x[i].powf(-1.0) + x[i].powi(3) + x[i].powi(-21);
    }
}

#[test]
fn a_literal_exponent_leaves_plain_arithmetic() -> Result<()> {
    let text = Flow::of(powers::kernel()).text;
    assert!(text.contains("ld.global.nc.v4") && !text.contains("lg2") && !text.contains("fma"), "{text}");
    let (dev, x) = (device(), [0.3f32, 1.0, 1.7, 20.5]);
    let mut out = dev.zeros(x.len())?;
    powers::launch(&dev, x.len(), &dev.upload(&x)?, &mut out)?;
    let powi = |x: f32, n| x.powi(std::hint::black_box(n));
    assert_eq!(out.to_vec()?, x.map(|x| x * x + x.sqrt() + 1.0 / x + powi(x, 3) + powi(x, -21)));
    Ok(())
}

fn raise(x: f32, y: f32) -> f32 {
    x.powf(y)
}

#[kernel]
fn passed_on(x: &mut [f32]) {
    x[0] = raise(x[0], 2.0);
}

/// Otherwise the result would depend on whether the helper is inlined, which a GPU and the CPU device may differ in.
#[test]
fn an_exponent_from_a_caller_is_no_literal() {
    assert!(Flow::of(passed_on::kernel()).text.contains("lg2"));
}

/// Each reduction of an angle multiplies by 2 / π once.
const REDUCTION: &str = "0f3F22F983";

#[kernel]
fn repeated(x: &[f32], out: &mut [f32]) {
    let i = global_idx().x;
    out[i] = x[i].cos() * x[i].sin() + x[i].cos();
}

#[test]
fn calls_on_one_value_are_shared() {
    for flow in [Flow::of(repeated::kernel()), Flow::of_fast(repeated::kernel())] {
        assert_eq!(flow.text.matches(REDUCTION).count(), 1, "{}", flow.text);
    }
}

#[kernel]
fn invariant(x: &[f32], weights: &[f32], out: &mut [f32]) {
    let (i, mut sum) = (global_idx().x, 0.0);
    for k in 0..weights.len() {
        sum += weights[k] * x[i].cos();
    }
    out[i] = sum;
}

#[kernel]
fn nested(a: f64, n: usize, x: &[f64], out: &mut [f64]) {
    let (mut sum, mut row) = (0.0, 0);
    while row < n {
        for value in x {
            sum += value * a.exp() + a.powf(n as f64);
        }
        row += 1;
    }
    out[0] = sum;
}

#[kernel]
fn gathered(a: f32, places: &[u32], x: &[f32], out: &mut [f32]) {
    for i in grid_stride(out.len()) {
        out[i] = x[places[i] as usize] * a.exp();
    }
}

#[kernel]
fn varying(x: &[f32], out: &mut [f32]) {
    out[0] = x.iter().map(|x| x.cos()).sum();
}

#[test]
fn a_call_that_a_loop_does_not_change_leaves_it() {
    for flow in entries(invariant::kernel()) {
        assert!(flow.has_loop("add.rn.f32") && !flow.has_loop("fma"), "{}", flow.text);
    }
    for flow in entries(nested::kernel()) {
        assert!(flow.has_loop("add.rn.f64") && !flow.has_loop("fma"), "{}", flow.text);
    }
    for flow in entries(gathered::kernel()) {
        assert!(flow.has_loop("mul.rn.f32") && !flow.has_loop("ex2"), "{}", flow.text);
    }
    assert!(Flow::of(varying::kernel()).has_loop("fma"));
}

#[test]
fn shared_and_hoisted_calls_keep_their_bits_and_faults() -> Result<()> {
    let run = |dev: Device| -> Result<_> {
        let (x, weights) = (dev.upload(&[0.5, -3.0, 1e9, 70_000.0])?, dev.upload(&[1.0, 0.25, -7.0])?);
        let (grid, mut shared, mut hoisted) = (Grid::new(1, 4), dev.zeros(4)?, dev.zeros(5)?);
        repeated::launch(&dev, grid, &x, &mut shared)?;
        // A loop without iterations does not look at `x[4]`.
        invariant::launch(&dev, Grid::new(1, 5), &x, &dev.zeros(0)?, &mut hoisted)?;
        invariant::launch(&dev, grid, &x, &weights, &mut hoisted)?;
        let results = (shared.to_vec()?, hoisted.to_vec()?);
        invariant::launch(&dev, Grid::new(1, 5), &x, &weights, &mut hoisted)?;
        Ok((results, hoisted.to_vec().unwrap_err().to_string()))
    };
    let (plain, optimized) = (run(Device::cpu())?, run(optimized::device())?);
    assert_eq!(plain, optimized);
    assert!(
        (plain.0.1[0] + 5.75 * 0.5f32.cos()).abs() < 1e-5 && plain.1.contains("the index is 4"),
        "{plain:?}"
    );
    Ok(())
}
