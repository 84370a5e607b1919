//! Shapes that the instructions of `tensor` do not have.

use kernel_runtime::prelude::*;
use tensor::{Accumulator, Tile};

#[kernel]
fn three_matrices(out: &mut [[u32; 3]]) {
    out[0] = tensor::ldmatrix(shared()); //~ 1, 2 or 4 matrices
}

#[kernel]
fn unaligned_copy(x: &[[u32; 4]]) {
    tensor::copy::begin(shared(), &x[0]); //~ aligned to their size
}

#[kernel]
fn ragged_tile(out: &mut [f32]) {
    out[0] = shared::<Tile<f32, 12>>()[(0, 0)]; //~ multiple of 8 rows
}

#[kernel]
fn odd_registers() {
    unsafe { tensor::warpgroup::grow_registers::<100>() } //~ multiple of 8 registers
}

#[kernel]
fn too_wide() {
    let tile = tensor::wgmma::Descriptor::new(shared::<Tile<f16, 64>>(), 0, 0);
    unsafe { tensor::wgmma::multiply(&mut [Accumulator::splat(0.0); 33], tile, tile, true) } //~ from 1 to 32
}

#[kernel]
fn odd_integer_sums() {
    let tile = tensor::wgmma::Descriptor::new(shared::<Tile<i8, 64>>(), 0, 0);
    unsafe { tensor::wgmma::multiply(&mut [Accumulator::splat(0); 5], tile, tile, true) } //~ an even number
}

fn main() {}
