//! A step of Rodinia's hotspot.

use crate::harness::{Array, Bench, Case, Row, Source, Tolerance, random};
use anyhow::Result;
use kernel_examples::heat;

pub const ROW: Row = Row {
    name: "hotspot",
    size: 8192,
    data: "8192² f32",
    run,
    twin: Source::exact(include_str!("heat.cu")),
    work: |n| 12.0 * n * n,
    ..Row::DEFAULT
};

fn run(bench: &mut Bench) -> Result<()> {
    let (dev, n) = (bench.dev, bench.size);
    let (power, now) = (random(n * n, 1), random(n * n, 2));
    let (power_dev, now_dev) = (dev.upload(&power)?, dev.upload(&now)?);
    bench.measure(Case {
        inputs: &[Array::of(&power_dev), Array::of(&now_dev)],
        output: bench.filled(n * n, f32::NAN)?,
        launch: &mut |next| heat::step::launch(dev, [n, n], n, &power_dev, &now_dev, next),
        expected: &|i| heat::next_temperature(n, &power, &now, i % n, i / n).into(),
        tolerance: Tolerance::EXACT,
    })
}
