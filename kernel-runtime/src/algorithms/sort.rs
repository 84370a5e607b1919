//! A stable radix sort that moves the data once for each byte of its keys: onesweep (Adinets and Merrill, 2022).
//!
//! The first step counts each byte's values over all keys. Then a pass for each byte, from the least significant,
//! does this with each tile:
//!
//! ```text
//! digits             2 0 2 1 0      count them in each warp, and publish the tile's counts
//! places             3 0 4 2 1      from the counts, and from the lanes with the same digit
//! shared memory      0 0 1 2 2      so that neighbouring threads store to neighbouring addresses
//! output                            each digit after those of earlier tiles, which a thread looks back for
//! ```
//!
//! That look-back is [the usual one](super::look_back), but a state is one word, whose status grows from pass to pass.

use super::key::{Key, digit};
use super::look_back::{take_tile, words};
use super::scratch::{Empty, Vouched, same_len, zeros};
use super::tile::{load_striped, own_warp, within};
use crate::__private::device::Words;
use crate::prelude::*;
use crate::{Queue, Result, Slice, SliceMut};
use core::array::from_fn;

const DIGITS: usize = 256;
/// In a pass, each digit has a thread.
const THREADS: usize = DIGITS;
const WARPS: usize = THREADS / 32;
const COUNTING_THREADS: usize = 1024;
/// The words of shared memory that a tile goes through.
const STAGE: usize = 36 * THREADS;
/// A state has a count below its status.
const COUNT_BITS: u32 = 56;

/// How many elements a thread has.
pub const fn sort_items<T, V>() -> usize {
    let words = if words::<T>() > words::<V>() { words::<T>() } else { words::<V>() };
    STAGE / THREADS / words
}

/// How many digits are counted: enough for an even number of passes, and a divisor of 32.
const fn counted<K: Key>() -> usize {
    if K::BYTES < 2 { 2 } else { K::BYTES.next_power_of_two() }
}

#[device]
pub struct Sort<'a, T, V> {
    keys: &'a [T],
    values: &'a [V],
    sorted_keys: &'a mut [T],
    sorted_values: &'a mut [V],
    /// Of each digit in each pass, and then the tiles that each pass has handed out.
    counts: &'a mut [u64],
    states: &'a mut [u64],
    pass: u32,
}

