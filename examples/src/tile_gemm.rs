//! `c = a * bᵀ` on tiles, in safe code, for every GPU.

use kernel_runtime::prelude::*;
use nd::{View, ViewMut};
use tensor::Factor;

/// `a` is m by k, and `b` is n by k. A block has `N` threads, and sums `K` products at a time for 128 by `N` elements.
///
/// Hopper is fastest with a block of 256 for each multiprocessor, and other GPUs with two of 128. Launch an even number.
#[kernel(
    block = N,
    cluster = 2,
    (T, N, K, STAGES) = [(bf16, 256, 64, 4), (f8e4m3, 256, 128, 4), (bf16, 128, 64, 3)],
)]
pub fn tile_gemm<T: Factor<Sum = f32>, const N: usize, const K: usize, const STAGES: usize>(
    a: View<'_, T, 2>,
    b: View<'_, T, 2>,
    mut c: ViewMut<'_, bf16, 2>,
) {
    assert!(a.columns() == b.columns() && c.shape() == [a.rows(), b.rows()], "the shapes do not fit");
    let (corners, depths) = (tile::corners(c.shape(), [128, N]), || (0..a.columns()).step_by(K));
    let steps = corners.clone().flat_map(|corner| depths().map(move |depth| (corner, depth)));
    let mut a_tiles = a.tiles::<128, K, STAGES>(steps.clone().map(|([top, _], depth)| [top, depth]));
    let mut b_tiles = b.common_tiles::<N, K, STAGES>(steps.map(|([_, left], depth)| [left, depth]));
    for corner in corners {
        let mut sums = tile::Tile::splat(0.0);
        for _ in depths() {
            sums.add_dot(&a_tiles.next(), b_tiles.next().t());
        }
        c.store(corner, sums.cast());
    }
}
