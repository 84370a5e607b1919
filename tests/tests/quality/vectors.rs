//! Accesses are 16 bytes wide where they can be.

use crate::ptx::Flow;
use kernel_runtime::Kernel;
use kernel_runtime::prelude::*;

#[kernel]
fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
    for i in grid_stride(y.len()) {
        y[i] += a * x[i];
    }
}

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
fn wide(kernel: &'static Kernel, access: &str) -> usize {
    let flow = Flow::of(kernel);
    assert!(!flow.text.contains(".local"), "{}", flow.text);
    let spellings = ["v4.b32", "v4.u32", "v4.f32", "v2.b64", "v2.u64"];
    spellings.iter().flat_map(|ty| flow.runs_of(&format!("{access}.{ty}"))).max().unwrap_or(0)
}

#[test]
fn grid_stride_loops_load_and_store_vectors() {
    for kernel in [saxpy::kernel(), squash::kernel()] {
        assert_eq!([wide(kernel, "ld.global.nc"), wide(kernel, "st.global")], [1, 1], "{}", kernel.name());
        assert!(Flow::of(kernel).has_unchecked_loop("st.global.v"), "{}", kernel.name());
    }
    assert_eq!(wide(saxpy::kernel(), "ld.global"), 1);
}

#[test]
fn a_loop_that_only_reads_has_several_loads_in_flight() {
    assert_eq!(wide(sum::kernel(), "ld.global.nc"), 4);
    assert!(wide(histogram::kernel(), "ld.global.nc") >= 2);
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
