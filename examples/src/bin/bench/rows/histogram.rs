//! How often each byte occurs, beside CUB's histogram.

use crate::harness::{Array, Bench, Case, Peer, Row, Source, Tolerance, generate};
use anyhow::Result;
use kernel_runtime::prelude::*;
use rayon::prelude::*;

pub const ROW: Row = Row {
    name: "histogram",
    size: 1 << 29,
    data: "2²⁹ bytes",
    small: 40_007,
    run,
    twin: Source::exact(include_str!("histogram.cu")),
    peers: &[Peer::Cuda { name: "CUB", source: Source::fused(include_str!("../peers/cub_histogram.cu")) }],
    ..Row::DEFAULT
};

fn run(bench: &mut Bench) -> Result<()> {
    let (dev, n) = (bench.dev, bench.size);
    let words = generate(n.div_ceil(8), 1, |rng| rng.u64(..));
    let bytes: &[u8] = &bytemuck::cast_slice(&words)[..n];
    let count = |part: &[u8]| {
        let mut bins = [0u32; 256];
        part.iter().for_each(|&byte| bins[usize::from(byte)] += 1);
        bins
    };
    let parts: Vec<_> = bytes.par_chunks(1 << 20).map(count).collect();
    let bytes_dev = dev.upload(bytes)?;
    bench.measure(Case {
        inputs: &[Array::of(&bytes_dev)],
        output: bench.filled(256, u32::MAX)?,
        launch: &mut |bins| algorithms::histogram!(u8 => u32; dev, &bytes_dev, bins, usize::from),
        expected: &|bin| parts.iter().map(|bins| f64::from(bins[bin])).sum(),
        tolerance: Tolerance::EXACT,
    })
}
