//! The hardware's approximations, and the option that switches to them.

use kernel_runtime::Result;
use kernel_runtime::prelude::*;
use kernel_tests::device;
use std::f32::consts::PI;

#[device]
fn approximations(x: f32) -> [f32; 16] {
    let (a, (sin, cos)) = (x.abs(), fast::sin_cos(x));
    [
        fast::exp(x),
        fast::exp2(x),
        fast::exp10(x),
        fast::ln(a),
        fast::log2(a),
        fast::log10(a),
        fast::powf(a, x),
        sin,
        cos,
        fast::tan(0.25 * x),
        fast::tanh(x),
        fast::recip(x),
        fast::div(3.0, x),
        fast::sqrt(a),
        fast::rsqrt(a),
        fast::saturate(x),
    ]
}

#[kernel]
fn approximate(x: &[f32], out: &mut [[f32; 16]]) {
    for i in grid_stride(x.len()) {
        out[i] = approximations(x[i]);
    }
}

/// Each exact result, with the error that the documentation allows.
fn allowed(x: f64) -> [(f64, f64); 16] {
    let (a, ulp) = (x.abs(), f64::from(f32::EPSILON));
    let ulps = |exact: f64, count: f64| (exact, exact.abs() * count * ulp);
    let logarithm = |exact: f64| if (0.5..=2.0).contains(&a) { (exact, 4.0 * ulp) } else { ulps(exact, 3.0) };
    [
        ulps(x.exp(), 2.0 + 1.2 * a),
        ulps(x.exp2(), 2.0),
        ulps(10_f64.powf(x), 2.0 + 3.0 * a),
        logarithm(a.ln()),
        logarithm(a.log2()),
        logarithm(a.log10()),
        ulps(a.powf(x), 20.0),
        (x.sin(), 8.0 * ulp),
        (x.cos(), 8.0 * ulp),
        ((0.25 * x).tan(), 24.0 * ulp),
        ulps(x.tanh(), 4096.0),
        ulps(x.recip(), 1.0),
        ulps(3.0 / x, 2.0),
        ulps(a.sqrt(), 2.0),
        ulps(a.sqrt().recip(), 2.0),
        (x.clamp(0.0, 1.0), 0.0),
    ]
}

#[test]
fn approximations_keep_their_stated_errors() -> Result<()> {
    let dev = device();
    let x: Vec<_> = (-2000..2000).map(|i| (i as f32 + 0.5) * PI / 2000.0).collect();
    let mut out = dev.zeros(x.len())?;
    approximate::launch(&dev, x.len(), &dev.upload(&x)?, &mut out)?;
    for (&x, on_device) in x.iter().zip(out.to_vec()?) {
        for results in [on_device, approximations(x)] {
            for (index, (got, (exact, limit))) in results.into_iter().zip(allowed(x.into())).enumerate() {
                assert!(
                    (f64::from(got) - exact).abs() <= limit,
                    "function {index} of {x} is {got}, not {exact}"
                );
            }
        }
    }
    Ok(())
}

#[kernel]
fn careful(x: f32, out: &mut [f32]) {
    out.copy_from_slice(&[x.sin(), x.powf(5.0), (x * 50.0).exp()]);
}

#[kernel(fast_math)]
fn hasty(x: f32, out: &mut [f32]) {
    out.copy_from_slice(&[x.sin(), x.powf(5.0), (x * 50.0).exp()]);
}

#[test]
fn fast_math_switches_the_methods() -> Result<()> {
    assert!(hasty::kernel().variants().iter().all(|variant| variant.ptx().contains("sin.approx")));
    assert!(!careful::kernel().variants().iter().any(|variant| variant.ptx().contains("sin.approx")));

    let dev = device();
    let mut out = dev.zeros(3)?;
    careful::launch(&dev, Grid::new(1, 1), -2.0, &mut out)?;
    assert!(out.to_vec()?[2].is_subnormal());
    hasty::launch(&dev, Grid::new(1, 1), -2.0, &mut out)?;
    let out = out.to_vec()?;
    assert!((out[0] + 2_f32.sin()).abs() < 1e-6 && (out[1] + 32.0).abs() < 1e-5 && out[2] == 0.0, "{out:?}");
    Ok(())
}
