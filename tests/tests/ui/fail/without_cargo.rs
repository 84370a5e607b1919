//! Dependencies that Cargo did not build. `with-environment` adds them.

use kernel_runtime::prelude::*;

#[kernel]
fn no_cfg_on_the_way(out: &mut [u32]) {
    out[0] = bare::always() + stated::sometimes();
}

#[kernel]
fn undecided(out: &mut [u32]) {
    out[0] = bare::sometimes(); //~ `cfg(feature = "extra")`
}

#[kernel]
fn no_source(out: &mut [u32]) {
    out[0] = sourceless::always(); //~ KERNEL_CRATE_SOURCELESS
}

fn main() {}
