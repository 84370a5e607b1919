//! Softmax and RMSNorm over the rows of a matrix, beside PyTorch's and Triton's.
//!
//! A block keeps its row in registers, so each value is loaded once and stored once.

use crate::harness::{Array, Bench, Case, Peer, Row, Source, Tolerance, generate};
use anyhow::Result;
use kernel_runtime::prelude::*;

#[device]
const WIDTH: usize = 4096;
#[device]
const THREADS: usize = 512;
/// Each thread holds this many times four values.
#[device]
const QUADS: usize = WIDTH / 4 / THREADS;
#[device]
const EPSILON: f32 = 1e-5;

/// This thread's values of a row.
#[device]
fn load(matrix: &[f32], row: usize) -> [[f32; 4]; QUADS] {
    let quads: &[access::Wide<[f32; 4]>] = access::cast_slice(matrix);
    core::array::from_fn(|i| {
        let quad = quads[(row * QUADS + i) * THREADS + thread_idx().x];
        quad.0
    })
}

#[device]
fn store(matrix: &mut [f32], row: usize, value: impl Fn(usize, usize) -> f32) {
    let quads: &mut [access::Wide<[f32; 4]>] = access::cast_slice_mut(matrix);
    for i in 0..QUADS {
        quads[(row * QUADS + i) * THREADS + thread_idx().x] =
            access::Wide(core::array::from_fn(|j| value(i, j)));
    }
}

#[kernel(block = THREADS, fma)]
fn softmax(x: &[f32], y: &mut [f32]) {
    let own = load(x, block_idx().x);
    let largest =
        block::reduce(own.as_flattened().iter().copied().fold(f32::NEG_INFINITY, f32::max), f32::max);
    let powers = own.map(|quad| quad.map(|x| (x - largest).exp()));
    let scale = 1.0 / block::sum(powers.as_flattened().iter().sum::<f32>());
    store(y, block_idx().x, |i, j| powers[i][j] * scale);
}

#[kernel(block = THREADS, fma)]
fn rms_norm(x: &[f32], weight: &[f32], y: &mut [f32]) {
    let own = load(x, block_idx().x);
    let squares = block::sum(own.as_flattened().iter().map(|x| x * x).sum::<f32>());
    let scale = math::rsqrt(squares / WIDTH as f32 + EPSILON);
    let weight = load(weight, 0);
    store(y, block_idx().x, |i, j| own[i][j] * scale * weight[i][j]);
}

pub const SOFTMAX: Row = Row {
    name: "softmax",
    size: 32768,
    data: "32768 × 4096 f32",
    small: 3,
    run: run_softmax,
    twin: Source::fused(concat!(
        "#define SOFTMAX\n",
        include_str!("reduce.cuh"),
        include_str!("normalize.cu")
    )),
    peers: &[
        Peer::Python { name: "PyTorch", function: "torch_softmax" },
        Peer::Python { name: "Triton", function: "triton_softmax" },
    ],
    // Level with the better. All run at the speed of memory, where noise decides the last percent.
    work: |rows| 8.0 * rows * WIDTH as f64,
    ..Row::DEFAULT
};

pub const RMS_NORM: Row = Row {
    name: "rms-norm",
    run: run_rms_norm,
    twin: Source::fused(concat!(include_str!("reduce.cuh"), include_str!("normalize.cu"))),
    peers: &[
        Peer::Python { name: "PyTorch", function: "torch_rms_norm" },
        Peer::Python { name: "Triton", function: "triton_rms_norm" },
    ],
    ..SOFTMAX
};

fn matrix(rows: usize, seed: u64) -> Vec<f32> {
    generate(rows * WIDTH, seed, |rng| 8.0 * rng.f32() - 4.0)
}

/// The sum of `term` over the row that holds element `index`.
fn row_sum(x: &[f32], index: usize, term: impl Fn(f64) -> f64) -> f64 {
    x[index / WIDTH * WIDTH..][..WIDTH].iter().map(|&x| term(x.into())).sum()
}

fn run_softmax(bench: &mut Bench) -> Result<()> {
    let (dev, rows) = (bench.dev, bench.size);
    let x = matrix(rows, 1);
    let x_dev = dev.upload(&x)?;
    bench.measure(Case {
        inputs: &[Array::of(&x_dev)],
        output: bench.filled(x.len(), f32::NAN)?,
        launch: &mut |y| softmax::launch(dev, rows * THREADS, &x_dev, y),
        expected: &|i| f64::from(x[i]).exp() / row_sum(&x, i, f64::exp),
        tolerance: Tolerance::relative(5e-6),
    })
}

fn run_rms_norm(bench: &mut Bench) -> Result<()> {
    let (dev, rows) = (bench.dev, bench.size);
    let (x, weight) = (matrix(rows, 1), matrix(1, 2));
    let (x_dev, weight_dev) = (dev.upload(&x)?, dev.upload(&weight)?);
    let root = |i| (row_sum(&x, i, |x| x * x) / WIDTH as f64 + f64::from(EPSILON)).sqrt();
    bench.measure(Case {
        inputs: &[Array::of(&x_dev), Array::of(&weight_dev)],
        output: bench.filled(x.len(), f32::NAN)?,
        launch: &mut |y| rms_norm::launch(dev, rows * THREADS, &x_dev, &weight_dev, y),
        expected: &|i| f64::from(x[i]) * f64::from(weight[i % WIDTH]) / root(i),
        tolerance: Tolerance::relative(5e-6),
    })
}