#[device]
impl<T: Copy, V: Copy> Sort<'_, T, V> {
    pub const fn threads(step: usize) -> usize {
        if step == 0 { COUNTING_THREADS } else { THREADS }
    }

    pub const fn min_blocks(step: usize) -> usize {
        if step == 0 || size_of::<V>() > 0 { 2 } else { 3 }
    }

    pub fn run<const STEP: usize, const ITEMS: usize, K: Key>(self, key: impl Fn(T) -> K) {
        const {
            let fits = size_of::<T>() <= 128 && size_of::<V>() <= 128;
            assert!(fits, "a sort moves elements of at most 128 bytes: sort their indices");
        }
        if const { STEP == 0 } { self.count(key) } else { self.scatter::<ITEMS, K>(key) }
    }

    /// Each byte has some of the 32 banks, and the lanes take the bytes in different orders, so that none waits.
    fn count<K: Key>(self, key: impl Fn(T) -> K) {
        let table = shared::<[[u32; 32]; DIGITS]>();
        let (thread, lane, banks) = (thread_idx().x, thread_idx().x % 32, const { 32 / counted::<K>() });
        for turn in 0..DIGITS * 32 / COUNTING_THREADS {
            table[(turn * COUNTING_THREADS + thread) / 32][lane] = 0;
        }
        sync_threads();
        for i in grid_stride(self.keys.len()) {
            let key = key(self.keys[i]);
            #[unroll]
            for turn in 0..const { counted::<K>() } {
                let bank = (lane + turn * banks) % 32;
                atomic::add(&mut table[usize::from(digit(key, (bank / banks) as u32))][bank], 1);
            }
        }
        sync_threads();
        for at in (thread..const { counted::<K>() * DIGITS }).step_by(COUNTING_THREADS) {
            let (byte, digit) = (at % counted::<K>(), at / counted::<K>());
            let count: u32 = (0..banks).map(|bank| table[digit][byte * banks + (bank + digit) % banks]).sum();
            if count > 0 {
                atomic::add(&mut self.counts[byte * DIGITS + digit], count.into());
            }
        }
    }

    fn scatter<const ITEMS: usize, K: Key>(self, key: impl Fn(T) -> K) {
        let (next, starts) = (shared::<[[u32; DIGITS]; WARPS]>(), shared::<[usize; DIGITS]>());
        let (stage, (first_copy, same_pass)) = (Stage::<ITEMS>(shared()), shared::<(u32, u32)>());
        let (thread, pass) = (thread_idx().x, self.pass);
        let digit_of = |value: T, pass: u32| usize::from(digit(key(value), pass));
        next.iter_mut().for_each(|counts| counts[thread] = 0);
        let tile = take_tile(&mut self.counts[counted::<K>() * DIGITS + pass as usize]);
        let first = (tile * WARPS + own_warp()) * 32 * ITEMS;
        let keys = load_striped::<T, ITEMS>(self.keys, first);
        #[unroll]
        for key in keys {
            atomic::add(&mut next[own_warp()][digit_of(key, pass)], 1);
        }
        sync_threads();

        let counts: [u32; WARPS] = from_fn(|warp| next[warp][thread]);
        let count: u32 = counts.iter().sum();
        let mut chain = Chain { states: self.states, tile, pass };
        chain.publish(count.into(), false);
        let start = block::exclusive_scan(count, 0, |a, b| a + b);
        let mut place = start;
        #[unroll]
        for (warp, count) in counts.into_iter().enumerate() {
            next[warp][thread] = place;
            place += count;
        }
        // The copies of the last key that fill the last tile come last among those with its digit, and are not stored.
        let copies =
            (THREADS * ITEMS) as u32 - within(self.keys.len(), tile * THREADS * ITEMS, THREADS * ITEMS);
        if thread == if copies > 0 { digit_of(self.keys[self.keys.len() - 1], pass) } else { 0 } {
            (*first_copy, *same_pass) = (place - copies, pass);
        }
        sync_threads();

        // Were this `pass` itself, the compiler would keep each digit from above in a register.
        let (mut places, same_pass) = ([0; ITEMS], *same_pass % 16);
        #[unroll]
        for (place, key) in places.iter_mut().zip(keys) {
            *place = take_place(&mut next[own_warp()], digit_of(key, same_pass));
            Stage::<ITEMS>(stage.0).put(*place, key);
        }
        let before = match tile {
            0 => block::exclusive_scan(self.counts[pass as usize * DIGITS + thread], 0, |a, b| a + b),
            _ if const { size_of::<V>() == 0 } => chain.look_back::<4>(),
            _ => chain.look_back::<1>(),
        };
        chain.publish(before + u64::from(count), true);
        starts[thread] = (before as usize).wrapping_sub(start as usize);
        sync_threads();

        let (mut digits, first_copy) = ([0; ITEMS], *first_copy);
        let is_real = |place: u32| place.wrapping_sub(first_copy) >= copies;
        let index = |place: u32, digit: u8| starts[usize::from(digit)].wrapping_add(place as usize);
        #[unroll]
        for (item, digit) in digits.iter_mut().enumerate() {
            let place = (item * THREADS + thread) as u32;
            let key = stage.get(place);
            *digit = digit_of(key, pass) as u8;
            store_if(is_real(place), self.sorted_keys, index(place, *digit), key);
        }
        if const { size_of::<V>() == 0 } {
            return;
        }

        let values = load_striped::<V, ITEMS>(self.values, first);
        sync_threads();
        #[unroll]
        for (place, value) in places.into_iter().zip(values) {
            Stage::<ITEMS>(stage.0).put(place, value);
        }
        sync_threads();
        #[unroll]
        for (item, digit) in digits.into_iter().enumerate() {
            let place = (item * THREADS + thread) as u32;
            store_if(is_real(place), self.sorted_values, index(place, digit), stage.get(place));
        }
    }
}

/// It does not fault, which would take a branch. An index is too large only if the key of an element changes.
fn store_if<T>(wanted: bool, y: &mut [T], index: usize, value: T) {
    if wanted & (index < y.len()) {
        y[index] = value;
    }
}

/// The next place for `digit`. The lanes that have the same get theirs in order.
#[device]
fn take_place(next: &mut [u32; DIGITS], digit: usize) -> u32 {
    // Each lane finds the lanes whose low five bits are its own number, and those whose high three are. This is faster
    // than `warp::match_any`, whose time grows with the number of different values.
    let mut tables = [u32::MAX; 2];
    #[unroll]
    for (bit, mask) in [1, 2, 4, 8, 16, 32, 64, 128].into_iter().enumerate() {
        let flip = (warp::lane() as u32 >> (bit % 5) & 1).wrapping_neg();
        tables[bit / 5] &= warp::ballot(digit as u32 & mask == 0) ^ flip;
    }
    let peers = warp::shuffle(tables[0], digit) & warp::shuffle(tables[1], digit >> 5);
    let (last, below) = (31 - peers.leading_zeros(), (peers & ((1 << warp::lane()) - 1)).count_ones());
    let first = if warp::lane() as u32 == last { atomic::add(&mut next[digit], below + 1) } else { 0 };
    warp::shuffle(first, last as usize) + below
}

/// A tile in shared memory, with all first words of its elements first.
struct Stage<'a, const ITEMS: usize>(&'a mut [u32; STAGE]);

