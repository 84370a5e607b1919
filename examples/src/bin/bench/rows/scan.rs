//! Inclusive sums, beside CUB's.

use crate::harness::{Bench, Peer, Row, Source, Tolerance, generate};
use anyhow::Result;
use kernel_runtime::prelude::*;

pub const ROW: Row = Row {
    name: "scan",
    size: 1 << 27,
    data: "2²⁷ u32",
    small: 60_004,
    run,
    twin: Source::exact(include_str!("scan.cu")),
    peers: &[Peer::Cuda { name: "CUB", source: Source::fused(include_str!("../peers/cub_scan.cu")) }],
    work: |n| 8.0 * n,
    ..Row::DEFAULT
};

fn run(bench: &mut Bench) -> Result<()> {
    let (dev, n) = (bench.dev, bench.size);
    let x = bench.input(generate(n, 1, |rng| rng.u32(..)))?;
    let mut sums = x.to_vec();
    for i in 1..n {
        sums[i] = sums[i].wrapping_add(sums[i - 1]);
    }
    bench.compare(
        dev.zeros(n)?,
        Tolerance::EXACT,
        |out| algorithms::inclusive_scan!(u32; dev, &x.buffer, out, u32::wrapping_add),
        |i| sums[i].into(),
    )
}
