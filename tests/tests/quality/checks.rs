//! Bounds checks stay out of hot loops, and out from between loads.

use crate::ptx::Flow;
use crate::typical::saxpy;
use kernel_runtime::prelude::*;

#[kernel(fma)]
fn matvec(width: usize, a: &[f32], x: &[f32], y: &mut [f32]) {
    for row in grid_stride(y.len()) {
        let mut sum = 0.0;
        for col in 0..width {
            sum += a[row * width + col] * x[col];
        }
        y[row] = sum;
    }
}

#[kernel(fma)]
fn sparse_rows(starts: &[u32], values: &[f32], weights: &[f32], y: &mut [f32]) {
    let row = global_idx().x;
    let mut sum = 0.0;
    for at in starts[row]..starts[row + 1] {
        sum += values[at as usize] * weights[at as usize];
    }
    y[row] = sum;
}

#[kernel(fma)]
fn strided(n: usize, last: usize, x: &[f32], y: &mut [f32]) {
    let mut sum = 1.0;
    for i in (thread_idx().x..n).step_by(block_dim().x) {
        for tap in (1..=last).rev() {
            sum += sum * x[i + tap - 1];
        }
    }
    y[thread_idx().x] = sum;
}

#[kernel(block = [16, 16], fma)]
fn tiled(m: usize, n: usize, k: usize, a: &[f32], b: &[f32], c: &mut [f32]) {
    let (tile_a, tile_b) = (shared::<[[f32; 16]; 16]>(), shared::<[[f32; 16]; 16]>());
    let (x, y, col, row) = (thread_idx().x, thread_idx().y, global_idx().x, global_idx().y);
    let mut sum = 0.0;
    for start in (0..k).step_by(16) {
        tile_a[y][x] = if row < m && start + x < k { a[row * k + start + x] } else { 0.0 };
        tile_b[y][x] = if col < n && start + y < k { b[(start + y) * n + col] } else { 0.0 };
        sync_threads();
        for i in 0..16 {
            sum += tile_a[y][i] * tile_b[i][x];
        }
        sync_threads();
    }
    if row < m && col < n {
        c[row * n + col] = sum;
    }
}

#[kernel]
fn gather(from: &[u32], x: &[f32], y: &mut [f32]) {
    for i in grid_stride(y.len()) {
        y[i] = 2.0 * x[from[i] as usize];
    }
}

#[kernel]
fn blur(width: usize, height: usize, x: &[f32], y: &mut [f32]) {
    let (col, row) = (global_idx().x, global_idx().y);
    if col < width && row < height {
        let at = |row: usize, col: usize| x[row * width + col];
        let (up, down) = (if row > 0 { row - 1 } else { row }, (row + 1).min(height - 1));
        let (left, right) = (col.saturating_sub(1), (col + 1).min(width - 1));
        y[row * width + col] = at(up, col) + at(down, col) + at(row, left) + at(row, right) + at(row, col);
    }
}

#[test]
fn hot_loops_have_a_copy_without_checks() {
    for kernel in [matvec::kernel(), sparse_rows::kernel(), strided::kernel(), tiled::kernel()] {
        let flow = Flow::of(kernel);
        assert!(flow.has_unchecked_loop("fma.rn.f32"), "{}", flow.text);
    }
    assert!(Flow::of(saxpy::kernel()).has_unchecked_loop("mul.rn.f32"));
}

#[test]
fn an_index_from_memory_is_checked_in_every_loop() {
    let flow = Flow::of(gather::kernel());
    assert!(
        ["st.global.b32 \t", "st.global.f32 \t"].iter().any(|store| !flow.runs_of(store).is_empty())
            && !flow.has_unchecked_loop("ld.global"),
        "{}",
        flow.text
    );
}

#[test]
fn a_stencil_issues_its_loads_together_with_narrow_indices() {
    let (general, fast) = (Flow::of(blur::kernel()), Flow::of_fast(blur::kernel()));
    for flow in [&general, &fast] {
        assert_eq!(flow.runs_of("ld.global.nc"), [5], "{}", flow.text);
    }
    assert!(general.text.contains("mul.lo.s64") && !fast.text.contains("mul.lo.s64"), "{}", fast.text);
}

#[test]
fn a_check_that_never_changes_leaves_a_long_loop() {
    #[kernel]
    fn accumulate(n: usize, first: &[u32], sums: &mut [f32]) {
        let at = first[global_idx().x] as usize;
        for k in 0..n {
            sums[at] += (k as f32).exp().ln().tanh().exp().ln().tanh();
        }
    }
    assert!(Flow::of(accumulate::kernel()).has_unchecked_loop("ex2"));
}
