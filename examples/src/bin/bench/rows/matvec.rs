//! A matrix of 4-bit weights times a vector, as a quantised language model computes each token.

use crate::harness::{Array, Bench, Case, Row, Source, Tolerance, generate, random};
use anyhow::Result;
use kernel_runtime::access::Wide;
use kernel_runtime::prelude::*;

pub const ROW: Row = Row {
    name: "4-bit-matvec",
    size: 24_576,
    data: "24576² 4-bit",
    small: 288,
    run,
    twin: Source::fused(include_str!("matvec.cu")),
    work: |n| n * n * (0.5 + 2.0 / 32.0),
    ..Row::DEFAULT
};

/// How many rows a warp takes, which share each load from the vector.
#[device]
const ROWS: usize = 4;

/// A word holds eight weights, each 8 above its value, and four words share a scale. Launch a warp for each [`ROWS`].
#[kernel(block = 128, fma)]
fn matvec(weights: &[u32], scales: &[f16], x: &[Wide<[f32; 8]>], y: &mut [f32]) {
    let (words, top) = (x.len(), global_idx().x / 32 * ROWS);
    if top + ROWS > y.len() {
        return;
    }
    let mut sums = [0.0f32; ROWS];
    for word in (warp::lane()..words).step_by(32) {
        let Wide(inputs) = x[word];
        for (row, sum) in sums.iter_mut().enumerate() {
            let at = (top + row) * words + word;
            let (packed, mut dot) = (weights[at], 0.0);
            for (k, input) in inputs.into_iter().enumerate() {
                // As the last bits of 2^23, a weight needs no conversion.
                dot += (f32::from_bits(0x4b00_0000 | packed >> (4 * k) & 15) - 8_388_616.0) * input;
            }
            *sum += scales[at / 4].to_f32() * dot;
        }
    }
    for (row, sum) in sums.into_iter().enumerate() {
        let sum = warp::sum(sum);
        if warp::lane() == 0 {
            y[top + row] = sum;
        }
    }
}

fn run(bench: &mut Bench) -> Result<()> {
    let (dev, n) = (bench.dev, bench.size);
    let weights = generate(n * n / 8, 1, |rng| rng.u32(..));
    let scales = generate(n * n / 32, 2, |rng| f16::from_f32(0.5 + rng.f32()));
    let x = random(n, 3);
    let wide: Vec<_> = x.as_chunks().0.iter().map(|&chunk| Wide(chunk)).collect();
    let (weights_dev, scales_dev, x_dev) = (dev.upload(&weights)?, dev.upload(&scales)?, dev.upload(&wide)?);
    let weight =
        |at: usize| (f64::from(weights[at / 8] >> (at % 8 * 4) & 15) - 8.0) * scales[at / 32].to_f64();
    bench.measure(Case {
        inputs: &[Array::of(&weights_dev), Array::of(&scales_dev), Array::of(&x_dev)],
        output: bench.filled(n, f32::NAN)?,
        launch: &mut |y| matvec::launch(dev, n / ROWS * 32, &weights_dev, &scales_dev, &x_dev, y),
        expected: &|row| (0..n).map(|col| weight(row * n + col) * f64::from(x[col])).sum(),
        tolerance: Tolerance { relative: 1e-5, absolute: 1e-3 },
    })
}
