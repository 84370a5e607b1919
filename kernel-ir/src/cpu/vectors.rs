//! Uses what this processor has beyond its architecture's baseline, which is all that users build for.

/// Runs a loop over lanes with the widest vectors. `$to` is a `&mut` to what it writes, and passing that as an
/// argument tells the optimiser that it overlaps nothing that the loop reads.
#[cfg(optimised)]
macro_rules! widest {
    ($to:ident, $body:expr) => {
        $crate::cpu::vectors::dispatch(
            $to,
            #[inline(always)]
            move |$to| $body,
        )
    };
}

#[cfg(not(optimised))]
macro_rules! widest {
    ($to:ident, $body:expr) => {
        $body
    };
}
pub(super) use widest;

#[cfg(optimised)]
#[inline(always)]
pub(super) fn dispatch<T, R>(to: &mut T, work: impl FnOnce(&mut T) -> R) -> R {
    #[inline(never)]
    fn baseline<T, R>(to: &mut T, work: impl FnOnce(&mut T) -> R) -> R {
        work(to)
    }
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx2,fma")]
        fn avx2<T, R>(to: &mut T, work: impl FnOnce(&mut T) -> R) -> R {
            work(to)
        }
        if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
            // SAFETY: the processor has both.
            return unsafe { avx2(to, work) };
        }
    }
    baseline(to, work)
}

/// Starts to bring some bytes into the cache. They need not exist.
#[inline(always)]
pub(super) fn prefetch(from: *const u8, len: usize) {
    #[cfg(all(optimised, target_arch = "x86_64"))]
    for offset in (0..len).step_by(64) {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        // SAFETY: every x86-64 has the instruction, which accesses nothing.
        unsafe { _mm_prefetch::<_MM_HINT_T1>(from.wrapping_add(offset).cast()) };
    }
    let _ = (from, len);
}
