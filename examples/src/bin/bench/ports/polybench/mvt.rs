//! A matrix and its transpose times a vector: each thread walks a row, and then a column.

use crate::harness::{Bench, Row, Source, Tolerance, random};
use anyhow::Result;
use kernel_runtime::prelude::*;

#[kernel(fma)]
fn mvt_rows(n: usize, a: &[f32], y1: &[f32], x1: &mut [f32]) {
    let i = global_idx().x;
    if i < n {
        for j in 0..n {
            x1[i] += a[i * n + j] * y1[j];
        }
    }
}

#[kernel(fma)]
fn mvt_columns(n: usize, a: &[f32], y2: &[f32], x2: &mut [f32]) {
    let i = global_idx().x;
    if i < n {
        for j in 0..n {
            x2[i] += a[j * n + i] * y2[j];
        }
    }
}

pub const ROW: Row = Row {
    name: "mvt",
    size: 16384,
    data: "16384² f32",
    run,
    twin: Source::fused(include_str!("mvt.cu")),
    ..Row::PORT
};

fn run(bench: &mut Bench) -> Result<()> {
    let dev = bench.dev;
    let n = bench.size;
    let a = bench.input(random(n * n, 1))?;
    let y1 = bench.input(random(n, 2))?;
    let y2 = bench.input(random(n, 3))?;
    let grid = Grid::new(n.div_ceil(128), 128);
    bench.compare(
        dev.zeros(2 * n)?,
        Tolerance::relative(1e-4),
        |out| {
            let (mut x1, mut x2) = out.split_at_mut(n);
            mvt_rows::launch(dev, grid, n, &a.buffer, &y1.buffer, &mut x1)?;
            mvt_columns::launch(dev, grid, n, &a.buffer, &y2.buffer, &mut x2)
        },
        |i| match i.checked_sub(n) {
            None => (0..n).map(|j| a.at(i * n + j) * y1.at(j)).sum(),
            Some(i) => (0..n).map(|j| a.at(j * n + i) * y2.at(j)).sum(),
        },
    )
}
