//! Data that threads hand to each other through atomics, which takes fences, and through `grid::sync`.

use crate::compare;
use kernel_runtime::prelude::*;

const SOURCE: &str = include_str!("fences.rs");

#[kernel]
fn last_block(fixed: bool, out: &mut [u32]) {
    use atomic::{Order, Scope};
    let (t, blocks, is_last) = (thread_idx().x, grid_dim().x, shared::<bool>());
    let sum = block::sum(t as u32);
    if t == 0 {
        out[2 + block_idx().x] = sum; // last_block
        let order = if fixed { Order::AcqRel } else { Order::Relaxed };
        let before = atomic::ordered(order, Scope::Device, || atomic::add(&mut out[0], 1));
        *is_last = before as usize == blocks - 1;
    }
    sync_threads();
    if *is_last {
        let total = block::sum(if t < blocks { out[2 + t] } else { 0 }); // last_block
        if t == 0 {
            (out[0], out[1]) = (0, total);
        }
    }
}

#[test]
fn a_last_block_that_sums_the_others_without_fences() {
    compare(
        SOURCE,
        "last_block",
        &["data race", "different blocks", "a fence on each side"],
        |dev, fixed, out| last_block::launch(dev, Grid::new(9, 64), fixed, out),
        [0, 9 * 2016].into_iter().chain([2016; 9]),
    );
}

#[kernel]
fn spin_lock(fixed: bool, out: &mut [u32]) {
    use atomic::{Order, Scope};
    if thread_idx().x.is_multiple_of(8) {
        while atomic::compare_exchange(&mut out[0], 0, 1) != 0 {}
        atomic::fence(Order::Acquire, Scope::Device);
        out[1] += 1; // spin_lock
        let order = if fixed { Order::Release } else { Order::Relaxed };
        atomic::ordered(order, Scope::Device, || atomic::store(&mut out[0], 0));
    }
}

#[test]
fn a_lock_that_is_not_released() {
    compare(
        SOURCE,
        "spin_lock",
        &["data race on element 1 of `out`", "a fence on each side"],
        |dev, fixed, out| spin_lock::launch(dev, Grid::new(4, 64), fixed, out),
        [0, 32],
    );
}

/// Counts the threads before each block. A block has three words: its state, its own count, and the count so far.
#[kernel]
fn look_back(fixed: bool, out: &mut [u32]) {
    use atomic::{Order, Scope};
    let (own, count) = (3 * block_idx().x, block::sum(1u32));
    if thread_idx().x == 0 {
        out[own + 1] = count;
        atomic::ordered(Order::Release, Scope::Device, || atomic::store(&mut out[own], 1));
        let (mut other, mut total) = (own, count);
        while other > 0 {
            let order = if fixed { Order::Acquire } else { Order::Relaxed };
            let state = atomic::ordered(order, Scope::Device, || atomic::load(&out[other - 3]));
            if state != 0 {
                total += out[other - 3 + state as usize]; // look_back
                other = if state == 2 { 0 } else { other - 3 };
            }
        }
        out[own + 2] = total;
        atomic::ordered(Order::Release, Scope::Device, || atomic::store(&mut out[own], 2));
    }
}

#[test]
fn a_look_back_scan_that_does_not_acquire() {
    compare(
        SOURCE,
        "look_back",
        &["data race", "Scope::Device"],
        |dev, fixed, out| look_back::launch(dev, Grid::new(100, 32), fixed, out),
        (1..=100).flat_map(|blocks| [2, 32, 32 * blocks]),
    );
}

#[kernel]
fn narrow_scope(fixed: bool, out: &mut [u32]) {
    use atomic::{Order, Scope};
    let scope = if fixed { Scope::Device } else { Scope::Block };
    if block_idx().x == 0 {
        out[1] = 5; // narrow_scope
        atomic::ordered(Order::Release, scope, || atomic::store(&mut out[0], 1));
    } else {
        while atomic::ordered(Order::Acquire, scope, || atomic::load(&out[0])) == 0 {}
        out[2] = out[1]; // narrow_scope
    }
}

#[test]
fn a_fence_that_reaches_only_its_block() {
    compare(
        SOURCE,
        "narrow_scope",
        &["data race on element 1 of `out`", "Scope::Device"],
        |dev, fixed, out| narrow_scope::launch(dev, Grid::new(2, 1), fixed, out),
        [1, 5, 5],
    );
}

#[kernel]
fn mailbox(fixed: bool, out: &mut [u32]) {
    use atomic::{Order, Scope};
    let (full, letter, t) = (shared::<u32>(), shared::<u32>(), thread_idx().x);
    let order = if fixed { Order::AcqRel } else { Order::Relaxed };
    if t == 0 {
        *full = 0;
    }
    sync_threads();
    if t == 0 {
        *letter = 7; // mailbox
        atomic::ordered(order, Scope::Block, || atomic::exchange(full, 1));
    } else if t == 32 {
        while atomic::ordered(order, Scope::Block, || atomic::add(full, 0)) == 0 {}
        out[block_idx().x] = *letter; // mailbox
    }
}

#[test]
fn a_relaxed_flag_in_shared_memory() {
    compare(
        SOURCE,
        "mailbox",
        &["data race", "shared memory", "Scope::Block"],
        |dev, fixed, out| mailbox::launch(dev, Grid::new(5, 64), fixed, out),
        [7; 5],
    );
}

#[kernel]
fn rotate(fixed: bool, out: &mut [u32]) {
    let (i, next) = (global_idx().x, (global_idx().x + 32) % 128);
    for round in 0..4 {
        let value = out[next]; // rotate
        if fixed || round != 2 {
            grid::sync();
        }
        out[i] = value + 1; // rotate
        grid::sync();
    }
}

#[test]
fn a_grid_sync_that_one_round_lacks() {
    compare(
        SOURCE,
        "rotate",
        &["data race", "grid::sync()"],
        |dev, fixed, out| rotate::launch(dev, Grid::new(4, 32), fixed, out),
        [4; 128],
    );
}
