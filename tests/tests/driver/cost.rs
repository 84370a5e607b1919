//! A launch makes no allocation and no needless call of the driver.

use crate::fast::row_sums;
use crate::kernels::{gpu, scale};
use crate::mock::{Machine, ask, calls};
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: the system's allocator does the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the contract is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the contract is the same.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[test]
fn a_launch_allocates_nothing_and_waits_for_nothing() {
    Machine::h100().run(|| {
        let dev = gpu();
        let (x, mut y) = (dev.zeros(8).unwrap(), dev.zeros(8).unwrap());
        scale::kernel().preload(&dev).unwrap();
        row_sums::kernel().preload(&dev).unwrap();
        let mut launch = |times: usize| {
            for _ in 0..times / 2 {
                scale::launch(&dev, 8, 2.0, &x, &mut y).unwrap();
                row_sums::launch(&dev, 2, [2, 4], 0, &x, &mut y).unwrap();
            }
        };
        let before = calls("");
        launch(1000);
        // Each looks at the current context, and launches.
        assert_eq!((calls("") - before, ask("queued").as_str()), (2000, "1000"));
        let before = ALLOCATIONS.get();
        launch(10_000);
        assert_eq!(ALLOCATIONS.get(), before);
    });
}

#[test]
fn nor_does_one_on_any_stream_or_a_replay() {
    Machine::h100().run(|| {
        let (dev, theirs) = (gpu(), cudarc::driver::CudaContext::new(0).unwrap().new_stream().unwrap());
        let (ours, mut z) = (dev.stream().unwrap(), theirs.alloc_zeros(8).unwrap());
        let (x, mut y) = (dev.zeros(8).unwrap(), dev.zeros(8).unwrap());
        let graph = dev.capture(|stream| scale::launch(stream, 8, 2.0, &x, &mut y)).unwrap();
        let mut round = || {
            scale::launch(&ours, 8, 2.0, &x, &mut y)?;
            scale::launch(&theirs, 8, 2.0, &y, &mut z)?;
            graph.replay(&dev)
        };
        round().unwrap();
        let before = ALLOCATIONS.get();
        (0..5000).for_each(|_| round().unwrap());
        assert_eq!(ALLOCATIONS.get(), before);
    });
}
