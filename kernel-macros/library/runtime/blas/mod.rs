//! Linear algebra inside a kernel, for every `Float`.
//!
//! [`thread`], [`warp`] and [`block`] have the same routines, and differ in who shares the work. They take views of
//! slices, wherever those are. A transposed operand is a view too: `a.t()`. Shapes that do not fit are a panic.
//!
//! ```
//! use kernel_runtime::prelude::*;
//!
//! let a = blas::Matrix::row_major(&[1.0, 2.0, 3.0, 4.0], 2, 2);
//! let mut c = [0.0_f32; 4];
//! blas::thread::gemm(1.0, a, a.t(), 0.0, &mut blas::MatrixMut::row_major(&mut c, 2, 2));
//! assert_eq!(c, [5.0, 11.0, 11.0, 25.0]);
//! ```

#![allow(clippy::duplicate_mod, reason = "`routines` is compiled for each level")]

pub mod block;
mod operands;
mod sums;
pub mod thread;
pub mod warp;

use super::strided::{View, ViewMut};

/// Evenly spaced elements of a slice.
pub type Vector<'a, T> = View<'a, T, 1>;

/// A [`Vector`] that can be written.
pub type VectorMut<'a, T> = ViewMut<'a, T, 1>;

/// Rows and columns of a slice, indexed by `[row, column]`.
pub type Matrix<'a, T> = View<'a, T, 2>;

/// A [`Matrix`] that can be written.
pub type MatrixMut<'a, T> = ViewMut<'a, T, 2>;

/// The half of a square view that a routine uses, with the diagonal. The other half is neither read nor written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Triangle {
    /// The row is at least the column.
    Lower,
    /// The row is at most the column.
    Upper,
}

/// What a triangular matrix has on its diagonal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Diagonal {
    /// What the view holds.
    Stored,
    /// Ones. The view's own diagonal is not read.
    Unit,
}
