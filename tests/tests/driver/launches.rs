//! What reaches the driver when a program launches kernels and moves data.

use crate::child::assert_has;
use crate::fake::{kernel, launch, plain};
use crate::mock::{Machine, ask, calls};
use kernel_runtime::{Device, Error, Grid};
use std::sync::Barrier;
use std::time::Duration;

#[test]
fn threads_that_launch_together_cause_one_jit() {
    Machine::h100().run(|| {
        let (kernel, start) = (plain(), Barrier::new(16));
        std::thread::scope(|scope| {
            for _ in 0..16 {
                scope.spawn(|| {
                    start.wait();
                    launch(&Device::best().unwrap(), kernel, 1).unwrap();
                });
            }
        });
        let counts =
            ["cuInit", "cuDevicePrimaryCtxRetain", "cuModuleLoadDataEx", "cuLaunchKernel"].map(calls);
        assert_eq!(counts, [1, 1, 1, 16]);
    });
}

#[test]
fn a_kernel_for_fermi_gets_a_newer_gpus_grid() {
    Machine::h100().run(|| {
        launch(&Device::gpu(0).unwrap(), plain(), 1 << 30).unwrap();
        assert_eq!(ask("shape"), "[4194304, 1, 1] x [256, 1, 1] + 0");
    });
}

#[test]
fn a_kernels_own_limits_count() {
    Machine::h100().run(|| {
        let (dev, heavy) = (Device::gpu(0).unwrap(), kernel(&["sm_80 7.0 threads 192"]));
        launch(&dev, heavy, 1000).unwrap();
        assert_eq!(ask("shape"), "[8, 1, 1] x [128, 1, 1] + 0");
        launch(&dev, heavy, Grid::new(1, 192)).unwrap();
        assert_eq!(calls("cuModuleLoadDataEx"), 1);
        for threads in [193, 1024, 192] {
            launch(&dev, heavy, Grid::new(1, threads)).unwrap();
        }
        assert_eq!(calls("cuModuleLoadDataEx"), 2, "once more, in fewer registers");
        assert_has(launch(&dev, heavy, Grid::new(1, 1025)).unwrap_err(), &["1025 threads", "is 1024"]);
        let error = launch(&dev, kernel(&["sm_80 7.0 local 600000"]), 1).unwrap_err();
        assert_has(error, &["600000 bytes of local memory", "is 524288"]);
    });
}

#[test]
fn local_arrays_that_do_not_fit_are_blamed_on_their_kernel() {
    Machine::h100().run(|| {
        let dev = Device::gpu(0).unwrap();
        let error = launch(&dev, kernel(&["sm_80 7.0 local 400000"]), 1).unwrap_err();
        assert_has(&error, &["kernel `fake`", "local arrays take 400000 bytes", "all 270336 threads"]);
        assert!(matches!(error, Error::OutOfMemory(error) if error.requested() == 400_000 * 270_336));
        // These fit once the pool has given way.
        drop(dev.stream().unwrap().zeros::<u8>(40 << 20).unwrap());
        launch(&dev, kernel(&["sm_80 7.0 local 200"]), 1).unwrap();
    });
}

#[test]
fn the_driver_gets_whole_words_of_shared_memory_and_the_kernel_its_own_size() {
    use kernel_runtime::prelude::*;

    #[kernel]
    fn size(out: &mut [usize]) {
        out[0] = shared_slice::<u8>().len();
    }
    Machine::h100().run(|| {
        let dev = Device::gpu(0).unwrap();
        let mut out = dev.zeros(1).unwrap();
        for (wanted, asked) in [(0, 0), (1, 16), (16, 16), (100, 112), ((227 << 10) - 1, 227 << 10)] {
            size::launch(&dev, Grid::new(1, 1).shared_bytes(wanted), &mut out).unwrap();
            assert_eq!(ask("shape"), format!("[1, 1, 1] x [1, 1, 1] + {asked}"));
            assert_eq!(ask("shared-seen"), format!("Some({wanted})"));
        }
    });
}

#[test]
fn a_small_tensor_map_loses_the_bit_that_older_drivers_set_wrongly() {
    use kernel_runtime::tensor::TensorMap;

    for (version, rows, eleventh_byte) in [(13000, 511, 0xdf), (13000, 513, 0xff), (16000, 511, 0xff)] {
        Machine::driver(version).gpu("B200", 100, 148).run(|| {
            let data = Device::gpu(0).unwrap().zeros::<f32>(64 * 513).unwrap();
            let descriptor = TensorMap::<f32, 8>::with_stride(&data, rows, 32, 64).unwrap().__descriptor();
            let mut wanted = [0xff; 128];
            wanted[10] = eleventh_byte;
            // SAFETY: a descriptor is 128 bytes.
            assert_eq!(unsafe { std::mem::transmute_copy::<_, [u8; 128]>(&descriptor) }, wanted);
        });
    }
}

