//! Exchanges between the lanes of a warp.

use super::words::Words;
use core::ops::Add;
use lang::Int;

pub fn lane() -> usize {
    intrinsics::lane() as usize
}

pub fn sync() {
    intrinsics::warp_barrier();
}

/// Defines each shuffle, and a cheaper form for callers that name only running lanes. Bit 0 of `$is_absent` says
/// whether the source is among the `$absent` lanes.
macro_rules! shuffles {
    ($($name:ident, $of_running:ident, $words:ident: |$absent:ident, $operand:ident| $is_absent:expr;)*) => {$(
        pub fn $name<T>(value: T, lane: usize) -> T {
            let ($absent, $operand) = (!intrinsics::ballot(true), lane as u32);
            let is_absent = $is_absent & 1 != 0;
            if intrinsics::takes_any_bytes::<T>() {
                return $words(value, $operand, is_absent);
            }
            let other = $words(intrinsics::read(&value), $operand, false);
            if is_absent { value } else { other }
        }

        pub(super) fn $of_running<T>(value: T, lane: usize) -> T {
            $words(value, lane as u32, false)
        }

        fn $words<T>(value: T, lane: u32, is_absent: bool) -> T {
            let mut words = Words::of(value);
            let (first, count) = (&mut words as *mut Words<T> as *mut u32, Words::<T>::count());
            if count == 1 {
                *first = intrinsics::select(is_absent, 0, intrinsics::$name(*first, lane));
            } else {
                let mut i = 0usize;
                while i < count {
                    let word = intrinsics::offset(first as *const u32, i);
                    *word = intrinsics::select(is_absent, 0, intrinsics::$name(*word, lane));
                    i += 1;
                }
            }
            words.into_inner()
        }
    )*};
}

// Shifts use the low five bits of their amount, as shuffles do. A source beyond the warp is the lane itself.
shuffles! {
    shuffle, from_lane, words_from: |absent, lane| absent >> lane;
    shuffle_xor, from_across, words_across: |absent, mask| absent >> (intrinsics::lane() ^ mask);
    shuffle_up, from_below, words_below: |absent, delta| absent << (31 - intrinsics::lane()) << delta >> 31u32;
    shuffle_down, from_above, words_above: |absent, delta| absent >> intrinsics::lane() >> delta;
}

pub fn ballot(vote: bool) -> u32 {
    intrinsics::ballot(vote)
}

pub fn any(vote: bool) -> bool {
    ballot(vote) != 0
}

pub fn all(vote: bool) -> bool {
    ballot(!vote) == 0
}

fn match_word(word: u32) -> u32 {
    if intrinsics::target_at_least(70) {
        return intrinsics::match_any(word);
    }
    let (mut unmatched, mut own) = (ballot(true), 0u32);
    while unmatched != 0 {
        let same = intrinsics::shuffle(word, intrinsics::trailing_zeros(unmatched)) == word;
        let group = ballot(same);
        own = intrinsics::select(same, group, own);
        unmatched &= !group;
    }
    own
}

pub fn match_any<T: Int>(value: T) -> u32 {
    let low = match_word(value as u32);
    if T::BITS == 32 { low } else { low & match_word((value as u64 >> 32u32) as u32) }
}

pub fn match_all<T: Int>(value: T) -> bool {
    all(from_lane(value, intrinsics::trailing_zeros(ballot(true)) as usize) == value)
}

/// The highest of `lanes`, or 32 or more if there is none.
fn highest(lanes: u32) -> u32 {
    31 - intrinsics::leading_zeros(lanes)
}

/// The compiler answers this where it can.
fn is_whole() -> bool {
    ballot(true) == u32::MAX
}

/// The running lanes of `mask`, and this one.
fn group(mask: u32) -> u32 {
    (mask | 1u32 << intrinsics::lane()) & ballot(true)
}

/// Each lane points at the first one below it that it has not taken in yet, which doubles the span each turn.
fn scan_group<T>(group: u32, mut value: T, op: &impl Fn(T, T) -> T) -> T {
    let own = intrinsics::lane();
    let mut next = highest(group & ((1u32 << own) - 1));
    while any(next < 32) {
        let source = intrinsics::select(next < 32, next, own);
        let below = from_lane(value, source as usize);
        next = intrinsics::shuffle(next, source);
        if source != own {
            value = op(below, value);
        }
    }
    value
}

/// The scan of the first `count` lanes, which must all be running. The others keep their value.
pub(super) fn scan_first<T>(count: u32, mut value: T, op: &impl Fn(T, T) -> T) -> T {
    let (own, mut step) = (intrinsics::lane(), 1u32);
    while step < 32 {
        let below = from_below(value, step as usize);
        if own >= step && own < count {
            value = op(below, value);
        }
        step *= 2;
    }
    value
}

pub fn inclusive_scan_in<T>(mask: u32, value: T, op: impl Fn(T, T) -> T) -> T {
    scan_group(group(mask), value, &op)
}

pub fn reduce_in<T>(mask: u32, value: T, op: impl Fn(T, T) -> T) -> T {
    let group = group(mask);
    from_lane(scan_group(group, value, &op), highest(group) as usize)
}

pub fn sum_in<T: Add<Output = T>>(mask: u32, value: T) -> T {
    reduce_in(mask, value, |a: T, b: T| a + b)
}

pub fn inclusive_scan<T>(value: T, op: impl Fn(T, T) -> T) -> T {
    if is_whole() { scan_first(32, value, &op) } else { scan_group(ballot(true), value, &op) }
}

pub fn exclusive_scan<T>(value: T, first: T, op: impl Fn(T, T) -> T) -> T {
    let own = intrinsics::lane();
    let previous = highest(ballot(true) & ((1u32 << own) - 1));
    let below = from_lane(inclusive_scan(value, &op), intrinsics::min(previous, own) as usize);
    if previous < 32 { op(first, below) } else { first }
}

pub fn reduce<T>(mut value: T, op: impl Fn(T, T) -> T) -> T {
    if !is_whole() {
        let running = ballot(true);
        return from_lane(scan_group(running, value, &op), highest(running) as usize);
    }
    let mut step = 1u32;
    while step < 32 {
        let other = from_across(value, step as usize);
        let (low, high) = if intrinsics::lane() & step == 0 { (value, other) } else { (other, value) };
        value = op(low, high);
        step *= 2;
    }
    value
}

pub fn sum<T: Add<Output = T>>(value: T) -> T {
    reduce(value, |a: T, b: T| a + b)
}
