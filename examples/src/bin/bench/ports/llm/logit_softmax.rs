//! A softmax over the vocabulary, with a block for each row and reductions by a tree in shared memory.

use crate::harness::{Bench, Row, Source, Tolerance, uniform};
use anyhow::Result;
use kernel_runtime::prelude::*;
use rayon::prelude::*;

#[kernel(fma)]
fn logit_softmax(channels: usize, inp: &[f32], out: &mut [f32]) {
    let partial = shared::<[f32; 256]>();
    let tid = thread_idx().x;
    let size = block_dim().x;
    let first = block_idx().x * channels;
    let mut largest = f32::NEG_INFINITY;
    for i in (tid..channels).step_by(size) {
        largest = largest.max(inp[first + i]);
    }
    partial[tid] = largest;
    let mut stride = size / 2;
    while stride > 0 {
        sync_threads();
        if tid < stride {
            partial[tid] = partial[tid].max(partial[tid + stride]);
        }
        stride /= 2;
    }
    sync_threads();
    let offset = partial[0];
    sync_threads();

    let mut sum = 0.0;
    for i in (tid..channels).step_by(size) {
        let e = (inp[first + i] - offset).exp();
        out[first + i] = e;
        sum += e;
    }
    partial[tid] = sum;
    let mut stride = size / 2;
    while stride > 0 {
        sync_threads();
        if tid < stride {
            partial[tid] += partial[tid + stride];
        }
        stride /= 2;
    }
    sync_threads();
    let total = partial[0];
    for i in (tid..channels).step_by(size) {
        out[first + i] /= total;
    }
}

pub const ROW: Row = Row {
    name: "logit-softmax",
    size: 50257,
    data: "1024 × 50257 f32",
    small: 300,
    run,
    twin: Source::fused(include_str!("logit_softmax.cu")),
    ..Row::PORT
};

fn run(bench: &mut Bench) -> Result<()> {
    let dev = bench.dev;
    let n = bench.size;
    let rows = (n / 49).min(1024);
    let inp = bench.input(uniform(rows * n, 1, -5.0..5.0))?;
    let totals: Vec<f64> =
        inp.par_chunks(n).map(|row| row.iter().map(|&x| f64::from(x).exp()).sum()).collect();
    bench.compare(
        bench.filled(inp.len(), f32::NAN)?,
        Tolerance::relative(2e-5),
        |out| logit_softmax::launch(dev, Grid::new(rows, 256), n, &inp.buffer, out),
        |i| inp.at(i).exp() / totals[i / n],
    )
}
