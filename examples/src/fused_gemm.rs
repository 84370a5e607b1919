//! Two products on tiles with work of their own: an epilogue, and weights that are unpacked on the way.
//!
//! Launch each with a block of [`THREADS`] for each multiprocessor, and an even number of those.

use kernel_runtime::prelude::*;
use nd::{View, ViewMut};
use tile::Tile;

pub const THREADS: usize = 256;
/// The weights that share a scale.
pub const GROUP: usize = 128;

/// The usual approximation, with `tanh`.
pub fn gelu(x: f32) -> f32 {
    let half = 0.5 * x;
    half.mul_add(fast::tanh(x * (x * x).mul_add(0.035_677_4, 0.797_884_6)), half)
}

/// `c = gelu(a * bᵀ + bias)`, with a bias for each column.
#[kernel(block = THREADS, cluster = 2)]
pub fn gelu_gemm(
    a: View<'_, bf16, 2>,
    b: View<'_, bf16, 2>,
    bias: View<'_, bf16, 1>,
    mut c: ViewMut<'_, bf16, 2>,
) {
    let fits = a.columns() == b.columns() && c.shape() == [a.rows(), b.rows()];
    assert!(fits && bias.len() == b.rows(), "the shapes do not fit");
    let (corners, depths) = (tile::corners(c.shape(), [128, 256]), || (0..a.columns()).step_by(64));
    let steps = corners.clone().flat_map(|corner| depths().map(move |depth| (corner, depth)));
    let mut a_tiles = a.tiles::<128, 64, 4>(steps.clone().map(|([top, _], depth)| [top, depth]));
    let mut b_tiles = b.common_tiles::<256, 64, 4>(steps.map(|([_, left], depth)| [left, depth]));
    for [top, left] in corners {
        let mut sums = Tile::splat(0.0);
        for _ in depths() {
            sums.add_dot(&a_tiles.next(), b_tiles.next().t());
        }
        let bias = bias.insert_axis(0).load::<1, 256>([0, left]);
        c.store([top, left], sums.zip(bias, |sum, bias| gelu(sum + bias.to_f32())).cast());
    }
}

/// The weight in the low 4 bits of `bits`, which counts from -8.
pub fn weight(bits: u8, scale: f32) -> f32 {
    // The bits end the fraction of 2^23, which is faster than a conversion.
    (f32::from_bits(0x4b00_0000 | u32::from(bits & 15)) - 8_388_616.0) * scale
}

/// `y = x * wᵀ`. A byte of `w` has two weights, the first in its low bits, and each [`GROUP`] of a row has a scale.
///
/// Only a left factor can stay in registers, so it computes `w * xᵀ`, and stores that to `y.t()`.
#[kernel(block = THREADS)]
pub fn int4_gemm(
    x: View<'_, bf16, 2>,
    w: View<'_, u8, 2>,
    scales: View<'_, bf16, 2>,
    mut y: ViewMut<'_, bf16, 2>,
) {
    let ([tokens, depth], features) = (x.shape(), w.rows());
    let fits = 2 * w.columns() == depth && scales.shape() == [features, depth.div_ceil(GROUP)];
    assert!(fits && y.shape() == [tokens, features], "the shapes do not fit");
    let (corners, groups) = (tile::corners([features, tokens], [128, 256]), 0..scales.columns());
    let steps = corners.clone().flat_map(|corner| groups.clone().map(move |group| (corner, group)));
    let mut w_tiles =
        w.tiles::<128, { GROUP / 2 }, 3>(steps.clone().map(|([top, _], n)| [top, n * GROUP / 2]));
    let mut x_tiles = x.tiles::<256, GROUP, 3>(steps.map(|([_, left], n)| [left, n * GROUP]));
    for [top, left] in corners {
        let (mut sums, mut scale) = (Tile::splat(0.0), scales.load::<128, 1>([top, 0]));
        for group in groups.clone() {
            let packed = w_tiles.next();
            let bits = Tile::<u8, 128, GROUP>::from_fn(|[r, c]| packed[[r, c / 2]] >> (c % 2 * 4));
            let weights = bits.zip(scale.cast(), weight).cast::<bf16>();
            drop(packed);
            scale = scales.load([top, group + 1]);
            sums.add_dot(&weights, x_tiles.next().t());
        }
        y.t().store([top, left], sums.cast());
    }
}
