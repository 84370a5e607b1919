//! Kernels from `#[kernel]` on the mock: their variants, their parameters and their faults.

use crate::child::assert_has;
use crate::mock::{Machine, ask, calls};
use kernel_runtime::prelude::*;

#[kernel]
pub fn scale(a: f32, x: &[f32], y: &mut [f32]) {
    for i in grid_stride(y.len()) {
        y[i] = a * x[i];
    }
}

#[kernel]
pub fn poke(index: usize, out: &mut [u32]) {
    out[index] = 1;
}

pub fn gpu() -> Device {
    Device::gpu(0).unwrap()
}

#[test]
fn fermi_runs_a_plain_kernel_and_names_what_another_needs() {
    const LINE: u32 = line!();
    #[kernel]
    fn neighbours(out: &mut [u32]) {
        out[0] = warp::shuffle_xor(out[1], 1);
    }
    Machine::driver(9000).gpu("Tesla M2090", 20, 16).run(|| {
        let dev = gpu();
        let mut out = dev.zeros(4).unwrap();
        poke::launch(&dev, 1, 0, &mut out).unwrap();
        assert_eq!(ask("target"), "sm_20");
        let place = format!("{}:{}", file!(), LINE + 3);
        let error = neighbours::launch(&dev, 32, &mut out).unwrap_err();
        assert_has(error, &["`neighbours` needs compute capability 3.0", "shuffle", &place, "Tesla M2090"]);
    });
}

#[test]
fn resources_follow_the_grid_and_its_limits() {
    Machine::driver(13000).gpu("GPU", 90, 16).run(|| {
        let resources = |grid| poke::kernel().resources(&gpu(), grid);
        assert_eq!(
            resources(Grid::new(7, 100).shared_bytes(60_000)).unwrap().unwrap().to_string(),
            "64 registers, 0 bytes local (0 spilled), 60000 bytes shared; 3 blocks of 100 threads on each SM, 19% occupancy"
        );
        assert_has(resources(Grid::new(1, 2000)).unwrap_err(), &["2000 threads in a block"]);
        assert_has(resources(Grid::new(0, 32)).unwrap_err(), &["`poke`", "empty grid"]);
    });
}

#[test]
fn a_kernels_questions_and_floor_decide_its_variant() {
    #[kernel(min_sm = 70)]
    fn tiered(out: &mut [u32]) {
        out[0] = if target::at_least(80) { 80 } else { 70 };
    }
    for (sm, driver, expected) in [(61, 13000, None), (75, 10020, Some("sm_70")), (89, 12010, Some("sm_80"))]
    {
        Machine::driver(driver).gpu("GPU", sm, 16).run(|| match tiered::kernel().variant_for(&gpu()) {
            Ok(variant) => assert_eq!(variant.map(|variant| variant.target()), expected),
            Err(error) => {
                assert_eq!(expected, None);
                assert_has(error, &["capability 7.0", "min_sm", file!()]);
            }
        });
    }
}

#[test]
fn each_argument_lands_in_its_ptx_parameter() {
    #[kernel]
    fn many(a: u8, b: i128, c: [u16; 3], none: [u8; 0], d: bool, x: Option<&[u32]>, out: &mut [u32]) {
        out[0] = a as u32 + b as u32 + c[2] as u32 + none.len() as u32 + d as u32 + x.is_some() as u32;
    }
    Machine::h100().run(|| {
        let dev = gpu();
        let mut out = dev.zeros(5).unwrap();
        many::launch(&dev, 1, 0xab, 0xc << 100, [1, 2, 3], [], true, None, &mut out.slice_mut(2..)).unwrap();
        // The mock's first allocation holds the fault records.
        let expected = "[ab, c0000000000000000000000000, 300020001, 1, 0, ffffffffffffffff, 7f0000080108, 3, \
                        7f0000000000]";
        assert_eq!(ask("params"), expected);
    });
}

#[test]
fn a_kernel_that_only_strides_gets_whole_waves() {
    #[kernel]
    fn one_by_one(y: &mut [f32]) {
        #[unroll(1)]
        for i in grid_stride(y.len()) {
            y[i] = 1.0;
        }
    }
    Machine::h100().run(|| {
        let dev = gpu();
        let (x, mut y) = (dev.zeros(1).unwrap(), dev.zeros(1).unwrap());
        for (n, wide, narrow) in [(1 << 20, 132 * 8, 4096), (1 << 28, 1 << 18, 132 * 8 * 32)] {
            scale::launch(&dev, n, 2.0, &x, &mut y).unwrap();
            assert_eq!(ask("shape"), format!("[{wide}, 1, 1] x [256, 1, 1] + 0"));
            one_by_one::launch(&dev, n, &mut y).unwrap();
            assert_eq!(ask("shape"), format!("[{narrow}, 1, 1] x [256, 1, 1] + 0"));
        }
    });
}

