//! Slices seen as vectors and matrices, with strides.
//!
//! A view keeps its whole slice and a start, so that a row, a column or a part of it costs no check of the slice.

use core::ops::{Index, IndexMut, Range};

#[derive(Clone, Copy, Debug)]
struct Axis {
    len: usize,
    stride: usize,
}

impl Axis {
    /// From the first element to the last.
    fn reach(self) -> usize {
        self.len.saturating_sub(1).saturating_mul(self.stride)
    }

    fn at(self, index: usize) -> usize {
        assert!(index < self.len, "index out of bounds: the len is {} but the index is {}", self.len, index);
        index.wrapping_mul(self.stride)
    }

    /// The part, and how far in it starts.
    fn part(self, range: Range<usize>) -> (Axis, usize) {
        let (start, end) = (range.start, range.end);
        assert!(
            start <= end && end <= self.len,
            "range {}..{} does not fit a len of {}",
            start,
            end,
            self.len
        );
        (Axis { len: end - start, stride: self.stride }, start.wrapping_mul(self.stride))
    }
}

fn single() -> Axis {
    Axis { len: 1, stride: 1 }
}

fn check(len: usize, down: Axis, across: Axis, writable: bool) {
    let is_empty = down.len == 0 || across.len == 0;
    let last = down.reach().saturating_add(across.reach());
    assert!(is_empty || last < len, "the view reaches index {}, but its slice's len is {}", last, len);
    let moves = |axis: Axis| axis.len == 1 || axis.stride != 0;
    let nested =
        down.len == 1 || across.len == 1 || down.stride > across.reach() || across.stride > down.reach();
    assert!(
        !writable || is_empty || (moves(down) && moves(across) && nested),
        "the elements of a mutable view overlap or interleave: give it larger strides"
    );
}

/// Evenly spaced elements of a slice.
#[derive(Clone, Copy, Debug)]
pub struct Vector<'a, T> {
    data: &'a [T],
    start: usize,
    axis: Axis,
}

/// A [`Vector`] that can be written.
#[derive(Debug)]
pub struct VectorMut<'a, T> {
    data: &'a mut [T],
    start: usize,
    axis: Axis,
}

/// Rows and columns of a slice, indexed by `[row, column]`.
#[derive(Clone, Copy, Debug)]
pub struct Matrix<'a, T> {
    data: &'a [T],
    start: usize,
    down: Axis,
    across: Axis,
}

/// A [`Matrix`] that can be written.
#[derive(Debug)]
pub struct MatrixMut<'a, T> {
    data: &'a mut [T],
    start: usize,
    down: Axis,
    across: Axis,
}

