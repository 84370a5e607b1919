//! A stencil and a broadcast add on views, each after the same kernel on flat slices.

use crate::harness::{Bench, Group, Peer, Row, Tolerance, random};
use anyhow::Result;
use kernel_runtime::prelude::*;

#[kernel]
fn stencil_flat(n: usize, x: &[f32], y: &mut [f32]) {
    let (i, j) = (global_idx().y, global_idx().x);
    if i > 0 && j > 0 && i + 1 < n && j + 1 < n {
        y[i * n + j] = 0.25 * (x[(i - 1) * n + j] + x[(i + 1) * n + j] + x[i * n + j - 1] + x[i * n + j + 1]);
    }
}

#[kernel]
fn stencil(x: nd::View<'_, f32, 2>, mut y: nd::ViewMut<'_, f32, 2>) {
    let (i, j) = (global_idx().y, global_idx().x);
    if i > 0 && j > 0 && i + 1 < x.rows() && j + 1 < x.columns() {
        y[[i, j]] = 0.25 * (x[[i - 1, j]] + x[[i + 1, j]] + x[[i, j - 1]] + x[[i, j + 1]]);
    }
}

#[kernel]
fn add_flat(n: usize, a: &[f32], row: &[f32], c: &mut [f32]) {
    let (i, j) = (global_idx().y, global_idx().x);
    if i < n && j < n {
        c[i * n + j] = a[i * n + j] + row[j];
    }
}

#[kernel]
fn add(a: nd::View<'_, f32, 2>, b: nd::View<'_, f32, 2>, mut c: nd::ViewMut<'_, f32, 2>) {
    let at = [global_idx().y, global_idx().x];
    if c.contains(at) {
        c[at] = a[at] + b[at];
    }
}

const SQUARE: Row = Row { group: Group::Algorithms, size: 8192, data: "8192² f32", ..Row::DEFAULT };

pub const STENCIL_FLAT: Row = Row { name: "stencil-flat", run: |bench| run_stencil(bench, false), ..SQUARE };
pub const STENCIL: Row = Row { name: "stencil-view", run: |bench| run_stencil(bench, true), ..SQUARE };
pub const ADD_FLAT: Row = Row { name: "add-flat", run: |bench| run_add(bench, false), ..SQUARE };
pub const ADD: Row = Row {
    name: "add-view",
    run: |bench| run_add(bench, true),
    peers: &[Peer::Python { name: "PyTorch", function: "torch_add" }],
    ..SQUARE
};

fn run_stencil(bench: &mut Bench, on_views: bool) -> Result<()> {
    let (dev, n) = (bench.dev, bench.size);
    let x = bench.input(random(n * n, 1))?;
    let launch = |y: &mut Buffer<f32>| match on_views {
        true => stencil::launch(
            dev,
            [n, n],
            nd::ArrayView::of([n, n], &x.buffer),
            nd::ArrayViewMut::of([n, n], y),
        ),
        false => stencil_flat::launch(dev, [n, n], n, &x.buffer, y),
    };
    let is_inside = |at: usize| [at / n, at % n].iter().all(|side| (1..n - 1).contains(side));
    let mean = |at: usize| 0.25 * (x[at - n] + x[at + n] + x[at - 1] + x[at + 1]);
    bench.compare(dev.zeros(n * n)?, Tolerance::EXACT, launch, |at| {
        if is_inside(at) { mean(at).into() } else { 0.0 }
    })
}

fn run_add(bench: &mut Bench, on_views: bool) -> Result<()> {
    let (dev, n) = (bench.dev, bench.size);
    let (a, row) = (bench.input(random(n * n, 1))?, bench.input(random(n, 2))?);
    let (a_view, rows) =
        (nd::ArrayView::of([n, n], &a.buffer), nd::ArrayView::of([n], &row.buffer).broadcast([n, n]));
    let launch = |c: &mut Buffer<f32>| match on_views {
        true => add::launch(dev, [n, n], a_view, rows, nd::ArrayViewMut::of([n, n], c)),
        false => add_flat::launch(dev, [n, n], n, &a.buffer, &row.buffer, c),
    };
    bench.compare(bench.filled(n * n, f32::NAN)?, Tolerance::EXACT, launch, |at| (a[at] + row[at % n]).into())
}
