//! A barrier in shared memory that counts threads and bytes: `mbarrier`.

use super::super::ptx;

/// A barrier in shared memory, for `sm_90` and later, that threads and [`tma`](super::tma) copies arrive at.
///
/// A *phase* ends when all arrivals and all expected bytes are in, and the next then begins.
///
/// # Safety
///
/// Each method but `init` needs a barrier that has been initialised, and whose bytes nothing else has written since.
/// A phase gets no more arrivals than `init` was told of, and fewer than 2²⁰ bytes.
#[derive(Debug)]
#[repr(transparent)]
pub struct Barrier(u64);

impl Barrier {
    /// Starts the first phase. One thread does so, before a `sync_threads` or `cluster::sync`.
    ///
    /// # Safety
    ///
    /// Nothing is using the barrier, and `arrivals` is from 1 to 2²⁰ - 1.
    pub unsafe fn init(&mut self, arrivals: usize) {
        // SAFETY: the caller's contract.
        unsafe {
            ptx!(
                "mbarrier.init.shared.b64 [{}], {};",
                "fence.mbarrier_init.release.cluster; fence.proxy.async.shared::cta;",
                in(shared) self, in(reg) arrivals as u32, requires(sm_90, ptx = 8.0),
            )
        }
    }

    /// Arrives, and releases this thread's accesses to those that wait.
    ///
    /// # Safety
    ///
    /// See [`Barrier`].
    pub unsafe fn arrive(&self) {
        // SAFETY: the caller's contract.
        unsafe { ptx!("mbarrier.arrive.shared.b64 _, [{}];", in(shared) self, requires(sm_90, ptx = 8.0)) }
    }

    /// Arrives, and makes the phase also wait for copies of so many `bytes`.
    ///
    /// # Safety
    ///
    /// See [`Barrier`].
    pub unsafe fn arrive_expecting(&self, bytes: usize) {
        // SAFETY: the caller's contract.
        unsafe {
            ptx!(
                "mbarrier.arrive.expect_tx.shared.b64 _, [{}], {};",
                in(shared) self, in(reg) bytes as u32, requires(sm_90, ptx = 8.0),
            )
        }
    }

    /// Arrives at this barrier's counterpart in the cluster's block `rank`. It releases no writes to that block.
    ///
    /// # Safety
    ///
    /// See [`Barrier`]. That block exists, and runs until the arrival is in.
    pub unsafe fn arrive_at(&self, rank: usize) {
        // SAFETY: the caller's contract.
        unsafe {
            ptx!(
                ".reg .b32 there; mapa.shared::cluster.u32 there, {}, {};",
                "mbarrier.arrive.shared::cluster.b64 _, [there];",
                in(shared) self, in(reg) rank as u32, requires(sm_90, ptx = 8.0),
            )
        }
    }

    /// Waits for the end of `phase`, which counts from 0, and is the current one or the one before.
    ///
    /// Only its lowest bit matters, so on a new barrier an odd phase has ended. If another thread panics, this one
    /// ends too.
    ///
    /// # Safety
    ///
    /// See [`Barrier`].
    pub unsafe fn wait(&self, phase: usize) {
        loop {
            let ended: bool;
            // SAFETY: the caller's contract.
            unsafe {
                ptx!(
                    "mbarrier.try_wait.parity.shared.b64 {}, [{}], {};",
                    lateout(reg) ended, in(shared) self, in(reg) phase as u32 & 1, requires(sm_90, ptx = 8.0),
                )
            };
            if ended {
                return;
            }
        }
    }
}
