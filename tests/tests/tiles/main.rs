//! Tiles, on the device that `KERNEL_DEVICE` names. All numbers are small integers, so every sum is exact.

mod elements;
mod faults;
mod pipelines;
mod products;

use kernel_runtime::prelude::*;
use kernel_runtime::tensor::{Element, tf32};
use nd::ArrayView;

trait Number: Element + Send + Sync {
    fn of(value: i32) -> Self;
    fn value(self) -> i32;
}

macro_rules! numbers {
    ($($int:ident)*; $($float:ident)*) => {
        $(impl Number for $int {
            fn of(value: i32) -> Self {
                value as $int
            }

            fn value(self) -> i32 {
                self as i32
            }
        })*
        $(impl Number for $float {
            fn of(value: i32) -> Self {
                $float::from_f32(value as f32)
            }

            fn value(self) -> i32 {
                self.to_f32() as i32
            }
        })*
    };
}

numbers!(u8 i8 i32 f32 f64; f16 bf16 tf32 f8e4m3 f8e5m2);

/// How a matrix lies in its buffer.
#[derive(Clone, Copy, Debug)]
enum Layout {
    /// Its rows are aligned, and padded with numbers that must not be read.
    Aligned,
    /// It starts one element on, and has an odd stride.
    Unaligned,
    ByColumns,
}

const LAYOUTS: [Layout; 3] = [Layout::Aligned, Layout::Unaligned, Layout::ByColumns];

/// Numbers from -3 to 3, on the host and on a device.
struct Matrix<T: 'static> {
    host: Vec<T>,
    buffer: Buffer<T>,
    shape: [usize; 2],
    strides: [usize; 2],
    start: usize,
}

impl<T: Number> Matrix<T> {
    fn new(dev: &Device, [rows, columns]: [usize; 2], layout: Layout, seed: u64) -> Self {
        let (start, strides) = match layout {
            Layout::Aligned => (0, [columns.next_multiple_of(16) + 16, 1]),
            Layout::Unaligned => (1, [(columns + 1) | 1, 1]),
            Layout::ByColumns => (0, [1, rows + 1]),
        };
        let mut rng = fastrand::Rng::with_seed(seed);
        let len = (rows + 1) * strides[0] + (columns + 1) * strides[1];
        let host: Vec<T> = (0..len).map(|_| T::of(rng.i32(-3..=3))).collect();
        Matrix { buffer: dev.upload(&host).unwrap(), host, shape: [rows, columns], strides, start }
    }

    fn view(&self) -> ArrayView<'_, T, 2> {
        let [rows, columns] = self.shape;
        ArrayView::with_strides([rows, columns + self.start], self.strides, &self.buffer)
            .slice_axis(1, self.start..)
    }

    fn view_mut(&mut self) -> nd::ArrayViewMut<'_, T, 2> {
        let [rows, columns] = self.shape;
        let whole =
            nd::ArrayViewMut::with_strides([rows, columns + self.start], self.strides, &mut self.buffer);
        whole.slice_axis(1, self.start..)
    }

    fn place(&self, row: usize, column: usize) -> Option<usize> {
        let is_inside = row < self.shape[0] && column < self.shape[1];
        is_inside.then(|| self.start + row * self.strides[0] + column * self.strides[1])
    }

    /// Zero beyond its edges.
    fn at(&self, row: usize, column: usize) -> i32 {
        self.place(row, column).map_or(0, |place| self.host[place].value())
    }

    /// The device has `wanted(row, column)` in each element, and the padding as it was.
    #[track_caller]
    fn assert_is(&self, case: impl std::fmt::Debug, wanted: impl Fn(usize, usize) -> i32) {
        let mut all: Vec<i32> = self.host.iter().map(|number| number.value()).collect();
        for (row, column) in (0..self.shape[0]).flat_map(|row| (0..self.shape[1]).map(move |it| (row, it))) {
            all[self.place(row, column).unwrap()] = wanted(row, column);
        }
        let got = self.buffer.to_vec().unwrap();
        if let Some(at) = (0..all.len()).find(|&at| got[at].value() != all[at]) {
            let (ty, strides) = (std::any::type_name::<T>(), self.strides);
            panic!(
                "{case:?}: `{ty}` {at}, with strides {strides:?}, is {}, not {}",
                got[at].value(),
                all[at]
            );
        }
    }
}
