//! The layout in shared memory that all of the module's instructions agree on.

use super::super::access::{self, Wide};
use super::super::{Plain, shared_slice};
use super::Element;
use core::marker::PhantomData;
use core::ops::{Index, IndexMut};

/// Sixteen aligned bytes: what a lane moves at once. `access::cast_slice` views a buffer as these.
pub type Chunk = Wide<[u32; 4]>;

/// `ROWS` rows of 128 bytes, which `tile[(row, column)]` indexes. `ROWS` is a multiple of 8.
///
/// Within a row, chunk `c` is stored at `c ^ row % 8`. That is the hardware's 128-byte swizzle: with it, neither a
/// row nor a column of chunks has a bank conflict.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(1024))]
pub struct Tile<T, const ROWS: usize>([[Chunk; 8]; ROWS], PhantomData<T>);

impl<T: Element, const ROWS: usize> Tile<T, ROWS> {
    /// The elements in a row.
    pub const COLUMNS: usize = {
        assert!(ROWS != 0 && ROWS & 7 == 0, "a `Tile` has a multiple of 8 rows");
        128 / size_of::<T>()
    };

    /// Where in its row the chunk that starts at `column` is stored.
    fn swizzle(row: usize, column: usize) -> usize {
        let each = Self::COLUMNS / 8;
        assert!(column < Self::COLUMNS, "a tile has {} columns, but the column is {}", Self::COLUMNS, column);
        assert!(
            column & (each - 1) == 0,
            "a chunk starts at a multiple of {} columns, not at {}",
            each,
            column
        );
        (column / each) ^ (row % 8)
    }

    /// The 16 bytes from `column` on, which must start a chunk.
    pub fn chunk(&self, row: usize, column: usize) -> &Chunk {
        &self.0[row][Self::swizzle(row, column) % 8]
    }

    /// As [`Tile::chunk`], to write.
    pub fn chunk_mut(&mut self, row: usize, column: usize) -> &mut Chunk {
        &mut self.0[row][Self::swizzle(row, column) % 8]
    }
}

impl<T: Element, const ROWS: usize> Index<(usize, usize)> for Tile<T, ROWS> {
    type Output = T;

    fn index(&self, (row, column): (usize, usize)) -> &T {
        let within = column % (Self::COLUMNS / 8);
        &access::cast_slice::<Chunk, T>(core::slice::from_ref(self.chunk(row, column - within)))[within]
    }
}

impl<T: Element, const ROWS: usize> IndexMut<(usize, usize)> for Tile<T, ROWS> {
    fn index_mut(&mut self, (row, column): (usize, usize)) -> &mut T {
        let within = column % (Self::COLUMNS / 8);
        &mut access::cast_slice_mut::<Chunk, T>(core::slice::from_mut(self.chunk_mut(row, column - within)))
            [within]
    }
}

/// The alignment that dynamic shared memory has by itself.
const ALIGNED: usize = 128;

/// What [`dynamic_shared`] needs from `Grid::shared_bytes`: the size of `T`, and room to align it.
pub const fn dynamic_shared_bytes<T>() -> usize {
    size_of::<T>() + align_of::<T>().saturating_sub(ALIGNED)
}

/// The block's dynamic shared memory as one `T`, however that is aligned. It panics if the launch gave too little.
///
/// Unlike with `shared`, the variants of a kernel can then take different amounts.
pub fn dynamic_shared<T: Plain>() -> &'static mut T {
    let (bytes, needed) = (shared_slice::<u8>(), dynamic_shared_bytes::<T>());
    assert!(
        bytes.len() >= needed,
        "this needs `Grid::shared_bytes({})`, but the launch has {}",
        needed,
        bytes.len()
    );
    let first = bytes.as_mut_ptr();
    let skipped =
        if align_of::<T>() > ALIGNED { (first as usize).wrapping_neg() % align_of::<T>() } else { 0 };
    // SAFETY: the `T` is aligned and within the slice, and any bytes are a `T`.
    unsafe { &mut *first.add(skipped).cast::<T>() }
}
