//! The sum of two matrices times a vector, a thread for each row.

use crate::harness::{Bench, Row, Source, Tolerance, random};
use anyhow::Result;
use kernel_runtime::prelude::*;

#[kernel(fma)]
fn gesummv(m: usize, n: usize, alpha: f32, beta: f32, a: &[f32], b: &[f32], x: &[f32], y: &mut [f32]) {
    let i = global_idx().x;
    if i < m {
        let mut sum_a = 0.0;
        let mut sum_b = 0.0;
        for j in 0..n {
            sum_a += a[i * n + j] * x[j];
            sum_b += b[i * n + j] * x[j];
        }
        y[i] = alpha * sum_a + beta * sum_b;
    }
}

pub const ROW: Row = Row {
    name: "gesummv",
    size: 512,
    data: "65536 × 512 f32",
    small: 7,
    run,
    twin: Source::fused(include_str!("gesummv.cu")),
    ..Row::PORT
};

fn run(bench: &mut Bench) -> Result<()> {
    let dev = bench.dev;
    let n = bench.size;
    let m = 128 * n;
    let a = bench.input(random(m * n, 1))?;
    let b = bench.input(random(m * n, 2))?;
    let x = bench.input(random(n, 3))?;
    let grid = Grid::new(m.div_ceil(256), 256);
    bench.compare(
        bench.filled(m, f32::NAN)?,
        Tolerance::relative(2e-5),
        |y| gesummv::launch(dev, grid, m, n, 1.5, 0.5, &a.buffer, &b.buffer, &x.buffer, y),
        |i| (0..n).map(|j| (1.5 * a.at(i * n + j) + 0.5 * b.at(i * n + j)) * x.at(j)).sum(),
    )
}
