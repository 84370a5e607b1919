//! A product of matrices that is summed in place, a thread for each element.

use crate::harness::{Bench, Row, Source, Tolerance, random};
use anyhow::Result;
use kernel_runtime::prelude::*;

#[kernel(fma)]
fn gemm(ni: usize, nj: usize, nk: usize, alpha: f32, beta: f32, a: &[f32], b: &[f32], c: &mut [f32]) {
    let j = global_idx().x;
    let i = global_idx().y;
    if i < ni && j < nj {
        c[i * nj + j] *= beta;
        for k in 0..nk {
            c[i * nj + j] += alpha * a[i * nk + k] * b[k * nj + j];
        }
    }
}

pub const ROW: Row = Row {
    name: "gemm",
    size: 1536,
    data: "1536³ f32",
    run,
    twin: Source::fused(include_str!("gemm.cu")),
    ..Row::PORT
};

fn run(bench: &mut Bench) -> Result<()> {
    let dev = bench.dev;
    let n = bench.size;
    let a = bench.input(random(n * n, 1))?;
    let b = bench.input(random(n * n, 2))?;
    let c = random(n * n, 3);
    let grid = Grid::new([n.div_ceil(32), n.div_ceil(8)], [32, 8]);
    let product = |i: usize| (0..n).map(|k| a.at(i / n * n + k) * b.at(k * n + i % n)).sum::<f64>();
    bench.compare(
        dev.upload(&c)?,
        Tolerance::relative(5e-5),
        |c| gemm::launch(dev, grid, n, n, n, 1.5, 0.5, &a.buffer, &b.buffer, c),
        |i| 1.5 * product(i) + 0.5 * f64::from(c[i]),
    )
}
