//! A product of `bf16` matrices on tensor cores, beside cuBLAS's.

use crate::harness::{Array, Bench, Case, Peer, Row, Source, Tolerance, generate};
use anyhow::Result;
use kernel_examples::gemm::{element, gemm, grid};
use kernel_runtime::prelude::*;
use tensor::{TensorMap, TensorMapMut};

pub const MEDIUM: Row = Row {
    name: "gemm-4096",
    size: 4096,
    data: "4096³ bf16",
    small: 16,
    run,
    twin: Source::exact(include_str!("gemm.cu")),
    peers: &[Peer::Cuda {
        name: "cuBLAS",
        source: Source {
            text: include_str!("../peers/cublas.cu"),
            flags: &["-DINPUT=CUDA_R_16BF", "-DOUTPUT=CUDA_R_16BF", "-DTRANSPOSED_B", "-lcublas"],
        },
    }],
    work: |n| 2.0 * n * n * n,
    unit: "GFLOP/s",
    ..Row::DEFAULT
};

pub const LARGE: Row = Row { name: "gemm-8192", size: 8192, data: "8192³ bf16", ..MEDIUM };

fn run(bench: &mut Bench) -> Result<()> {
    let (dev, n) = (bench.dev, bench.size);
    let [a, b] = [1, 2].map(|seed| generate(n * n, seed, |rng| bf16::from_f32(2.0 * rng.f32() - 1.0)));
    let (a_dev, b_dev, grid) = (dev.upload(&a)?, dev.upload(&b)?, grid(dev)?);
    let (a_map, b_map) = (TensorMap::new(&a_dev, n, n)?, TensorMap::new(&b_dev, n, n)?);
    bench.measure(Case {
        inputs: &[Array::of(&a_dev), Array::of(&b_dev)],
        output: bench.filled(n * n, bf16::NAN)?,
        launch: &mut |c| gemm::launch(dev, grid, &a_map, &b_map, &mut TensorMapMut::new(c, n, n)?),
        expected: &|i| element(n, &a, &b, (i / n, i % n)),
        // A step of the result, and what rounding in `f32` adds to a sum that cancels.
        tolerance: Tolerance { relative: 1.0 / 128.0, absolute: 0.01 },
    })
}
