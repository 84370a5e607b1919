//! rustc checks the arguments of `kprintln!`, and the host's macros point to it.

use kernel_runtime::prelude::*;

#[kernel]
fn missing_argument(x: f32) {
    kprintln!("{} {}", x); //~ 2 positional arguments
}

#[kernel]
fn wrong_trait(x: f32) {
    kprintln!("{:x}", x); //~ LowerHex
}

#[kernel]
fn for_the_host(x: f32) {
    print!("{x}"); //~ `kernel_runtime::kprintln!`
    eprintln!("{x}"); //~ `kernel_runtime::kprintln!`
    dbg!(x); //~ `kernel_runtime::kprintln!`
}

fn main() {}
