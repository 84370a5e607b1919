//! Element-wise functions of one or two slices.

use super::scratch::{Empty, same_len};
use crate::prelude::*;
use crate::{Queue, Result, Slice, SliceMut};

#[device]
pub struct Map<'a, A, B, U> {
    a: &'a [A],
    b: &'a [B],
    out: &'a mut [U],
}

impl<A: Copy, B: Copy, U: Copy> Map<'_, A, B, U> {
    pub fn in_place(self, f: impl Fn(U) -> U) {
        grid_stride(self.out.len()).for_each(|i| self.out[i] = f(self.out[i]));
    }

    pub fn map(self, f: impl Fn(A) -> U) {
        grid_stride(self.out.len()).for_each(|i| self.out[i] = f(self.a[i]));
    }

    pub fn zip(self, f: impl Fn(A, B) -> U) {
        grid_stride(self.out.len()).for_each(|i| self.out[i] = f(self.a[i], self.b[i]));
    }
}

pub fn map<A, B, U>(
    name: &str,
    queue: &dyn Queue,
    a: Option<&dyn Slice<A>>,
    b: Option<&dyn Slice<B>>,
    out: &mut dyn SliceMut<U>,
    mut launch: impl FnMut(&dyn Queue, usize, Grid, Args<Map<'_, A, B, U>>) -> Result<()>,
) -> Result<()> {
    let len = out.len();
    [a.map(Slice::len), b.map(Slice::len)]
        .into_iter()
        .flatten()
        .try_for_each(|own| same_len(name, own, len))?;
    launch(queue, 0, len.into(), Args::<Map<A, B, U>> { a: a.unwrap_or(&Empty), b: b.unwrap_or(&Empty), out })
}
