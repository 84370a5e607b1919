//! Misuse of `tensor` and of clusters.

use kernel_runtime::prelude::*;
use tensor::{Chunk, TensorMap};

#[kernel]
fn from_global(x: &[Chunk], out: &mut [[u32; 4]]) {
    out[0] = tensor::ldmatrix(&x[0]); //~ address in shared memory
}

#[kernel]
fn from_either(x: &[Chunk], which: usize, out: &mut [[u32; 4]]) {
    out[0] = tensor::ldmatrix([&*shared(), &x[0]][which]); //~ address in shared memory
}

#[kernel]
fn written_map(_map: &mut TensorMap<f32, 8>) {} //~ cannot take a tensor map in this way

#[kernel(cluster = [4, 4])] //~ from 1 to 8 blocks
fn large_cluster() {}

#[kernel(cluster = [1, 1, 1, 1])] //~ up to three dimensions
fn deep_cluster() {}

#[kernel(cluster = 2)]
fn whole_grid() { //~ cannot use `grid::sync`
    grid::sync();
}

fn main() {}
