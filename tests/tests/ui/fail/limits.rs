//! Programs beyond a limit are refused at once. Macros write them, to keep this file short.
#![recursion_limit = "1024"]

use kernel_runtime::prelude::*;

macro_rules! nested {
    ([] $($value:tt)*) => {
        #[kernel]
        fn brackets() {
            let _ = $($value)*;
        }
    };
    ([$first:tt $($rest:tt)*] $($value:tt)*) => {
        nested!([$($rest)*] (((((((((((((((( $($value)* ,))))))))))))))))); //~ more than 128 deep
    };
}

nested!([1 2 3 4 5 6 7 8] 0);

macro_rules! negated {
    ($($one:tt)*) => {
        #[kernel]
        fn operators(out: &mut [bool]) {
            out[0] = $(!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!! $one)* true; //~ too deeply nested
        }
    };
}

negated!(! ! ! ! ! !);

#[kernel]
fn alternatives(out: &mut [u8]) {
    match [out[0]; 4] { //~ more than 1024 ways
        [0 | 1 | 2 | 3 | 4 | 5, 0 | 1 | 2 | 3 | 4 | 5, 0 | 1 | 2 | 3 | 4 | 5, x @ (0 | 1 | 2 | 3 | 4 | 5)] if x > 1 => {}
        _ => {}
    }
}

#[device]
mod doubling {
    pub fn twice(step: impl Fn(u32) -> u32 + Copy) -> impl Fn(u32) -> u32 + Copy {
        move |value| step(step(value))
    }

    pub fn many(step: impl Fn(u32) -> u32 + Copy) -> impl Fn(u32) -> u32 + Copy {
        twice(twice(twice(twice(twice(twice(twice(twice(step))))))))
    }
}

#[kernel]
fn operations(out: &mut [u32]) { //~ 1000000 operations
    use doubling::many;
    out[0] = many(many(many(|value| value * value + 1)))(out[0]);
}

#[kernel]
fn branches(out: &mut [u32]) { //~ 20000 branches
    use doubling::{many, twice};
    let step = |value: u32| if value % 2 == 0 { value / 2 } else { 3 * value + 1 };
    out[0] = twice(twice(twice(twice(twice(twice(twice(many(step))))))))(out[target::at_least(80) as usize]);
}

#[kernel]
fn expansion() {
    macro_rules! grow {
        ([] $($all:tt)*) => {};
        ([$step:tt $($rest:tt)*] $($all:tt)*) => { grow!([$($rest)*] $($all $all $all $all $all $all $all $all)*) };
    }
    grow!([1 2 3 4 5 6] 1 2); //~ too much code
}

fn main() {}
