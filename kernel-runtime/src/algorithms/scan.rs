//! Prefix scans in one pass. Each warp scans its part of a tile, and then adds all that [comes before](super::look_back).
//!
//! The first tiles are large and whole, so their code tests no index. The rest of the data goes into tiles of one run.

use super::look_back::{look_back, states_for, take_tile};
use super::scratch::{Empty, same_len, zeros};
use super::tile::{
    ROW, RUN, after, count_tiles, load_runs, own_warp, prefetch_ahead, scan_lanes, store_runs, within,
};
use crate::prelude::*;
use crate::{Queue, Result, Slice, SliceMut};
use core::array::from_fn;

const THREADS: usize = 384;
const WARPS: usize = THREADS / 32;

/// As many runs as take 44 registers.
pub const fn scan_runs<A>() -> usize {
    44usize.div_ceil(if size_of::<A>() < 4 { 4 } else { size_of::<A>() })
}

#[device]
pub struct Scan<'a, T, U> {
    x: &'a [T],
    heads: &'a [bool],
    y: &'a mut [U],
    states: &'a mut [u64],
    large_tiles: usize,
}

#[device]
impl<T: Copy, U: Copy + 'static> Scan<'_, T, U> {
    pub const THREADS: usize = THREADS;

    /// It is exclusive if there is a `first` value.
    pub fn whole<const RUNS: usize>(self, first: Option<U>, map: impl Fn(T) -> U, op: impl Fn(U, U) -> U) {
        self.run::<U, RUNS>(first, &|_, x| map(x), &op, |_, value| value);
    }

    /// A value that starts a segment hides all before it.
    pub fn segmented<const RUNS: usize>(
        self,
        first: Option<U>,
        map: impl Fn(T) -> U,
        op: impl Fn(U, U) -> U,
    ) {
        let heads = self.heads;
        let start = |index: usize, x| match heads[index] && index > 0 {
            true => (1, after(first, map(x), &op)),
            false => (0, map(x)),
        };
        let within_segment = |a: (u32, U), b: (u32, U)| if b.0 == 1 { b } else { (a.0, op(a.1, b.1)) };
        let finish =
            |index: usize, (_, value)| first.filter(|_| heads.get(index) == Some(&true)).unwrap_or(value);
        self.run::<(u32, U), RUNS>(first.map(|first| (1, first)), &start, &within_segment, finish);
    }

