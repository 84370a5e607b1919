//! Has the block's threads copy a window into shared memory. The copies are asynchronous where the window is aligned.

use super::super::access::Wide;
use super::super::tensor::{Chunk, Element, copy};
use super::layout::{self, each, opaque};
use super::shared::Swizzle;
use super::window::Window;

/// # Safety
///
/// `memory` is a buffer for the tile that nothing else uses, until the copies have been waited for.
pub unsafe fn begin<T: Element, const R: usize, const C: usize>(window: Window<T>, memory: *mut u8) {
    if !window.is_plain() {
        // SAFETY: the contract is the same.
        return unsafe { begin_masked::<T, R, C>(window, memory, layout::threads()) };
    }
    let width = Swizzle::<T, R, C>::WIDTH;
    let (own_row, own_byte) = (layout::thread() / (width / 16), layout::thread() % (width / 16) * 16);
    let rows_at_once = layout::threads() / (width / 16);
    let own = window.down.wrapping_mul(own_row as usize * size_of::<T>()) + own_byte as usize;
    let mut from = window
        .matrix
        .wrapping_add(window.top.wrapping_mul(window.down) + window.left)
        .cast::<u8>()
        .wrapping_add(own);
    each((R as u32).div_ceil(rows_at_once), |pass| {
        let row = pass * rows_at_once + own_row;
        if row < R as u32 {
            each(Swizzle::<T, R, C>::PANELS, |panel| {
                let to = memory.wrapping_add(Swizzle::<T, R, C>::offset(row, panel * width + own_byte));
                // SAFETY: both chunks are aligned, and within the tile.
                unsafe {
                    copy::begin(
                        &mut *to.cast::<Chunk>(),
                        &*from.add((panel * width) as usize).cast::<Chunk>(),
                    )
                }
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
pub unsafe fn begin_masked<T: Element, const R: usize, const C: usize>(
    window: Window<T>,
    memory: *mut u8,
    threads: u32,
) {
    let (in_chunk, in_row) = (const { 16 / size_of::<T>() as u32 }, Swizzle::<T, R, C>::WIDTH / 16);
    let thread = opaque(layout::thread() % threads);
    #[cfg_attr(any(), unroll(1))]
    for panel in 0..Swizzle::<T, R, C>::PANELS {
        let (first_row, column) = (thread / in_row, (panel * in_row + thread % in_row) * in_chunk);
        let (count, step) = (window.columns().saturating_sub(column), threads / in_row);
        let is_whole = window.is_aligned(16) & (count >= in_chunk);
        let mut from = window.row(first_row).wrapping_add(window.across.wrapping_mul(column as usize));
        #[cfg_attr(any(), unroll(1))]
        for pass in 0..(R as u32).div_ceil(step) {
            let row = pass * step + first_row;
            let to = Swizzle::<T, R, C>::element(memory, row, column).cast::<Chunk>();
            // SAFETY: a row of the window has `count` elements from there on, and a chunk of a row is within the tile.
            unsafe {
                if is_whole & (row < window.rows()) {
                    copy::begin(&mut *to, &*from.cast::<Chunk>());
                } else if row < window.rows() {
                    *to = gather(from, opaque(count), window.across);
                } else if row < R as u32 {
                    *to = Wide([0; 4]);
                }
            }
            from = from.wrapping_add(window.down.wrapping_mul(step as usize));
        }
    }
}

/// A chunk of at most `count` elements that lie `stride` apart, and then zeros.
///
/// # Safety
///
/// Those can be read.
unsafe fn gather<T: Element>(mut from: *mut T, count: u32, stride: usize) -> Chunk {
    let mut chunk = Wide([0_u32; 4]);
    let first = core::ptr::from_mut(&mut chunk).cast::<T>();
    let stride = stride.wrapping_add(opaque(0) as usize);
    each(const { 16 / size_of::<T>() as u32 }, |index| {
        if index < count {
            // SAFETY: the caller's contract.
            unsafe { *first.add(index as usize) = *from }
        }
        from = from.wrapping_add(stride);
    });
    chunk
}
