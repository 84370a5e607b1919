//! The edges of an image of bytes.

use crate::harness::{Bench, Row, Source, Tolerance, generate};
use anyhow::Result;
use kernel_runtime::prelude::*;

#[kernel(fma)]
fn sobel(width: usize, height: usize, image: &[u8], edges: &mut [u8]) {
    let x = global_idx().x;
    let y = global_idx().y;
    if x > 0 && x < width - 1 && y > 0 && y < height - 1 {
        let nw = image[(y - 1) * width + x - 1] as i32;
        let n = image[(y - 1) * width + x] as i32;
        let ne = image[(y - 1) * width + x + 1] as i32;
        let w = image[y * width + x - 1] as i32;
        let e = image[y * width + x + 1] as i32;
        let sw = image[(y + 1) * width + x - 1] as i32;
        let s = image[(y + 1) * width + x] as i32;
        let se = image[(y + 1) * width + x + 1] as i32;
        let gx = ne + 2 * e + se - nw - 2 * w - sw;
        let gy = sw + 2 * s + se - nw - 2 * n - ne;
        edges[y * width + x] = (gx.abs() + gy.abs()).min(255) as u8;
    }
}

pub const ROW: Row = Row {
    name: "sobel",
    size: 8192,
    data: "8192² bytes",
    run,
    twin: Source::fused(include_str!("sobel.cu")),
    ..Row::PORT
};

fn run(bench: &mut Bench) -> Result<()> {
    let dev = bench.dev;
    let n = bench.size;
    let image = bench.input(generate(n * n, 1, |rng| rng.u8(100..200)))?;
    let grid = Grid::new([n.div_ceil(16); 2], [16, 16]);
    let inside = |i: usize| [i / n, i % n].iter().all(|at| (1..n - 1).contains(at));
    let smooth = |i: usize, along: usize| image.at(i - along) + 2.0 * image.at(i) + image.at(i + along);
    let slope =
        |i: usize, across: usize, along| (smooth(i + across, along) - smooth(i - across, along)).abs();
    bench.compare(
        dev.zeros(n * n)?,
        Tolerance::EXACT,
        |edges| sobel::launch(dev, grid, n, n, &image.buffer, edges),
        |i| if inside(i) { (slope(i, 1, n) + slope(i, n, 1)).min(255.0) } else { 0.0 },
    )
}
