//! A 3 × 3 convolution with its weights spelled out.

use crate::harness::{Bench, Row, Source, Tolerance, random};
use anyhow::Result;
use kernel_runtime::prelude::*;

#[kernel(fma)]
fn conv_2d(ni: usize, nj: usize, a: &[f32], b: &mut [f32]) {
    let j = global_idx().x;
    let i = global_idx().y;
    if i > 0 && i < ni - 1 && j > 0 && j < nj - 1 {
        b[i * nj + j] = 0.2 * a[(i - 1) * nj + (j - 1)] + 0.5 * a[(i - 1) * nj + j]
            - 0.8 * a[(i - 1) * nj + (j + 1)]
            - 0.3 * a[i * nj + (j - 1)]
            + 0.6 * a[i * nj + j]
            - 0.9 * a[i * nj + (j + 1)]
            + 0.4 * a[(i + 1) * nj + (j - 1)]
            + 0.7 * a[(i + 1) * nj + j]
            + 0.1 * a[(i + 1) * nj + (j + 1)];
    }
}

pub const ROW: Row = Row {
    name: "conv-2d",
    size: 6144,
    data: "6144² f32",
    run,
    twin: Source::fused(include_str!("conv_2d.cu")),
    ..Row::PORT
};

fn run(bench: &mut Bench) -> Result<()> {
    let dev = bench.dev;
    let n = bench.size;
    let a = bench.input(random(n * n, 1))?;
    let grid = Grid::new([n.div_ceil(32), n.div_ceil(8)], [32, 8]);
    let weights = [0.2, 0.5, -0.8, -0.3, 0.6, -0.9, 0.4, 0.7, 0.1];
    let inside = |i: usize| [i / n, i % n].iter().all(|at| (1..n - 1).contains(at));
    let sum = |i: usize| (0..9).map(|tap| weights[tap] * a.at(i + tap / 3 * n + tap % 3 - n - 1)).sum();
    bench.compare(
        dev.zeros(n * n)?,
        Tolerance::absolute(1e-5),
        |b| conv_2d::launch(dev, grid, n, n, &a.buffer, b),
        |i| if inside(i) { sum(i) } else { 0.0 },
    )
}
