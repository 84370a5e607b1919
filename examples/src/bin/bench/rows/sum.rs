//! The sum of an array, beside CUB's.

use crate::harness::{Array, Bench, Case, Peer, Row, Source, Tolerance, generate};
use anyhow::Result;
use kernel_runtime::prelude::*;
use rayon::prelude::*;

#[device]
const THREADS: usize = 256;
/// A thread adds about this many values, so that the block's own sum and its atomic are rare.
const SHARE: usize = 32;

/// Adds the sum of `x` to `total[0]`.
#[kernel(block = THREADS)]
fn sum(x: &[f32], total: &mut [f32]) {
    let sum = block::sum(grid_stride(x.len()).map(|i| x[i]).sum::<f32>());
    if thread_idx().x == 0 {
        atomic::add(&mut total[0], sum);
    }
}

pub const ROW: Row = Row {
    name: "sum",
    size: 1 << 28,
    data: "2²⁸ f32",
    small: 70_003,
    run,
    twin: Source::exact(concat!(include_str!("reduce.cuh"), include_str!("sum.cu"))),
    peers: &[Peer::Cuda { name: "CUB", source: Source::fused(include_str!("../peers/cub_sum.cu")) }],
    work: |n| 4.0 * n,
    ..Row::DEFAULT
};

fn run(bench: &mut Bench) -> Result<()> {
    let (dev, n) = (bench.dev, bench.size);
    // Both signs keep the sum small, so that a single lost value shows.
    let x = generate(n, 1, |rng| 2.0 * rng.f32() - 1.0);
    let want: f64 = x.par_iter().map(|&x| f64::from(x)).sum();
    let x_dev = dev.upload(&x)?;
    bench.measure(Case {
        inputs: &[Array::of(&x_dev)],
        output: bench.filled(1, f32::NAN)?,
        launch: &mut |total| {
            total.fill_zero()?;
            sum::launch(dev, n.div_ceil(SHARE), &x_dev, total)
        },
        expected: &|_| want,
        tolerance: Tolerance { relative: 0.0, absolute: 1e-5 * (n as f64).sqrt() },
    })
}
