//! Races and unwritten reads in shared memory.

use crate::compare;
use kernel_runtime::prelude::*;

const SOURCE: &str = include_str!("shared.rs");

#[kernel]
fn reverse(fixed: bool, out: &mut [u32]) {
    let (tile, t) = (shared::<[u32; 64]>(), thread_idx().x);
    tile[t] = t as u32; // reverse
    if fixed {
        sync_threads();
    }
    out[global_idx().x] = tile[63 - t]; // reverse
}

#[test]
fn a_missing_barrier_between_warps() {
    compare(
        SOURCE,
        "reverse",
        &[
            "data race",
            "`reverse`",
            "element 32 ",
            "thread (31, 0, 0)",
            "thread (32, 0, 0)",
            "sync_threads()",
        ],
        |dev, fixed, out| reverse::launch(dev, Grid::new(3, 64), fixed, out),
        (0..192).map(|i| 63 - i % 64),
    );
}

#[kernel]
fn tree_sum(fixed: bool, out: &mut [u32]) {
    let (sums, t) = (shared_slice::<u32>(), thread_idx().x);
    sums[t] = t as u32;
    sync_threads();
    let mut width = block_dim().x / 2;
    while width > 0 {
        if t < width {
            sums[t] += sums[t + width]; // tree_sum
        }
        if fixed || width > 32 {
            sync_threads();
        }
        width /= 2;
    }
    if t == 0 {
        out[block_idx().x] = sums[0];
    }
}

#[test]
fn a_reduction_that_trusts_a_warp_to_run_in_step() {
    compare(
        SOURCE,
        "tree_sum",
        &["data race", "`shared_slice()`", "do not run in step"],
        |dev, fixed, out| tree_sum::launch(dev, Grid::new(2, 256).shared_bytes(1024), fixed, out),
        [255 * 128; 2],
    );
}

#[kernel]
fn swap_lanes(fixed: bool, out: &mut [u32]) {
    let (row, t) = (shared::<[u32; 64]>(), thread_idx().x);
    row[t] = t as u32; // swap_lanes
    if fixed {
        warp::sync();
    }
    out[t] = row[t ^ 1]; // swap_lanes
}

#[test]
fn lanes_that_exchange_without_a_warp_sync() {
    compare(
        SOURCE,
        "swap_lanes",
        &["data race", "warp::sync()"],
        |dev, fixed, out| swap_lanes::launch(dev, Grid::new(1, 64), fixed, out),
        (0..64).map(|t| t ^ 1),
    );
}

#[kernel(block = [8, 8])]
fn tiles(fixed: bool, out: &mut [u32]) {
    let tile = shared::<[[u32; 8]; 8]>();
    let (x, y) = (thread_idx().x, thread_idx().y);
    let mut sum = 0;
    for round in 0..3 {
        tile[y][x] = round + x as u32; // tiles
        sync_threads();
        sum += tile[x][y]; // tiles
        if fixed {
            sync_threads();
        }
    }
    out[y * 8 + x] = sum;
}

#[test]
fn a_tile_that_is_refilled_too_early() {
    compare(
        SOURCE,
        "tiles",
        &["data race", "thread (0, 1, 0)", "thread (1, 0, 0)"],
        |dev, fixed, out| tiles::launch(dev, [8, 8], fixed, out),
        (0..64).map(|i| 3 + i / 8 * 3),
    );
}

#[kernel]
fn bins(fixed: bool, out: &mut [u32]) {
    let (counts, t) = (shared::<[u32; 4]>(), thread_idx().x);
    if t < 3 || (fixed && t == 3) {
        counts[t] = 0;
    }
    sync_threads();
    atomic::add(&mut counts[t % 4], 1); // bins
    sync_threads();
    if t < 4 {
        atomic::add(&mut out[t], counts[t]);
    }
}

#[test]
fn a_counter_that_was_not_zeroed() {
    compare(
        SOURCE,
        "bins",
        &["unwritten shared memory", "element 3 ", "thread (3, 0, 0)"],
        |dev, fixed, out| bins::launch(dev, Grid::new(5, 40), fixed, out),
        [50; 4],
    );
}

#[device]
#[derive(Clone, Copy)]
#[repr(C)]
struct Padded {
    small: u8,
    large: u32,
}

#[kernel]
fn structs(fixed: bool, out: &mut [u32]) {
    let (items, t) = (shared::<[Padded; 32]>(), thread_idx().x); // structs
    if fixed || t > 0 {
        items[t].small = 1;
        items[t].large = t as u32;
    }
    sync_threads();
    let item = items[t ^ 1];
    out[t] = item.large + u32::from(item.small);
}

#[test]
fn padding_need_not_be_written() {
    compare(
        SOURCE,
        "structs",
        &["unwritten shared memory", "thread (1, 0, 0)"],
        |dev, fixed, out| structs::launch(dev, Grid::new(1, 32), fixed, out),
        (0..32).map(|t| (t ^ 1) + 1),
    );
}
