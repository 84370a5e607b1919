//! A carrier as another version of the crate would write it.

use kernel_runtime::prelude::*;

fn helper() {}

macro_rules! carrier {
    ([{ $($next:tt)* } $($chain:tt)*] $($job:tt)*) => {
        $($next)*! { [$($chain)*] $($job)* (0 "0.0.0:0123456789abcdef") }
    };
}

use carrier as helper;

#[kernel] //~ another version
fn calls() {
    helper();
}

fn main() {}
