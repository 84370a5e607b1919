//! The pull of every body on every other, a tile of bodies at a time.

use crate::harness::{Array, Bench, Case, Row, Source, Tolerance, generate};
use anyhow::Result;
use kernel_runtime::access::Wide;
use kernel_runtime::prelude::*;

#[device]
const TILE: usize = 256;
#[device]
const SOFTENING: f32 = 0.01;

/// A body is its place and its mass.
#[kernel(block = TILE, fma)]
fn pulls(bodies: &[Wide<[f32; 4]>], out: &mut [f32]) {
    let tile = shared::<[Wide<[f32; 4]>; TILE]>();
    let (lane, i) = (thread_idx().x, global_idx().x);
    let body = |index: usize| bodies.get(index).copied().unwrap_or_default();
    let (Wide(me), mut pull) = (body(i), [0.0; 3]);
    for start in (0..bodies.len()).step_by(TILE) {
        tile[lane] = body(start + lane);
        sync_threads();
        #[unroll(8)]
        for &Wide([x, y, z, mass]) in tile.iter() {
            let to = [x - me[0], y - me[1], z - me[2]];
            let inverse = math::rsqrt(SOFTENING + to[0] * to[0] + to[1] * to[1] + to[2] * to[2]);
            let strength = mass * inverse * inverse * inverse;
            for axis in 0..3 {
                pull[axis] += to[axis] * strength;
            }
        }
        sync_threads();
    }
    if i < bodies.len() {
        out[3 * i..][..3].copy_from_slice(&pull);
    }
}

pub const ROW: Row = Row {
    name: "n-body",
    size: 1 << 17,
    data: "2¹⁷ bodies",
    small: 300,
    run,
    twin: Source::fused(include_str!("nbody.cu")),
    work: |n| n * n,
    unit: "Gpair/s",
    ..Row::DEFAULT
};

fn run(bench: &mut Bench) -> Result<()> {
    let (dev, n) = (bench.dev, bench.size);
    let bodies = generate(n, 1, |rng| Wide([rng.f32(), rng.f32(), rng.f32(), rng.f32() / n as f32]));
    let bodies_dev = dev.upload(&bodies)?;
    let expected = |index: usize| {
        let me = bodies[index / 3].0.map(f64::from);
        let pull = |body: &Wide<[f32; 4]>| {
            let to = [0, 1, 2].map(|axis| f64::from(body.0[axis]) - me[axis]);
            let squared = to.iter().map(|side| side * side).sum::<f64>() + f64::from(SOFTENING);
            to[index % 3] * f64::from(body.0[3]) / (squared * squared.sqrt())
        };
        bodies.iter().map(pull).sum()
    };
    bench.measure(Case {
        inputs: &[Array::of(&bodies_dev)],
        output: bench.filled(3 * n, f32::NAN)?,
        launch: &mut |out| pulls::launch(dev, n, &bodies_dev, out),
        expected: &expected,
        tolerance: Tolerance { relative: 1e-4, absolute: 1e-5 },
    })
}
