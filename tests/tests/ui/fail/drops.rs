//! Drops whose time or order cannot be made rustc's.

use kernel_runtime::prelude::*;

#[derive(Clone)]
struct Guard;

impl Drop for Guard {
    fn drop(&mut self) {}
}

#[kernel]
fn extended_from_a_branch(wanted: bool) {
    let _guard = if wanted { &Guard } else { return }; //~ outlives the branch
}

#[kernel]
fn part_of_an_array() {
    let guards = [Guard, Guard];
    let [_first, _] = guards; //~ only in part
}

#[kernel]
fn array_in_a_branch(wanted: bool) {
    let guards = [Guard, Guard];
    if wanted {
        let [_first, _second] = guards; //~ only in part
    }
}

#[kernel]
fn taken_apart_in_a_closure() {
    let pair = (Guard, Guard);
    let _first = || match pair { (first, _) => first }; //~ what this closure moves
}

#[kernel]
fn too_many_parts() {
    type Four<T> = (T, T, T, T);
    fn four<T: Clone>(value: T) -> Four<T> {
        (value.clone(), value.clone(), value.clone(), value)
    }
    let many = (Guard, four(four(four(Guard))));
    drop(many.0); //~ out of the value
}

#[kernel]
fn in_the_library() {
    core::iter::repeat_n(Guard, 2).next(); //~ needs dropping
}

fn main() {}
