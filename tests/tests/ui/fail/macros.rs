//! Macros that cannot be expanded for a device.
#![recursion_limit = "512"]

use kernel_runtime::prelude::*;

macro_rules! outside {
    () => {
        1
    };
}

#[kernel]
fn unseen(out: &mut [u32]) {
    out[0] = outside!(); //~ `outside!`
}

#[kernel]
fn assembled_predicate(out: &mut [u32]) {
    macro_rules! when {
        ($predicate:meta) => {
            cfg!($predicate)
        };
    }
    out[0] = when!(unix) as u32; //~ `cfg`
}

#[kernel]
fn deep_recursion() {
    macro_rules! eat {
        () => {};
        ($first:tt $($rest:tt)*) => { eat!($($rest)*) };
    }
    macro_rules! sixteen_times {
        ($($t:tt)*) => { eat!($($t $t $t $t $t $t $t $t $t $t $t $t $t $t $t $t)*) };
    }
    sixteen_times!(1 2 3 4 5 6 7 8 9); //~ more than 128
}

fn main() {}
