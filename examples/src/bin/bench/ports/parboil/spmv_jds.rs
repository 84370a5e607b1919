//! A sparse matrix in jagged diagonals times a vector, a thread for each row.

use crate::harness::{Bench, Row, Source, Tolerance, generate, random};
use anyhow::Result;
use kernel_runtime::prelude::*;

#[kernel(fma)]
fn spmv_jds(
    dim: usize,
    counts: &[u32],
    starts: &[u32],
    data: &[f32],
    index: &[u32],
    perm: &[u32],
    x: &[f32],
    y: &mut [f32],
) {
    let ix = global_idx().x;
    if ix < dim {
        let mut sum = 0.0;
        let bound = counts[ix / 32] as usize;
        for k in 0..bound {
            let j = starts[k] as usize + ix;
            sum += data[j] * x[index[j] as usize];
        }
        y[perm[ix] as usize] = sum;
    }
}

pub const ROW: Row = Row {
    name: "spmv-jds",
    size: 1 << 20,
    data: "2²⁰ rows of 9 to 40",
    small: 320,
    run,
    twin: Source::fused(include_str!("spmv_jds.cu")),
    ..Row::PORT
};

fn run(bench: &mut Bench) -> Result<()> {
    let dev = bench.dev;
    let n = bench.size;
    // The rows are sorted by length, and those of a warp are equally long.
    let warps = n.div_ceil(32);
    let counts = bench.input((0..warps).map(|warp| (40 - 32 * warp / warps) as u32).collect())?;
    let starts = bench
        .input((0..=40).map(|k| counts.iter().map(|count| 32 * k.min(*count)).sum::<u32>()).collect())?;
    let data = bench.input(random(starts[40] as usize, 1))?;
    let index = bench.input(generate(data.len(), 2, |rng| rng.u32(..n as u32)))?;
    let mut order: Vec<_> = (0..n as u32).collect();
    fastrand::Rng::with_seed(3).shuffle(&mut order);
    let perm = bench.input(order)?;
    let x = bench.input(random(n, 4))?;
    let mut sorted_row = vec![0; n];
    perm.iter().enumerate().for_each(|(ix, &row)| sorted_row[row as usize] = ix);
    let sum = |ix: usize| {
        let entries = starts[..counts[ix / 32] as usize].iter().map(|&start| start as usize + ix);
        entries.map(|j| data.at(j) * x.at(index[j] as usize)).sum()
    };
    let grid = Grid::new(n.div_ceil(256), 256);
    bench.compare(
        bench.filled(n, f32::NAN)?,
        Tolerance::relative(1e-5),
        |y| {
            spmv_jds::launch(
                dev,
                grid,
                n,
                &counts.buffer,
                &starts.buffer,
                &data.buffer,
                &index.buffer,
                &perm.buffer,
                &x.buffer,
                y,
            )
        },
        |row| sum(sorted_row[row]),
    )
}
