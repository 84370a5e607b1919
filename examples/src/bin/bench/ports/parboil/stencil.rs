//! A seven-point stencil, in which each thread climbs a column of the volume.

use crate::harness::{Bench, Row, Source, Tolerance, random};
use anyhow::Result;
use kernel_runtime::prelude::*;

#[device]
fn index_3d(nx: usize, ny: usize, i: usize, j: usize, k: usize) -> usize {
    i + nx * (j + ny * k)
}

#[kernel(fma)]
fn stencil(c0: f32, c1: f32, nx: usize, ny: usize, nz: usize, a: &[f32], next: &mut [f32]) {
    let i = global_idx().x;
    let j = global_idx().y;
    if i > 0 && j > 0 && i < nx - 1 && j < ny - 1 {
        for k in 1..nz - 1 {
            let around = a[index_3d(nx, ny, i, j, k + 1)]
                + a[index_3d(nx, ny, i, j, k - 1)]
                + a[index_3d(nx, ny, i, j + 1, k)]
                + a[index_3d(nx, ny, i, j - 1, k)]
                + a[index_3d(nx, ny, i + 1, j, k)]
                + a[index_3d(nx, ny, i - 1, j, k)];
            next[index_3d(nx, ny, i, j, k)] = around * c1 - a[index_3d(nx, ny, i, j, k)] * c0;
        }
    }
}

pub const ROW: Row = Row {
    name: "stencil",
    size: 512,
    data: "512² × 128 f32",
    small: 21,
    run,
    twin: Source::fused(include_str!("stencil.cu")),
    ..Row::PORT
};

fn run(bench: &mut Bench) -> Result<()> {
    let dev = bench.dev;
    let n = bench.size;
    let nz = n / 4;
    let a = bench.input(random(n * n * nz, 1))?;
    let grid = Grid::new([n.div_ceil(32), n.div_ceil(4)], [32, 4]);
    let inside = |at: usize| {
        (1..nz - 1).contains(&(at / n / n)) && [at / n % n, at % n].iter().all(|at| (1..n - 1).contains(at))
    };
    let around = |at: usize| [1, n, n * n].iter().map(|step| a.at(at - step) + a.at(at + step)).sum::<f64>();
    bench.compare(
        dev.zeros(a.len())?,
        Tolerance::absolute(1e-5),
        |next| stencil::launch(dev, grid, 0.5, 0.125, n, n, nz, &a.buffer, next),
        |at| if inside(at) { 0.125 * around(at) - 0.5 * a.at(at) } else { 0.0 },
    )
}
