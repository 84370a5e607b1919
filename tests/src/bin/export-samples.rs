//! Exports the kernels that `python/tests` launches, into the folder that its argument names.

use kernel_runtime::prelude::*;
use nd::{View, ViewMut};

/// Its fast module divides by a reciprocal, and has a coarse entry.
#[kernel]
fn add_row(width: usize, a: f32, x: &[f32], row: &[f32], y: &mut [f32]) {
    let i = global_idx().x;
    if i < y.len() {
        y[i] = a * x[i] + row[i / width];
    }
}

#[kernel]
fn add_views(a: View<'_, f32, 2>, b: View<'_, [f32; 2], 2>, mut c: ViewMut<'_, f32, 2>) {
    let at = [global_idx().y, global_idx().x];
    if at[0] < c.rows() && at[1] < c.columns() {
        c[at] = a[at] + b[at][1];
    }
}

#[kernel]
fn reverse(is_allowed: bool, pair: [u16; 2], extra: Option<&[i64]>, y: &mut [i64]) {
    assert!(is_allowed, "not with {}", pair[1]);
    let i = global_idx().x;
    let other = y[y.len() - 1 - i];
    grid::sync();
    y[i] = other + i64::from(pair[0]) + extra.map_or(0, |extra| extra[i]);
}

fn main() -> kernel_runtime::Result<()> {
    let folder = std::env::args_os().nth(1).unwrap_or("kernels".into());
    [add_row::kernel(), add_views::kernel(), reverse::kernel()]
        .iter()
        .try_for_each(|kernel| kernel.export(&folder).map(drop))
}
