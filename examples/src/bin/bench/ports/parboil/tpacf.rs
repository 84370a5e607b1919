//! A histogram of the angles between stars, with the edges of its bins in a struct that is passed by value.

use crate::harness::{Bench, Row, Source, Tolerance, generate};
use anyhow::Result;
use kernel_runtime::prelude::*;
use rayon::prelude::*;

#[device]
const BINS: usize = 20;
#[device]
const BLOCK: usize = 128;

/// The cosines at which the bins start, from the largest down.
#[device]
#[derive(Clone, Copy)]
#[repr(C)]
struct Binning {
    edges: [f32; BINS],
}

#[kernel(fma)]
fn tpacf(n: usize, binning: Binning, x: &[f32], y: &[f32], z: &[f32], histogram: &mut [u32]) {
    let counts = shared::<[[u32; BLOCK / 32]; BINS]>();
    let tid = thread_idx().x;
    if tid < BINS * (BLOCK / 32) {
        counts[tid / (BLOCK / 32)][tid % (BLOCK / 32)] = 0;
    }
    sync_threads();
    let i = global_idx().x;
    let first = block_idx().y * BLOCK;
    if i < n {
        for j in first..n.min(first + BLOCK) {
            let dot = x[i] * x[j] + y[i] * y[j] + z[i] * z[j];
            let mut low = 0;
            let mut high = BINS;
            while high > low + 1 {
                let middle = (low + high) / 2;
                if dot > binning.edges[middle] {
                    high = middle;
                } else {
                    low = middle;
                }
            }
            atomic::add(&mut counts[low][tid / 32], 1);
        }
    }
    sync_threads();
    if tid < BINS {
        let mut sum = 0;
        for w in 0..BLOCK / 32 {
            sum += counts[tid][w];
        }
        atomic::add(&mut histogram[tid], sum);
    }
}

pub const ROW: Row = Row {
    name: "tpacf",
    size: 8192,
    data: "8192² pairs",
    small: 131,
    run,
    twin: Source::fused(include_str!("tpacf.cu")),
    ..Row::PORT
};

fn run(bench: &mut Bench) -> Result<()> {
    let dev = bench.dev;
    let n = bench.size;
    // Multiples of 1/256 keep the products exact, so rounding cannot choose another bin.
    let axis = |seed| generate(n, seed, |rng| f32::from(rng.i16(-180..=180)) / 256.0);
    let x = bench.input(axis(1))?;
    let y = bench.input(axis(2))?;
    let z = bench.input(axis(3))?;
    let binning = Binning { edges: std::array::from_fn(|k| 1.0 - (k * k) as f32 / 256.0) };
    let count = |i: usize| {
        let mut counts = [0u32; BINS];
        for j in 0..n {
            let dot = x[i] * x[j] + y[i] * y[j] + z[i] * z[j];
            counts[binning.edges[1..].partition_point(|&edge| dot <= edge)] += 1;
        }
        counts
    };
    let counts: Vec<_> = (0..n).into_par_iter().map(count).collect();
    let grid = Grid::new([n.div_ceil(BLOCK); 2], BLOCK);
    bench.compare(
        dev.zeros(BINS)?,
        Tolerance::EXACT,
        |histogram| tpacf::launch(dev, grid, n, binning, &x.buffer, &y.buffer, &z.buffer, histogram),
        |bin| counts.iter().map(|counts| f64::from(counts[bin])).sum(),
    )
}
