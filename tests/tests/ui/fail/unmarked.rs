//! A helper that uses an unmarked item of its own file has one error, and its users have none.

use kernel_runtime::prelude::*;

const GAIN: f32 = 2.0;

/// Nobody marked this.
fn square(x: f32) -> f32 {
    x * x
}

#[device]
fn energy(x: f32) -> f32 {
    square(x) //~ `square`
}

#[device]
fn louder(x: f32) -> f32 {
    GAIN * energy(x) //~ `GAIN`
}

#[kernel]
fn apply(values: &mut [f32]) {
    values[0] = louder(values[0]);
}

fn main() {}
