//! Types and sizes that device memory cannot hold.

use kernel_runtime::prelude::*;

#[device]
#[derive(Clone, Copy)]
struct Unordered {
    pub a: u8,
    pub b: u32,
}

fn zeros_without_repr_c(dev: &Device) {
    let _ = dev.zeros::<Unordered>(1); //~ cannot be made from bytes
}

#[kernel]
fn shared_references() {
    let _slot = shared::<&'static u32>(); //~ cannot hold
}

#[kernel]
fn too_many_bytes(table: [u32; 10_000], out: &mut [u32]) { //~ 32764
    out[0] = table[out.len()];
}

#[kernel]
fn too_much_shared(out: &mut [u32]) {
    let tile = shared::<[u32; 100_000]>(); //~ shared
    tile[thread_idx().x] = 1;
    sync_threads();
    out[0] = tile[0];
}

#[kernel]
fn too_much_local(out: &mut [u32]) {
    let mut table = [0_u32; 200_000]; //~ local memory
    table[out.len()] = 1;
    out[0] = table[out[1] as usize];
}

#[kernel]
fn enormous(out: &mut [u8]) {
    let table = [0_u8; 1 << 41]; //~ too large
    out[0] = table[out.len()];
}

#[device]
mod sealed {
    #[repr(C)]
    pub struct Even(u32);
    #[repr(C)]
    pub struct Odd(u32);
}

#[kernel]
fn private_field(_values: &mut [sealed::Even]) {} //~ Even

/// Only bytemuck's trait of this name vouches for a type.
trait Pod {}
impl Pod for sealed::Odd {}

#[kernel]
fn own_pod(_values: &mut [sealed::Odd]) {} //~ Odd

fn main() {}
