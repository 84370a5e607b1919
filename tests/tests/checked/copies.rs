//! Asynchronous copies whose data is used before a `wait` has covered them.

use crate::compare;
use kernel_runtime::prelude::*;
use tensor::copy;

const SOURCE: &str = include_str!("copies.rs");

#[kernel(min_sm = 80)]
fn no_wait(fixed: bool, out: &mut [u32]) {
    let (tile, t) = (shared::<[u32; 64]>(), thread_idx().x);
    out[t] = t as u32;
    copy::begin(&mut tile[t], &out[t]); // no_wait
    copy::commit();
    if fixed {
        copy::wait::<0>();
    }
    sync_threads();
    out[64 + t] = tile[63 - t]; // no_wait
}

#[test]
fn a_barrier_without_a_wait() {
    compare(
        SOURCE,
        "no_wait",
        &["read during an asynchronous copy", "thread (63, 0, 0)"],
        |dev, fixed, out| no_wait::launch(dev, Grid::new(1, 64), fixed, out),
        (0..64).chain((0..64).rev()),
    );
}

#[kernel(min_sm = 80)]
fn latest_group(fixed: bool, out: &mut [u32]) {
    let tile = shared::<[u32; 2]>();
    (out[0], out[1]) = (5, 6);
    copy::begin(&mut tile[0], &out[0]);
    copy::commit();
    copy::begin(&mut tile[1], &out[1]); // latest_group
    copy::commit();
    copy::wait::<1>();
    out[2] = tile[usize::from(!fixed)]; // latest_group
    copy::wait::<0>();
}

#[test]
fn a_wait_that_leaves_the_group_pending() {
    compare(
        SOURCE,
        "latest_group",
        &["read during an asynchronous copy"],
        |dev, fixed, out| latest_group::launch(dev, Grid::new(1, 1), fixed, out),
        [5, 6, 5],
    );
}

#[kernel(min_sm = 80)]
fn no_commit(fixed: bool, out: &mut [u32]) {
    let word = shared::<u32>();
    out[0] = 5;
    copy::begin(word, &out[0]); // no_commit
    if fixed {
        copy::commit();
    }
    copy::wait::<0>();
    out[0] = 6; // no_commit
    out[1] = *word;
}

#[test]
fn a_write_to_the_source_of_a_copy_that_is_in_no_group() {
    compare(
        SOURCE,
        "no_commit",
        &["write during an asynchronous copy"],
        |dev, fixed, out| no_commit::launch(dev, Grid::new(1, 1), fixed, out),
        [6, 5],
    );
}

#[kernel(min_sm = 80)]
fn late_wait(fixed: bool, out: &mut [u32]) {
    let (word, t) = (shared::<u32>(), thread_idx().x);
    if t == 0 {
        out[0] = 5;
        copy::begin(word, &out[0]);
    }
    copy::commit();
    sync_threads();
    copy::wait::<0>(); // late_wait
    if fixed {
        sync_threads();
    }
    out[1 + t] = *word; // late_wait
}

#[test]
fn a_wait_after_the_barrier() {
    compare(
        SOURCE,
        "late_wait",
        &["data race"],
        |dev, fixed, out| late_wait::launch(dev, Grid::new(1, 64), fixed, out),
        [5; 65],
    );
}
