//! GELU in its `tanh` form, on `bf16`, beside a copy.

use crate::harness::{Array, Bench, Case, Peer, Row, Source, Tolerance, generate};
use anyhow::Result;
use kernel_runtime::prelude::*;

pub const ROW: Row = Row {
    name: "gelu",
    size: 1 << 28,
    data: "2²⁸ bf16",
    run,
    twin: Source::fused(include_str!("gelu.cu")),
    peers: &[Peer::Copy],
    work: |n| 4.0 * n,
    ..Row::DEFAULT
};

#[device]
fn activate(x: f32) -> f32 {
    let half = 0.5 * x;
    half + half * (x * (0.797_884_6 + 0.035_677_41 * (x * x))).tanh()
}

#[kernel(block = 256, fma)]
fn gelu(x: &[bf16], y: &mut [bf16]) {
    for i in grid_stride(y.len()) {
        y[i] = bf16::from_f32(activate(x[i].to_f32()));
    }
}

fn run(bench: &mut Bench) -> Result<()> {
    let (dev, n) = (bench.dev, bench.size);
    let x = generate(n, 1, |rng| bf16::from_f32(8.0 * rng.f32() - 4.0));
    let x_dev = dev.upload(&x)?;
    bench.measure(Case {
        inputs: &[Array::of(&x_dev)],
        output: dev.upload(&vec![bf16::NAN; n])?,
        launch: &mut |y| gelu::launch(dev, n, &x_dev, y),
        expected: &|i| activate(x[i].to_f32()).into(),
        // One step of a `bf16`, and what `1 + tanh` loses for a negative `x`.
        tolerance: Tolerance { relative: 1.0 / 128.0, absolute: 1e-6 },
    })
}
