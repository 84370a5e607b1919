//! A convolution of a volume, as a series of short launches: one for each plane.

use crate::harness::{Bench, Row, Source, Tolerance, random};
use anyhow::Result;
use kernel_runtime::prelude::*;

#[kernel(fma)]
fn conv_3d(nj: usize, nk: usize, i: usize, a: &[f32], b: &mut [f32]) {
    let k = global_idx().x;
    let j = global_idx().y;
    if j > 0 && j < nj - 1 && k > 0 && k < nk - 1 {
        b[i * nj * nk + j * nk + k] = 2.0 * a[(i - 1) * nj * nk + (j - 1) * nk + (k - 1)]
            + 4.0 * a[(i + 1) * nj * nk + (j - 1) * nk + (k - 1)]
            - 3.0 * a[i * nj * nk + (j - 1) * nk + k]
            + 6.0 * a[i * nj * nk + j * nk + k]
            - 9.0 * a[i * nj * nk + (j + 1) * nk + k]
            + 5.0 * a[(i - 1) * nj * nk + (j - 1) * nk + (k + 1)]
            + 7.0 * a[(i + 1) * nj * nk + (j - 1) * nk + (k + 1)]
            - 8.0 * a[(i - 1) * nj * nk + j * nk + (k + 1)]
            + 10.0 * a[(i + 1) * nj * nk + j * nk + (k + 1)]
            + 3.0 * a[(i - 1) * nj * nk + (j + 1) * nk + (k + 1)]
            - 2.0 * a[(i + 1) * nj * nk + (j + 1) * nk + (k + 1)];
    }
}

/// Each weight, with its place in the 3 × 3 × 3 cube.
const TAPS: [(f64, [usize; 3]); 11] = [
    (2.0, [0, 0, 0]),
    (4.0, [2, 0, 0]),
    (-3.0, [1, 0, 1]),
    (6.0, [1, 1, 1]),
    (-9.0, [1, 2, 1]),
    (5.0, [0, 0, 2]),
    (7.0, [2, 0, 2]),
    (-8.0, [0, 1, 2]),
    (10.0, [2, 1, 2]),
    (3.0, [0, 2, 2]),
    (-2.0, [2, 2, 2]),
];

pub const ROW: Row = Row {
    name: "conv-3d",
    size: 1024,
    data: "64 launches, 1024² f32",
    run,
    twin: Source::fused(include_str!("conv_3d.cu")),
    ..Row::PORT
};

fn run(bench: &mut Bench) -> Result<()> {
    let dev = bench.dev;
    let n = bench.size;
    let planes = n / 16 + 2;
    let a = bench.input(random(planes * n * n, 1))?;
    let grid = Grid::new([n.div_ceil(32), n.div_ceil(8)], [32, 8]);
    let inside = |at: usize| {
        (1..planes - 1).contains(&(at / n / n))
            && [at / n % n, at % n].iter().all(|at| (1..n - 1).contains(at))
    };
    let sum = |corner: usize| TAPS.iter().map(|(w, [i, j, k])| w * a.at(corner + (i * n + j) * n + k)).sum();
    bench.compare(
        dev.zeros(a.len())?,
        Tolerance::absolute(1e-4),
        |b| (1..planes - 1).try_for_each(|i| conv_3d::launch(dev, grid, n, n, i, &a.buffer, b)),
        |at| if inside(at) { sum(at - n * n - n - 1) } else { 0.0 },
    )
}
