//! Which thread holds which element of a tile in registers. It is the layout of the tensor cores' sums.
//!
//! Each warp has 16 rows. If the tile has more rows than that covers, each warp has another 16 in a second *band*. Of
//! those a lane has two rows, 8 apart, and in each of them 2 adjacent columns out of every 8:
//!
//! ```text
//!          columns 0 1  2 3  4 5  6 7  8 9  ..
//! rows 0 and 8     0 0  1 1  2 2  3 3  0 0        the numbers are lanes
//! rows 1 and 9     4 4  5 5  6 6  7 7  4 4
//! ```
//!
//! A thread numbers its *own* rows and columns from 0. Where a side is 1, every thread has it as its own row or column 0.

use super::super::{block_dim, hardware, ptx, target, thread_idx};

pub fn threads() -> u32 {
    block_dim().x as u32
}

pub fn thread() -> u32 {
    thread_idx().x as u32
}

pub fn lane() -> u32 {
    thread() % 32
}

/// For branches and descriptors: the compilers know that the lanes agree on it.
pub fn warp() -> u32 {
    hardware::tile_warp()
}

/// Has the compiler check that the whole block is here, and that it can hold a tile with so many rows.
pub fn collective(rows: usize) {
    hardware::tile_collective(0, rows as u32);
}

/// Has the compiler check that the block's threads agree on `number`.
pub fn agreed(number: usize) {
    hardware::tile_collective(number as u64, 0);
}

pub fn bands<const R: usize>() -> u32 {
    1 + u32::from(2 * R as u32 > threads())
}

/// The first row that `warp` has in `band`.
pub fn top(band: u32, warp: u32) -> u32 {
    band * (threads() / 2) + 16 * warp
}

/// Whether this warp's rows in `band` exist.
pub fn holds<const R: usize>(band: u32) -> bool {
    R == 1 || R as u32 == bands::<R>() * (threads() / 2) || top(band, warp()) < R as u32
}

pub fn row<const R: usize>(own: u32) -> u32 {
    if const { R == 1 } { 0 } else { top(own / 2, thread() / 32) + own % 2 * 8 + lane() / 4 }
}

pub fn column<const C: usize>(own: u32) -> u32 {
    if const { C == 1 } { 0 } else { column_step(own) + lane() % 4 * 2 }
}

/// How far an own column is from the first.
pub fn column_step(own: u32) -> u32 {
    own / 2 * 8 + own % 2
}

/// Whether this thread is the first of those that hold the same elements.
pub fn is_first_holder<const R: usize, const C: usize>() -> bool {
    (R > 1 || thread() < 4) && (C > 1 || lane() & 3 == 0)
}

/// Where a thread keeps an element. It ignores the side that is 1, which is what broadcasting needs.
pub fn index<const R: usize, const C: usize>(own_row: u32, own_column: u32) -> usize {
    let index = match (R, C) {
        (1, 1) => 0,
        (1, _) => own_column,
        (_, 1) => own_row,
        _ => own_row / 2 * (C as u32 / 2) + own_column / 2 * 4 + own_row % 2 * 2 + own_column % 2,
    };
    index as usize
}

/// Calls `visit` with each number below `count`, in a loop that is spelt out.
pub fn each(count: u32, mut visit: impl FnMut(u32)) {
    let mut number = 0;
    #[cfg_attr(any(), unroll)]
    while number < count {
        visit(number);
        number += 1;
    }
}

pub fn each_row<const R: usize>(mut visit: impl FnMut(u32)) {
    each(if const { R == 1 } { 1 } else { 2 * bands::<R>() }, |own| {
        if holds::<R>(own / 2) {
            visit(own);
        }
    });
}

pub fn each_column<const C: usize>(visit: impl FnMut(u32)) {
    each(const { C.div_ceil(4) as u32 }, visit);
}

/// Keeps LLVM from computing what follows from `number` ahead of the loops around it, where it would take registers.
pub fn opaque(mut number: u32) -> u32 {
    if target::at_least(80) {
        // SAFETY: it changes nothing.
        unsafe { ptx!("mov.b32 {0}, {0};", inout(reg) number, options(nomem)) };
    }
    number
}
