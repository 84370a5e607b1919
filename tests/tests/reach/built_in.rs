//! Built-in items that are imported outside the device code.

use kernel_runtime::access::Wide;
use kernel_runtime::integer::*;
use kernel_runtime::math::{self as functions, ldexp};
use kernel_runtime::random::Philox as Generator;
use std::array::from_fn;
use std::f64::consts::E;
use std::num::Wrapping as Ring;

#[kernel_runtime::device]
fn first_word(seed: u64) -> u32 {
    Generator::new(seed, 0, 0).next_u32()
}

#[kernel_runtime::device]
mod inner {
    use super::Wide;

    pub fn last(words: Wide<[u32; 4]>) -> u32 {
        words.0[3]
    }
}

#[test]
fn a_name_is_what_the_file_imports() {
    check!(inner::last(Wide(from_fn(|k| k as u32 * 2))), 6);
    check!(first_word(1234), 0x2090_b348);
    check!(mul_wide(1u32 << 31, 6).1, 3);
    check!((ldexp(3.0f32, 2) + functions::fdim(5.0f32, 1.0)) as u32, 16);
    check!((Ring(u32::MAX) + Ring(3)).0, 2);
    check!((E * 1e9) as u32, 2_718_281_828);
}

mod own_swap {
    #[kernel_runtime::device]
    fn swap(a: &mut u32, b: &mut u32) {
        (*a, *b) = (*b + 10, *a + 10);
    }

    #[kernel_runtime::device]
    pub fn first(mut a: u32, mut b: u32) -> u32 {
        swap(&mut a, &mut b);
        a
    }
}

mod standard_swap {
    use std::cmp::min as pick;
    use std::mem::swap;

    #[kernel_runtime::device]
    pub fn first(mut a: u32, mut b: u32) -> u32 {
        swap(&mut a, &mut b);
        pick(a, 100)
    }
}

mod larger {
    use std::cmp::max as pick;

    #[kernel_runtime::device]
    pub fn of(a: u32, b: u32) -> u32 {
        pick(a, super::standard_swap::first(a, b))
    }
}

#[test]
fn each_module_of_a_file_has_its_own_meaning_for_a_name() {
    check!(own_swap::first(1, 2), 12);
    check!(standard_swap::first(1, 2), 2);
    check!(larger::of(1, 2), 2);
}
