//! The nearest centre of each point, whose features lie a whole column apart.

use crate::harness::{Bench, Row, Source, Tolerance, generate};
use anyhow::Result;
use kernel_runtime::prelude::*;

#[kernel(fma)]
fn kmeans(
    npoints: usize,
    nfeatures: usize,
    nclusters: usize,
    features: &[f32],
    clusters: &[f32],
    membership: &mut [i32],
) {
    let point = global_idx().x;
    if point < npoints {
        let mut index = -1;
        let mut min_dist = f32::MAX;
        for i in 0..nclusters {
            let mut dist = 0.0;
            for d in 0..nfeatures {
                let diff = features[d * npoints + point] - clusters[i * nfeatures + d];
                dist += diff * diff;
            }
            if dist < min_dist {
                min_dist = dist;
                index = i as i32;
            }
        }
        membership[point] = index;
    }
}

const FEATURES: usize = 34;
const CLUSTERS: usize = 5;

pub const ROW: Row = Row {
    name: "kmeans",
    size: 1 << 20,
    data: "2²⁰ × 34 f32, 5 centres",
    small: 300,
    run,
    twin: Source::fused(include_str!("kmeans.cu")),
    ..Row::PORT
};

fn run(bench: &mut Bench) -> Result<()> {
    let dev = bench.dev;
    let n = bench.size;
    // Whole numbers keep the distances exact, so rounding cannot choose another centre.
    let features = bench.input(generate(FEATURES * n, 1, |rng| f32::from(rng.u8(..))))?;
    let clusters = bench.input(generate(CLUSTERS * FEATURES, 2, |rng| f32::from(rng.u8(..))))?;
    let grid = Grid::new(n.div_ceil(256), 256);
    let distance = |point: usize, i: usize| -> f64 {
        (0..FEATURES).map(|d| (features.at(d * n + point) - clusters.at(i * FEATURES + d)).powi(2)).sum()
    };
    bench.compare(
        bench.filled(n, -1)?,
        Tolerance::EXACT,
        |out| kmeans::launch(dev, grid, n, FEATURES, CLUSTERS, &features.buffer, &clusters.buffer, out),
        |point| (0..CLUSTERS).min_by_key(|&i| distance(point, i) as u64).map_or(f64::NAN, |i| i as f64),
    )
}
