//! Accesses are 16 bytes wide where they can be.

use crate::ptx::Flow;
use crate::typical::saxpy;
use kernel_runtime::prelude::*;

#[kernel]
fn squash(x: &[bf16], bias: Option<&[bf16]>, y: &mut [bf16]) {
    grid_stride(y.len()).for_each(|i| {
        y[i] = bf16::from_f32((x[i].to_f32() + bias.map_or(0.0, |bias| bias[i].to_f32())).tanh());
    });
}

#[kernel]
fn sum(x: &[f32], parts: &mut [f32]) {
    parts[global_idx().x] = grid_stride(x.len()).map(|i| x[i]).sum();
}

#[kernel]
fn histogram(x: &[u8], bins: &mut [u32]) {
    for i in grid_stride(x.len()) {
        atomic::add(&mut bins[x[i] as usize], 1);
    }
}

/// How many 16-byte `access`es the longest stretch without a branch has. LLVM picks the type of their parts.
fn wide(flow: &Flow, access: &str) -> usize {
    assert!(!flow.text.contains(".local"), "{}", flow.text);
    let spellings = ["v4.b32", "v4.u32", "v4.f32", "v2.b64", "v2.u64"];
    spellings.iter().flat_map(|ty| flow.runs_of(&format!("{access}.{ty}"))).max().unwrap_or(0)
}

#[test]
fn grid_stride_loops_load_and_store_vectors() {
    for kernel in [saxpy::kernel(), squash::kernel()] {
        assert_eq!(
            [wide(&Flow::of(kernel), "ld.global.nc"), wide(&Flow::of(kernel), "st.global")],
            [1, 1],
            "{}",
            kernel.name()
        );
        assert!(Flow::of(kernel).has_unchecked_loop("st.global.v"), "{}", kernel.name());
    }
    assert_eq!(wide(&Flow::of(saxpy::kernel()), "ld.global"), 1);
}

#[test]
fn a_loop_that_only_reads_has_several_loads_in_flight() {
    assert_eq!(wide(&Flow::of(sum::kernel()), "ld.global.nc"), 4);
    assert!(wide(&Flow::of(histogram::kernel()), "ld.global.nc") >= 2);
}

/// ptxas merges adjacent accesses to it, given that.
#[test]
fn a_shared_tile_is_aligned_for_vectors() {
    #[kernel(block = 64)]
    fn rows(x: &mut [f32]) {
        let (tile, thread) = (shared::<[[f32; 4]; 64]>(), thread_idx().x);
        tile[thread] = [x[thread]; 4];
        sync_threads();
        x[thread] = tile[63 - thread].iter().product();
    }
    assert!(Flow::of(rows::kernel()).text.contains(".shared .align 16 "));
}

#[test]
fn adjacent_accesses_merge_in_the_fast_module() {
    #[kernel]
    fn spelt_out(x: &[f32], y: &mut [f32]) {
        let i = 4 * global_idx().x;
        let [a, b, c, d] = [x[i], x[i + 1], x[i + 2], x[i + 3]];
        (y[i], y[i + 1], y[i + 2], y[i + 3]) = (a + b, b + c, c + d, d + a);
    }
    #[kernel]
    fn arrays(x: &[[f32; 4]], y: &mut [[f32; 4]]) {
        for i in grid_stride(y.len()) {
            y[i] = x[i].map(|value| 2.0 * value);
        }
    }
    #[kernel]
    fn rows(n: usize, x: &[f32], y: &mut [f32]) {
        let (row, mut sums) = (global_idx().x, [0.0; 4]);
        for column in (0..n / 4).map(|quad| 4 * quad) {
            for (j, sum) in sums.iter_mut().enumerate() {
                *sum += x[row * n + column + j];
            }
        }
        y[4 * row..][..4].copy_from_slice(&sums);
    }
    #[kernel]
    fn ranged(x: &[f32], y: &mut [f32]) {
        let first = 4 * global_idx().x;
        for i in first..first + 4 {
            y[i] += x[i];
        }
    }
    for kernel in [spelt_out::kernel(), ranged::kernel(), arrays::kernel(), rows::kernel()] {
        let flow = Flow::of_fast(kernel);
        assert!(wide(&flow, "ld.global.nc") > 0 && wide(&flow, "st.global") > 0, "{}", flow.text);
        assert_eq!(wide(&Flow::of(kernel), "ld.global.nc"), 0);
    }
}

#[test]
fn a_field_of_an_aligned_element_loads_in_wide_parts() {
    #[kernel]
    fn total(x: &[access::Wide<[f32; 8]>], out: &mut [f32]) {
        let access::Wide(parts) = x[global_idx().x];
        out[0] = parts.into_iter().sum();
    }
    assert_eq!(Flow::of(total::kernel()).runs_of("ld.global.nc.v4"), [2]);
}

#[test]
fn neighbouring_threads_run_as_one() {
    #[kernel]
    fn axpy(a: f32, x: &[f32], y: &mut [f32]) {
        let i = global_idx().x;
        if i < y.len() {
            y[i] += a * x[i];
        }
    }
    let flow = Flow::of_coarse(axpy::kernel()).unwrap();
    assert_eq!(["ld.global.nc", "ld.global", "st.global"].map(|access| wide(&flow, access)), [1; 3]);
    assert!(Flow::of_coarse(crate::typical::laplace::kernel()).is_some());
}

#[test]
fn threads_that_meet_or_may_fault_stay_apart() {
    #[kernel]
    fn shuffled(width: usize, x: &[f32], y: &mut [f32]) {
        let i = global_idx().y * width + global_idx().x;
        y[i] = warp::sum(x[i]);
    }
    #[kernel]
    fn gathered(width: usize, at: &[u32], x: &[f32], y: &mut [f32]) {
        let i = global_idx().y * width + global_idx().x;
        y[i] = x[at[i] as usize];
    }
    for kernel in [shuffled::kernel(), gathered::kernel()] {
        assert!(Flow::of_coarse(kernel).is_none(), "{}", kernel.name());
    }
}

#[test]
fn a_loop_along_a_row_loads_sixteen_bytes_at_a_time() {
    #[kernel]
    fn dots(n: usize, a: &[f32], x: &[f32], y: &mut [f32]) {
        let row = global_idx().x;
        y[row] = (0..n).map(|k| a[row * n + k] * x[k]).sum();
    }
    assert!(wide(&Flow::of_fast(dots::kernel()), "ld.global.nc") >= 2);
}
