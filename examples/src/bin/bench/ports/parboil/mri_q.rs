//! The Q matrix of an MRI scan: a sine and a cosine for each voxel and each sample.

use crate::harness::{Bench, Row, Source, Tolerance, generate, uniform};
use anyhow::Result;
use kernel_runtime::prelude::*;

#[device]
#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Sample {
    kx: f32,
    ky: f32,
    kz: f32,
    phi: f32,
}

#[kernel(fma)]
fn mri_q(
    num_x: usize,
    num_k: usize,
    samples: &[Sample],
    x: &[f32],
    y: &[f32],
    z: &[f32],
    qr: &mut [f32],
    qi: &mut [f32],
) {
    let i = global_idx().x;
    if i < num_x {
        let mut real = 0.0;
        let mut imaginary = 0.0;
        for k in 0..num_k {
            let angle =
                core::f32::consts::TAU * (samples[k].kx * x[i] + samples[k].ky * y[i] + samples[k].kz * z[i]);
            real += samples[k].phi * angle.cos();
            imaginary += samples[k].phi * angle.sin();
        }
        qr[i] = real;
        qi[i] = imaginary;
    }
}

pub const ROW: Row = Row {
    name: "mri-q",
    size: 1 << 18,
    data: "2¹⁸ voxels, 1024 samples",
    run,
    twin: Source::fused(include_str!("mri_q.cu")),
    ..Row::PORT
};

fn run(bench: &mut Bench) -> Result<()> {
    let dev = bench.dev;
    let n = bench.size;
    let num_k = n.min(1024);
    let samples = bench.input(generate(num_k, 1, |rng| Sample {
        kx: rng.f32(),
        ky: rng.f32(),
        kz: rng.f32(),
        phi: rng.f32(),
    }))?;
    let x = bench.input(uniform(n, 2, -4.0..4.0))?;
    let y = bench.input(uniform(n, 3, -4.0..4.0))?;
    let z = bench.input(uniform(n, 4, -4.0..4.0))?;
    let grid = Grid::new(n.div_ceil(256), 256);
    let term = |at: usize, sample: &Sample| {
        let i = at % n;
        let angle = std::f64::consts::TAU * f64::from(sample.kx * x[i] + sample.ky * y[i] + sample.kz * z[i]);
        f64::from(sample.phi) * if at < n { angle.cos() } else { angle.sin() }
    };
    bench.compare(
        bench.filled(2 * n, f32::NAN)?,
        Tolerance { relative: 1e-4, absolute: 2e-3 },
        |out| {
            let (mut qr, mut qi) = out.split_at_mut(n);
            mri_q::launch(
                dev,
                grid,
                n,
                num_k,
                &samples.buffer,
                &x.buffer,
                &y.buffer,
                &z.buffer,
                &mut qr,
                &mut qi,
            )
        },
        |at| samples.iter().map(|sample| term(at, sample)).sum(),
    )
}
