//! Moves the elements that pass a test to the front, in their order and in one pass.
//!
//! A tile counts those that it keeps, [looks back](super::look_back) for how many were kept before it, and then numbers
//! its own by ballots.

use super::look_back::{look_back, states_for, take_tile};
use super::scratch::{Empty, Vouched, zeros};
use super::tile::{load_striped, own_warp, within};
use crate::prelude::*;
use crate::{Queue, Result, Slice, SliceMut};

pub const THREADS: usize = 256;
const WARPS: usize = THREADS / 32;

/// As many for a thread as take 32 registers.
pub const fn compact_items<T>() -> usize {
    128usize.div_ceil(if size_of::<T>() < 4 { 4 } else { size_of::<T>() })
}

pub fn tiles_for<T>(len: usize) -> usize {
    len.div_ceil(THREADS * compact_items::<T>())
}

/// An element on its way to an output.
pub struct Ranked<T> {
    pub value: T,
    pub index: usize,
    pub is_kept: bool,
    /// How many were kept before it.
    pub rank: usize,
}

/// Gives `emit` each element of this block's tile. One thread of the last tile gets the number that were kept in all.
#[device]
pub fn rank_tile<T: Copy, const ITEMS: usize>(
    x: &[T],
    states: &mut [u64],
    keeps: impl Fn(usize, T) -> bool,
    mut emit: impl FnMut(Ranked<T>),
) -> Option<usize> {
    let (counts, starts) = (shared::<[u32; WARPS]>(), shared::<[usize; WARPS]>());
    let (tile, lane) = (take_tile(&mut states[0]), warp::lane());
    let first = (tile * WARPS + own_warp()) * 32 * ITEMS;
    let count = within(x.len(), first + lane, 32 * ITEMS);
    let values = load_striped::<T, ITEMS>(x, first);

    let mut kept = 0u32;
    #[unroll]
    for (item, value) in values.into_iter().enumerate() {
        if ((item * 32) as u32) < count && keeps(first + item * 32 + lane, value) {
            kept |= 1 << item;
        }
    }
    let in_warp = warp::sum(kept.count_ones());
    if lane == 0 {
        counts[own_warp()] = in_warp;
    }
    sync_threads();

    let mut total = None;
    if own_warp() == 0 {
        let own = counts.get(lane).copied().unwrap_or(0);
        let so_far = warp::inclusive_scan(own, |a, b| a + b);
        let in_tile = warp::shuffle(so_far, 31) as usize;
        let before = look_back(states, tile, in_tile, None, &|a, b| a + b).unwrap_or(0);
        if let Some(start) = starts.get_mut(lane) {
            *start = before + (so_far - own) as usize;
        }
        total = (lane == 0 && tile + 1 == grid_dim().x).then_some(before + in_tile);
    }
    sync_threads();

    let (start, below, mut so_far) = (starts[own_warp()], (1u32 << lane) - 1, 0);
    #[unroll]
    for (item, value) in values.into_iter().enumerate() {
        let is_kept = kept >> item & 1 == 1;
        let row = warp::ballot(is_kept);
        if is_kept || ((item * 32) as u32) < count {
            let rank = start + (so_far + (row & below).count_ones()) as usize;
            emit(Ranked { value, index: first + item * 32 + lane, is_kept, rank });
        }
        so_far += row.count_ones();
    }
    total
}

#[device]
pub struct Compact<'a, T> {
    x: &'a [T],
    kept: &'a mut [T],
    others: &'a mut [T],
    /// Where each run starts, and then how long each is.
    starts: &'a mut [usize],
    lengths: &'a mut [usize],
    count: &'a mut [usize],
    states: &'a mut [u64],
}

impl<T: Copy> Compact<'_, T> {
    pub const THREADS: usize = THREADS;

    pub fn select<const ITEMS: usize>(self, keeps: impl Fn(T) -> bool) {
        self.run::<ITEMS>(|_, value| keeps(value), |_, _, _| {});
    }

    pub fn partition<const ITEMS: usize>(self, keeps: impl Fn(T) -> bool) {
        self.run::<ITEMS>(
            |_, value| keeps(value),
            |others, _, it| {
                if !it.is_kept {
                    others[it.index - it.rank] = it.value;
                }
            },
        );
    }

    pub fn unique<const ITEMS: usize>(self, same: impl Fn(T, T) -> bool) {
        let x = self.x;
        self.run::<ITEMS>(|index, value| index == 0 || !same(x[index - 1], value), |_, _, _| {});
    }

    pub fn run_lengths<const STEP: usize, const ITEMS: usize>(self, same: impl Fn(T, T) -> bool) {
        let x = self.x;
        if const { STEP == 0 } {
            return self.run::<ITEMS>(
                |index, value| index == 0 || !same(x[index - 1], value),
                |_, starts, it| {
                    if it.is_kept {
                        starts[it.rank] = it.index;
                    }
                },
            );
        }
        let runs = self.count[0];
        for run in grid_stride(runs) {
            self.lengths[run] =
                if run + 1 < runs { self.starts[run + 1] } else { x.len() } - self.starts[run];
        }
    }

    fn run<const ITEMS: usize>(
        self,
        keeps: impl Fn(usize, T) -> bool,
        also: impl Fn(&mut [T], &mut [usize], Ranked<T>),
    ) {
        let emit = |it: Ranked<T>| {
            if it.is_kept {
                self.kept[it.rank] = it.value;
            }
            also(self.others, self.starts, it);
        };
        if let Some(total) = rank_tile::<T, ITEMS>(self.x, self.states, keeps, emit) {
            self.count[0] = total;
        }
    }
}

/// Gives the number of elements that were kept.
pub fn compact<T>(
    vouched: Vouched,
    queue: &dyn Queue,
    x: &dyn Slice<T>,
    kept: &mut dyn SliceMut<T>,
    others: &mut dyn SliceMut<T>,
    lengths: Option<&mut dyn SliceMut<usize>>,
    mut launch: impl FnMut(&dyn Queue, usize, Grid, Args<Compact<'_, T>>) -> Result<()>,
) -> Result<Buffer<usize>> {
    if x.is_empty() {
        return zeros(queue, 1);
    }
    let tiles = tiles_for::<T>(x.len());
    let (mut states, mut count) = (zeros(queue, states_for::<usize>(tiles))?, vouched.uninit(queue, 1)?);
    let mut starts = vouched.uninit(queue, lengths.as_ref().map_or(0, |lengths| lengths.len()))?;
    let mut step = |step: usize, grid: Grid, lengths: &mut dyn SliceMut<usize>| {
        let (starts, count, states) = (&mut starts, &mut count, &mut states);
        launch(
            queue,
            step,
            grid,
            Args::<Compact<T>> { x, kept: &mut *kept, others: &mut *others, starts, lengths, count, states },
        )
    };
    step(0, Grid::new(tiles, THREADS), &mut Empty)?;
    lengths.map_or(Ok(()), |lengths| step(1, x.len().into(), lengths))?;
    Ok(count)
}