#[device]
impl<const ITEMS: usize> Stage<'_, ITEMS> {
    fn put<T: Copy>(self, place: u32, value: T) {
        let value = Words::new(value);
        #[unroll]
        for at in 0..words::<T>() {
            self.0[at * THREADS * ITEMS + place.min((THREADS * ITEMS - 1) as u32) as usize] = value.get(at);
        }
    }

    fn get<T: Copy>(&self, place: u32) -> T {
        let mut value = Words::<T>::zeroed();
        #[unroll]
        for at in 0..words::<T>() {
            value.set(at, self.0[at * THREADS * ITEMS + place as usize]);
        }
        value.into_inner()
    }
}

/// The states of this thread's digit.
struct Chain<'a> {
    states: &'a mut [u64],
    tile: usize,
    pass: u32,
}

#[device]
impl Chain<'_> {
    fn status(&self, is_so_far: bool) -> u64 {
        u64::from(2 * self.pass + 1 + u32::from(is_so_far))
    }

    /// The first tile's own count would end no look-back, so it waits until it has more.
    fn publish(&mut self, count: u64, is_so_far: bool) {
        if is_so_far || self.tile > 0 {
            let state = self.status(is_so_far) << COUNT_BITS | count;
            atomic::store(&mut self.states[self.tile * DIGITS + thread_idx().x], state);
        }
    }

    /// Where this tile's first key with the digit goes. It loads the states of `WINDOW` tiles at once.
    fn look_back<const WINDOW: usize>(&self) -> u64 {
        let (mut before, mut end) = (0, self.tile);
        loop {
            let state = |back: usize| {
                atomic::load(&self.states[end.saturating_sub(back + 1) * DIGITS + thread_idx().x])
            };
            let window: [u64; WINDOW] = from_fn(state);
            #[unroll]
            for state in window {
                let status = state >> COUNT_BITS;
                if status < self.status(false) {
                    break;
                }
                before += state & ((1 << COUNT_BITS) - 1);
                if status == self.status(true) {
                    return before;
                }
                end -= 1;
            }
        }
    }
}

/// Keys and their values. Without values, `V` is `()` and the slice is `Empty`.
type Pairs<'a, T, V> = (&'a dyn Slice<T>, &'a dyn Slice<V>);

/// Sorts `from` into `keys` and `values`, or else those in place.
pub fn sort<T: 'static, V: 'static, K: Key>(
    name: &str,
    vouched: Vouched,
    queue: &dyn Queue,
    from: Option<Pairs<'_, T, V>>,
    keys: &mut dyn SliceMut<T>,
    values: &mut dyn SliceMut<V>,
    mut launch: impl FnMut(&dyn Queue, usize, Grid, Args<Sort<'_, T, V>>) -> Result<()>,
) -> Result<()> {
    let len = keys.len();
    from.map_or(Ok(()), |(keys, _)| same_len(name, keys.len(), len))?;
    if size_of::<V>() > 0 {
        [from.map_or(len, |from| from.1.len()), values.len()]
            .into_iter()
            .try_for_each(|own| same_len(name, len, own))?;
    }
    if len == 0 {
        return Ok(());
    }
    // In place, the data must come back. A pass over a byte that the keys lack is a copy.
    let passes = if from.is_some() { K::BYTES.max(1) } else { K::BYTES.next_multiple_of(2) };
    let tiles = len.div_ceil(THREADS * sort_items::<T, V>());
    let counters = counted::<K>() * (DIGITS + 1);
    let mut words = zeros(queue, counters.next_multiple_of(DIGITS) + tiles * DIGITS)?;
    let (mut counts, mut states) = words.split_at_mut(counters.next_multiple_of(DIGITS));
    let spare_len = if passes > 1 { len } else { 0 };
    let (mut spare_keys, mut spare_values) =
        (vouched.uninit(queue, spare_len)?, vouched.uninit(queue, spare_len)?);

    let mut step = |step,
                    grid,
                    (keys, values): Pairs<'_, T, V>,
                    to: (&mut dyn SliceMut<T>, &mut dyn SliceMut<V>),
                    pass| {
        let (sorted_keys, sorted_values, counts, states) = (to.0, to.1, &mut counts, &mut states);
        launch(
            queue,
            step,
            grid,
            Args::<Sort<T, V>> { keys, values, sorted_keys, sorted_values, counts, states, pass },
        )
    };
    let counting = super::histogram::grid_for::<T>(queue, len);
    step(0, counting, from.unwrap_or((&*keys, &*values)), (&mut Empty, &mut Empty), 0)?;
    for pass in 0..passes {
        let (grid, from) = (Grid::new(tiles, THREADS), from.filter(|_| pass == 0));
        if (passes - pass) % 2 == 1 {
            step(
                1,
                grid,
                from.unwrap_or((&spare_keys, &spare_values)),
                (&mut *keys, &mut *values),
                pass as u32,
            )?;
        } else {
            step(
                1,
                grid,
                from.unwrap_or((&*keys, &*values)),
                (&mut spare_keys, &mut spare_values),
                pass as u32,
            )?;
        }
    }
    Ok(())
}
