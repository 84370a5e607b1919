//! A sparse matrix in compressed rows times a vector, a warp for each row.

use crate::harness::{Bench, Row, Source, Tolerance, generate, offsets, random};
use anyhow::Result;
use kernel_runtime::prelude::*;

#[kernel(fma)]
fn spmv_csr(rows: usize, starts: &[u32], columns: &[u32], values: &[f32], x: &[f32], y: &mut [f32]) {
    let row = global_idx().x / 32;
    let lane = thread_idx().x % 32;
    if row < rows {
        let mut sum = 0.0;
        for j in (starts[row] as usize + lane..starts[row + 1] as usize).step_by(32) {
            sum += values[j] * x[columns[j] as usize];
        }
        let mut offset = 16;
        while offset > 0 {
            sum += warp::shuffle_down(sum, offset);
            offset /= 2;
        }
        if lane == 0 {
            y[row] = sum;
        }
    }
}

pub const ROW: Row = Row {
    name: "spmv-csr",
    size: 1 << 18,
    data: "2¹⁸ rows of 16 to 175",
    run,
    twin: Source::fused(include_str!("spmv_csr.cu")),
    ..Row::PORT
};

fn run(bench: &mut Bench) -> Result<()> {
    let dev = bench.dev;
    let n = bench.size;
    let starts = bench.input(offsets(n, 1, 16..176))?;
    let columns = bench.input(generate(starts[n] as usize, 2, |rng| rng.u32(..n as u32)))?;
    let values = bench.input(random(columns.len(), 3))?;
    let x = bench.input(random(n, 4))?;
    let grid = Grid::new(n.div_ceil(8), 256);
    let term = |j: u32| values.at(j as usize) * x.at(columns[j as usize] as usize);
    bench.compare(
        bench.filled(n, f32::NAN)?,
        Tolerance::relative(1e-5),
        |y| spmv_csr::launch(dev, grid, n, &starts.buffer, &columns.buffer, &values.buffer, &x.buffer, y),
        |row| (starts[row]..starts[row + 1]).map(term).sum(),
    )
}
