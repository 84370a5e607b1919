//! The sum of an array, beside CUB's.

use crate::harness::{Bench, Peer, Row, Source, Tolerance, uniform};
use anyhow::Result;
use kernel_runtime::prelude::*;
use rayon::prelude::*;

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
    let x = bench.input(uniform(n, 1, -1.0..1.0))?;
    let want: f64 = x.par_iter().map(|&x| f64::from(x)).sum();
    bench.compare(
        bench.filled(1, f32::NAN)?,
        Tolerance { relative: 0.0, absolute: 1e-5 * (n as f64).sqrt() },
        |total| algorithms::sum!(f32; dev, &x.buffer, total),
        |_| want,
    )
}
