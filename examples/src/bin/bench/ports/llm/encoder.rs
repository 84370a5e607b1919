//! The sum of each token's embedding and its position's, a thread for each element.

use crate::harness::{Bench, Row, Source, Tolerance, generate, random};
use anyhow::Result;
use kernel_runtime::prelude::*;

#[kernel(fma)]
fn encoder(
    batch: usize,
    time: usize,
    channels: usize,
    tokens: &[u32],
    wte: &[f32],
    wpe: &[f32],
    out: &mut [f32],
) {
    let idx = global_idx().x;
    if idx < batch * time * channels {
        let bt = idx / channels;
        let b = bt / time;
        let t = bt % time;
        let c = idx % channels;
        let token = tokens[b * time + t] as usize;
        out[b * time * channels + t * channels + c] = wte[token * channels + c] + wpe[t * channels + c];
    }
}

const CHANNELS: usize = 768;

pub const ROW: Row = Row {
    name: "encoder",
    size: 1024,
    data: "32 × 1024 × 768 f32",
    small: 3,
    run,
    twin: Source::fused(include_str!("encoder.cu")),
    ..Row::PORT
};

fn run(bench: &mut Bench) -> Result<()> {
    let dev = bench.dev;
    let n = bench.size;
    let batch = (n / 32).max(2);
    let vocabulary = 49 * n;
    let len = batch * n * CHANNELS;
    let tokens = bench.input(generate(batch * n, 1, |rng| rng.u32(..vocabulary as u32)))?;
    let wte = bench.input(random(vocabulary * CHANNELS, 2))?;
    let wpe = bench.input(random(n * CHANNELS, 3))?;
    let grid = Grid::new(len.div_ceil(256), 256);
    bench.compare(
        bench.filled(len, f32::NAN)?,
        Tolerance::EXACT,
        |out| encoder::launch(dev, grid, batch, n, CHANNELS, &tokens.buffer, &wte.buffer, &wpe.buffer, out),
        |i| (wte[tokens[i / CHANNELS] as usize * CHANNELS + i % CHANNELS] + wpe[i % wpe.len()]).into(),
    )
}
