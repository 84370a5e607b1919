//! Where macros write rival globs, a pattern may or may not see a const.
#![allow(unused, non_snake_case)]

mod first {
    pub const GAIN: u32 = 1;
}

mod second {
    pub const GAIN: u32 = 2;
}

#[kernel_runtime::device]
mod both {
    use super::first::*;
    pub use super::second::*;
}

use both::*;

#[kernel_runtime::kernel]
fn matching(out: &mut [u32]) {
    if let Some(GAIN) = out.first().copied() { //~ may be a new local or a constant
        out[0] = 0;
    }
}

fn main() {}
