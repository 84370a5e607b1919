//! A step of the AdamW optimiser, with its settings in a struct that is passed by value.

use crate::harness::{Bench, Row, Source, Tolerance, uniform};
use anyhow::Result;
use kernel_runtime::prelude::*;

#[device]
#[derive(Clone, Copy)]
#[repr(C)]
struct Settings {
    rate: f32,
    beta1: f32,
    beta2: f32,
    correction1: f32,
    correction2: f32,
    eps: f32,
    decay: f32,
}

#[kernel(fma)]
fn adamw(n: usize, s: Settings, grads: &[f32], params: &mut [f32], ms: &mut [f32], vs: &mut [f32]) {
    let i = global_idx().x;
    if i >= n {
        return;
    }
    let grad = grads[i];
    let m = s.beta1 * ms[i] + (1.0 - s.beta1) * grad;
    let v = s.beta2 * vs[i] + (1.0 - s.beta2) * grad * grad;
    ms[i] = m;
    vs[i] = v;
    let m_hat = m / s.correction1;
    let v_hat = v / s.correction2;
    params[i] -= s.rate * (m_hat / (v_hat.sqrt() + s.eps) + s.decay * params[i]);
}

const SETTINGS: Settings = Settings {
    rate: 0.01,
    beta1: 0.9,
    beta2: 0.95,
    correction1: 0.19,
    correction2: 0.0975,
    eps: 1e-8,
    decay: 0.1,
};

pub const ROW: Row = Row {
    name: "adamw",
    size: 1 << 24,
    data: "2²⁴ f32",
    small: 700,
    run,
    twin: Source::fused(include_str!("adamw.cu")),
    ..Row::PORT
};

fn run(bench: &mut Bench) -> Result<()> {
    let dev = bench.dev;
    let n = bench.size;
    let grads = bench.input(uniform(n, 1, -1.0..1.0))?;
    let state = uniform(3 * n, 2, 0.01..1.0);
    let grid = Grid::new(n.div_ceil(512), 512);
    let expected = |at: usize| {
        let i = at % n;
        let param = f64::from(state[i]);
        let m = 0.9 * f64::from(state[n + i]) + 0.1 * grads.at(i);
        let v = 0.95 * f64::from(state[2 * n + i]) + 0.05 * grads.at(i).powi(2);
        [param - 0.01 * (m / 0.19 / ((v / 0.0975).sqrt() + 1e-8) + 0.1 * param), m, v][at / n]
    };
    bench.compare(
        dev.upload(&state)?,
        Tolerance::absolute(2e-6),
        |state| {
            let (mut params, mut rest) = state.split_at_mut(n);
            let (mut ms, mut vs) = rest.split_at_mut(n);
            adamw::launch(dev, grid, n, SETTINGS, &grads.buffer, &mut params, &mut ms, &mut vs)
        },
        expected,
    )
}
