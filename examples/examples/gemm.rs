//! Multiplies two random `bf16` matrices on tensor cores with the kernel in `src/gemm`, and checks the product.

use anyhow::ensure;
use clap::Parser;
use kernel_examples::gemm::{element, gemm, grid};
use kernel_examples::{exit_code, random};
use kernel_runtime::prelude::*;
use std::process::ExitCode;
use tensor::{TensorMap, TensorMapMut};

/// Multiplies an m by k matrix with the transpose of an n by k one.
#[derive(Parser)]
struct Options {
    /// Rows of the product [default: 4096 on a GPU, 72 on the CPU]
    #[arg(short)]
    m: Option<u16>,
    /// Columns of the product, a multiple of 8 [default: the same]
    #[arg(short)]
    n: Option<u16>,
    /// Products in each sum, a multiple of 8 [default: the same]
    #[arg(short)]
    k: Option<u16>,
}

fn main() -> ExitCode {
    exit_code(run(Options::parse()))
}

fn run(options: Options) -> anyhow::Result<()> {
    let dev = Device::best()?;
    println!("{dev}");
    let default = if dev.is_gpu() { 4096 } else { 72 };
    let [m, n, k] = [options.m, options.n, options.k].map(|side| usize::from(side.unwrap_or(default)));

    let matrix = |len, seed| random(len, seed).into_iter().map(bf16::from_f32).collect::<Vec<_>>();
    let (a, b) = (matrix(m * k, 1), matrix(n * k, 2));
    let (a_dev, b_dev, mut c_dev) = (dev.upload(&a)?, dev.upload(&b)?, dev.zeros(m * n)?);
    let (a_map, b_map) = (TensorMap::new(&a_dev, m, k)?, TensorMap::new(&b_dev, n, k)?);
    let mut c_map = TensorMapMut::new(&mut c_dev, m, n)?;

    let grid = grid(&dev)?;
    // The first launch warms the GPU up.
    gemm::launch(&dev, grid, &a_map, &b_map, &mut c_map)?;
    dev.synchronize()?;
    let start = std::time::Instant::now();
    gemm::launch(&dev, grid, &a_map, &b_map, &mut c_map)?;
    dev.synchronize()?;
    let time = start.elapsed();
    println!(
        "{m} by {n} by {k} in {time:.2?}: {:.1} GFLOP/s",
        2e-9 * (m * n * k) as f64 / time.as_secs_f64()
    );

    // The host is slow at this, so it checks a diagonal that crosses every row and column.
    let c = c_dev.to_vec()?;
    for (row, column) in (0..m.max(n)).map(|i| (i % m, i % n)) {
        let (got, want) = (c[row * n + column].to_f64(), element(k, &a, &b, (row, column)));
        ensure!((got - want).abs() <= want / 128.0, "element ({row}, {column}) is {got}, not {want}");
    }
    println!("the diagonal agrees with plain Rust");
    Ok(())
}
