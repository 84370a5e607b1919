//! Copies from global to shared memory that go on while the thread does: `cp.async`.
//!
//! A thread [`begin`]s copies, makes a group of them with [`commit`], and later [`wait`]s for that group. Other
//! threads may read the data after a `sync_threads` that follows. An earlier access is a data race, which
//! `Device::checked()` reports. Below `sm_80` and on the CPU a copy is done at once.

use super::super::{Plain, hardware, ptx, target};
use core::marker::PhantomData;

struct Unit<T>(PhantomData<T>);

impl<T> Unit<T> {
    const BYTES: usize = {
        let fits = matches!(size_of::<T>(), 4 | 8 | 16) && align_of::<T>() == size_of::<T>();
        assert!(
            fits,
            "an asynchronous copy moves 4, 8 or 16 bytes that are aligned to their size, such as a `Chunk`"
        );
        size_of::<T>()
    };
}

/// Begins `*to = *from`, for a `T` of 4, 8 or 16 bytes that is aligned to its size, such as a [`Chunk`](super::Chunk).
pub fn begin<T: Plain + Copy>(to: &mut T, from: &T) {
    let bytes = Unit::<T>::BYTES;
    if !target::at_least(80) {
        *to = *from;
        return hardware::copy_begun(to as *mut T, from as *const T, bytes as u32);
    }
    // SAFETY: both are aligned, the compiler checks their spaces, and a read that comes too soon finds some `T`.
    unsafe {
        if bytes == 16 {
            ptx!("cp.async.cg.shared.global [{}], [{}], 16;", in(shared) to, in(global) from, requires(sm_80));
        } else {
            ptx!("cp.async.ca.shared.global [{}], [{}], {};", in(shared) to, in(global) from, const bytes, requires(sm_80));
        }
    }
}

/// Makes a group of the copies that this thread has begun since the last one. It may be empty.
pub fn commit() {
    if target::at_least(80) {
        // SAFETY: it only counts.
        unsafe { ptx!("cp.async.commit_group;", requires(sm_80)) }
    } else {
        hardware::copies_committed();
    }
}

/// Waits for all of this thread's groups but the latest `PENDING`.
pub fn wait<const PENDING: usize>() {
    if target::at_least(80) {
        // SAFETY: it only waits.
        unsafe { ptx!("cp.async.wait_group {};", const PENDING, requires(sm_80)) }
    } else {
        hardware::copies_awaited(PENDING as u32);
    }
}
