//! Has the block's threads copy a window into shared memory. The copies are asynchronous where the window is aligned.

use super::super::access::Wide;
use super::super::tensor::{Chunk, Element, copy};
use super::super::{ptx, target};
use super::layout::{self, each};
use super::shared::Swizzle;
use super::window::Window;

/// # Safety
///
/// `memory` is a buffer for the tile that nothing else uses, until the copies have been waited for.
pub unsafe fn begin<T: Element, const R: usize, const C: usize>(window: Window<T>, memory: *mut u8) {
    if !(window.is_aligned(16) & (window.rows == R as u32) & (window.columns == C as u32)) {
        // SAFETY: the contract is the same.
        return unsafe { begin_masked::<T, R, C>(window, memory, layout::threads()) };
    }
    let width = Swizzle::<T, R, C>::WIDTH;
    let (own_row, own_byte) = (layout::thread() / (width / 16), layout::thread() % (width / 16) * 16);
    // A multiple of 8, unless the panel is the widest and there is an odd number of warps.
    let rows_at_once = layout::threads() / (width / 16);
    let mut from = window.row(own_row).cast::<u8>().wrapping_add(own_byte as usize);
    each((R as u32).div_ceil(rows_at_once), |pass| {
        let row = pass * rows_at_once + own_row;
        if row < R as u32 {
            each(Swizzle::<T, R, C>::PANELS, |panel| {
                let to = memory.wrapping_add(Swizzle::<T, R, C>::offset(row, panel * width + own_byte));
                // SAFETY: both chunks are aligned, and within the tile.
                unsafe { copy::begin(&mut *to.cast::<Chunk>(), &*from.add((panel * width) as usize).cast::<Chunk>()) }
            });
        }
        from = from.wrapping_add(window.down.wrapping_mul(rows_at_once as usize * size_of::<T>()));
    });
}

/// As [`begin`], for any window, in little code, and by the first `threads`.
///
/// # Safety
///
/// As for [`begin`].
pub unsafe fn begin_masked<T: Element, const R: usize, const C: usize>(window: Window<T>, memory: *mut u8, threads: u32) {
    let (in_chunk, in_row) = (const { 16 / size_of::<T>() as u32 }, const { (C * size_of::<T>() / 16) as u32 });
    let mut pass = 0;
    #[cfg_attr(any(), unroll(1))]
    while pass < (R as u32 * in_row).div_ceil(threads) {
        let chunk = opaque(pass * threads + layout::thread());
        let (row, column) = (chunk / in_row, chunk % in_row * in_chunk);
        let count = if row < window.rows { window.columns.saturating_sub(column) } else { 0 };
        let mut from = window.row(row).wrapping_add(window.across.wrapping_mul(column as usize));
        let to = Swizzle::<T, R, C>::element(memory, row, column).cast::<Chunk>();
        // SAFETY: the first `count` elements are within the view, and a chunk in one of the rows is within the tile.
        unsafe {
            if window.is_aligned(16) & (count >= in_chunk) {
                copy::begin(&mut *to, &*from.cast::<Chunk>());
            } else if row < R as u32 {
                let mut gathered = Wide([0_u32; 4]);
                let first = core::ptr::from_mut(&mut gathered).cast::<T>();
                each(in_chunk, |index| {
                    if index < count {
                        *first.add(index as usize) = *from;
                    }
                    from = from.wrapping_add(window.across);
                });
                *to = gathered;
            }
        }
        pass += 1;
    }
}

/// Keeps LLVM from computing what follows from `number` ahead of the loops around it, where it would take registers.
fn opaque(mut number: u32) -> u32 {
    if target::at_least(80) {
        // SAFETY: it changes nothing.
        unsafe { ptx!("mov.b32 {0}, {0};", inout(reg) number, options(nomem)) };
    }
    number
}
