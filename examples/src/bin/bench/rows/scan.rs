//! Inclusive sums in one pass, by decoupled look-back (Merrill and Garland, 2016), beside CUB's.

use crate::harness::{Array, Bench, Case, Peer, Row, Source, Tolerance, generate};
use anyhow::Result;
use kernel_runtime::prelude::*;

#[device]
const THREADS: usize = 384;
/// Each thread holds this many times four values.
#[device]
const QUADS: usize = 12;

/// A tile's state is 0 until it knows a sum. Then that is the low word, and the high word says which it is.
#[device]
const OWN_SUM: u64 = 1 << 32;
#[device]
const SUM_SO_FAR: u64 = 2 << 32;

/// Publishes the sum of `tile`, and gives the sum of all before it. A whole warp calls it.
#[device]
fn look_back(states: &mut [u64], tile: usize, own_sum: u32) -> u32 {
    let lane = warp::lane();
    if lane == 0 {
        atomic::store(&mut states[tile], OWN_SUM | u64::from(own_sum));
    }
    let (mut before, mut end) = (0u32, tile);
    loop {
        let state = if lane < end { atomic::load(&states[end - 1 - lane]) } else { SUM_SO_FAR };
        // Tiles beyond the nearest that knows its sum so far do not matter.
        let needed = lane <= warp::ballot(state >= SUM_SO_FAR).trailing_zeros() as usize;
        if warp::any(needed && state == 0) {
            continue;
        }
        before = before.wrapping_add(warp::reduce(if needed { state as u32 } else { 0 }, u32::wrapping_add));
        if warp::any(state >= SUM_SO_FAR) {
            break;
        }
        end -= 32;
    }
    if lane == 0 {
        atomic::store(&mut states[tile], SUM_SO_FAR | u64::from(before.wrapping_add(own_sum)));
    }
    before
}

/// Sets `sums[i]` to the wrapping sum of `x[..=i]`, whose length is a multiple of 4.
///
/// It takes a block for each tile. `states` is zeros: one for each tile, and one to count them.
#[kernel(block = THREADS, min_blocks = 2)]
fn scan(x: &[u32], states: &mut [u64], sums: &mut [u32]) {
    let x: &[access::Wide<[u32; 4]>] = access::cast_slice(x);
    let sums: &mut [access::Wide<[u32; 4]>] = access::cast_slice_mut(sums);
    let (ticket, warp_sums) = (shared::<u32>(), shared::<[u32; THREADS / 32]>());
    let (warp, lane) = (thread_idx().x / 32, thread_idx().x % 32);

    // Tiles go out in the order in which blocks start, so a block waits only for those that run.
    if thread_idx().x == 0 {
        *ticket = atomic::add(&mut states[grid_dim().x], 1) as u32;
    }
    sync_threads();
    let tile = *ticket as usize;
    // A warp has a run of the tile to itself, and this thread every 32nd quad of that.
    let first = ((tile * THREADS + warp * 32) * QUADS + lane).min(x.len());
    let (x, sums) = (&x[first..], &mut sums[first..x.len()]);

    let quads: [[u32; 4]; QUADS] = core::array::from_fn(|i| x.get(i * 32).copied().unwrap_or_default().0);
    let own_sum = quads.as_flattened().iter().copied().fold(0, u32::wrapping_add);
    let warp_sum = warp::reduce(own_sum, u32::wrapping_add);
    if lane == 0 {
        warp_sums[warp] = warp_sum;
    }
    sync_threads();

    if warp == 0 {
        let own = warp_sums.get(lane).copied().unwrap_or(0);
        let so_far = warp::inclusive_scan(own, u32::wrapping_add);
        let before = look_back(states, tile, warp::shuffle(so_far, 31));
        if let Some(start) = warp_sums.get_mut(lane) {
            *start = before.wrapping_add(so_far).wrapping_sub(own);
        }
    }
    sync_threads();

    let mut before = warp_sums[warp];
    #[unroll]
    for (i, mut quad) in quads.into_iter().enumerate() {
        for j in 1..4 {
            quad[j] = quad[j].wrapping_add(quad[j - 1]);
        }
        let end = before.wrapping_add(warp::inclusive_scan(quad[3], u32::wrapping_add));
        if let Some(place) = sums.get_mut(i * 32) {
            *place = access::Wide(quad.map(|sum| sum.wrapping_add(end.wrapping_sub(quad[3]))));
        }
        before = warp::shuffle(end, 31);
    }
}

pub const ROW: Row = Row {
    name: "scan",
    size: 1 << 27,
    data: "2²⁷ u32",
    small: 60_004,
    run,
    twin: Source::exact(include_str!("scan.cu")),
    peers: &[Peer::Cuda { name: "CUB", source: Source::fused(include_str!("../peers/cub_scan.cu")) }],
    work: |n| 8.0 * n,
    ..Row::DEFAULT
};

fn run(bench: &mut Bench) -> Result<()> {
    let (dev, n) = (bench.dev, bench.size);
    let mut values = generate(n, 1, |rng| rng.u32(..));
    let x = dev.upload(&values)?;
    for i in 1..n {
        values[i] = values[i].wrapping_add(values[i - 1]);
    }
    let tiles = n.div_ceil(THREADS * QUADS * 4);
    let mut states = dev.zeros(tiles + 1)?;
    bench.measure(Case {
        inputs: &[Array::of(&x)],
        output: dev.zeros(n)?,
        launch: &mut |sums| {
            states.fill_zero()?;
            scan::launch(dev, tiles * THREADS, &x, &mut states, sums)
        },
        expected: &|i| values[i].into(),
        tolerance: Tolerance::EXACT,
    })
}
