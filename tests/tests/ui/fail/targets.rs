//! Targets that do not exist, or are not known when the kernel is built.

use kernel_runtime::prelude::*;

#[kernel(min_sm = 81)] //~ sm_81
fn unknown_floor() {}

#[kernel]
fn unknown_target(out: &mut [bool]) {
    out[0] = target::exactly(81); //~ sm_81
}

#[kernel]
fn chosen_at_run_time(sm: u32, out: &mut [bool]) {
    out[0] = target::at_least(sm); //~ must be a constant
}

#[kernel(min_sm = 100)]
fn too_new_for_its_instruction() {
    unsafe { ptx!("wgmma.fence.sync.aligned;", requires(sm_90a, ptx = 8.0)) }; //~ no target has both
}

fn main() {}
