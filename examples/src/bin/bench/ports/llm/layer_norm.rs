//! Layer normalisation with a warp for each row, which also keeps its mean and scale.

use crate::harness::{Bench, Row, Source, Tolerance, random};
use anyhow::Result;
use kernel_runtime::prelude::*;
use rayon::prelude::*;

#[device]
fn warp_sum(mut value: f32) -> f32 {
    let mut offset = 16;
    while offset > 0 {
        value += warp::shuffle_xor(value, offset);
        offset /= 2;
    }
    value
}

#[kernel(fma)]
fn layer_norm(
    rows: usize,
    channels: usize,
    inp: &[f32],
    weight: &[f32],
    bias: &[f32],
    out: &mut [f32],
    mean: &mut [f32],
    rstd: &mut [f32],
) {
    let row = global_idx().x / 32;
    let lane = thread_idx().x % 32;
    if row >= rows {
        return;
    }
    let x = &inp[row * channels..];
    let mut sum = 0.0;
    for c in (lane..channels).step_by(32) {
        sum += x[c];
    }
    let m = warp_sum(sum) / channels as f32;
    sum = 0.0;
    for c in (lane..channels).step_by(32) {
        let diff = x[c] - m;
        sum += diff * diff;
    }
    let s = math::rsqrt(warp_sum(sum) / channels as f32 + 1e-5);
    if lane == 0 {
        mean[row] = m;
        rstd[row] = s;
    }
    for c in (lane..channels).step_by(32) {
        out[row * channels + c] = s * (x[c] - m) * weight[c] + bias[c];
    }
}

const CHANNELS: usize = 768;

pub const ROW: Row = Row {
    name: "layer-norm",
    size: 32768,
    data: "32768 × 768 f32",
    small: 9,
    run,
    twin: Source::fused(include_str!("layer_norm.cu")),
    ..Row::PORT
};

fn run(bench: &mut Bench) -> Result<()> {
    let dev = bench.dev;
    let n = bench.size;
    let len = n * CHANNELS;
    let inp = bench.input(random(len, 1))?;
    let weight = bench.input(random(CHANNELS, 2))?;
    let bias = bench.input(random(CHANNELS, 3))?;
    let grid = Grid::new(n.div_ceil(8), 256);
    let moments = |row: &[f32]| {
        let mean = row.iter().map(|&x| f64::from(x)).sum::<f64>() / CHANNELS as f64;
        let variance = row.iter().map(|&x| (f64::from(x) - mean).powi(2)).sum::<f64>() / CHANNELS as f64;
        (mean, (variance + 1e-5).sqrt().recip())
    };
    let (means, scales): (Vec<_>, Vec<_>) = inp.par_chunks(CHANNELS).map(moments).unzip();
    let normal = |i: usize| (inp.at(i) - means[i / CHANNELS]) * scales[i / CHANNELS];
    bench.compare(
        bench.filled(len + 2 * n, f32::NAN)?,
        Tolerance::absolute(2e-5),
        |all| {
            let (mut out, mut rest) = all.split_at_mut(len);
            let (mut mean, mut rstd) = rest.split_at_mut(n);
            layer_norm::launch(
                dev,
                grid,
                n,
                CHANNELS,
                &inp.buffer,
                &weight.buffer,
                &bias.buffer,
                &mut out,
                &mut mean,
                &mut rstd,
            )
        },
        |i| match i.checked_sub(len) {
            None => normal(i) * weight.at(i % CHANNELS) + bias.at(i % CHANNELS),
            Some(row) if row < n => means[row],
            Some(row) => scales[row - n],
        },
    )
}
