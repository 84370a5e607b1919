//! Which of a kernel's two modules a launch runs, and when each is compiled.

use crate::child::assert_has;
use crate::kernels::gpu;
use crate::mock::{Machine, ask, calls, logged};
use kernel_runtime::prelude::*;

#[kernel]
pub fn row_sums(shape: [u32; 2], first: i32, x: &[f32], y: &mut [f32]) {
    let row = global_idx().x as u32;
    if row < shape[0] {
        y[row as usize] = (0..shape[1]).map(|col| x[((row * shape[1] + col) as i32 + first) as usize]).sum();
    }
}

/// Whether the launch ran a module with checks.
fn is_checked(shape: [u32; 2], first: i32, lens: [usize; 2]) -> bool {
    let dev = gpu();
    row_sums::launch(&dev, 5, shape, first, &dev.zeros(lens[0]).unwrap(), &mut dev.zeros(lens[1]).unwrap())
        .unwrap();
    ask("can-fault") == "true"
}

#[test]
fn the_general_module_is_compiled_only_for_a_launch_that_needs_it() {
    Machine::h100().run(|| {
        assert!(!is_checked([5, 7], 0, [35, 5]) && !is_checked([5, 7], 2, [37, 9]));
        assert_eq!(calls("cuModuleLoadDataEx"), 1);
        for (shape, first, lens) in
            [([5, 7], 0, [34, 5]), ([5, 7], 0, [35, 4]), ([5, 7], -1, [35, 5]), ([5, 1 << 31], 0, [35, 5])]
        {
            assert!(is_checked(shape, first, lens), "{shape:?} {first} {lens:?}");
        }
        assert!(!is_checked([5, 7], 0, [35, 5]));
        assert_eq!(
            (calls("cuModuleLoadDataEx"), logged().matches("runs the general module").count()),
            (2, 1)
        );
    });
}

#[test]
fn preloading_compiles_both() {
    Machine::h100().run(|| {
        row_sums::kernel().preload(&gpu()).unwrap();
        assert_eq!(calls("cuModuleLoadDataEx"), 2);
        assert!(!is_checked([5, 7], 0, [35, 5]) && is_checked([5, 7], 0, [3, 5]));
        assert_eq!(calls("cuModuleLoadDataEx"), 2);
    });
}

#[test]
fn the_general_module_can_be_forced() {
    Machine::h100().env("KERNEL_MODULE", "general").run(|| assert!(is_checked([5, 7], 0, [35, 5])));
    Machine::h100().env("KERNEL_MODULE", "fast").run(|| {
        assert_has(
            row_sums::kernel().preload(&gpu()).unwrap_err(),
            &["`KERNEL_MODULE` is `fast`", "`general`"],
        );
    });
}
