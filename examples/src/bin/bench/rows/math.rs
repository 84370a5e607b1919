//! The rows that time a math function in a compute-bound loop, beside libdevice's.

use crate::harness::{Array, Bench, Case, Group, Row, Source, Tolerance, random};
use anyhow::Result;
use kernel_runtime::prelude::*;

/// Calls for each element, with arguments that start at it and rise by 2 in all.
#[device]
const CALLS: u32 = 512;

#[device]
fn sum_of_squares(start: f32, function: impl Fn(f32) -> f32) -> f32 {
    let (mut x, mut sum) = (start, 0.0);
    for _ in 0..CALLS {
        x += 2.0 / CALLS as f32;
        let value = function(x);
        sum = value.mul_add(value, sum);
    }
    sum
}

macro_rules! rows {
    ($($row:ident, $name:ident: |$x:ident| $rust:expr, $cuda:literal;)*) => {$(
        #[kernel(block = 256)]
        fn $name(start: &[f32], sums: &mut [f32]) {
            let i = global_idx().x;
            if i < sums.len() {
                sums[i] = sum_of_squares(start[i], |$x| $rust);
            }
        }

        pub const $row: Row = Row {
            name: stringify!($name),
            group: Group::Library,
            size: 1 << 22,
            data: "2³¹ calls",
            run: |bench| run(bench, $name::launch, |$x| $rust),
            // libdevice counts on fusing. The loop itself has nothing more to fuse.
            twin: Source::fused(concat!("#define FUNCTION(x) ", $cuda, "\n", include_str!("math.cu"))),
            work: |n| n * CALLS as f64,
            unit: "Gcall/s",
            ..Row::DEFAULT
        };
    )*};
}

rows! {
    EXP, exp: |x| x.exp(), "expf(x)";
    LN, ln: |x| x.ln(), "logf(x)";
    SIN, sin: |x| x.sin(), "sinf(x)";
    TANH, tanh: |x| x.tanh(), "tanhf(x)";
    POW, pow: |x| x.powf(x), "powf(x, x)";
    ERF, erf: |x| math::erf(x), "erff(x)";
}

type Launch = fn(&Device, usize, &Buffer<f32>, &mut Buffer<f32>) -> kernel_runtime::Result<()>;

fn run(bench: &mut Bench, launch: Launch, on_host: fn(f32) -> f32) -> Result<()> {
    let (dev, n) = (bench.dev, bench.size);
    let start = random(n, 1);
    let start_dev = dev.upload(&start)?;
    bench.measure(Case {
        inputs: &[Array::of(&start_dev)],
        output: bench.filled(n, f32::NAN)?,
        launch: &mut |sums| launch(dev, n, &start_dev, sums),
        expected: &|i| sum_of_squares(start[i], on_host).into(),
        tolerance: Tolerance::relative(1e-5),
    })
}
