//! Typical kernels run without checks and in 32 bits when their buffers fit, and still fault when those do not.

use crate::ptx::Flow;
use crate::typical::*;
use kernel_runtime::prelude::*;
use kernel_runtime::{Kernel, Result};
use kernel_tests::{device, fault, optimized};
use std::process::Command;

type Data = Buffer<f32>;

struct Case {
    kernel: fn() -> &'static Kernel,
    /// The least that the launch needs of the first input and of the output. The second input is ample.
    lens: [usize; 2],
    launch: fn(&Device, &Data, &Data, &mut Data) -> Result<()>,
}

macro_rules! cases {
    ($($name:ident $lens:expr, |$dev:ident, $a:ident, $b:ident, $out:ident| ($($arg:expr),*);)*) => {
        [$(Case { kernel: $name::kernel, lens: $lens, launch: |$dev, $a, $b, $out| $name::launch($dev, $($arg),*) }),*]
    };
}

const CASES: [Case; 12] = cases! {
    laplace [37 * 9 - 1, 37 * 8 - 1], |dev, x, _b, y| ([37, 9], 37, 9, x, y);
    diffuse [105, 105], |dev, x, _b, y| (105, Extent { x: 7, y: 5, z: 3 }, x, y);
    flat [77, 77], |dev, x, _b, y| (77, 11, 7, x, y);
    softmax [3 * 300, 3 * 300], |dev, x, _b, y| (3 * 256, 300, x, y);
    blocked [64 * 32, 64 * 64], |dev, a, b, c| (256, 64, 64, 32, a, b, c);
    convolve [35 * 6, 35 * 6], |dev, x, w, y| ([35, 6], 35, 6, 2, w, x, y);
    pooled [5 * 20, 5], |dev, x, w, y| (5, 20, x, w, y);
    filter [32, 40], |dev, x, w, y| (5, &w.slice(..3), x, y);
    tree_sum [333, 3], |dev, x, _b, y| (Grid::new(3, 64).shared_bytes(256), 333, x, y);
    transpose [45 * 33, 45 * 33], |dev, x, _b, y| ([64, 16], 45, 33, x, y);
    affine [7 * 50, 7], |dev, a, x, y| (7 * 32, 50, a, x, None, y);
    embed [4 * 9, 27], |dev, table, _b, y| (27, 9, &dev.upload(&[3, 0, 2])?, table, y);
};

impl Case {
    fn run(&self, dev: &Device, input: usize) -> Result<Data> {
        let data = |len: usize| dev.upload(&(0..len).map(|at| (at * 5 % 11) as f32).collect::<Vec<_>>());
        let mut out = dev.zeros(self.lens[1])?;
        (self.launch)(dev, &data(input)?, &data(4096)?, &mut out)?;
        Ok(out)
    }

    fn name(&self) -> &'static str {
        (self.kernel)().name()
    }

    fn ptx(&self) -> &'static str {
        (self.kernel)().variants().last().unwrap().fast_ptx().unwrap()
    }
}

#[test]
fn the_guard_accepts_buffers_that_just_fit() -> Result<()> {
    for case in CASES {
        let expected = case.run(&Device::cpu(), case.lens[0])?.to_vec()?;
        assert_eq!(case.run(&optimized::device(), case.lens[0])?.to_vec()?, expected, "{}", case.name());
        assert!(optimized::was_fast(), "{}", case.name());
        let found = case.run(&device(), case.lens[0])?.to_vec()?;
        let is_close = |(a, b): (&f32, &f32)| (a - b).abs() <= 1e-5 * b.abs();
        assert!(found.iter().zip(&expected).all(is_close), "{}", case.name());
    }
    Ok(())
}

#[test]
fn one_element_less_is_a_fault_with_its_line_and_length() -> Result<()> {
    for dev in [optimized::device(), device()] {
        for case in CASES {
            let (len, _out) = (case.lens[0] - 1, case.run(&dev, case.lens[0] - 1)?);
            let text = fault(&dev);
            assert!(text.contains("typical.rs:"), "{}: {text}", case.name());
            // The slice that `pooled` finds too short is a row.
            assert!(text.contains(&format!(" {len}")) || case.name() == "pooled", "{}: {text}", case.name());
        }
    }
    Ok(())
}

#[test]
fn only_an_index_from_memory_keeps_its_check_and_nothing_divides_in_64_bits() {
    for case in CASES {
        let ptx = case.ptx();
        assert_eq!(ptx.contains("atom.global.cas"), case.name() == "embed", "{ptx}");
        assert!(!ptx.contains("div.u64") && !ptx.contains("rem.u64"), "{ptx}");
    }
}

#[test]
fn a_stencil_issues_its_loads_together_at_offsets_from_one_address() {
    let flow = Flow::of_fast(laplace::kernel());
    assert_eq!(flow.runs_of("ld.global.nc"), [5], "{}", flow.text);
    assert!(flow.text.contains("+4]") && flow.text.contains("+-4]"), "{}", flow.text);
}

