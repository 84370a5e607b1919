//! The gradient of GELU, a thread for each element.

use crate::harness::{Bench, Row, Source, Tolerance, uniform};
use anyhow::Result;
use kernel_runtime::prelude::*;

#[kernel(fma)]
fn gelu_backward(n: usize, inp: &[f32], dout: &[f32], dinp: &mut [f32]) {
    let i = global_idx().x;
    if i < n {
        let x = inp[i];
        let arg = 0.7978846 * (x + 0.044715 * x * x * x);
        let cosh = arg.cosh();
        let sech2 = 1.0 / (cosh * cosh);
        let slope = 0.5 * (1.0 + arg.tanh()) + x * 0.5 * sech2 * 0.7978846 * (1.0 + 3.0 * 0.044715 * x * x);
        dinp[i] = slope * dout[i];
    }
}

pub const ROW: Row = Row {
    name: "gelu-backward",
    size: 1 << 25,
    data: "2²⁵ f32",
    small: 300,
    run,
    twin: Source::fused(include_str!("gelu_backward.cu")),
    ..Row::PORT
};

fn run(bench: &mut Bench) -> Result<()> {
    let dev = bench.dev;
    let n = bench.size;
    let inp = bench.input(uniform(n, 1, -3.0..3.0))?;
    let dout = bench.input(uniform(n, 2, -1.0..1.0))?;
    let grid = Grid::new(n.div_ceil(128), 128);
    let gelu = |x: f64| 0.5 * x * (1.0 + (0.7978846 * (x + 0.044715 * x.powi(3))).tanh());
    bench.compare(
        bench.filled(n, f32::NAN)?,
        Tolerance::absolute(1e-5),
        |dinp| gelu_backward::launch(dev, grid, n, &inp.buffer, &dout.buffer, dinp),
        |i| (gelu(inp.at(i) + 1e-5) - gelu(inp.at(i) - 1e-5)) / 2e-5 * dout.at(i),
    )
}
