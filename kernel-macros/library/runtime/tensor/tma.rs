//! Copies whole tiles between a matrix and shared memory, with the Tensor Memory Accelerator of `sm_90` and later.
//!
//! One thread starts a copy. `row` and `column` are the tile's corner in the matrix. Both are below 2³¹, and `column`
//! is a multiple of 16 bytes. What lies beyond the matrix loads as zero, and is not stored.

use super::super::{ptx, target};
use super::{Barrier, Element, TensorMap, TensorMapMut, Tile};

/// Starts to fill `tile`. All of its bytes then arrive at `done`.
///
/// # Safety
///
/// `done` is initialised, and its current phase is told of the bytes with [`Barrier::arrive_expecting`]. Until that
/// phase ends, nothing uses the tile, and the block runs. The corner is as [the module](self) says.
pub unsafe fn load<T: Element, const ROWS: usize>(
    tile: &mut Tile<T, ROWS>,
    matrix: &TensorMap<'_, T, ROWS>,
    (row, column): (usize, usize),
    done: &Barrier,
) {
    let (map, corner) = (matrix.address(), [column as u32, row as u32]);
    // SAFETY: the caller's contract. The map was made for tiles of this type.
    unsafe {
        // Given an address that may be another block's, ptxas calls into the driver on `sm_120`.
        if target::at_least(100) {
            ptx!(
                "cp.async.bulk.tensor.2d.shared::cta.global.mbarrier::complete_tx::bytes [{}], [{}, {}], [{}];",
                in(shared) tile, in(reg) map, in(reg) corner, in(shared) done, requires(sm_100, ptx = 8.6),
            )
        } else {
            ptx!(
                "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [{}], [{}, {}], [{}];",
                in(shared) tile, in(reg) map, in(reg) corner, in(shared) done, requires(sm_90, ptx = 8.0),
            )
        }
    }
}

/// A [`load`] that reads once, and fills the counterparts of `tile` in each block whose rank is a bit of `ranks`.
///
/// # Safety
///
/// Those blocks exist, and the contract of [`load`] holds for the tile and the barrier of each.
pub unsafe fn multicast<T: Element, const ROWS: usize>(
    tile: &mut Tile<T, ROWS>,
    matrix: &TensorMap<'_, T, ROWS>,
    (row, column): (usize, usize),
    done: &Barrier,
    ranks: u16,
) {
    // SAFETY: as in `load`.
    unsafe {
        ptx!(
            "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster",
            "[{}], [{}, {}], [{}], {};",
            in(shared) tile, in(reg) matrix.address(), in(reg) [column as u32, row as u32], in(shared) done,
            in(reg) ranks, requires(sm_90, ptx = 8.0),
        )
    }
}

/// Starts to copy `tile` into the matrix. Its writers have called [`fence`], and then passed a barrier.
///
/// # Safety
///
/// Until [`wait`] has covered this copy, nothing writes the tile, and the block runs. The corner is as
/// [the module](self) says.
pub unsafe fn store<T: Element, const ROWS: usize>(
    matrix: &mut TensorMapMut<'_, T, ROWS>,
    (row, column): (usize, usize),
    tile: &Tile<T, ROWS>,
) {
    // SAFETY: as in `load`.
    unsafe {
        ptx!(
            "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [{}, {}], [{}];",
            in(reg) matrix.address(), in(reg) [column as u32, row as u32], in(shared) tile,
            requires(sm_90, ptx = 8.0),
        )
    }
}

/// Makes a group of the stores that this thread has started since the last one.
pub fn commit() {
    // SAFETY: it only counts.
    unsafe { ptx!("cp.async.bulk.commit_group;", requires(sm_90, ptx = 8.0)) }
}

/// Waits until all of this thread's groups but the latest `PENDING` have read their tiles.
///
/// The matrix has the data when the kernel has ended.
pub fn wait<const PENDING: usize>() {
    // SAFETY: it only waits.
    unsafe { ptx!("cp.async.bulk.wait_group.read {};", const PENDING, requires(sm_90, ptx = 8.0)) }
}

/// Lets a later [`store`] or `wgmma` see what this thread has written to shared memory.
pub fn fence() {
    // SAFETY: it only orders accesses.
    unsafe { ptx!("fence.proxy.async.shared::cta;", requires(sm_90, ptx = 8.0)) }
}
