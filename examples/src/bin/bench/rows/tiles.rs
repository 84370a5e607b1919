//! Safe kernels on tiles, beside NVIDIA's libraries and Triton.

use super::gemm;
use crate::harness::{Bench, Group, Peer, Row, Tolerance, generate};
use anyhow::Result;
use kernel_examples::attention::{THREADS, attention};
use kernel_examples::fused_gemm::{self, GROUP, gelu_gemm, int4_gemm};
use kernel_examples::tile_gemm::tile_gemm;
use kernel_examples::window_attention::window_attention;
use kernel_runtime::prelude::*;
use nd::{ArrayView, ArrayViewMut};

const WINDOW: usize = 1024;
/// A step of the result, and what rounding in `f32` adds to a sum that cancels.
const PRODUCTS: Tolerance = Tolerance { relative: 1.0 / 128.0, absolute: 0.01 };

pub const ROWS: [Row; 8] = [
    Row { name: "tile-gemm-4096", group: Group::Tiles, run: bf16_gemm, ..gemm::MEDIUM },
    Row { name: "tile-gemm-8192", group: Group::Tiles, run: bf16_gemm, ..gemm::LARGE },
    row("tile-gemm-fp8", "8192³ f8e4m3", 8192, fp8_gemm, &[python("cuBLASLt", "cublaslt_fp8")]),
    row("gelu-gemm", "4096³ bf16", 4096, with_gelu, &[python("Triton", "triton_gelu_gemm")]),
    row("int4-gemm", "4096³, 4-bit weights", 4096, with_int4, &[python("Triton", "triton_int4_gemm")]),
    row("attention-64", "4 × 32 × 4096 × 64 bf16", 4096, |bench| attend(bench, 64, None), ATTENTIONS),
    row("attention-128", "4 × 32 × 4096 × 128 bf16", 4096, |bench| attend(bench, 128, None), ATTENTIONS),
    row(
        "window-attention",
        "the same, within 1024",
        4096,
        |bench| attend(bench, 128, Some(WINDOW)),
        &[python("Triton", "triton_window_attention")],
    ),
];

const ATTENTIONS: &[Peer] = &[python("cuDNN", "cudnn_attention"), python("Triton", "triton_attention")];

const fn python(name: &'static str, function: &'static str) -> Peer {
    Peer::Python { name, function }
}

const fn row(
    name: &'static str,
    data: &'static str,
    size: usize,
    run: fn(&mut Bench) -> Result<()>,
    peers: &'static [Peer],
) -> Row {
    Row { name, data, size, run, peers, small: 6, group: Group::Tiles, ..Row::DEFAULT }
}

/// Numbers from `-most` to `most`.
fn numbers(len: usize, seed: u64, most: f32) -> Vec<bf16> {
    generate(len, seed, |rng| bf16::from_f32(most * (2.0 * rng.f32() - 1.0)))
}

/// So many blocks for each multiprocessor. The small sizes have one tile.
fn grid(bench: &Bench, each: usize, threads: usize) -> Grid {
    Grid::new(if bench.dev.is_gpu() { each * bench.dev.multiprocessors() / 2 * 2 } else { 2 }, threads)
}

/// Element `i` of `a * bᵀ`.
fn product<T: Copy + Into<f64>>(n: usize, a: &[T], b: &[T], i: usize) -> f64 {
    a[i / n * n..][..n].iter().zip(&b[i % n * n..]).map(|(&a, &b)| a.into() * b.into()).sum()
}

fn bf16_gemm(bench: &mut Bench) -> Result<()> {
    let (dev, n) = (bench.dev, bench.size);
    let (a, b) = (bench.input(numbers(n * n, 1, 1.0))?, bench.input(numbers(n * n, 2, 1.0))?);
    let variant = tile_gemm::<bf16, 256, 64, 4>::kernel().variant_for(dev)?;
    let is_hopper = variant.is_some_and(|variant| variant.target() == "sm_90a");
    let grid = if is_hopper { grid(bench, 1, 256) } else { grid(bench, 2, 128) };
    let launch = |c: &mut Buffer<bf16>| {
        let [a, b] = [&a, &b].map(|input| ArrayView::of([n, n], &input.buffer));
        match is_hopper {
            true => tile_gemm::<bf16, 256, 64, 4>::launch(dev, grid, a, b, ArrayViewMut::of([n, n], c)),
            false => tile_gemm::<bf16, 128, 64, 3>::launch(dev, grid, a, b, ArrayViewMut::of([n, n], c)),
        }
    };
    bench.compare(bench.filled(n * n, bf16::NAN)?, PRODUCTS, launch, |i| product(n, &a, &b, i))
}