#[test]
fn shared_memory_is_opted_into_once_and_only_above_48_kib() {
    #[kernel(N = [1000, 60001])]
    fn tiles<const N: usize>(i: usize, out: &mut [u8]) {
        let (tile, rest) = (shared::<[u8; N]>(), shared_slice::<u8>());
        (tile[i], rest[i]) = (1, 2);
        sync_threads();
        out[0] = tile[out[1] as usize] + rest[out[2] as usize];
    }
    Machine::h100().run(|| {
        let dev = gpu();
        let mut out = dev.zeros(3).unwrap();
        for (bytes, opt_ins) in [(48_128, 0), (48_144, 1), ((227 << 10) - 1024, 1)] {
            tiles::<1000>::launch(&dev, Grid::new(1, 1).shared_bytes(bytes), 0, &mut out).unwrap();
            assert_has(ask("shape"), &[&format!("+ {bytes}")]);
            assert_eq!(calls("cuFuncSetAttribute"), opt_ins);
        }
        tiles::<60001>::launch(&dev, Grid::new(1, 1).shared_bytes(5), 0, &mut out).unwrap();
        assert_has(ask("shape"), &["+ 60048"]);
        assert_eq!(ask("shared-seen"), "Some(60037)");
    });
    Machine::driver(13000).gpu("GeForce GTX 1080", 61, 20).run(|| {
        let error = tiles::<60001>::launch(&gpu(), 1, 0, &mut gpu().zeros(3).unwrap()).unwrap_err();
        assert_has(error, &["60001 bytes of shared memory", "GTX 1080) is 49152"]);
    });
}

#[test]
fn a_buffer_is_freed_only_after_the_launches_that_read_it() {
    Machine::h100().run(|| {
        let dev = gpu();
        let mut y = dev.zeros(8).unwrap();
        scale::launch(&dev, 8, 2.0, &dev.zeros(8).unwrap(), &mut y).unwrap();
        assert_eq!((calls("cuMemFree_v2"), ask("queued").as_str()), (1, "0"));
    });
}

#[test]
fn records_are_reused_and_each_fault_finds_its_owner() {
    Machine::h100().run(|| {
        let handles = [gpu(), gpu()];
        let mut buffers = [(); 3].map(|()| gpu().zeros(1).unwrap());
        let failing = || (0..7000).filter(|launch| launch % 101 == 0);
        for launch in 0..7000 {
            if launch % 101 == 0 {
                ask(&format!("fault {launch}"));
            }
            poke::launch(&handles[launch % 2], 1, 0, &mut buffers[launch % 3]).unwrap();
        }
        let expect = |error: kernel_runtime::Error, launch| {
            assert!(error.to_string().ends_with(&format!("the index is {launch}")), "{launch}: {error}");
        };
        failing().filter(|n| n % 3 == 0).for_each(|n| expect(buffers[0].to_vec().unwrap_err(), n));
        buffers[0].to_vec().unwrap();
        failing().filter(|n| n % 3 != 0).for_each(|n| expect(handles[n % 2].synchronize().unwrap_err(), n));
        assert!(handles.iter().all(|dev| dev.synchronize().is_ok()) && buffers[1].to_vec().is_ok());
    });
}

#[test]
fn a_fault_still_on_the_gpu_is_printed_when_its_last_owner_goes() {
    for handle_first in [false, true] {
        let part = || {
            let (dev, mut out) = (gpu(), gpu().zeros(1).unwrap());
            ask("fault 42");
            poke::launch(&dev, 1, 0, &mut out).unwrap();
            if handle_first {
                drop((dev, out))
            } else {
                drop((out, dev))
            }
            eprintln!("both are gone");
        };
        Machine::h100().run_and_check(part, |stderr| {
            assert_has(stderr, &["never collected: kernel `poke` panicked", "index is 42"]);
            assert!(stderr.ends_with("both are gone\n"), "{stderr}");
        });
    }
    let buffer_outlives_the_process = || {
        let dev = gpu();
        let out = Box::leak(Box::new(dev.zeros(1).unwrap()));
        ask("fault 43");
        poke::launch(&dev, 1, 0, out).unwrap();
    };
    Machine::h100().run_and_check(buffer_outlives_the_process, |stderr| assert_has(stderr, &["index is 43"]));
}
