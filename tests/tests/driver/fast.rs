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
fn a_verdict_lasts_only_while_the_grid_and_the_arguments_do() {
    #[kernel]
    fn fold(_nothing: [u8; 0], width: usize, x: &[f32], y: &mut [f32]) {
        let i = global_idx().x;
        y[i] = (0..width).map(|col| x[col]).sum::<f32>() * y[i / 3] * y[i % 7];
    }
    Machine::h100().run(|| {
        let dev = gpu();
        let (x, mut y) = (dev.zeros(3).unwrap(), dev.zeros(64).unwrap());
        assert!(fold::kernel().variant_for(&dev).unwrap().unwrap().fast_ptx().is_some());
        let fits = (2, 3, 3);
        for (blocks, width, len) in
            [fits, fits, (3, 3, 3), fits, (2, 4, 3), (1, 4, 3), (1, 3, 3), fits, (2, 3, 2)]
        {
            fold::launch(&dev, Grid::new(blocks, 32), [], width, &x.slice(..len), &mut y).unwrap();
            let may_fault = blocks * 32 > 64 || width > len;
            assert_eq!(ask("can-fault"), may_fault.to_string(), "{blocks} {width} {len}");
            assert_eq!(ask("shape"), format!("[{blocks}, 1, 1] x [32, 1, 1] + 0"));
        }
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

#[test]
fn a_large_launch_on_aligned_slices_runs_four_threads_as_one() {
    #[kernel]
    fn double(x: &[f32], y: &mut [f32]) {
        let i = global_idx().x;
        if i < y.len() {
            y[i] = 2.0 * x[i];
        }
    }
    let shape = |blocks: usize, threads: usize, offset: usize| {
        let (dev, len) = (gpu(), blocks * threads);
        let (x, mut y) = (dev.zeros(offset + len).unwrap(), dev.zeros(len).unwrap());
        double::launch(&dev, Grid::new(blocks, threads), &x.slice(offset..), &mut y).unwrap();
        ask("shape")
    };
    Machine::h100().run(|| {
        assert_eq!(shape(8192, 256, 0), "[2048, 1, 1] x [64, 4, 1] + 0");
        assert_eq!(shape(8192, 256, 1), "[8192, 1, 1] x [256, 1, 1] + 0");
        assert_eq!(shape(8192, 255, 0), "[8192, 1, 1] x [255, 1, 1] + 0");
        assert_eq!(shape(64, 256, 0), "[64, 1, 1] x [256, 1, 1] + 0");
    });
    Machine::h100()
        .env("KERNEL_MODULE", "coarse")
        .run(|| assert_eq!(shape(6, 256, 0), "[2, 1, 1] x [64, 3, 1] + 0"));
}
