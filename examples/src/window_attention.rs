//! Sliding-window attention on tiles: each query sees itself and the `window - 1` keys before it.

use kernel_runtime::prelude::*;
use nd::{View, ViewMut};
use tile::Tile;

const M: usize = 192;
const N: usize = 128;
const D: usize = 128;
pub const THREADS: usize = 2 * M;

/// Each view is heads by positions by 128. Launch it with a block of [`THREADS`] for each multiprocessor.
#[kernel(block = THREADS)]
pub fn window_attention(
    window: usize,
    q: View<'_, bf16, 3>,
    k: View<'_, bf16, 3>,
    v: View<'_, bf16, 3>,
    mut out: ViewMut<'_, bf16, 3>,
) {
    let [heads, len, _] = q.shape();
    let fits = [q.shape(), k.shape(), v.shape(), out.shape()] == [[heads, len, D]; 4];
    assert!(fits && (1..1 << 30).contains(&window), "the shapes or the window do not fit");
    let items = tile::indices([heads, len.div_ceil(M)]).map(|[head, n]| (head, n * M));
    let lefts = |top: usize| (top.saturating_sub(window - 1)..len.min(top + M)).step_by(N);
    let seen = items.clone().flat_map(|(head, top)| lefts(top).map(move |left| [head, left, 0]));
    let mut queries = q.tiles::<M, D, 2>(items.clone().map(|(head, top)| [head, top, 0]));
    let (mut keys, mut values) = (k.tiles::<N, D, 2>(seen.clone()), v.tiles::<N, D, 2>(seen));
    let scale = core::f32::consts::LOG2_E / (D as f32).sqrt();

    for (head, top) in items {
        let query = queries.next();
        // It is finite, since a query may see no key of its first tile.
        let mut most = Tile::<f32, M, 1>::splat(f32::MIN);
        let (mut total, mut sums) = (most.map(|_| 0.0), Tile::<f32, M, D>::splat(0.0));
        for left in lefts(top) {
            let mut scores = tile::dot(&query, keys.next().t());
            if left + N > top || left + window < top + M {
                let age = |[r, c]: [usize; 2]| (top + r).wrapping_sub(left + c) as u32;
                scores = scores.map_at(|at, x| if age(at) < window as u32 { x } else { f32::NEG_INFINITY });
            }
            let new_most = most.zip(scores.reduce_rows(f32::max) * scale, f32::max);
            let weights = scores.zip(new_most, |x, most| fast::exp2(x.mul_add(scale, -most)));
            let fade = (most - new_most).map(fast::exp2);
            (most, total, sums) = (new_most, total * fade + weights.row_sums(), sums * fade);
            sums.add_dot(&weights.cast(), &values.next());
        }
        drop(query);
        out.store([head, top, 0], (sums * total.map(fast::recip)).cast());
    }
}
