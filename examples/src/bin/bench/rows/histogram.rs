//! How often each byte occurs, beside CUB's histogram.

use crate::harness::{Array, Bench, Case, Peer, Row, Source, Tolerance, generate};
use anyhow::Result;
use kernel_runtime::prelude::*;
use rayon::prelude::*;

#[device]
const THREADS: usize = 1024;
/// A thread counts about this many bytes, so that clearing and adding up the block's counts is rare.
const SHARE: usize = 512;

/// Adds to `bins[b]` the number of bytes that are `b`.
#[kernel(block = THREADS)]
fn histogram(bytes: &[u8], bins: &mut [u32]) {
    // Each lane has a column, and so a bank, of its own: no two of a warp's atomics wait for each other.
    let counts = shared::<[[u32; 32]; 256]>();
    let (thread, lane) = (thread_idx().x, thread_idx().x % 32);
    for pass in 0..256 * 32 / THREADS {
        counts[(pass * THREADS + thread) / 32][lane] = 0;
    }
    sync_threads();

    for i in grid_stride(bytes.len()) {
        atomic::add(&mut counts[usize::from(bytes[i])][lane], 1);
    }
    sync_threads();

    if thread < 256 {
        let count: u32 = (0..32).map(|column| counts[thread][column ^ lane]).sum();
        atomic::add(&mut bins[thread], count);
    }
}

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
        launch: &mut |bins| {
            bins.fill_zero()?;
            histogram::launch(dev, n.div_ceil(SHARE), &bytes_dev, bins)
        },
        expected: &|bin| parts.iter().map(|bins| f64::from(bins[bin])).sum(),
        tolerance: Tolerance::EXACT,
    })
}
