//! The transpose of a square matrix, beside a copy.

use crate::harness::{Array, Bench, Case, Peer, Row, Source, Tolerance, random};
use anyhow::Result;
use kernel_runtime::prelude::*;

/// A block turns a square of this side, `ROWS` rows at a time.
#[device]
const TILE: usize = 64;
#[device]
const ROWS: usize = 8;

/// It goes through shared memory, so that both the loads and the stores of a warp are next to each other.
#[kernel(block = [TILE, ROWS])]
fn transpose(n: usize, from: &[f32], to: &mut [f32]) {
    // The spare column spreads each column over all banks.
    let tile = shared::<[[f32; TILE + 1]; TILE]>();
    let (x, y) = (thread_idx().x, thread_idx().y);
    let (top, left) = (block_idx().x * TILE, block_idx().y * TILE);

    for pass in 0..TILE / ROWS {
        let y = y + pass * ROWS;
        if top + y < n && left + x < n {
            tile[y][x] = from[(top + y) * n + left + x];
        }
    }
    sync_threads();
    for pass in 0..TILE / ROWS {
        let y = y + pass * ROWS;
        if left + y < n && top + x < n {
            to[(left + y) * n + top + x] = tile[x][y];
        }
    }
}

pub const ROW: Row = Row {
    name: "transpose",
    size: 8192,
    data: "8192² f32",
    small: 101,
    run,
    twin: Source::exact(include_str!("transpose.cu")),
    peers: &[Peer::Copy],
    work: |n| 8.0 * n * n,
    ..Row::DEFAULT
};

fn run(bench: &mut Bench) -> Result<()> {
    let (dev, n) = (bench.dev, bench.size);
    let from = random(n * n, 1);
    let from_dev = dev.upload(&from)?;
    let grid = Grid::new([n.div_ceil(TILE); 2], [TILE, ROWS]);
    bench.measure(Case {
        inputs: &[Array::of(&from_dev)],
        output: bench.filled(n * n, f32::NAN)?,
        launch: &mut |to| transpose::launch(dev, grid, n, &from_dev, to),
        expected: &|i| from[i % n * n + i / n].into(),
        tolerance: Tolerance::EXACT,
    })
}
