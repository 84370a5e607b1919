//! Combines a slice into one value, in an order that depends only on its length.
//!
//! In the first step each warp folds a *span* of the data, and each block the spans of its warps. In the second, one
//! block does the same with the blocks' results.

use super::scratch::{Empty, Vouched, same_len};
use super::tile::{ROW, RUN, after, fold_lanes, load_runs, own_warp, within};
use crate::prelude::*;
use crate::{Queue, Result, Slice, SliceMut};

/// In each step.
const WARPS: [usize; 2] = [16, 32];
const RUNS: usize = 4;
/// Enough for those that run together to read adjacent memory, and few enough for one block to fold their results soon.
const MAX_BLOCKS: usize = 16384;

#[device]
pub struct Reduce<'a, T, A> {
    x: &'a [T],
    partials: &'a [A],
    out: &'a mut [A],
    span: usize,
}

impl<T: Copy, A: Copy + 'static> Reduce<'_, T, A> {
    pub const fn threads(step: usize) -> usize {
        32 * WARPS[step]
    }

    pub fn run<const STEP: usize>(
        self,
        first: Option<A>,
        map: impl Fn(usize, T) -> A,
        op: impl Fn(A, A) -> A,
    ) {
        let total = if const { STEP == 0 } {
            fold_block::<T, A, { WARPS[0] }>(self.x, self.span, None, &map, &op)
        } else {
            fold_block::<A, A, { WARPS[1] }>(self.partials, self.span, first, &|_, partial| partial, &op)
        };
        if let Some(total) = total {
            self.out[block_idx().x] = total;
        }
    }
}

pub fn without_index<T, A>(map: impl Fn(T) -> A) -> impl Fn(usize, T) -> A {
    move |_, value| map(value)
}

/// Only the block's first thread gets a result.
fn fold_block<T: Copy, A: Copy + 'static, const N: usize>(
    x: &[T],
    span: usize,
    first: Option<A>,
    map: &impl Fn(usize, T) -> A,
    op: &impl Fn(A, A) -> A,
) -> Option<A> {
    let totals = shared::<[A; N]>();
    let start = |warp: usize| (block_idx().x * N + warp) * span;
    // All warps take as many iterations as the first, so that the compiler sees that none is split.
    let longest = x.len().saturating_sub(start(0)).min(span);
    if let Some(total) = fold_warp(x, start(own_warp()), longest, map, op) {
        totals[own_warp()] = total;
    }
    sync_threads();
    let warps = (0..N).filter(|&warp| thread_idx().x == 0 && start(warp) < x.len());
    warps.fold(first.filter(|_| thread_idx().x == 0), |before, warp| Some(after(before, totals[warp], op)))
}

/// Only lane 0 gets a result.
#[device]
fn fold_warp<T: Copy, A: Copy>(
    x: &[T],
    start: usize,
    span: usize,
    map: &impl Fn(usize, T) -> A,
    op: &impl Fn(A, A) -> A,
) -> Option<A> {
    let (mut total, lane) = (None, warp::lane() as u32);
    for step in 0..span.div_ceil(RUNS * ROW) {
        let first = start + step * RUNS * ROW;
        let runs = load_runs::<T, A, RUNS>(x, first, map);
        let count = within(x.len(), first, RUNS * ROW);
        #[unroll]
        for (run, values) in runs.into_iter().enumerate() {
            let in_row = count.saturating_sub((run * ROW) as u32);
            let own = in_row.saturating_sub(lane * RUN as u32);
            let mut value = values[0];
            #[unroll]
            for (at, &next) in values.iter().enumerate().skip(1) {
                if (at as u32) < own {
                    value = op(value, next);
                }
            }
            let row = fold_lanes(value, in_row.div_ceil(RUN as u32), op);
            if lane == 0 && in_row > 0 {
                total = Some(after(total, row, op));
            }
        }
    }
    total
}

type Launch<'l, T, A> = &'l mut dyn FnMut(&dyn Queue, usize, Grid, Args<Reduce<'_, T, A>>) -> Result<()>;

/// The result has one element, or none if `x` is empty and there is no first value.
pub fn reduce<T, A: 'static>(
    vouched: Vouched,
    queue: &dyn Queue,
    x: &dyn Slice<T>,
    has_first: bool,
    launch: Launch<'_, T, A>,
) -> Result<Buffer<A>> {
    let mut total = vouched.uninit(queue, usize::from(has_first || !x.is_empty()))?;
    both_steps(vouched, queue, x, &mut total, launch).map(|()| total)
}

pub fn reduce_into<T, A: 'static>(
    vouched: Vouched,
    queue: &dyn Queue,
    x: &dyn Slice<T>,
    total: &mut dyn SliceMut<A>,
    launch: Launch<'_, T, A>,
) -> Result<()> {
    same_len("sum", 1, total.len())?;
    both_steps(vouched, queue, x, total, launch)
}

fn both_steps<T, A: 'static>(
    vouched: Vouched,
    queue: &dyn Queue,
    x: &dyn Slice<T>,
    out: &mut dyn SliceMut<A>,
    launch: Launch<'_, T, A>,
) -> Result<()> {
    let span_for = |len: usize, warps: usize| len.div_ceil(warps).max(1).next_multiple_of(RUNS * ROW);
    let span = span_for(x.len(), MAX_BLOCKS * WARPS[0]);
    let blocks = x.len().div_ceil(span * WARPS[0]);
    let mut partials = vouched.uninit(queue, blocks)?;
    let first = Args::<Reduce<T, A>> { x, partials: &Empty, out: &mut partials, span };
    launch(queue, 0, Grid::new(blocks, 32 * WARPS[0]), first)?;
    let last = Args::<Reduce<T, A>> { x: &Empty, partials: &partials, out, span: span_for(blocks, WARPS[1]) };
    launch(queue, 1, Grid::new(1, 32 * WARPS[1]), last)
}
