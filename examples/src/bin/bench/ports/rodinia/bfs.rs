//! A level of a breadth-first search, a thread for each node.

use crate::harness::{Bench, Row, Source, Tolerance, generate, offsets};
use anyhow::Result;
use kernel_runtime::prelude::*;

#[kernel(fma)]
fn bfs(n: usize, starts: &[u32], edges: &[u32], frontier: &[bool], visited: &[bool], cost: &mut [i32]) {
    let tid = global_idx().x;
    if tid < n && frontier[tid] {
        for i in starts[tid] as usize..starts[tid + 1] as usize {
            let id = edges[i] as usize;
            if !visited[id] {
                let next = cost[tid] + 1;
                atomic::min(&mut cost[id], next);
            }
        }
    }
}

pub const ROW: Row = Row {
    name: "bfs",
    size: 1 << 23,
    data: "2²³ nodes, 6 edges each",
    small: 1001,
    run,
    twin: Source::fused(include_str!("bfs.cu")),
    ..Row::PORT
};

fn run(bench: &mut Bench) -> Result<()> {
    let dev = bench.dev;
    let n = bench.size;
    let starts = bench.input(offsets(n, 1, 2..11))?;
    let edges = bench.input(generate(starts[n] as usize, 2, |rng| rng.u32(..n as u32)))?;
    let cost = generate(n, 3, |rng| if rng.u8(..8) < 3 { rng.i32(1..=3) } else { i32::MAX });
    let frontier = bench.input(cost.iter().map(|&cost| cost == 3).collect())?;
    let visited = bench.input(cost.iter().map(|&cost| cost <= 3).collect())?;
    let mut after = cost.clone();
    for node in (0..n).filter(|&node| frontier[node]) {
        for &id in &edges[starts[node] as usize..starts[node + 1] as usize] {
            after[id as usize] = after[id as usize].min(4);
        }
    }
    let grid = Grid::new(n.div_ceil(512), 512);
    bench.compare(
        dev.upload(&cost)?,
        Tolerance::EXACT,
        |cost| {
            bfs::launch(dev, grid, n, &starts.buffer, &edges.buffer, &frontier.buffer, &visited.buffer, cost)
        },
        |i| after[i].into(),
    )
}
