//! The prices of European options: long arithmetic on five slices, without a loop.

use crate::harness::{Bench, Row, Source, Tolerance, uniform};
use anyhow::Result;
use kernel_runtime::prelude::*;

/// The normal distribution's integral, by a polynomial.
#[device]
fn cnd(d: f32) -> f32 {
    let k = 1.0 / (1.0 + 0.2316419 * d.abs());
    let polynomial =
        k * (0.31938154 + k * (-0.35656378 + k * (1.7814779 + k * (-1.8212559 + k * 1.3302745))));
    let tail = 0.3989423 * (-0.5 * d * d).exp() * polynomial;
    if d > 0.0 { 1.0 - tail } else { tail }
}

#[kernel(fma)]
fn black_scholes(
    n: usize,
    r: f32,
    v: f32,
    price: &[f32],
    strike: &[f32],
    years: &[f32],
    call: &mut [f32],
    put: &mut [f32],
) {
    let i = global_idx().x;
    if i < n {
        let s = price[i];
        let x = strike[i];
        let t = years[i];
        let sqrt_t = t.sqrt();
        let d1 = ((s / x).ln() + (r + 0.5 * v * v) * t) / (v * sqrt_t);
        let d2 = d1 - v * sqrt_t;
        let cnd1 = cnd(d1);
        let cnd2 = cnd(d2);
        let discount = (-r * t).exp();
        call[i] = s * cnd1 - x * discount * cnd2;
        put[i] = x * discount * (1.0 - cnd2) - s * (1.0 - cnd1);
    }
}

pub const ROW: Row = Row {
    name: "black-scholes",
    size: 1 << 24,
    data: "2²⁴ options",
    small: 300,
    run,
    twin: Source::fused(include_str!("black_scholes.cu")),
    ..Row::PORT
};

fn run(bench: &mut Bench) -> Result<()> {
    let dev = bench.dev;
    let n = bench.size;
    let price = bench.input(uniform(n, 1, 5.0..30.0))?;
    let strike = bench.input(uniform(n, 2, 1.0..100.0))?;
    let years = bench.input(uniform(n, 3, 0.25..10.0))?;
    let grid = Grid::new(n.div_ceil(256), 256);
    let expected = |at: usize| {
        let i = at % n;
        let spread = 0.3 * years.at(i).sqrt();
        let owed = strike.at(i) * (-0.02 * years.at(i)).exp();
        let d1 = (price.at(i) / owed).ln() / spread + spread / 2.0;
        let call = price.at(i) * math::normcdf(d1) - owed * math::normcdf(d1 - spread);
        if at < n { call } else { call + owed - price.at(i) }
    };
    bench.compare(
        bench.filled(2 * n, f32::NAN)?,
        Tolerance::absolute(3e-4),
        |out| {
            let (mut call, mut put) = out.split_at_mut(n);
            black_scholes::launch(
                dev,
                grid,
                n,
                0.02,
                0.3,
                &price.buffer,
                &strike.buffer,
                &years.buffer,
                &mut call,
                &mut put,
            )
        },
        expected,
    )
}
