//! Consts that rustc evaluates, and that are beyond what the macro does.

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

fn main() {}
