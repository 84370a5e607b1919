//! In a kernel's own scope, rustc checks that a procedural macro has hidden no name.
#![allow(dead_code, unused_imports)]

mod defaults {
    pub const GAIN: u32 = 2;
}

use defaults::*;
fixture_macros::declare_gain!();

#[kernel_runtime::kernel]
fn amplify(out: &mut [u32]) { //~ `GAIN` is ambiguous
    out[0] = GAIN;
}

fn main() {}
