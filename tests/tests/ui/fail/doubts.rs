//! A doubt about a helper may be a mistake in plain Rust, so it shows only in a crate without other errors.

use kernel_runtime::prelude::*;

#[derive(fixture_macros::Blank)]
struct Marker;

fn helper() -> u32 {
    let Marker = Default::default();
    1
}

#[kernel]
fn caller(out: &mut [u32]) {
    out[0] = helper(); //~ cannot be compiled
}

#[allow(dead_code)]
mod first {
    pub const GAIN: u32 = 1;
}

#[allow(dead_code)]
mod second {
    pub const GAIN: u32 = 2;
}

#[allow(unused_imports, hidden_glob_reexports)]
mod both {
    macro_rules! import {
        ($($item:item)*) => { $($item)* };
    }
    import!(use super::first::*;);
    import!(pub use super::second::*;);
}

const GAIN: u32 = 3;

/// `both` passes a `GAIN` on only if rustc follows the `pub` glob first.
fn gain() -> u32 {
    #[allow(unused_imports)]
    use both::*;
    GAIN
}

#[kernel]
fn rivals(out: &mut [u32]) {
    out[0] = gain(); //~ cannot be compiled
}

fn main() {}
