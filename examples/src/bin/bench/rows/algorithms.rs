//! Sorting and selecting, beside CUB and PyTorch.

use crate::harness::{Bench, Group, Peer, Row, Source, Tolerance, generate, uniform};
use anyhow::Result;
use kernel_runtime::prelude::*;
use rayon::prelude::*;

const LARGE: Row = Row { group: Group::Algorithms, size: 1 << 27, small: 9_001, ..Row::DEFAULT };

macro_rules! cub {
    ($file:literal) => {
        &[Peer::Cuda { name: "CUB", source: Source::fused(include_str!($file)) }]
    };
}

pub const SORT: Row =
    Row { name: "sort", data: "2²⁷ u32", run: sort, peers: cub!("../peers/cub_sort.cu"), ..LARGE };

pub const SORT_PAIRS: Row = Row {
    name: "sort-pairs",
    data: "2²⁷ pairs of u32",
    run: sort_pairs,
    peers: cub!("../peers/cub_sort_pairs.cu"),
    ..LARGE
};

pub const SELECT: Row = Row {
    name: "select",
    data: "2²⁷ u32, half kept",
    run: select,
    peers: cub!("../peers/cub_select.cu"),
    ..LARGE
};

pub const TOP_K: Row = Row {
    name: "top-k",
    data: "1,024 of 2²⁷ f32",
    run: top_k,
    peers: &[Peer::Python { name: "PyTorch", function: "torch_top_k" }],
    ..LARGE
};

fn sort(bench: &mut Bench) -> Result<()> {
    let (dev, n) = (bench.dev, bench.size);
    let x = bench.input(generate(n, 1, |rng| rng.u32(..)))?;
    let mut sorted = x.to_vec();
    sorted.par_sort_unstable();
    let launch = |out: &mut Buffer<u32>| algorithms::sort!(u32; dev, &x.buffer, out);
    bench.compare(dev.zeros(n)?, Tolerance::EXACT, launch, |i| sorted[i].into())
}

/// The output has the keys, and then the values.
fn sort_pairs(bench: &mut Bench) -> Result<()> {
    let (dev, n) = (bench.dev, bench.size);
    let keys = bench.input(generate(n, 1, |rng| rng.u32(..)))?;
    let values = bench.input(Vec::from_iter(0..n as u32))?;
    let mut sorted: Vec<[u32; 2]> = keys.iter().zip(0..).map(|(&key, value)| [key, value]).collect();
    sorted.par_sort_unstable();
    let launch = |out: &mut Buffer<u32>| {
        let (mut sorted_keys, mut sorted_values) = out.split_at_mut(n);
        algorithms::sort_pairs!(u32, u32; dev, &keys.buffer, &values.buffer, &mut sorted_keys, &mut sorted_values)
    };
    bench.compare(dev.zeros(2 * n)?, Tolerance::EXACT, launch, |i| sorted[i % n][i / n].into())
}

fn select(bench: &mut Bench) -> Result<()> {
    let (dev, n) = (bench.dev, bench.size);
    let x = bench.input(generate(n, 1, |rng| rng.u32(..)))?;
    let kept: Vec<u32> = x.par_iter().copied().filter(|&x| x < 1 << 31).collect();
    let launch =
        |out: &mut Buffer<u32>| algorithms::select!(u32; dev, &x.buffer, out, |x| x < 1 << 31).map(drop);
    bench.compare(dev.zeros(n)?, Tolerance::EXACT, launch, |i| kept.get(i).map_or(0.0, |&x| x.into()))
}

fn top_k(bench: &mut Bench) -> Result<()> {
    let (dev, k) = (bench.dev, bench.size.min(1024));
    let x = bench.input(uniform(bench.size, 1, -1.0..1.0))?;
    let (mut sorted, mut indices) = (x.to_vec(), dev.uninit(k)?);
    sorted.par_sort_unstable_by(|a, b| b.total_cmp(a));
    let launch = |out: &mut Buffer<f32>| algorithms::top_k!(f32; dev, &x.buffer, out, &mut indices);
    bench.compare(bench.filled(k, f32::NAN)?, Tolerance::EXACT, launch, |i| sorted[i].into())
}
