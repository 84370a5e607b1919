//! Walk on spheres: solves Laplace's equation inside a polygon by random walks, which diverge within a warp.

use crate::harness::{Array, Bench, Case, Row, Source, Tolerance, generate};
use anyhow::Result;
use kernel_runtime::prelude::*;

#[device]
mod walk {
    use kernel_runtime::prelude::*;

    pub const WALKS: u32 = 16;

    /// From a point to the nearest of the edges, each a corner and the step to the next.
    fn distance(edges: &[[f32; 4]], [x, y]: [f32; 2]) -> f32 {
        let squared = edges.iter().map(|&[x0, y0, dx, dy]| {
            let (px, py) = (x - x0, y - y0);
            let along = ((px * dx + py * dy) / (dx * dx + dy * dy)).clamp(0.0, 1.0);
            let (ex, ey) = (px - along * dx, py - along * dy);
            ex * ex + ey * ey
        });
        squared.fold(f32::INFINITY, f32::min).sqrt()
    }

    /// Without a sine, whose last bit would send the host's and the twin's walks elsewhere.
    fn direction(rng: &mut random::Philox) -> [f32; 2] {
        loop {
            let (u, v) = (2.0 * rng.uniform() - 1.0, 2.0 * rng.uniform() - 1.0);
            let squared = u * u + v * v;
            if squared > 1e-6 && squared < 1.0 {
                return [(u * u - v * v) / squared, 2.0 * u * v / squared];
            }
        }
    }

    /// The solution at `start`, if it is `x² - y²` on the edges.
    pub fn estimate(edges: &[[f32; 4]], start: [f32; 2], seed: u64, thread: usize) -> f32 {
        let (mut rng, mut sum) = (random::Philox::new(seed, thread as u64, 0), 0.0);
        for _ in 0..WALKS {
            let [mut x, mut y] = start;
            loop {
                let radius = distance(edges, [x, y]);
                if radius < 1e-3 {
                    break;
                }
                let [cos, sin] = direction(&mut rng);
                x += radius * cos;
                y += radius * sin;
            }
            sum += x * x - y * y;
        }
        sum / WALKS as f32
    }
}

#[kernel(block = 128)]
fn walks(seed: u64, edges: &[[f32; 4]], starts: &[[f32; 2]], out: &mut [f32]) {
    let i = global_idx().x;
    if i < out.len() {
        out[i] = walk::estimate(edges, starts[i], seed, i);
    }
}

pub const ROW: Row = Row {
    name: "walk-on-spheres",
    size: 1 << 19,
    data: "2²³ walks, 16 edges",
    run,
    twin: Source::exact(include_str!("walks.cu")),
    work: |n| n * f64::from(walk::WALKS),
    unit: "Gwalk/s",
    ..Row::DEFAULT
};

fn run(bench: &mut Bench) -> Result<()> {
    let (dev, n) = (bench.dev, bench.size);
    let star = |k: usize| {
        let ((sin, cos), radius) = ((k as f32 * std::f32::consts::TAU / 16.0).sin_cos(), [1.0, 1.5][k % 2]);
        [radius * cos, radius * sin]
    };
    let edges: Vec<_> =
        (0..16).map(|k| (star(k), star(k + 1))).map(|([x, y], to)| [x, y, to[0] - x, to[1] - y]).collect();
    let starts = generate(n, 1, |rng| [rng.f32() - 0.5, rng.f32() - 0.5]);
    let (edges_dev, starts_dev) = (dev.upload(&edges)?, dev.upload(&starts)?);
    // The size is the seed too, so that neither compiler knows it.
    bench.measure(Case {
        inputs: &[Array::of(&edges_dev), Array::of(&starts_dev)],
        output: bench.filled(n, f32::NAN)?,
        launch: &mut |out| walks::launch(dev, n, n as u64, &edges_dev, &starts_dev, out),
        expected: &|i| walk::estimate(&edges, starts[i], n as u64, i).into(),
        tolerance: Tolerance::EXACT,
    })
}
