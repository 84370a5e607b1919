//! Where each of many keys belongs in a sorted table.

use crate::harness::{Bench, Row, Source, Tolerance, random};
use anyhow::Result;
use kernel_runtime::prelude::*;

#[kernel(fma)]
fn binary_search(n: usize, size: usize, table: &[f32], keys: &[f32], places: &mut [u32]) {
    let i = global_idx().x;
    if i < n {
        let key = keys[i];
        let mut low = 0;
        let mut high = size;
        while low < high {
            let middle = low + (high - low) / 2;
            if table[middle] < key {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        places[i] = low as u32;
    }
}

pub const ROW: Row = Row {
    name: "binary-search",
    size: 1 << 24,
    data: "2²⁴ keys in 2¹⁶ f32",
    small: 2000,
    run,
    twin: Source::fused(include_str!("binary_search.cu")),
    ..Row::PORT
};

fn run(bench: &mut Bench) -> Result<()> {
    let dev = bench.dev;
    let n = bench.size;
    let mut sorted = random(n / 256, 1);
    sorted.sort_by(f32::total_cmp);
    let table = bench.input(sorted)?;
    let keys = bench.input(random(n, 2))?;
    let grid = Grid::new(n.div_ceil(256), 256);
    bench.compare(
        bench.filled(n, u32::MAX)?,
        Tolerance::EXACT,
        |places| binary_search::launch(dev, grid, n, table.len(), &table.buffer, &keys.buffer, places),
        |i| table.partition_point(|&entry| entry < keys[i]) as f64,
    )
}
