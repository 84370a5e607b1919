//! The forces between particles of neighbouring boxes, summed in place from an offset in memory.

use crate::harness::{Bench, Row, Source, Tolerance, generate, random};
use anyhow::Result;
use kernel_runtime::prelude::*;

#[device]
const PARTICLES: usize = 100;
#[device]
const THREADS: usize = 128;

#[device]
#[derive(Clone, Copy, Default)]
#[repr(C)]
struct FourVector {
    v: f32,
    x: f32,
    y: f32,
    z: f32,
}

/// A box: its first particle, and the boxes around it.
#[device]
#[derive(Clone, Copy)]
#[repr(C)]
struct Region {
    offset: u32,
    count: u32,
    neighbours: [u32; 26],
}

#[kernel(fma)]
fn lavamd(alpha: f32, boxes: &[Region], rv: &[FourVector], qv: &[f32], fv: &mut [FourVector]) {
    let ra = shared::<[FourVector; PARTICLES]>();
    let rb = shared::<[FourVector; PARTICLES]>();
    let qb = shared::<[f32; PARTICLES]>();
    let bx = block_idx().x;
    let tx = thread_idx().x;
    let a2 = 2.0 * alpha * alpha;
    let first_i = boxes[bx].offset as usize;
    for w in (tx..PARTICLES).step_by(THREADS) {
        ra[w] = rv[first_i + w];
    }
    sync_threads();
    for k in 0..1 + boxes[bx].count as usize {
        let other = if k == 0 { bx } else { boxes[bx].neighbours[k - 1] as usize };
        let first_j = boxes[other].offset as usize;
        for w in (tx..PARTICLES).step_by(THREADS) {
            rb[w] = rv[first_j + w];
            qb[w] = qv[first_j + w];
        }
        sync_threads();
        for w in (tx..PARTICLES).step_by(THREADS) {
            for j in 0..PARTICLES {
                let r2 = ra[w].v + rb[j].v - (ra[w].x * rb[j].x + ra[w].y * rb[j].y + ra[w].z * rb[j].z);
                let vij = (-a2 * r2).exp();
                let fs = 2.0 * vij;
                fv[first_i + w].v += qb[j] * vij;
                fv[first_i + w].x += qb[j] * (fs * (ra[w].x - rb[j].x));
                fv[first_i + w].y += qb[j] * (fs * (ra[w].y - rb[j].y));
                fv[first_i + w].z += qb[j] * (fs * (ra[w].z - rb[j].z));
            }
        }
        sync_threads();
    }
}

/// The checks compare numbers. Each part has a weight of its own, so that a wrong or swapped one shows.
impl From<FourVector> for f64 {
    fn from(FourVector { v, x, y, z }: FourVector) -> f64 {
        f64::from(v + 2.0 * x + 3.0 * y + 5.0 * z)
    }
}

/// One of `count` boxes that are stacked in a cube.
fn region(index: usize, count: usize) -> Region {
    let side = (count as f64).cbrt().round() as usize;
    let place = |i: usize| [i % side, i / side % side, i / side / side];
    let touches = |other: usize| place(index).iter().zip(place(other)).all(|(a, b)| a.abs_diff(b) <= 1);
    let mut region = Region { offset: (index * PARTICLES) as u32, count: 0, neighbours: [0; 26] };
    for other in (0..count).filter(|&other| other != index && touches(other)) {
        region.neighbours[region.count as usize] = other as u32;
        region.count += 1;
    }
    region
}

pub const ROW: Row = Row {
    name: "lavamd",
    size: 1728,
    data: "12³ boxes of 100",
    small: 2,
    run,
    twin: Source::fused(include_str!("lavamd.cu")),
    ..Row::PORT
};

fn run(bench: &mut Bench) -> Result<()> {
    let dev = bench.dev;
    let n = bench.size;
    let boxes = bench.input((0..n).map(|index| region(index, n)).collect())?;
    let rv = bench.input(generate(n * PARTICLES, 1, |rng| FourVector {
        v: rng.f32(),
        x: rng.f32(),
        y: rng.f32(),
        z: rng.f32(),
    }))?;
    let qv = bench.input(random(n * PARTICLES, 2))?;
    let pull = |a: FourVector, j: usize| {
        let b = rv[j];
        let v = qv[j] * (-0.5 * (a.v + b.v - a.x * b.x - a.y * b.y - a.z * b.z)).exp();
        f64::from(FourVector {
            v,
            x: 2.0 * v * (a.x - b.x),
            y: 2.0 * v * (a.y - b.y),
            z: 2.0 * v * (a.z - b.z),
        })
    };
    let expected = |i: usize| {
        let home = &boxes[i / PARTICLES];
        let others = home.neighbours[..home.count as usize].iter().map(|&other| &boxes[other as usize]);
        others
            .chain([home])
            .flat_map(|region| (region.offset as usize..).take(PARTICLES))
            .map(|j| pull(rv[i], j))
            .sum()
    };
    bench.compare(
        dev.zeros(n * PARTICLES)?,
        Tolerance { relative: 1e-4, absolute: 0.2 },
        |fv| lavamd::launch(dev, Grid::new(n, THREADS), 0.5, &boxes.buffer, &rv.buffer, &qv.buffer, fv),
        expected,
    )
}
