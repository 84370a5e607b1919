//! Moves the elements that pass a test to the front, in their order and in one pass.
//!
//! A tile counts those that it keeps, [looks back](super::look_back) for how many were kept before it, and then numbers
//! its own by ballots. As in a [scan](super::scan), large tiles come first, and small ones take the rest.

use super::look_back::{look_back, states_for, take_tile};
use super::scratch::{Empty, Vouched, zeros};
use super::tile::{count_tiles, load_striped, own_warp, prefetch_ahead, within};
use crate::prelude::*;
use crate::{Queue, Result, Slice, SliceMut};

pub const THREADS: usize = 384;
const WARPS: usize = THREADS / 32;
/// A thread's elements in a small tile.
const FEW: usize = 4;

/// As many for a thread as take 40 registers.
pub const fn compact_items<T>() -> usize {
    FEW * 40usize.div_ceil(if size_of::<T>() < 4 { 4 } else { size_of::<T>() })
}

/// The large tiles, and all of them.
pub fn tiles_for<T>(queue: &dyn Queue, len: usize) -> (usize, usize) {
    count_tiles(queue, len, THREADS * FEW, compact_items::<T>() / FEW)
}

/// An element on its way to an output.
pub struct Ranked<T> {
    pub value: T,
    pub index: usize,
    pub is_kept: bool,
    /// How many were kept before its warp's part, and then before it within that.
    ranks: (usize, u32),
}

impl<T> Ranked<T> {
    /// How many were kept before it.
    pub fn rank(&self) -> usize {
        self.ranks.0 + self.ranks.1 as usize
    }

    /// Sets `y[self.rank()]` if it is kept and there is room. A warp's stores share all arithmetic of 64 bits.
    pub fn store<U>(&self, y: &mut [U], value: U) {
        let (start, room) = (self.ranks.0.min(y.len()), within(y.len(), self.ranks.0, 1 << 16));
        let own = &mut y[start..][..room as usize];
        if self.is_kept & (self.ranks.1 < room) {
            own[self.ranks.1 as usize] = value;
        }
    }
}

/// Gives `emit` each element of this block's tile. One thread of the last tile gets the number that were kept in all.
pub fn rank_tile<T: Copy, const ITEMS: usize>(
    x: &[T],
    states: &mut [u64],
    large_tiles: usize,
    keeps: impl Fn(usize, T) -> bool,
    emit: impl FnMut(Ranked<T>),
) -> Option<usize> {
    let tile = take_tile(&mut states[0]);
    if tile < large_tiles {
        return rank::<T, ITEMS, true>(x, states, tile, tile * THREADS * ITEMS, keeps, emit);
    }
    let start = (tile * FEW + large_tiles * (ITEMS - FEW)) * THREADS;
    rank::<T, FEW, false>(x, states, tile, start, keeps, emit)
}

#[device]
fn rank<T: Copy, const ITEMS: usize, const WHOLE: bool>(
    x: &[T],
    states: &mut [u64],
    tile: usize,
    start: usize,
    keeps: impl Fn(usize, T) -> bool,
    mut emit: impl FnMut(Ranked<T>),
) -> Option<usize> {
    let (counts, starts) = (shared::<[u32; WARPS]>(), shared::<[usize; WARPS]>());
    let (first, lane) = (start + own_warp() * 32 * ITEMS, warp::lane());
    let count = within(x.len(), first + lane, 32 * ITEMS);
    let is_valid = |item: usize| WHOLE || ((item * 32) as u32) < count;
    if WHOLE {
        prefetch_ahead(x, start, THREADS * ITEMS);
    }
    let values = load_striped::<T, ITEMS>(x, first);

    let mut kept = 0u64;
    #[unroll]
    for (item, value) in values.into_iter().enumerate() {
        if is_valid(item) && keeps(first + item * 32 + lane, value) {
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
        if is_kept || is_valid(item) {
            let ranks = (start, so_far + (row & below).count_ones());
            emit(Ranked { value, index: first + item * 32 + lane, is_kept, ranks });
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
    large_tiles: usize,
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
                    others[it.index - it.rank()] = it.value;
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
                |_, starts, it| it.store(starts, it.index),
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
            it.store(self.kept, it.value);
            also(self.others, self.starts, it);
        };
        if let Some(total) = rank_tile::<T, ITEMS>(self.x, self.states, self.large_tiles, keeps, emit) {
            let room = self.kept.len();
            assert!(total <= room, "{total} elements were kept, and the output has room for {room}");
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
    let (large_tiles, tiles) = tiles_for::<T>(queue, x.len());
    let (mut states, mut count) = (zeros(queue, states_for::<usize>(tiles))?, vouched.uninit(queue, 1)?);
    let mut starts = vouched.uninit(queue, lengths.as_ref().map_or(0, |lengths| lengths.len()))?;
    let mut step = |step: usize, grid: Grid, lengths: &mut dyn SliceMut<usize>| {
        let (starts, count, states) = (&mut starts, &mut count, &mut states);
        launch(
            queue,
            step,
            grid,
            Args::<Compact<T>> {
                x,
                kept: &mut *kept,
                others: &mut *others,
                starts,
                lengths,
                count,
                states,
                large_tiles,
            },
        )
    };
    step(0, Grid::new(tiles, THREADS), &mut Empty)?;
    lengths.map_or(Ok(()), |lengths| step(1, x.len().into(), lengths))?;
    Ok(count)
}
