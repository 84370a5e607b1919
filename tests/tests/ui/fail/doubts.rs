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

fn main() {}
