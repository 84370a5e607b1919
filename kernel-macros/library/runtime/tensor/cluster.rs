//! Blocks that run side by side and reach each other's shared memory: `#[kernel(cluster = 2)]`.
//!
//! Below `sm_90` and on the CPU devices each block is a cluster of its own, so go by [`size`].

use super::super::{Plain, assume_uniform, ptx, sync_threads, target};

/// The blocks in this cluster.
pub fn size() -> usize {
    let mut size = 1_u32;
    if target::at_least(90) {
        // SAFETY: it reads a register.
        unsafe { ptx!("mov.u32 {}, %cluster_nctarank;", out(reg) size, requires(sm_90), options(pure)) };
    }
    assume_uniform(size as usize)
}

/// This block's place in its cluster, below [`size`]. Along x it changes fastest.
pub fn rank() -> usize {
    let mut rank = 0_u32;
    if target::at_least(90) {
        // SAFETY: it reads a register.
        unsafe { ptx!("mov.u32 {}, %cluster_ctarank;", out(reg) rank, requires(sm_90), options(pure)) };
    }
    assume_uniform(rank as usize)
}

/// A `sync_threads` for the running threads of the whole cluster.
pub fn sync() {
    // This also has the compiler check that the whole block gets here.
    sync_threads();
    if target::at_least(90) {
        // SAFETY: it only waits.
        unsafe { ptx!("barrier.cluster.arrive; barrier.cluster.wait;", requires(sm_90)) };
    }
}

/// Where the block `rank` has what this block has at `own`, in shared memory.
///
/// The pointer is valid while that block runs: from one [`sync`] to a later one, unless it panics.
pub fn peer<T: Plain>(own: &mut T, rank: usize) -> *mut T {
    assert!(rank < size(), "a cluster has {} blocks, but the rank is {}", size(), rank);
    let mut pointer: *mut T = own;
    if target::at_least(90) {
        // SAFETY: it computes an address.
        unsafe {
            ptx!(
                "mapa.u64 {0}, {0}, {1}; // {2}",
                inlateout(reg) pointer, in(reg) rank as u32, in(shared) pointer, requires(sm_90), options(pure),
            )
        };
    }
    pointer
}
