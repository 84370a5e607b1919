//! Misuse of `#[unroll]`, `#[inline(never)]` and launch bounds.

use kernel_runtime::prelude::*;

#[kernel]
fn misplaced(out: &mut [u32]) {
    #[unroll] //~ `#[unroll]` is for a loop
    out.fill(1);
    #[unroll = 4] //~ takes one count, or none
    for _ in 0..4 {}
    #[unroll]
    #[unroll(2)] //~ given twice
    for _ in 0..4 {}
}

#[kernel]
fn variable(n: usize) {
    let _ = n;
    #[unroll(n)] //~ must be a constant from 1 to 1024
    for _ in 0..4 {}
}

#[kernel]
fn zero() {
    #[unroll(0)] //~ must be a constant from 1 to 1024
    for _ in 0..4 {}
}

#[kernel(block = 64, max_threads = 128)] //~ for a kernel with no fixed block
fn both() {}

#[kernel(min_blocks = 2)] //~ needs the size of a block
fn no_size() {}

#[kernel(max_threads = 2000)] //~ `max_threads` must be a number from 1 to 1024
fn too_many_threads() {}

#[kernel(block = 512, min_blocks = 5)] //~ `min_blocks` must be a number from 1 to 4
fn too_many_blocks() {}

#[kernel]
fn constant_across_a_call(out: &mut [bool]) {
    #[inline(never)]
    fn has(sm: u32) -> bool {
        kernel_runtime::target::at_least(sm) //~ crosses a call that is `#[inline(never)]`
    }
    out[0] = has(80);
}

#[kernel]
fn operand_across_a_call() {
    #[inline(never)]
    fn sleep(time: u32) {
        unsafe { ptx!("nanosleep.u32 {};", const time) } //~ a `const` operand
    }
    sleep(80);
}

fn main() {}