fn fp8_gemm(bench: &mut Bench) -> Result<()> {
    let (dev, n, grid) = (bench.dev, bench.size, grid(bench, 1, 256));
    let mut input = |seed| bench.input(generate(n * n, seed, |rng| f8e4m3::from_f32(2.0 * rng.f32() - 1.0)));
    let (a, b) = (input(1)?, input(2)?);
    let launch = |c: &mut Buffer<bf16>| {
        let [a, b] = [&a, &b].map(|input| ArrayView::of([n, n], &input.buffer));
        tile_gemm::<f8e4m3, 256, 128, 4>::launch(dev, grid, a, b, ArrayViewMut::of([n, n], c))
    };
    // Hopper adds up 8-bit products with about 14 bits.
    let tolerance = Tolerance { absolute: 0.5, ..PRODUCTS };
    bench.compare(bench.filled(n * n, bf16::NAN)?, tolerance, launch, |i| product(n, &a, &b, i))
}

fn with_gelu(bench: &mut Bench) -> Result<()> {
    let (dev, n, grid) = (bench.dev, bench.size, grid(bench, 1, fused_gemm::THREADS));
    let (a, b) = (bench.input(numbers(n * n, 1, 1.0))?, bench.input(numbers(n * n, 2, 0.1))?);
    let bias = bench.input(numbers(n, 3, 1.0))?;
    let launch = |c: &mut Buffer<bf16>| {
        let [a, b] = [&a, &b].map(|input| ArrayView::of([n, n], &input.buffer));
        gelu_gemm::launch(dev, grid, a, b, ArrayView::of([n], &bias.buffer), ArrayViewMut::of([n, n], c))
    };
    let gelu = |x: f64| 0.5 * x * (1.0 + (0.797_884_56 * (x + 0.044_715 * x.powi(3))).tanh());
    let expected = |i| gelu(product(n, &a, &b, i) + bias.at(i % n));
    bench.compare(bench.filled(n * n, bf16::NAN)?, PRODUCTS, launch, expected)
}

fn with_int4(bench: &mut Bench) -> Result<()> {
    let (dev, n, grid) = (bench.dev, bench.size, grid(bench, 1, fused_gemm::THREADS));
    let (x, groups) = (bench.input(numbers(n * n, 1, 1.0))?, n.div_ceil(GROUP));
    let (w, scales) =
        (bench.input(generate(n * n / 2, 2, |rng| rng.u8(..)))?, bench.input(numbers(n * groups, 3, 0.1))?);
    let launch = |y: &mut Buffer<bf16>| {
        let (w, scales) = (ArrayView::of([n, n / 2], &w.buffer), ArrayView::of([n, groups], &scales.buffer));
        int4_gemm::launch(dev, grid, ArrayView::of([n, n], &x.buffer), w, scales, ArrayViewMut::of([n, n], y))
    };
    let weight = |row: usize, k: usize| {
        let level = f64::from(w[(row * n + k) / 2] >> (k % 2 * 4) & 15) - 8.0;
        bf16::from_f64(level * scales.at(row * groups + k / GROUP)).to_f64()
    };
    let expected = |i: usize| (0..n).map(|k| x.at(i / n * n + k) * weight(i % n, k)).sum();
    bench.compare(bench.filled(n * n, bf16::NAN)?, PRODUCTS, launch, expected)
}

fn attend(bench: &mut Bench, d: usize, window: Option<usize>) -> Result<()> {
    let (dev, len, grid) = (bench.dev, bench.size, grid(bench, 1, THREADS));
    let shape = if dev.is_gpu() { [4, 32, len, d] } else { [1, 1, len, d] };
    let count = shape.iter().product();
    let mut input = |seed| bench.input(numbers(count, seed, 2.0));
    let (q, k, v) = (input(1)?, input(2)?, input(3)?);
    let launch = |out: &mut Buffer<bf16>| {
        let [q, k, v] = [&q, &k, &v].map(|input| ArrayView::of(shape, &input.buffer));
        let (out, flat) = (ArrayViewMut::of(shape, out), [shape[0] * shape[1], len, d]);
        match (window, d) {
            (Some(window), _) => {
                let [q, k, v] = [q, k, v].map(|view| view.into_shape(flat));
                window_attention::launch(dev, grid, window, q, k, v, out.into_shape(flat))
            }
            (None, 64) => attention::<64>::launch(dev, grid, q, k, v, out),
            (None, _) => attention::<128>::launch(dev, grid, q, k, v, out),
        }
    };
    let expected = |i: usize| {
        let (query, first) = (i / d, i / d / len * len);
        let seen = (query + 1).saturating_sub(window.unwrap_or(len)).max(first)..=query;
        let score = |key: usize| (0..d).map(|x| q.at(query * d + x) * k.at(key * d + x)).sum::<f64>();
        let weights = seen.map(|key| (key, (score(key) / (d as f64).sqrt()).exp()));
        let add = |(sum, total), (key, weight): (usize, f64)| {
            (sum + weight * v.at(key * d + i % d), total + weight)
        };
        let (sum, total) = weights.fold((0.0, 0.0), add);
        sum / total
    };
    bench.compare(bench.filled(count, bf16::NAN)?, PRODUCTS, launch, expected)
}
