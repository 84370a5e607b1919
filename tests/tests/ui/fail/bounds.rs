//! A type that a function of the library does not take gets rustc's error, and no other.
//!
//! A unit test of `kernel-macros` tries every function. These are the ways in which its failure reaches rustc.

use kernel_runtime::prelude::*;

#[kernel]
fn intrinsic(x: &[tensor::Chunk], out: &mut [tensor::Chunk]) {
    out[0] = access::load_streaming(&x[0]); //~ Atomic
}

#[kernel]
fn too_narrow(x: &mut [u8]) {
    atomic::add(&mut x[0], 1); //~ Atomic
}

#[kernel]
fn not_plain(x: &mut [u64]) {
    x[0] = access::cast(Some(1u32)); //~ cannot be made from bytes
}

#[device]
fn helper(x: &mut bool) {
    atomic::exchange(x, true); //~ Atomic
}

#[kernel]
fn in_a_helper(x: &mut [bool]) {
    helper(&mut x[0]);
}

#[kernel(T = [u32, u16])]
fn one_instance<T: atomic::Atomic>(x: &mut [T]) { //~ Atomic
    x[0] = atomic::load(&x[1]);
}

fn main() {}
