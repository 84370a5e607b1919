//! Types that cannot cross a launch, or pass between threads.
#![allow(dead_code)]

use kernel_runtime::prelude::*;
use std::cell::Cell;

#[derive(Clone, Copy)]
struct Material {
    name: &'static str,
}

#[derive(Clone, Copy)]
struct Sphere {
    radius: f32,
    material: Material,
}

#[kernel]
fn nested_reference(_spheres: &[Sphere]) {} //~ field `material.name`

struct Guard(u32);

impl Drop for Guard {
    fn drop(&mut self) {}
}

#[kernel]
fn destructor(_pair: (u32, Guard)) {} //~ destructor

#[kernel]
fn cell(_count: Cell<u32>) {} //~ is a cell

#[kernel]
fn private_layout(_range: std::ops::RangeInclusive<u32>) {} //~ is not known

#[kernel]
fn written_enum(_hits: &mut [(f32, Option<u32>)]) {} //~ not all bytes are valid

#[kernel]
fn written_scalar(_total: &mut f32) {} //~ take it by value

type Numbers = &'static [u32];

#[kernel]
fn hidden_borrow(_numbers: Numbers) {} //~ does not show

struct Unmarked<'a> {
    x: &'a [f32],
}

#[kernel] //~ put `#[device]` on the struct
fn unmarked(_p: Unmarked<'_>) {}

#[kernel]
fn shuffled_reference(x: &[u32], y: &mut [u32]) {
    y[0] = *warp::shuffle(&x[0], 1); //~ cannot exchange
}

#[kernel]
fn fewer_axes(a: nd::View<'_, f32, 2>, y: &mut [f32]) {
    y[0] = a.broadcast([4])[0]; //~ cannot remove axes
}

fn main() {}
