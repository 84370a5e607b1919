//! The cheapest paths down a wall, several rows at a time in a shrinking tile of shared memory.

use crate::harness::{Bench, Row, Source, Tolerance, generate};
use anyhow::Result;
use kernel_runtime::prelude::*;

#[device]
const BLOCK: usize = 256;

#[kernel(fma)]
fn pathfinder(steps: usize, cols: usize, wall: &[i32], src: &[i32], results: &mut [i32]) {
    let prev = shared::<[i32; BLOCK]>();
    let result = shared::<[i32; BLOCK]>();
    let tx = thread_idx().x;
    let x = ((BLOCK - 2 * steps) * block_idx().x + tx) as isize - steps as isize;
    let valid = x >= 0 && x < cols as isize;
    let west = if tx > 0 && x > 0 { tx - 1 } else { tx };
    let east = if tx < BLOCK - 1 && x < cols as isize - 1 { tx + 1 } else { tx };
    if valid {
        prev[tx] = src[x as usize];
    }
    sync_threads();
    let mut computed = false;
    for i in 0..steps {
        computed = valid && tx > i && tx < BLOCK - i - 1;
        if computed {
            let shortest = prev[west].min(prev[tx]).min(prev[east]);
            result[tx] = shortest + wall[cols * i + x as usize];
        }
        sync_threads();
        if i == steps - 1 {
            break;
        }
        if computed {
            prev[tx] = result[tx];
        }
        sync_threads();
    }
    if computed {
        results[x as usize] = result[tx];
    }
}

const STEPS: usize = 20;

pub const ROW: Row = Row {
    name: "pathfinder",
    size: 1 << 21,
    data: "2²¹ × 20 i32",
    small: 300,
    run,
    twin: Source::fused(include_str!("pathfinder.cu")),
    ..Row::PORT
};

fn run(bench: &mut Bench) -> Result<()> {
    let dev = bench.dev;
    let n = bench.size;
    let wall = bench.input(generate(STEPS * n, 1, |rng| rng.i32(0..10)))?;
    let src = bench.input(generate(n, 2, |rng| rng.i32(0..10)))?;
    let costs = wall.chunks(n).fold(src.to_vec(), |above, row| {
        let shortest = |x: usize| above[x.saturating_sub(1)].min(above[x]).min(above[(x + 1).min(n - 1)]);
        (0..n).map(|x| shortest(x) + row[x]).collect()
    });
    let grid = Grid::new(n.div_ceil(BLOCK - 2 * STEPS), BLOCK);
    bench.compare(
        bench.filled(n, -1)?,
        Tolerance::EXACT,
        |results| pathfinder::launch(dev, grid, STEPS, n, &wall.buffer, &src.buffer, results),
        |x| costs[x].into(),
    )
}
