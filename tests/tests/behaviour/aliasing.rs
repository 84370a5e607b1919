//! Safe code stays in bounds though memory changes under it, and though its own impls lie.

use crate::prelude::*;

const CHANGED: &str = "the value changed while it was being matched";

#[device]
#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
struct Flag {
    set: bool,
}

/// Each `match` sees the flag clear in its first arm and set in the later ones.
#[kernel]
fn flipped_by_a_guard(which: u32, out: &mut [u32]) {
    const SET: Option<&Flag> = Some(&Flag { set: true });
    const CLEAR: Option<&Flag> = Some(&Flag { set: false });
    let flags = shared_slice::<Flag>();
    flags[0].set = false;
    let flip = || {
        shared_slice::<u8>()[0] = 1;
        false
    };
    match which {
        0 => match (&flags[0].set, out) {
            (true, _) => {}
            _ if flip() => {}
            (false, []) => {}
            (false, [.., last]) => *last = 666,
        },
        1 => match (&flags[0], out.first_mut()) {
            (Flag { set: true }, _) => {}
            _ if flip() => {}
            (Flag { set: false }, None) => {}
            (Flag { set: false }, Some(first)) => *first = 666,
        },
        2 => match (Some(&flags[0]), out) {
            (SET | None, _) => {}
            _ if flip() => {}
            (CLEAR, []) => {}
            (CLEAR, [first, ..]) => *first = 666,
        },
        _ => match flags[..1] {
            [] | [Flag { set: true }] => {}
            _ if flip() => {}
            [Flag { set: false }] => {}
            [_, .., ref mut last] => last.set = true,
        },
    }
}

#[test]
fn a_match_binds_only_what_is_there() -> Result<()> {
    let dev = test_device();
    let mut all = dev.zeros::<u32>(8)?;
    for which in 0..4 {
        flipped_by_a_guard::launch(&dev, Grid::new(1, 1).shared_bytes(16), which, &mut all.slice_mut(4..4))?;
        assert!(fault(&dev).contains(CHANGED), "{which}");
        assert_eq!(all.to_vec()?, [0; 8]);
    }
    Ok(())
}

#[kernel]
fn alternatives_of_a_let(flag: &mut [bool], out: &mut [u32]) {
    let mut spare = 0;
    let either = out.first_mut().ok_or(&mut spare);
    let ((&true, Ok(target) | Err(target)) | (&false, Err(target)) | (&false, Ok(target))) =
        (&flag[0], either);
    *target = 1;
}

#[kernel]
fn private_values(x: &[u8], out: &mut [u32]) {
    let mut pair = (x[0], x.get(1).copied());
    pair.0 += 1;
    out[0] = match pair {
        (..10, _) => 1,
        (10.., None) => 2,
        (10.., Some(_)) => 3,
    };
    out[1] = match &pair.1 {
        Some(..10) => 1,
        None => 2,
        Some(10..) => 3,
    };
    out[2] = match &x[0] {
        ..10 => 1,
        10.. => 2,
    };
}

#[test]
fn only_patterns_on_memory_that_can_change_are_checked() {
    assert!(alternatives_of_a_let::kernel().ir().contains(CHANGED));
    assert!(!private_values::kernel().ir().contains(CHANGED));
}

#[device]
mod liars {
    /// Claims `usize::MAX` items, and has none.
    pub struct Empty;

    impl Iterator for Empty {
        type Item = usize;

        fn next(&mut self) -> Option<usize> {
            None
        }

        fn size_hint(&self) -> (usize, Option<usize>) {
            (usize::MAX, Some(usize::MAX))
        }
    }

    /// Has the name of the library's own `next` without a check.
    pub trait Namesake {
        fn __next_counted(&mut self) -> u32 {
            7
        }
    }

    impl Namesake for core::iter::Copied<core::slice::Iter<'_, u32>> {}
}

#[kernel]
fn lies(values: &mut [u32], out: &mut [u32]) {
    use core::cmp::Ordering::{Greater, Less};
    use liars::Namesake;
    out[0] = values.iter_mut().zip(liars::Empty).take(100).map(|(value, _)| *value = 0).count() as u32;
    out[1] = values[..0].iter().copied().__next_counted();
    let mut calls = 0u32;
    values.sort_unstable_by(|_, _| {
        calls += 1;
        if calls % 3 == 1 { Greater } else { Less }
    });
    values.sort_by(|_, _| Less);
    out[2] = values.partition_point(|_| true) as u32;
}

#[test]
fn the_library_trusts_no_impl() -> Result<()> {
    let dev = test_device();
    let mut all = dev.upload(&Vec::from_iter(0..50))?;
    let mut out = dev.zeros(3)?;
    lies::launch(&dev, Grid::new(1, 1), &mut all.slice_mut(5..45), &mut out)?;
    assert_eq!(out.to_vec()?, [0, 7, 40]);
    let mut all = all.to_vec()?;
    all[5..45].sort();
    assert_eq!(all, Vec::from_iter(0..50));
    Ok(())
}
