//! A time step of an electromagnetic field, which three kernels update in place.

use crate::harness::{Bench, Row, Source, Tolerance, random};
use anyhow::Result;
use kernel_runtime::prelude::*;

#[kernel(fma)]
fn step_ey(nx: usize, ny: usize, t: usize, source: &[f32], hz: &[f32], ey: &mut [f32]) {
    let j = global_idx().x;
    let i = global_idx().y;
    if i < nx && j < ny {
        if i == 0 {
            ey[i * ny + j] = source[t];
        } else {
            ey[i * ny + j] -= 0.5 * (hz[i * ny + j] - hz[(i - 1) * ny + j]);
        }
    }
}

#[kernel(fma)]
fn step_ex(nx: usize, ny: usize, hz: &[f32], ex: &mut [f32]) {
    let j = global_idx().x;
    let i = global_idx().y;
    if i < nx && j < ny && j > 0 {
        ex[i * ny + j] -= 0.5 * (hz[i * ny + j] - hz[i * ny + (j - 1)]);
    }
}

#[kernel(fma)]
fn step_hz(nx: usize, ny: usize, ex: &[f32], ey: &[f32], hz: &mut [f32]) {
    let j = global_idx().x;
    let i = global_idx().y;
    if i < nx - 1 && j < ny - 1 {
        hz[i * ny + j] -=
            0.7 * (ex[i * ny + (j + 1)] - ex[i * ny + j] + ey[(i + 1) * ny + j] - ey[i * ny + j]);
    }
}

pub const ROW: Row = Row {
    name: "fdtd-2d",
    size: 4096,
    data: "4096² cells",
    run,
    twin: Source::fused(include_str!("fdtd_2d.cu")),
    ..Row::PORT
};

fn run(bench: &mut Bench) -> Result<()> {
    let dev = bench.dev;
    let n = bench.size;
    let cells = n * n;
    let source = bench.input(random(8, 1))?;
    let fields = random(3 * cells, 2);
    let grid = Grid::new([n.div_ceil(32), n.div_ceil(8)], [32, 8]);
    let old = |field: usize, i: usize| f64::from(fields[field * cells + i]);
    let ex = |i: usize| old(0, i) - if i.is_multiple_of(n) { 0.0 } else { 0.5 * (old(2, i) - old(2, i - 1)) };
    let ey = |i: usize| if i < n { source.at(3) } else { old(1, i) - 0.5 * (old(2, i) - old(2, i - n)) };
    bench.compare(
        dev.upload(&fields)?,
        Tolerance::absolute(1e-5),
        |fields| {
            let (mut ex, mut rest) = fields.split_at_mut(cells);
            let (mut ey, mut hz) = rest.split_at_mut(cells);
            step_ey::launch(dev, grid, n, n, 3, &source.buffer, &hz, &mut ey)?;
            step_ex::launch(dev, grid, n, n, &hz, &mut ex)?;
            step_hz::launch(dev, grid, n, n, &ex, &ey, &mut hz)
        },
        |at| match (at / cells, at % cells) {
            (0, i) => ex(i),
            (1, i) => ey(i),
            (_, i) if i / n == n - 1 || i % n == n - 1 => old(2, i),
            (_, i) => old(2, i) - 0.7 * (ex(i + 1) - ex(i) + ey(i + n) - ey(i)),
        },
    )
}
