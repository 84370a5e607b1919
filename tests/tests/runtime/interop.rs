//! cudarc's streams and slices on a real GPU. The tests in `driver` cover the order of the work without one.

use crate::faults::poked;
use crate::{add_to, device, lacks, poke};
use cudarc::driver::CudaContext;
use cudarc::driver::sys::{CUgraphInstantiate_flags, CUstreamCaptureMode};
use kernel_runtime::Queue;
use kernel_runtime::cudarc_0_19::{lend, lend_mut, synchronize};

type Outcome = Result<(), Box<dyn std::error::Error>>;

/// Runs `part` in a process of its own: cudarc waits for whole contexts, which would spoil another test's capture.
fn on_a_gpu(part: impl FnOnce() -> Outcome) {
    let dev = device();
    if !lacks(dev.is_gpu(), &dev, "a GPU") {
        crate::child::run(|_| {}, || part().unwrap(), |stderr| assert_eq!(stderr, ""));
    }
}

#[test]
fn kernels_run_on_every_kind_of_stream_and_context() {
    const LEN: usize = 1 << 22;
    on_a_gpu(|| {
        for context in [CudaContext::new(0)?, CudaContext::new_non_primary(0, 0)?] {
            let other = context.new_stream()?;
            for stream in [context.default_stream(), context.per_thread_stream(), context.new_stream()?] {
                let ours = stream.device().stream()?;
                let (ones, mut sums, mut buffer) =
                    (stream.clone_htod(&vec![1; LEN])?, stream.alloc_zeros(LEN)?, ours.zeros(LEN)?);
                for _ in 0..50 {
                    add_to::launch(&stream, LEN, &ones, &mut sums)?;
                    add_to::launch(&other, LEN, &ones.slice(1..), &mut sums.slice_mut(1..))?;
                }
                add_to::launch(&ours, LEN, &sums, &mut buffer)?;
                add_to::launch(&stream, LEN, &ones, &mut buffer)?;
                add_to::launch(&stream, 1, &stream.null()?, &mut stream.null()?)?;
                lend_mut(&other, &mut buffer.slice_mut(1..2), |mut view| other.memset_zeros(&mut view))??;
                assert_eq!(lend(&stream, &buffer.slice(..3), |view| other.clone_dtoh(&view))??, [51, 0, 101]);
                assert_eq!(stream.clone_dtoh(&sums.slice(LEN - 1..))?, [100]);

                poke::launch(&stream, 1, 7, 0, &mut sums.slice_mut(..7))?;
                synchronize(&other)?;
                assert_eq!(poked(synchronize(&stream)), 7);
                synchronize(&stream)?;
            }
        }
        Ok(())
    });
}

#[test]
fn cudarcs_graphs_hold_launches_even_a_first() {
    on_a_gpu(|| {
        let context = CudaContext::new(0)?;
        // SAFETY: there is one stream.
        unsafe { context.disable_event_tracking() };
        let stream = context.new_stream()?;
        let (ones, mut sums) = (stream.clone_htod(&[1, 1])?, stream.alloc_zeros(2)?);
        stream.begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_GLOBAL)?;
        add_to::launch(&stream, 2, &ones, &mut sums)?;
        poke::launch(&stream, 1, 2, 0, &mut sums)?;
        let graph =
            stream.end_capture(CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH)?;
        for round in 1..4 {
            synchronize(&stream)?;
            graph.as_ref().unwrap().launch()?;
            assert_eq!(poked(synchronize(&stream)), 2);
            assert_eq!(stream.clone_dtoh(&sums)?, [round; 2]);
        }
        Ok(())
    });
}
