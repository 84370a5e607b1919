//! The two textbook products of matrices.

use crate::harness::{Array, Bench, Case, Row, Source, Tolerance, random};
use anyhow::Result;
use kernel_examples::matmul;
use kernel_runtime::prelude::*;

pub const NAIVE: Row = Row {
    name: "naive-matmul",
    size: 4096,
    data: "4096³ f32",
    run: |bench| run(bench, matmul::naive_matmul::launch),
    twin: Source::fused(include_str!("naive_matmul.cu")),
    work: |n| 2.0 * n * n * n,
    unit: "GFLOP/s",
    ..Row::DEFAULT
};

pub const TILED: Row = Row {
    name: "tiled-matmul",
    run: |bench| run(bench, matmul::matmul::launch),
    twin: Source::fused(include_str!("tiled_matmul.cu")),
    ..NAIVE
};

type Matrix = Buffer<f32>;
type Launch = fn(&Device, [usize; 2], usize, &Matrix, &Matrix, &mut Matrix) -> kernel_runtime::Result<()>;

fn run(bench: &mut Bench, launch: Launch) -> Result<()> {
    let (dev, n) = (bench.dev, bench.size);
    let (a, b) = (random(n * n, 1), random(n * n, 2));
    let (a_dev, b_dev) = (dev.upload(&a)?, dev.upload(&b)?);
    bench.measure(Case {
        inputs: &[Array::of(&a_dev), Array::of(&b_dev)],
        output: bench.filled(n * n, f32::NAN)?,
        launch: &mut |c| launch(dev, [n, n], n, &a_dev, &b_dev, c),
        expected: &|i| matmul::element(n, &a, &b, i),
        tolerance: Tolerance::relative(2e-5),
    })
}
