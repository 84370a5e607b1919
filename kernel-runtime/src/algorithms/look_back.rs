//! Gives a tile all that comes before it within one launch, by decoupled look-back (Merrill and Garland, 2016).
//!
//! A tile publishes its own total at once, and the total so far once it knows that. To find it, it combines the
//! totals of the tiles before it, back to the nearest that knows its total so far:
//!
//! ```text
//! tile      0           1           2        3
//! state     so far 5    so far 9    own 2    own 6      before tile 4: 9 + 2 + 6
//! ```
//!
//! Each word of a total shares an atomic with the status, so no fence is needed. The first state counts the tiles.

use super::tile::{after, fold_lanes};
use crate::__private::device::Words;
use crate::prelude::*;

const OWN: u32 = 1;
const SO_FAR: u32 = 2;

/// The number of states, which start as zeros.
pub fn states_for<A>(tiles: usize) -> usize {
    1 + tiles * words::<A>()
}

pub const fn words<A>() -> usize {
    if size_of::<A>() == 0 { 1 } else { size_of::<A>().div_ceil(4) }
}

/// Tiles go out in the order in which blocks start, so a block waits only for those that run. It is a barrier.
pub fn take_tile(counter: &mut u64) -> usize {
    let ticket = shared::<u32>();
    if thread_idx().x == 0 {
        *ticket = atomic::add(counter, 1) as u32;
    }
    sync_threads();
    *ticket as usize
}

#[device]
fn publish<A: Copy>(states: &mut [u64], tile: usize, status: u32, total: A) {
    if warp::lane() == 0 {
        let total = Words::new(total);
        #[unroll]
        for at in 0..words::<A>() {
            atomic::store(
                &mut states[1 + tile * words::<A>() + at],
                u64::from(status) << 32 | u64::from(total.get(at)),
            );
        }
    }
}

/// The status is 0 while the words disagree.
#[device]
fn observe<A: Copy>(states: &[u64], tile: usize) -> (u32, Words<A>) {
    let (mut status, mut total) = (0, Words::<A>::zeroed());
    #[unroll]
    for at in 0..words::<A>() {
        let state = atomic::load(&states[1 + tile * words::<A>() + at]);
        total.set(at, state as u32);
        status = if at == 0 || status == (state >> 32) as u32 { (state >> 32) as u32 } else { 0 };
    }
    (status, total)
}

/// `first` and the totals of the tiles before `tile`, combined. A whole warp calls it, with the same arguments.
pub fn look_back<A: Copy>(
    states: &mut [u64],
    tile: usize,
    own: A,
    first: Option<A>,
    op: &impl Fn(A, A) -> A,
) -> Option<A> {
    if tile == 0 {
        publish(states, tile, SO_FAR, after(first, own, op));
        return first;
    }
    publish(states, tile, OWN, own);
    let (lane, mut later, mut end) = (warp::lane(), None, tile);
    let before = loop {
        let (status, total) =
            if lane < end { observe::<A>(states, end - 1 - lane) } else { (0, Words::zeroed()) };
        let nearest = warp::ballot(status == SO_FAR).trailing_zeros();
        if warp::any(lane as u32 <= nearest && status == 0) {
            continue;
        }
        let backwards = |later, earlier| op(earlier, later);
        let window = warp::shuffle(fold_lanes(total.into_inner(), nearest + 1, &backwards), 0);
        let so_far = after(later, window, &backwards);
        if nearest < 32 {
            break so_far;
        }
        (later, end) = (Some(so_far), end - 32);
    };
    publish(states, tile, SO_FAR, op(before, own));
    Some(before)
}