/// With the last assembler in `KERNEL_TEST_PTXAS`. 32 registers let a GPU hold all the threads it can.
#[test]
fn nothing_spills_and_few_registers_suffice() {
    let (paths, folder) =
        (std::env::var_os("KERNEL_TEST_PTXAS").unwrap_or_default(), tempfile::tempdir().unwrap());
    let Some(ptxas) = std::env::split_paths(&paths).filter(|path| path.is_file()).last() else {
        return kernel_tests::skip("`KERNEL_TEST_PTXAS` names no assembler");
    };
    for case in CASES {
        std::fs::write(folder.path().join("k.ptx"), case.ptx()).unwrap();
        let output = Command::new(&ptxas).current_dir(&folder).args(["-v", "-arch=sm_90", "k.ptx"]).output();
        let log = String::from_utf8(output.unwrap().stderr).unwrap();
        assert!(log.contains(" 0 bytes stack frame, 0 bytes spill stores"), "{}: {log}", case.name());
        let used = log.split_once("Used ").and_then(|(_, rest)| rest.split(' ').next()?.parse::<u32>().ok());
        let most = if ["blocked", "filter", "pooled"].contains(&case.name()) { 64 } else { 32 };
        assert!(used.is_some_and(|used| used <= most), "{}: {log}", case.name());
    }
}

#[test]
fn the_products_of_a_tile_are_spelt_out() {
    assert!(Flow::of_fast(blocked::kernel()).runs_of("fma.rn.f32").contains(&256));
}

#[test]
fn a_thread_fills_its_part_of_a_tile_without_a_loop() {
    let flow = Flow::of_fast(transpose::kernel());
    assert!(
        flow.text.matches("ld.global").count() == 4 && !flow.has_unchecked_loop("ld.global"),
        "{}",
        flow.text
    );
}

#[test]
fn a_loop_with_a_continue_loses_its_checks() {
    #[kernel(fma)]
    fn positive_part(n: i32, x: &[f32], y: &mut [f32]) {
        let mut sum = 1.0;
        for i in (0..n).step_by(2) {
            let value = x[i as usize];
            if value < 0.0 {
                continue;
            }
            sum += sum * value;
        }
        y[0] = sum;
    }
    assert!(Flow::of(positive_part::kernel()).has_unchecked_loop("fma.rn.f32"));
    assert!(!Flow::of_fast(positive_part::kernel()).text.contains("atom.global.cas"));
}

/// The grid is larger than the data, and only `nth` keeps the spare threads out.
#[test]
fn a_test_inside_an_iterator_counts_for_the_guard() -> Result<()> {
    #[kernel]
    fn norms(width: usize, x: &[f32], y: &mut [f32]) {
        let i = global_idx().x;
        let Some(row) = x.chunks_exact(width).nth(i) else { return };
        y[i] = (0..width).map(|k| row[k] * x[k]).sum();
    }
    let dev = optimized::device();
    let mut y = dev.zeros(3)?;
    norms::launch(&dev, 3, 2, &dev.upload(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0])?, &mut y)?;
    assert!(y.to_vec()? == [5.0, 11.0, 17.0] && optimized::was_fast());
    Ok(())
}

#[test]
fn a_long_loop_with_constant_bounds_counts_in_32_bits_without_a_guard() {
    #[kernel(block = 256)]
    fn spin(out: &mut [f32]) {
        let tile = shared::<[f32; 256]>();
        tile[thread_idx().x] = thread_idx().x as f32;
        sync_threads();
        let mut value = 0.0;
        #[unroll(2)]
        for entry in tile.iter() {
            value = (value + entry).sqrt();
        }
        out[0] = value;
    }
    let (variant, text) = (spin::kernel().variants()[0], Flow::of(spin::kernel()).text);
    let counts = |bits: &str| {
        text.lines().any(|line| line.starts_with("\tsetp.") && line.contains(bits) && !line.ends_with(" 0;"))
    };
    assert!(variant.fast_ptx().is_none() && counts("32 ") && !counts("64 "), "{text}");
}

#[test]
fn a_binary_search_is_known_to_end_and_runs_in_32_bits() {
    #[kernel]
    fn by_hand(n: usize, table: &[f32], keys: &[f32], places: &mut [u32]) {
        let i = global_idx().x;
        let (key, mut low, mut high) = (keys[i], 0, n);
        while low < high {
            let middle = (low + high) / 2;
            if table[middle] < key { low = middle + 1 } else { high = middle }
        }
        places[i] = low as u32;
    }
    #[kernel]
    fn from_core(table: &[u32], places: &mut [usize]) {
        places[0] = table.partition_point(|&entry| entry < 7);
    }
    let text = Flow::of_fast(by_hand::kernel()).text;
    assert!(text.contains("shr.u32") && !text.contains("shr.u64") && !text.contains("volatile"), "{text}");
    // A loop that is watched for a panic has a variant of its own.
    assert!(from_core::kernel().variants().iter().all(|variant| variant.target() != "sm_70"));
}

#[test]
fn the_indices_of_several_gathers_load_together() {
    #[kernel]
    fn cross(n: usize, up: &[u32], down: &[u32], left: &[u32], x: &[f32], y: &mut [f32]) {
        let (row, col) = (global_idx().x / n, global_idx().x % n);
        y[row * n + col] = x[up[row] as usize] + x[down[row] as usize] + x[left[col] as usize];
    }
    let flow = Flow::of_fast(cross::kernel());
    assert_eq!(flow.runs_of("ld.global.nc"), [3, 3], "{}", flow.text);
}
