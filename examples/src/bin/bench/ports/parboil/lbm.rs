//! A step of a lattice Boltzmann fluid in a periodic box, with its 19 directions in const tables.

use crate::harness::{Bench, Row, Source, Tolerance, uniform};
use anyhow::Result;
use kernel_runtime::prelude::*;

#[device]
const CX: [i32; 19] = [0, 0, 0, 0, 0, 1, -1, 0, 0, 0, 0, 1, 1, 1, 1, -1, -1, -1, -1];
#[device]
const CY: [i32; 19] = [0, 0, 0, 1, -1, 0, 0, 1, 1, -1, -1, 0, 0, 1, -1, 0, 0, 1, -1];
#[device]
const CZ: [i32; 19] = [0, 1, -1, 0, 0, 0, 0, 1, -1, 1, -1, 1, -1, 0, 0, 1, -1, 0, 0];

#[device]
fn weight(q: usize) -> f32 {
    if q == 0 {
        1.0 / 3.0
    } else if q < 7 {
        1.0 / 18.0
    } else {
        1.0 / 36.0
    }
}

#[kernel(fma)]
fn lbm(n: usize, omega: f32, src: &[f32], dst: &mut [f32]) {
    let x = thread_idx().x;
    let y = block_idx().x;
    let z = block_idx().y;
    let mut f = [0.0; 19];
    let mut rho = 0.0;
    let mut ux = 0.0;
    let mut uy = 0.0;
    let mut uz = 0.0;
    for q in 0..19 {
        let sx = ((x + n) as i32 - CX[q]) as usize % n;
        let sy = ((y + n) as i32 - CY[q]) as usize % n;
        let sz = ((z + n) as i32 - CZ[q]) as usize % n;
        f[q] = src[((q * n + sz) * n + sy) * n + sx];
        rho += f[q];
        ux += CX[q] as f32 * f[q];
        uy += CY[q] as f32 * f[q];
        uz += CZ[q] as f32 * f[q];
    }
    ux /= rho;
    uy /= rho;
    uz /= rho;
    let u2 = 1.5 * (ux * ux + uy * uy + uz * uz);
    for q in 0..19 {
        let cu = 3.0 * (CX[q] as f32 * ux + CY[q] as f32 * uy + CZ[q] as f32 * uz);
        let equilibrium = weight(q) * rho * (1.0 + cu + 0.5 * cu * cu - u2);
        dst[((q * n + z) * n + y) * n + x] = f[q] + omega * (equilibrium - f[q]);
    }
}

pub const ROW: Row = Row {
    name: "lbm",
    size: 128,
    data: "128³ × 19 f32",
    small: 5,
    run,
    twin: Source::fused(include_str!("lbm.cu")),
    ..Row::PORT
};

fn run(bench: &mut Bench) -> Result<()> {
    let dev = bench.dev;
    let n = bench.size;
    let cells = n * n * n;
    let src = bench.input(uniform(19 * cells, 1, 0.02..0.08))?;
    let expected = |at: usize| {
        let back = |place: usize, step: i32| ((place % n) as i32 - step).rem_euclid(n as i32) as usize;
        let f = |q: usize| {
            src.at(q * cells + (back(at / n / n, CZ[q]) * n + back(at / n, CY[q])) * n + back(at, CX[q]))
        };
        let rho: f64 = (0..19).map(f).sum();
        let u = [CX, CY, CZ].map(|c| (0..19).map(|q| f64::from(c[q]) * f(q)).sum::<f64>() / rho);
        let q = at / cells;
        let cu: f64 = [CX, CY, CZ].iter().zip(u).map(|(c, u)| f64::from(c[q]) * u).sum();
        let u2: f64 = u.iter().map(|u| u * u).sum();
        1.5 * f64::from(weight(q)) * rho * (1.0 + 3.0 * cu + 4.5 * cu * cu - 1.5 * u2) - 0.5 * f(q)
    };
    bench.compare(
        bench.filled(src.len(), f32::NAN)?,
        Tolerance::absolute(2e-6),
        |dst| lbm::launch(dev, Grid::new([n, n], n), n, 1.5, &src.buffer, dst),
        expected,
    )
}
