//! `y += a * x`, beside a copy.

use crate::harness::{Array, Bench, Case, Peer, Row, Source, Tolerance, random};
use anyhow::Result;
use kernel_examples::saxpy::saxpy;

pub const ROW: Row = Row {
    name: "saxpy",
    size: 1 << 27,
    data: "2²⁷ f32",
    run,
    twin: Source::exact(include_str!("saxpy.cu")),
    peers: &[Peer::Copy],
    work: |n| 12.0 * n,
    ..Row::DEFAULT
};

fn run(bench: &mut Bench) -> Result<()> {
    let (dev, n) = (bench.dev, bench.size);
    let (x, y) = (random(n, 1), random(n, 2));
    let x_dev = dev.upload(&x)?;
    bench.measure(Case {
        inputs: &[Array::of(&x_dev)],
        output: dev.upload(&y)?,
        launch: &mut |y| saxpy::launch(dev, n, 0.3, &x_dev, y),
        expected: &|i| (y[i] + 0.3 * x[i]).into(),
        tolerance: Tolerance::EXACT,
    })
}
