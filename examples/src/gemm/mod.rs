//! `c = a * bᵀ` in `bf16` on tensor cores. One kernel has a variant for Hopper, and one for every GPU from Ampere on.

mod ampere;
mod hopper;

use kernel_runtime::prelude::*;
use tensor::{TensorMap, TensorMapMut};

/// Twelve warps: Hopper's three warpgroups.
#[device]
const THREADS: usize = 384;
#[device]
const CLUSTER: usize = 2;
/// The columns of `a` and `b` in a step: one row of a `Tile`.
#[device]
const DEPTH: usize = 64;

/// `a` is m by k, `b` is n by k, and `c` is m by n. Sums are in `f32`. Launch it on [`grid()`].
#[kernel(block = THREADS, min_blocks = 1, cluster = CLUSTER, min_sm = 80)]
pub fn gemm(a: &TensorMap<bf16, 128>, b: &TensorMap<bf16, 128>, c: &mut TensorMapMut<bf16, 16>) {
    let fits = a.columns() == b.columns() && c.rows() == a.rows() && c.columns() == b.rows();
    assert!(fits, "`a` must be m by k, `b` n by k, and `c` m by n");
    if target::exactly(90) {
        // SAFETY: all threads get here, and the kernel's options are those that it asks for.
        unsafe { hopper::run(a, b, c) }
    } else {
        ampere::run(a, b, c);
    }
}

/// A block for each multiprocessor, with the shared memory of the variant that `dev` runs.
pub fn grid(dev: &Device) -> kernel_runtime::Result<Grid> {
    let shared_bytes = match gemm::kernel().variant_for(dev)?.map(|variant| variant.target()) {
        Some("sm_90a") => tensor::dynamic_shared_bytes::<hopper::Shared>(),
        _ => ampere::shared_bytes(dev.max_shared_bytes()),
    };
    let blocks = (dev.multiprocessors() / CLUSTER).max(1) * CLUSTER;
    Ok(Grid::new(blocks, THREADS).shared_bytes(shared_bytes))
}

/// The element at `row` and `column` of the product, in plain Rust.
pub fn element(k: usize, a: &[bf16], b: &[bf16], (row, column): (usize, usize)) -> f64 {
    a[row * k..][..k].iter().zip(&b[column * k..]).map(|(a, b)| a.to_f64() * b.to_f64()).sum()
}

/// Calls `work(row, column)` for this worker's share of the `height` by `width` tiles of `c`.
///
/// Tiles go down bands of eight rows, so that those in progress share their inputs in the L2 cache.
#[device]
fn for_each_tile(
    (rows, columns): (usize, usize),
    (height, width): (usize, usize),
    (worker, workers): (usize, usize),
    mut work: impl FnMut(usize, usize),
) {
    const BAND: u32 = 8;
    let (down, across) = (rows.div_ceil(height) as u32, columns.div_ceil(width) as u32);
    let (mut tile, in_band) = (worker as u32, (BAND * across).max(1));
    while tile < down * across {
        let (top, within) = (tile / in_band * BAND, tile % in_band);
        let band = (down - top).clamp(1, BAND);
        work((top + within % band) as usize * height, (within / band) as usize * width);
        tile += workers as u32;
    }
}
