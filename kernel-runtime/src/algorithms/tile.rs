//! How a warp holds its part of the data in registers.
//!
//! A lane holds *runs* of four adjacent elements, and the lanes take turns, so that each access of the warp is dense:
//!
//! ```text
//! elements   0..4   4..8  ..  124..128   128..132  ..
//! lane       0      1         31         0
//! run        0      0         0          1
//! ```
//!
//! Past the end of the data, a lane holds copies of the last element. Nothing may combine those.

use crate::__private::device::{Runs, RunsMut};
use crate::Queue;
use crate::prelude::*;
use core::array::from_fn;

pub const RUN: usize = 4;
/// The elements in one run of each lane.
pub const ROW: usize = 32 * RUN;

/// The number of this thread's warp in its block.
pub fn own_warp() -> usize {
    thread_idx().x / 32
}

/// How many of the `count` elements from `first` on lie below `len`.
pub fn within(len: usize, first: usize, count: usize) -> u32 {
    len.saturating_sub(first).min(count) as u32
}

/// How many large tiles `len` elements fill, and how many tiles they take with small ones for the rest. A large one is
/// `factor` times a `small` one. Little data goes into small ones alone, which more multiprocessors share.
pub fn count_tiles(queue: &dyn Queue, len: usize, small: usize, factor: usize) -> (usize, usize) {
    let large = if len > 2 * queue.device().multiprocessors() * small { len / (small * factor) } else { 0 };
    (large, large + (len - large * factor * small).div_ceil(small))
}

/// What `map` makes of each index and element from `first` on. `x` is not empty.
pub fn load_runs<T: Copy, A, const RUNS: usize>(
    x: &[T],
    first: usize,
    map: &impl Fn(usize, T) -> A,
) -> [[A; RUN]; RUNS] {
    let (lane, first) = (thread_idx().x % 32, first.min(x.len() - 1));
    let part = &x[first..];
    let last = within(part.len() - 1, 0, RUNS * ROW);
    let index = |run: usize, at: usize| (run * ROW + lane * RUN + at) as u32;
    let values: [[T; RUN]; RUNS] = match Runs::<T, RUN>::new(part) {
        Some(runs) if runs.count() >= 32 * RUNS => from_fn(|run| runs.get(run * 32 + lane)),
        _ => {
            let (own, rest) = (within(part.len(), lane * RUN, RUNS * ROW) as usize, part[last as usize]);
            let own = &part[(lane * RUN).min(part.len())..][..own];
            from_fn(|run| from_fn(|at| own.get(run * ROW + at).copied().unwrap_or(rest)))
        }
    };
    from_fn(|run| from_fn(|at| map(first + index(run, at).min(last) as usize, values[run][at])))
}

/// Stores those of `values` that fit into `y` from `first` on.
#[device]
pub fn store_runs<U: Copy, const RUNS: usize>(y: &mut [U], first: usize, values: [[U; RUN]; RUNS]) {
    let (lane, first) = (thread_idx().x % 32, first.min(y.len()));
    let part = &mut y[first..];
    if let Some(mut runs) = RunsMut::<U, RUN>::new(part).filter(|runs| runs.count() >= 32 * RUNS) {
        #[unroll]
        for (run, values) in values.into_iter().enumerate() {
            runs.set(run * 32 + lane, values);
        }
        return;
    }
    let own = part.get_mut(lane * RUN..).unwrap_or_default();
    #[unroll]
    for (run, values) in values.into_iter().enumerate() {
        #[unroll]
        for (at, value) in values.into_iter().enumerate() {
            if let Some(place) = own.get_mut(run * ROW + at) {
                *place = value;
            }
        }
    }
}

/// Every 32nd element from `first` plus the lane on: runs of one. `x` is not empty.
pub fn load_striped<T: Copy, const ITEMS: usize>(x: &[T], first: usize) -> [T; ITEMS] {
    let own = &x[(first + thread_idx().x % 32).min(x.len() - 1)..];
    if own.len() > 32 * (ITEMS - 1) {
        return from_fn(|item| own[item * 32]);
    }
    from_fn(|item| own.get(item * 32).copied().unwrap_or(own[own.len() - 1]))
}

/// A block asks for `count` elements that lie some tiles past `first`. Memory then stays busy while blocks wait for each
/// other, and a later block finds its tile in the L2 cache.
#[device]
pub fn prefetch_ahead<T>(x: &[T], first: usize, count: usize) {
    const AHEAD_BYTES: usize = 2 << 20;
    const LINE_BYTES: usize = 128;
    let size = size_of::<T>().max(1);
    let step = (LINE_BYTES / size).max(1);
    #[unroll]
    for turn in 0..count.div_ceil(step * block_dim().x) {
        let at = (turn * block_dim().x + thread_idx().x) * step;
        if let Some(element) = x.get(first + AHEAD_BYTES / size + at).filter(|_| at < count) {
            access::prefetch(element);
        }
    }
}

/// Lane 0 gets the values of the first `lanes` lanes, combined in their order.
#[device]
pub fn fold_lanes<A: Copy>(mut value: A, lanes: u32, op: &impl Fn(A, A) -> A) -> A {
    let after = lanes.saturating_sub(warp::lane() as u32);
    #[unroll]
    for step in [1, 2, 4, 8, 16] {
        let next = warp::shuffle_down(value, step);
        if (step as u32) < after.min(32 - warp::lane() as u32) {
            value = op(value, next);
        }
    }
    value
}

/// The inclusive scan of the lanes that are `valid`, which come first.
#[device]
pub fn scan_lanes<A: Copy>(mut value: A, valid: bool, op: &impl Fn(A, A) -> A) -> A {
    #[unroll]
    for step in [1, 2, 4, 8, 16] {
        let before = warp::shuffle_up(value, step);
        if valid && warp::lane() >= step {
            value = op(before, value);
        }
    }
    value
}

/// `op(before, value)`, if there is something before.
pub fn after<A>(before: Option<A>, value: A, op: &impl Fn(A, A) -> A) -> A {
    match before {
        Some(before) => op(before, value),
        None => value,
    }
}
