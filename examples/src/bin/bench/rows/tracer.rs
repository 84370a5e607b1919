//! The example's path tracer: traits, enums, iterators and closures.

use crate::harness::{Array, Bench, Case, Row, Source, Tolerance};
use anyhow::Result;
use kernel_examples::tracer::{Camera, front_view};
use kernel_runtime::prelude::*;

const SAMPLES: u32 = 32;

/// As the example's kernel, into plain floats.
#[kernel(block = [8, 8])]
fn trace(camera: Camera, samples: u32, image: &mut [f32]) {
    let (x, y) = (global_idx().x, global_idx().y);
    if x < camera.width && y < camera.height {
        let colour = camera.pixel(x, y, samples);
        image[3 * (y * camera.width + x)..][..3].copy_from_slice(&colour);
    }
}

pub const ROW: Row = Row {
    name: "path-tracer",
    size: 2048,
    data: "2048² pixels, 32 paths",
    small: 5,
    run,
    twin: Source::exact(include_str!("tracer.cu")),
    work: |n| n * n * f64::from(SAMPLES),
    unit: "Gpath/s",
    ..Row::DEFAULT
};

fn run(bench: &mut Bench) -> Result<()> {
    let (dev, n) = (bench.dev, bench.size);
    let camera = front_view(n, n);
    let (camera_dev, samples_dev) = (dev.upload(&[camera])?, dev.upload(&[SAMPLES])?);
    bench.measure(Case {
        inputs: &[Array::of(&camera_dev), Array::of(&samples_dev)],
        output: bench.filled(3 * n * n, f32::NAN)?,
        launch: &mut |image| trace::launch(dev, [n, n], camera, SAMPLES, image),
        expected: &|i| camera.pixel(i / 3 % n, i / 3 / n, SAMPLES)[i % 3].into(),
        tolerance: Tolerance::EXACT,
    })
}