    fn run<A: Copy + 'static, const RUNS: usize>(
        self,
        first: Option<A>,
        map: &impl Fn(usize, T) -> A,
        op: &impl Fn(A, A) -> A,
        finish: impl Fn(usize, A) -> U,
    ) {
        let (tile, large_tiles) = (take_tile(&mut self.states[0]), self.large_tiles);
        if tile < large_tiles {
            self.tile::<A, RUNS, true>(tile, tile * RUNS * WARPS * ROW, first, map, op, finish);
        } else {
            let start = (tile + large_tiles * (RUNS - 1)) * WARPS * ROW;
            self.tile::<A, 1, false>(tile, start, first, map, op, finish);
        }
    }

    fn tile<A: Copy + 'static, const RUNS: usize, const WHOLE: bool>(
        self,
        tile: usize,
        start: usize,
        first: Option<A>,
        map: &impl Fn(usize, T) -> A,
        op: &impl Fn(A, A) -> A,
        finish: impl Fn(usize, A) -> U,
    ) {
        let (totals, lane) = (shared::<[A; WARPS]>(), warp::lane());
        let start = |warp: usize| start + warp * RUNS * ROW;
        let own = start(own_warp());
        let count = within(self.x.len(), own + lane * RUN, RUNS * ROW);
        let is_valid = |run: usize, at: usize| WHOLE || ((run * ROW + at) as u32) < count;

        if WHOLE {
            prefetch_ahead(self.x, start(0), WARPS * RUNS * ROW);
        }
        let mut runs = load_runs::<T, A, RUNS>(self.x, own, map);
        let total = scan_warp(&mut runs, &is_valid, op);
        if lane == 0 {
            totals[own_warp()] = total;
        }
        sync_threads();

        // Each warp's total becomes what comes before it. The last tile's own total is never used.
        if own_warp() == 0 {
            let is_whole = lane < WARPS && start(lane + 1) <= self.x.len();
            let so_far = scan_lanes(totals[lane.min(WARPS - 1)], is_whole, op);
            let whole = warp::ballot(is_whole).count_ones() as usize;
            let before = look_back(self.states, tile, warp::shuffle(so_far, whole.max(1) - 1), first, op);
            warp::sync();
            if is_whole && lane + 1 < WARPS {
                totals[lane + 1] = after(before, so_far, op);
            }
            if let (0, Some(before)) = (lane, before) {
                totals[0] = before;
            }
        }
        sync_threads();

        let before = Some(totals[own_warp()]).filter(|_| first.is_some() || own > 0);
        let mut previous = totals[own_warp()];
        #[unroll]
        for (run, values) in runs.iter_mut().enumerate() {
            *values =
                from_fn(|at| if is_valid(run, at) { after(before, values[at], op) } else { values[at] });
            if first.is_some() {
                let from_below = warp::shuffle(values[RUN - 1], lane + 31);
                *values = [if lane == 0 { previous } else { from_below }, values[0], values[1], values[2]];
                previous = from_below;
            }
        }
        let results = from_fn(|run| from_fn(|at| finish(own + run * ROW + lane * RUN + at, runs[run][at])));
        store_runs::<U, RUNS>(self.y, own, results);
    }
}

/// Scans the valid values of a warp in place. If all are, it gives their total.
#[device]
fn scan_warp<A: Copy, const RUNS: usize>(
    runs: &mut [[A; RUN]; RUNS],
    is_valid: &impl Fn(usize, usize) -> bool,
    op: &impl Fn(A, A) -> A,
) -> A {
    let (mut total, mut previous) = (runs[0][0], runs[0][0]);
    #[unroll]
    for (run, values) in runs.iter_mut().enumerate() {
        #[unroll]
        for at in 1..RUN {
            if is_valid(run, at) {
                values[at] = op(values[at - 1], values[at]);
            }
        }
        let mut so_far = scan_lanes(values[RUN - 1], is_valid(run, RUN - 1), op);
        if run > 0 && is_valid(run, RUN - 1) {
            so_far = op(total, so_far);
        }
        // Lane 0 gets the end of this row, and has kept that of the one before.
        let from_below = warp::shuffle(so_far, warp::lane() + 31);
        let before = if warp::lane() == 0 { previous } else { from_below };
        #[unroll]
        for (at, value) in values.iter_mut().enumerate() {
            if is_valid(run, at) && (run > 0 || warp::lane() > 0) {
                *value = op(before, *value);
            }
        }
        (total, previous) = (warp::shuffle(so_far, 31), from_below);
    }
    total
}

/// `A` is what the kernel combines.
pub fn scan<T, A, U>(
    name: &str,
    queue: &dyn Queue,
    heads: Option<&dyn Slice<bool>>,
    x: &dyn Slice<T>,
    y: &mut dyn SliceMut<U>,
    mut launch: impl FnMut(&dyn Queue, usize, Grid, Args<Scan<'_, T, U>>) -> Result<()>,
) -> Result<()> {
    [heads.map_or(y.len(), Slice::len), y.len()]
        .into_iter()
        .try_for_each(|len| same_len(name, x.len(), len))?;
    let (large_tiles, tiles) = count_tiles(queue, x.len(), WARPS * ROW, scan_runs::<A>());
    let mut states = zeros(queue, states_for::<A>(tiles))?;
    let job = Args::<Scan<T, U>> { x, heads: heads.unwrap_or(&Empty), y, states: &mut states, large_tiles };
    launch(queue, 0, Grid::new(tiles, THREADS), job)
}
