//! Causal FlashAttention on tiles, in safe code, for every GPU.

use kernel_runtime::prelude::*;
use nd::{View, ViewMut};
use tile::Tile;

/// The queries and the keys in a tile.
const M: usize = 192;
const N: usize = 128;
pub const THREADS: usize = 2 * M;

/// Each view is batches by heads by positions by `D`. Several heads of `q` may share one of `k` and `v`.
///
/// Launch it with a block of [`THREADS`] for each multiprocessor.
#[kernel(block = THREADS, D = [64, 128])]
pub fn attention<const D: usize>(
    q: View<'_, bf16, 4>,
    k: View<'_, bf16, 4>,
    v: View<'_, bf16, 4>,
    mut out: ViewMut<'_, bf16, 4>,
) {
    let ([batches, heads, len, _], shared_heads) = (q.shape(), k.shape()[1]);
    let fits =
        k.shape() == [batches, shared_heads, len, D] && v.shape() == k.shape() && heads % shared_heads == 0;
    assert!(fits && q.shape()[3] == D && out.shape() == q.shape(), "the shapes do not fit");
    // Tiles of queries are counted from the end, so the one that is cut short has the fewest keys.
    let items = tile::indices([batches, heads, len.div_ceil(M)]).map(|[b, h, n]| (b, h, len - n * M));
    let group = heads / shared_heads;
    let seen =
        items.clone().flat_map(|(b, h, end)| (0..end).step_by(N).map(move |left| [b, h / group, left, 0]));
    let mut queries = q.tiles::<M, D, 2>(items.clone().map(|(b, h, end)| [b, h, end.saturating_sub(M), 0]));
    let (mut keys, mut values) = (k.tiles::<N, D, 3>(seen.clone()), v.tiles::<N, D, 3>(seen));
    let scale = core::f32::consts::LOG2_E / (D as f32).sqrt();

    for (batch, head, end) in items {
        let (top, query) = (end.saturating_sub(M), queries.next());
        let mut most = Tile::<f32, M, 1>::splat(f32::NEG_INFINITY);
        let (mut total, mut sums) = (most.map(|_| 0.0), Tile::<f32, M, D>::splat(0.0));
        for left in (0..end).step_by(N) {
            let mut scores = tile::dot(&query, keys.next().t());
            if left + N > top {
                let is_seen = |[r, c]: [usize; 2]| c as i32 <= (top + r).wrapping_sub(left) as i32;
                scores = scores.map_at(|at, x| if is_seen(at) { x } else { f32::NEG_INFINITY });
            }
            let new_most = most.zip(scores.reduce_rows(f32::max) * scale, f32::max);
            let weights = scores.zip(new_most, |x, most| fast::exp2(x.mul_add(scale, -most)));
            let fade = (most - new_most).map(fast::exp2);
            (most, total, sums) = (new_most, total * fade + weights.row_sums(), sums * fade);
            sums.add_dot(&weights.cast(), &values.next());
        }
        drop(query);
        out.slice_axis(2, ..end).store([batch, head, top, 0], (sums * total.map(fast::recip)).cast());
    }
}