/// What is made from a shared view lasts as long as its slice. What is made from a mutable one borrows it.
macro_rules! views {
    ($vector:ident, $matrix:ident, $writable:literal, $made:lifetime $(, $mutable:tt)?) => {
        impl<'a, T> $vector<'a, T> {
            /// All of `data`.
            pub fn new(data: &'a $($mutable)? [T]) -> Self {
                let axis = Axis { len: data.len(), stride: 1 };
                $vector { data, start: 0, axis }
            }

            /// `len` elements, `stride` apart. It panics if they do not fit, or overlap in a mutable view.
            pub fn strided(data: &'a $($mutable)? [T], len: usize, stride: usize) -> Self {
                let axis = Axis { len, stride };
                check(data.len(), axis, single(), $writable);
                $vector { data, start: 0, axis }
            }

            /// The number of elements.
            pub fn len(&self) -> usize {
                self.axis.len
            }

            /// Whether there are no elements.
            pub fn is_empty(&self) -> bool {
                self.axis.len == 0
            }

            /// The elements in `range`.
            pub fn part(&$($mutable)? self, range: Range<usize>) -> $vector<$made, T> {
                let (axis, skipped) = self.axis.part(range);
                $vector { data: &$($mutable)? *self.data, start: self.start.wrapping_add(skipped), axis }
            }

            /// The same elements as a matrix of one column.
            pub fn as_column(&$($mutable)? self) -> $matrix<$made, T> {
                $matrix { data: &$($mutable)? *self.data, start: self.start, down: self.axis, across: single() }
            }
        }

        impl<'a, T> $matrix<'a, T> {
            /// One row after another. It panics if `data` is too short.
            pub fn row_major(data: &'a $($mutable)? [T], rows: usize, columns: usize) -> Self {
                Self::strided(data, rows, columns, [columns, 1])
            }

            /// One column after another. It panics if `data` is too short.
            pub fn column_major(data: &'a $($mutable)? [T], rows: usize, columns: usize) -> Self {
                Self::strided(data, rows, columns, [1, rows])
            }

            /// Element `[i, j]` is `data[i * strides[0] + j * strides[1]]`. It panics if they do not fit, or if in a
            /// mutable view neither the rows nor the columns lie apart.
            pub fn strided(data: &'a $($mutable)? [T], rows: usize, columns: usize, strides: [usize; 2]) -> Self {
                let down = Axis { len: rows, stride: strides[0] };
                let across = Axis { len: columns, stride: strides[1] };
                check(data.len(), down, across, $writable);
                $matrix { data, start: 0, down, across }
            }

            /// The number of rows.
            pub fn rows(&self) -> usize {
                self.down.len
            }

            /// The number of columns.
            pub fn columns(&self) -> usize {
                self.across.len
            }

            /// The transpose. Nothing is moved.
            pub fn t(&$($mutable)? self) -> $matrix<$made, T> {
                $matrix { data: &$($mutable)? *self.data, start: self.start, down: self.across, across: self.down }
            }

            /// One row.
            pub fn row(&$($mutable)? self, row: usize) -> $vector<$made, T> {
                let start = self.start.wrapping_add(self.down.at(row));
                $vector { data: &$($mutable)? *self.data, start, axis: self.across }
            }

            /// One column.
            pub fn column(&$($mutable)? self, column: usize) -> $vector<$made, T> {
                let start = self.start.wrapping_add(self.across.at(column));
                $vector { data: &$($mutable)? *self.data, start, axis: self.down }
            }

            /// Where these rows and columns cross.
            pub fn part(&$($mutable)? self, rows: Range<usize>, columns: Range<usize>) -> $matrix<$made, T> {
                let ((down, above), (across, before)) = (self.down.part(rows), self.across.part(columns));
                let start = self.start.wrapping_add(above).wrapping_add(before);
                $matrix { data: &$($mutable)? *self.data, start, down, across }
            }
        }

        impl<T> Index<usize> for $vector<'_, T> {
            type Output = T;

            fn index(&self, index: usize) -> &T {
                &self.data[self.start + self.axis.at(index)]
            }
        }

        impl<T> Index<[usize; 2]> for $matrix<'_, T> {
            type Output = T;

            fn index(&self, index: [usize; 2]) -> &T {
                &self.data[self.down.at(index[0]) + self.across.at(index[1]) + self.start]
            }
        }
    };
}

views!(Vector, Matrix, false, 'a);
views!(VectorMut, MatrixMut, true, '_, mut);

impl<T> Matrix<'_, T> {
    /// Where its first element is, and its strides.
    pub(super) fn layout(&self) -> (*const T, [usize; 2]) {
        (self.data.as_ptr().wrapping_add(self.start), [self.down.stride, self.across.stride])
    }
}

impl<T> VectorMut<'_, T> {
    /// The same elements, to read.
    pub fn view(&self) -> Vector<'_, T> {
        Vector { data: &*self.data, start: self.start, axis: self.axis }
    }
}

impl<T> MatrixMut<'_, T> {
    /// The same elements, to read.
    pub fn view(&self) -> Matrix<'_, T> {
        Matrix { data: &*self.data, start: self.start, down: self.down, across: self.across }
    }
}

impl<T> IndexMut<usize> for VectorMut<'_, T> {
    fn index_mut(&mut self, index: usize) -> &mut T {
        &mut self.data[self.start + self.axis.at(index)]
    }
}

impl<T> IndexMut<[usize; 2]> for MatrixMut<'_, T> {
    fn index_mut(&mut self, index: [usize; 2]) -> &mut T {
        &mut self.data[self.down.at(index[0]) + self.across.at(index[1]) + self.start]
    }
}
