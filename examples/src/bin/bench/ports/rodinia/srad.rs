//! The diffusion coefficients of a speckled image, whose four neighbours come through index arrays.

use crate::harness::{Bench, Row, Source, Tolerance, uniform};
use anyhow::Result;
use kernel_runtime::prelude::*;

#[kernel(fma)]
fn srad(
    rows: usize,
    cells: usize,
    q0sqr: f32,
    north: &[u32],
    south: &[u32],
    west: &[u32],
    east: &[u32],
    image: &[f32],
    d_n: &mut [f32],
    d_s: &mut [f32],
    d_w: &mut [f32],
    d_e: &mut [f32],
    c: &mut [f32],
) {
    let ei = global_idx().x;
    if ei < cells {
        let row = ei % rows;
        let col = ei / rows;
        let jc = image[ei];
        let n = image[north[row] as usize + rows * col] - jc;
        let s = image[south[row] as usize + rows * col] - jc;
        let w = image[row + rows * west[col] as usize] - jc;
        let e = image[row + rows * east[col] as usize] - jc;
        let g2 = (n * n + s * s + w * w + e * e) / (jc * jc);
        let l = (n + s + w + e) / jc;
        let num = 0.5 * g2 - 0.0625 * (l * l);
        let den = 1.0 + 0.25 * l;
        let qsqr = num / (den * den);
        let excess = (qsqr - q0sqr) / (q0sqr * (1.0 + q0sqr));
        d_n[ei] = n;
        d_s[ei] = s;
        d_w[ei] = w;
        d_e[ei] = e;
        c[ei] = (1.0 / (1.0 + excess)).clamp(0.0, 1.0);
    }
}

pub const ROW: Row = Row {
    name: "srad",
    size: 3072,
    data: "3072² f32",
    run,
    twin: Source::fused(include_str!("srad.cu")),
    ..Row::PORT
};

fn run(bench: &mut Bench) -> Result<()> {
    let dev = bench.dev;
    let n = bench.size;
    let cells = n * n;
    let last = n as u32 - 1;
    let north = bench.input((0..=last).map(|i| i.saturating_sub(1)).collect())?;
    let south = bench.input((0..=last).map(|i| last.min(i + 1)).collect())?;
    let west = bench.input(north.to_vec())?;
    let east = bench.input(south.to_vec())?;
    let image = bench.input(uniform(cells, 1, 1.0..2.7))?;
    let grid = Grid::new(cells.div_ceil(512), 512);
    let expected = |at: usize| {
        let i = at % cells;
        let row = i % n;
        let col = i / n;
        let beside = [
            north[row] as usize + n * col,
            south[row] as usize + n * col,
            row + n * west[col] as usize,
            row + n * east[col] as usize,
        ];
        let slopes = beside.map(|other| image.at(other) - image.at(i));
        let g2: f64 = slopes.iter().map(|slope| (slope / image.at(i)).powi(2)).sum();
        let l = slopes.iter().sum::<f64>() / image.at(i);
        let qsqr = (g2 / 2.0 - l * l / 16.0) / (1.0 + l / 4.0).powi(2);
        slopes.get(at / cells).copied().unwrap_or((1.0 / (1.0 + (qsqr - 0.05) / (0.05 * 1.05))).min(1.0))
    };
    bench.compare(
        bench.filled(5 * cells, f32::NAN)?,
        Tolerance::absolute(1e-4),
        |out| {
            let (mut d_n, mut rest) = out.split_at_mut(cells);
            let (mut d_s, mut rest) = rest.split_at_mut(cells);
            let (mut d_w, mut rest) = rest.split_at_mut(cells);
            let (mut d_e, mut c) = rest.split_at_mut(cells);
            srad::launch(
                dev,
                grid,
                n,
                cells,
                0.05,
                &north.buffer,
                &south.buffer,
                &west.buffer,
                &east.buffer,
                &image.buffer,
                &mut d_n,
                &mut d_s,
                &mut d_w,
                &mut d_e,
                &mut c,
            )
        },
        expected,
    )
}
