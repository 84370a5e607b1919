//! A view costs a contiguous launch what a slice does.

use crate::ptx::Flow;
use kernel_runtime::prelude::*;

#[kernel]
fn add(a: nd::View<'_, f32, 2>, b: nd::View<'_, f32, 2>, mut c: nd::ViewMut<'_, f32, 2>) {
    let at = [global_idx().y, global_idx().x];
    if c.contains(at) {
        c[at] = a[at] + b[at];
    }
}

#[kernel]
fn scale(x: nd::View<'_, f32, 1>, mut y: nd::ViewMut<'_, f32, 1>) {
    grid_stride(y.len()).for_each(|i| y[i] = 2.0 * x[i]);
}

#[kernel]
fn row_sums(x: nd::View<'_, f32, 2>, y: &mut [f32]) {
    let i = global_idx().x;
    if i < x.rows() {
        y[i] = (0..x.columns()).map(|j| x[[i, j]]).sum();
    }
}

#[test]
fn the_host_decides_the_checks_and_accesses_are_wide() {
    let coarse = Flow::of_coarse(add::kernel()).expect("it has a coarse entry");
    for flow in [coarse, Flow::of_fast(scale::kernel()), Flow::of_fast(row_sums::kernel())] {
        assert!(flow.text.contains("ld.global.nc.v"), "{}", flow.text);
        assert!(!flow.text.contains("exit;") && !flow.text.contains(".local"), "{}", flow.text);
    }
}

#[test]
fn an_enum_from_the_host_stays_in_registers() {
    #[kernel]
    fn clamp(limit: Option<usize>, x: &[Option<f32>], y: &mut [f32]) {
        grid_stride(limit.unwrap_or(y.len())).for_each(|i| y[i] = x[i].map_or(0.0, f32::abs));
    }
    assert!(!clamp::kernel().ir().contains("slot"), "{}", clamp::kernel().ir());
}
