//! Consts that have no value, or that are beyond what the macro evaluates.
#![recursion_limit = "20000"]

use kernel_runtime::prelude::*;

#[kernel]
fn memory(out: &mut [u8]) {
    const fn first() -> u8 {
        let large = [1; 1 << 29];
        large[0]
    }
    const FIRST: u8 = first(); //~ MiB
    out[0] = FIRST;
}

#[kernel]
#[allow(long_running_const_eval)]
fn steps(out: &mut [u8]) {
    const SUM: u8 = {
        let (mut table, mut turn) = ([0; 1 << 20], 0);
        while turn < 20_000 {
            table = [turn as u8; 1 << 20]; //~ steps
            turn += 1;
        }
        table[0]
    };
    out[0] = SUM;
}

#[kernel]
fn calls(out: &mut [u32]) {
    const fn count(n: u32) -> u32 {
        if n == 0 { 0 } else { 1 + count(n - 1) } //~ use a loop
    }
    const COUNT: u32 = count(10_000);
    out[0] = COUNT;
}

// rustc never sees an option, so these are ours to report.
#[kernel(block = block_dim().x)] //~ only a running kernel
fn running() {}

#[kernel(block = 64 / (2 - 2))] //~ divide by zero
fn panics() {}

#[kernel(block = unsafe { *[32_usize].as_ptr().add(5) })] //~ outside an allocation
fn out_of_bounds() {}

#[kernel(block = unsafe { core::hint::unreachable_unchecked() })] //~ unreachable code
fn unreachable() {}

#[kernel(block = unsafe { const SIZES: &[u32] = &[1]; *SIZES.as_ptr().cast_mut() = 32; 32 })] //~ writes to a constant
fn writes() {}

// rustc evaluates these too, and its error is the only one.
#[kernel]
fn running_item(out: &mut [usize]) {
    const THREAD: usize = thread_idx().x; //~ non-const function
    out[0] = THREAD;
}

#[kernel]
fn unreachable_item(out: &mut [u8]) {
    const NEVER: u8 = unsafe { core::hint::unreachable_unchecked() }; //~ unreachable code
    out[0] = NEVER;
}

#[device]
const NO_SIZE: usize = panic!("too large"); //~ too large

#[kernel(block = NO_SIZE)]
fn failing_item() {}

// rustc never instantiates a kernel, so what fails only for some generic arguments is ours to report.
#[kernel(ROWS = [64, 128], WARPS = [4, 8])]
fn tile<const ROWS: usize, const WARPS: usize>() {
    const { assert!(ROWS >= 16 * WARPS, "each warp needs 16 rows") }; //~ each warp needs 16 rows
}

#[device]
mod shapes {
    pub struct Even<const N: usize>;

    impl<const N: usize> Even<N> {
        pub const NAME: &'static str = if N % 2 == 0 { "even" } else { panic!("it is odd") };
    }

    pub fn half<const N: usize>() -> usize {
        Even::<N>::NAME.len()
    }
}

#[kernel(N = [2, 3])]
fn never_called<const N: usize>(out: &mut [usize]) {
    if N == 2 {
        out[0] = shapes::half::<N>(); //~ `N` is `3`
    }
}

#[kernel]
fn failing_block() {
    const { assert!(size_of::<u32>() == 8, "too small") }; //~ too small
}

#[kernel]
fn static_with_references(out: &mut [bool]) {
    static NAMES: [&str; 2] = ["a", "b"];
    out[0] = core::ptr::eq(&NAMES, &NAMES); //~ no single address
}

#[kernel]
fn unsized_struct(out: &mut [usize]) {
    struct Tail(u8, [u8]);
    out[0] = size_of::<&Tail>(); //~ unsized struct
}

fn main() {}
