//! How soon each point escapes the Mandelbrot set: a loop with two conditions.

use crate::harness::{Bench, Row, Source, Tolerance};
use anyhow::Result;
use kernel_runtime::prelude::*;

/// The iteration is chaotic, so both languages spell out what is fused.
#[device]
fn escape(limit: u32, step: f32, col: usize, row: usize) -> u32 {
    let cx = (col as f32).mul_add(step, -2.0);
    let cy = (row as f32).mul_add(step, -1.5);
    let mut x = 0f32;
    let mut y = 0f32;
    let mut count = 0;
    while count < limit && x.mul_add(x, y * y) <= 4.0 {
        let next = x.mul_add(x, (-y).mul_add(y, cx));
        y = (2.0 * x).mul_add(y, cy);
        x = next;
        count += 1;
    }
    count
}

#[kernel(fma)]
fn mandelbrot(width: usize, height: usize, limit: u32, step: f32, counts: &mut [u32]) {
    let col = global_idx().x;
    let row = global_idx().y;
    if col < width && row < height {
        counts[row * width + col] = escape(limit, step, col, row);
    }
}

pub const ROW: Row = Row {
    name: "mandelbrot",
    size: 4096,
    data: "4096² pixels, 256 steps",
    small: 21,
    run,
    twin: Source::fused(include_str!("mandelbrot.cu")),
    ..Row::PORT
};

fn run(bench: &mut Bench) -> Result<()> {
    let dev = bench.dev;
    let n = bench.size;
    let step = 3.0 / n as f32;
    let grid = Grid::new([n.div_ceil(16); 2], [16, 16]);
    bench.compare(
        bench.filled(n * n, u32::MAX)?,
        Tolerance::EXACT,
        |counts| mandelbrot::launch(dev, grid, n, n, 256, step, counts),
        |i| escape(256, step, i % n, i / n).into(),
    )
}
