//! Finds the `k` largest keys by radix selection.
//!
//! Each pass counts one byte, from the most significant, of the keys that agree with the *threshold* so far. The byte at
//! which the count from the top reaches `k` extends the threshold, and the keys above it come off `k`:
//!
//! ```text
//! k = 3 of 0x91 0x85 0x83 0x81 0x20     by the high digit: one 9, then three 8s     threshold 0x8_, k = 2
//!                                       by the low digit, among the 8s: 5, then 3   threshold 0x83, k = 1
//! ```
//!
//! Two [compactions](super::compact) then take the keys above the threshold, and the first that equal it.

use super::compact::{self, rank_tile, tiles_for};
use super::histogram::{self, count_bytes, grid_for};
use super::key::{Key, digit};
use super::look_back::states_for;
use super::scratch::{Vouched, same_len, zeros};
use crate::prelude::*;
use crate::{Error, Queue, Result, Slice, SliceMut};

#[device]
pub struct TopK<'a, K> {
    x: &'a [K],
    values: &'a mut [K],
    indices: &'a mut [usize],
    /// For each pass, its threshold and how many keys that agree with it are still wanted.
    thresholds: &'a mut [(u128, usize)],
    /// The counts of each pass, or the states of a compaction.
    words: &'a mut [u64],
    pass: usize,
    large_tiles: usize,
}

impl<K: Key> TopK<'_, K> {
    pub const fn threads(step: usize) -> usize {
        if step == 0 { histogram::THREADS } else { compact::THREADS }
    }

    pub fn run<const STEP: usize, const ITEMS: usize>(self) {
        if const { STEP == 0 } { self.count() } else { self.gather::<ITEMS>() }
    }

    /// Each block works the threshold out from the counts of the pass before. After the last pass, that is all.
    fn count(self) {
        let (found, pass) = (shared::<(u128, usize)>(), self.pass);
        if pass > 0 {
            let (threshold, wanted) = self.thresholds[pass - 1];
            let byte = 255usize.wrapping_sub(thread_idx().x);
            let own = if byte < 256 { self.words[(pass - 1) * 256 + byte] as usize } else { 0 };
            let above = block::exclusive_scan(own, 0, |a, b| a + b);
            if above < wanted && wanted <= above + own {
                *found = (threshold | (byte as u128) << (8 * (K::BYTES - pass)), wanted - above);
            }
        } else if thread_idx().x == 0 {
            *found = (0, self.values.len());
        }
        sync_threads();
        if global_idx().x == 0 {
            self.thresholds[pass] = *found;
        }
        if pass < K::BYTES {
            let (threshold, at) = (found.0, K::BYTES - 1 - pass);
            let known = narrow::<K>(u128::MAX << (8 * at) << 8);
            let bin = |key: K| {
                (key.rank() & known == narrow::<K>(threshold)).then_some(digit(key, at as u32).into())
            };
            count_bytes(self.x, &mut self.words[pass * 256..][..256], bin);
        }
    }

    /// Pass 0 takes the keys above the threshold, and pass 1 those that equal it.
    fn gather<const ITEMS: usize>(self) {
        let (threshold, equals) = self.thresholds[K::BYTES];
        let (threshold, takes_equals, k) = (narrow::<K>(threshold), self.pass == 1, self.values.len());
        let keeps = |_, key: K| if takes_equals { key.rank() == threshold } else { key.rank() > threshold };
        let start = if takes_equals { k - equals } else { 0 };
        rank_tile::<K, ITEMS>(self.x, self.words, self.large_tiles, keeps, |it| {
            if it.is_kept {
                it.store(&mut self.values[start..], it.value);
                it.store(&mut self.indices[start..], it.index);
            }
        });
    }
}

/// Shows the compiler that a rank has only a key's bytes.
fn narrow<K: Key>(rank: u128) -> u128 {
    rank & (u128::MAX >> (128 - 8 * K::BYTES))
}

/// Leaves equal keys in the order of their indices, and has `sort` order the rest.
pub fn top_k<K: Key>(
    vouched: Vouched,
    queue: &dyn Queue,
    x: &dyn Slice<K>,
    values: &mut dyn SliceMut<K>,
    indices: &mut dyn SliceMut<usize>,
    mut launch: impl FnMut(&dyn Queue, usize, Grid, Args<TopK<'_, K>>) -> Result<()>,
    sort: impl FnOnce(&dyn Queue, &mut dyn SliceMut<K>, &mut dyn SliceMut<usize>) -> Result<()>,
) -> Result<()> {
    let (len, k) = (x.len(), values.len());
    same_len("top_k", k, indices.len())?;
    if k > len {
        return Err(Error::invalid(format!(
            "`top_k!` cannot take {k} of {len} elements\nhelp: give it shorter outputs"
        )));
    }
    if k == 0 {
        return Ok(());
    }
    let (large_tiles, tiles) = tiles_for::<K>(queue, len);
    let states = states_for::<usize>(tiles);
    let (mut words, mut thresholds) =
        (zeros(queue, K::BYTES * 256 + 2 * states)?, vouched.uninit(queue, K::BYTES + 1)?);
    let (mut counts, mut rest) = words.split_at_mut(K::BYTES * 256);
    let mut step = |step: usize, grid: Grid, words: &mut dyn SliceMut<u64>, pass: usize| {
        let (values, indices, thresholds) = (&mut *values, &mut *indices, &mut thresholds);
        launch(
            queue,
            step,
            grid,
            Args::<TopK<K>> { x, values, indices, thresholds, words, pass, large_tiles },
        )
    };
    for pass in 0..=K::BYTES {
        step(0, grid_for::<K>(queue, if pass < K::BYTES { len } else { 1 }), &mut counts, pass)?;
    }
    for (pass, mut states) in rest.chunks_mut(states).enumerate() {
        step(1, Grid::new(tiles, compact::THREADS), &mut states, pass)?;
    }
    sort(queue, values, indices)
}
