//! The sums of each cluster's points, by atomics on floats in shared memory and then in a buffer.

use crate::harness::{Bench, Row, Source, Tolerance, generate};
use anyhow::Result;
use kernel_runtime::prelude::*;

#[device]
const FEATURES: usize = 34;
#[device]
const CLUSTERS: usize = 16;

#[kernel(fma)]
fn kmeans_sums(npoints: usize, features: &[f32], membership: &[u32], sums: &mut [f32]) {
    let local = shared::<[f32; CLUSTERS * FEATURES]>();
    for i in (thread_idx().x..CLUSTERS * FEATURES).step_by(block_dim().x) {
        local[i] = 0.0;
    }
    sync_threads();
    let point = global_idx().x;
    if point < npoints {
        let cluster = membership[point] as usize;
        for d in 0..FEATURES {
            atomic::add(&mut local[cluster * FEATURES + d], features[d * npoints + point]);
        }
    }
    sync_threads();
    for i in (thread_idx().x..CLUSTERS * FEATURES).step_by(block_dim().x) {
        atomic::add(&mut sums[i], local[i]);
    }
}

pub const ROW: Row = Row {
    name: "kmeans-sums",
    size: 1 << 20,
    data: "2²⁰ × 34 f32, 16 centres",
    small: 300,
    run,
    twin: Source::fused(include_str!("kmeans_sums.cu")),
    ..Row::PORT
};

fn run(bench: &mut Bench) -> Result<()> {
    let dev = bench.dev;
    let n = bench.size;
    // Small whole numbers keep the sums exact in any order.
    let features = bench.input(generate(FEATURES * n, 1, |rng| f32::from(rng.u8(..64))))?;
    let membership = bench.input(generate(n, 2, |rng| rng.u32(..CLUSTERS as u32)))?;
    let mut sums = [0.0; CLUSTERS * FEATURES];
    for d in 0..FEATURES {
        for point in 0..n {
            sums[membership[point] as usize * FEATURES + d] += features.at(d * n + point);
        }
    }
    let grid = Grid::new(n.div_ceil(256), 256);
    bench.compare(
        dev.zeros(sums.len())?,
        Tolerance::EXACT,
        |sums| kmeans_sums::launch(dev, grid, n, &features.buffer, &membership.buffer, sums),
        |i| sums[i],
    )
}