#[test]
fn another_librarys_context_stays_current() {
    Machine::h100().run(|| {
        ask("set-context 12345");
        let dev = Device::gpu(0).unwrap();
        let buffer = dev.upload(&[1]).unwrap();
        dev.time(|| launch(&dev, plain(), 1)).unwrap();
        drop((buffer, dev));
        assert_eq!(ask("context"), "12345");
    });
}

#[test]
fn time_is_the_gpus_own() {
    Machine::h100().run(|| {
        let (dev, kernel) = (Device::gpu(0).unwrap(), plain());
        launch(&dev, kernel, 1).unwrap();
        assert_eq!(
            dev.time(|| (0..500).try_for_each(|_| launch(&dev, kernel, 1))).unwrap(),
            Duration::from_millis(500)
        );
        assert!(dev.time(|| launch(&dev, kernel, Grid::new(1, 2000))).is_err());
        assert_eq!((calls("cuEventCreate"), calls("cuEventDestroy_v2")), (3, 3));
    });
}

#[test]
fn copies_stay_within_their_buffers() {
    #[derive(Clone, Copy, Debug, PartialEq)]
    #[repr(C, align(1024))]
    struct Page([u8; 1024]);
    // SAFETY: it is only bytes.
    unsafe impl kernel_runtime::Plain for Page {}

    Machine::h100().run(|| {
        let dev = Device::gpu(0).unwrap();
        let free = dev.free_memory().unwrap();
        {
            let mut buffer = dev.zeros::<[u8; 3]>(9).unwrap();
            buffer.slice_mut(1..8).fill([1, 2, 3]).unwrap();
            buffer.slice_mut(2..4).fill_zero().unwrap();
            let (mut low, high) = buffer.split_at_mut(7);
            low.slice_mut(5..).copy_from(&high).unwrap();
            let firsts: Vec<_> = buffer.to_vec().unwrap().iter().map(|value| value[0]).collect();
            assert_eq!(firsts, [0, 1, 0, 0, 1, 1, 0, 1, 0]);
            assert_eq!(dev.upload::<u8>(&[]).unwrap().to_vec().unwrap(), []);
            let pages = [1, 2, 3].map(|byte| dev.upload(&[Page([byte; 1024])]).unwrap());
            assert_eq!(pages[2].to_vec().unwrap(), [Page([3; 1024])]);
        }
        assert_eq!(dev.free_memory().unwrap(), free);
    });
}

#[test]
fn exhausted_memory_is_refused_with_what_is_free() {
    Machine::h100().run(|| {
        let dev = Device::gpu(0).unwrap();
        let free = dev.free_memory().unwrap();
        let error = dev.zeros::<u8>(free + 1).unwrap_err();
        assert_has(&error, &[&format!("{} bytes on GPU 0 (H100), which has {free} bytes free", free + 1)]);
        assert!(matches!(error, Error::OutOfMemory(e) if (e.requested(), e.limit()) == (free as u64 + 1, free as u64)));
        assert_eq!(dev.zeros::<u8>(2).unwrap().to_vec().unwrap(), [0, 0]);
    });
}

#[test]
fn a_kernel_that_syncs_its_grid_gets_a_cooperative_launch_that_fits() {
    use kernel_runtime::prelude::*;

    #[kernel]
    fn twice(x: &mut [u32]) {
        grid_stride(x.len()).for_each(|i| x[i] += 1);
        grid::sync();
    }
    Machine::h100().run(|| {
        let dev = Device::gpu(0).unwrap();
        let mut x = dev.zeros(1).unwrap();
        twice::launch(&dev, 1 << 30, &mut x).unwrap();
        assert_eq!(ask("shape"), "[1056, 1, 1] x [256, 1, 1] + 0");
        let error = twice::launch(&dev, Grid::new(265, 64).shared_bytes(100 << 10), &mut x).unwrap_err();
        assert_has(error, &["265 blocks that must run at once", "is 264"]);
        assert_eq!((calls("cuLaunchCooperativeKernel"), calls("cuLaunchKernel")), (1, 0));
    });
}
