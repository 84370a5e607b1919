//! Four neighbouring warps, the first of which has a number that 4 divides.

use super::super::atomic::{self, Order, Scope};
use super::super::{block_dim, hardware, ptx, thread_idx, warp};

/// The threads in a warpgroup.
pub const THREADS: usize = 128;

/// This warpgroup's number in its block. All 32 lanes of a warp call it together.
pub fn index() -> usize {
    let (thread, size) = (thread_idx(), block_dim());
    let own = ((thread.z * size.y + thread.y) * size.x + thread.x) / THREADS;
    // A shuffle shows the driver's compiler that the lanes agree, and it then uses its uniform registers.
    warp::from_lane(own as u32, 0) as usize % 8
}

/// Waits for all 128 threads of this warpgroup, and orders their accesses to memory. If another thread panics, this one
/// ends too. A kernel that uses it takes 32 bytes more of shared memory.
///
/// # Safety
///
/// All of them get here.
pub unsafe fn sync() {
    // A named barrier would wait for ever for a warp that has panicked: an exit releases only the block's own.
    // SAFETY: there is a counter for each warpgroup.
    let arrivals = unsafe { &mut *hardware::warpgroup_counters().add(index()) };
    let round = atomic::ordered(Order::Release, Scope::Block, || atomic::add(arrivals, 1)) / THREADS as u32;
    while atomic::load(arrivals) / THREADS as u32 == round {}
    atomic::fence(Order::Acquire, Scope::Block);
}

struct Registers<const N: usize>;

impl<const N: usize> Registers<N> {
    const COUNT: usize = {
        assert!(N >= 24 && N <= 256 && N & 7 == 0, "a thread has a multiple of 8 registers, from 24 to 256");
        N
    };
}

/// Keeps `N` registers for each thread, and gives the rest to the block. It needs `sm_90a`.
///
/// # Safety
///
/// The whole warpgroup calls it together, and has at least `N`. The kernel has `block` and `min_blocks`, which fix
/// how many it starts with.
pub unsafe fn shrink_registers<const N: usize>() {
    // SAFETY: the caller's contract.
    unsafe { ptx!("setmaxnreg.dec.sync.aligned.u32 {};", const Registers::<N>::COUNT, requires(sm_90a)) }
}

/// Waits until the block can spare them, and then has `N` registers for each thread. It needs `sm_90a`.
///
/// # Safety
///
/// As for [`shrink_registers`], but the warpgroup has at most `N`.
pub unsafe fn grow_registers<const N: usize>() {
    // SAFETY: the caller's contract.
    unsafe { ptx!("setmaxnreg.inc.sync.aligned.u32 {};", const Registers::<N>::COUNT, requires(sm_90a)) }
}
