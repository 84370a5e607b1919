//! The part of a view that a tile covers.

use super::super::strided::{Strided, each_axis};
use super::layout;

/// `R` by `C` places from a corner on, in the matrix of a view's last two axes.
#[derive(Clone, Copy)]
pub struct Window<T> {
    /// The matrix's first element.
    pub matrix: *mut T,
    pub top: usize,
    pub left: usize,
    /// The matrix's.
    height: usize,
    width: usize,
    sides: [usize; 2],
    /// From one row to the next, and from one column to the next.
    pub down: usize,
    pub across: usize,
}

impl<T> Window<T> {
    /// `data` is the view's storage. It panics unless the corner's other indices are within the shape.
    pub fn new<S, const N: usize>(
        view: &Strided<S, N>,
        data: *mut T,
        corner: [usize; N],
        sides: [usize; 2],
    ) -> Self {
        const { assert!(N >= 2, "a tile needs a view with two axes or more: use `insert_axis`") };
        let mut start = view.start;
        each_axis::<N>(|axis| {
            layout::agreed(corner[axis] | view.shape[axis] | view.strides[axis]);
            if axis + 2 < N {
                start = start.wrapping_add(view.step(axis, corner[axis]));
            }
        });
        let (matrix, top, left) = (data.wrapping_add(start), corner[N - 2], corner[N - 1]);
        layout::agreed(matrix.addr());
        Window {
            matrix,
            top,
            left,
            height: view.shape[N - 2],
            width: view.shape[N - 1],
            sides,
            down: view.strides[N - 2],
            across: view.strides[N - 1],
        }
    }

    /// How many of its rows lie within the matrix.
    pub fn rows(&self) -> u32 {
        self.height.saturating_sub(self.top).min(self.sides[0]) as u32
    }

    pub fn columns(&self) -> u32 {
        self.width.saturating_sub(self.left).min(self.sides[1]) as u32
    }

    /// Whether all of it lies within the matrix, and is aligned to 16 bytes. Little of that depends on the corner.
    pub fn is_plain(&self) -> bool {
        let is_aligned =
            (self.across == 1) & ((self.matrix.addr() | self.down.wrapping_mul(size_of::<T>())) & 15 == 0);
        let tops = if is_aligned { self.height.saturating_sub(self.sides[0] - 1) } else { 0 };
        let lefts = self.width.saturating_sub(self.sides[1] - 1);
        (self.top < tops) & (self.left < lefts) & (self.left & (16 / size_of::<T>() - 1) == 0)
    }

    /// The place in its first column, which may be outside the matrix.
    pub fn row(&self, row: u32) -> *mut T {
        let corner = self.top.wrapping_mul(self.down).wrapping_add(self.left.wrapping_mul(self.across));
        self.matrix.wrapping_add(corner).wrapping_add(self.down.wrapping_mul(row as usize))
    }

    /// Whether its rows are contiguous, and each starts at a multiple of `bytes`.
    pub fn is_aligned(&self, bytes: usize) -> bool {
        let bits = self.row(0).addr() | self.down.wrapping_mul(size_of::<T>());
        (self.across == 1) & (bits & (bytes - 1) == 0)
    }

    /// Whether it can be moved in aligned runs of `count` elements.
    pub fn has_runs(&self, count: u32) -> bool {
        self.is_aligned(count as usize * size_of::<T>()) & (self.columns() & (count - 1) == 0)
    }
}
