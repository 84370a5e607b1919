//! cudarc's streams and slices on a real GPU. The tests in `driver` cover the order of the work without one.

use crate::child::{self, assert_has};
use crate::faults::poked;
use crate::{add_to, device, lacks, poke};
use cudarc::driver::CudaContext;
use cudarc::driver::sys::{self, CUgraphInstantiate_flags, CUstreamCaptureMode};
use kernel_runtime::Queue;
use kernel_runtime::cudarc_0_19::{Recoverable, lend, lend_mut, synchronize};
use kernel_runtime::prelude::*;

type Outcome = Result<(), Box<dyn std::error::Error>>;

/// Runs `part` in a process of its own: cudarc waits for whole contexts, which would spoil another test's capture.
fn on_a_gpu(part: impl FnOnce() -> Outcome) {
    let dev = device();
    if !lacks(dev.is_gpu(), &dev, "a GPU") {
        child::run(|_| {}, || part().unwrap(), |stderr| assert_eq!(stderr, ""));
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

                poke::launch(&Recoverable(&stream), 1, 7, 0, &mut sums.slice_mut(..7))?;
                synchronize(&other)?;
                assert_eq!(poked(synchronize(&stream)), 7);
                synchronize(&stream)?;
            }
        }
        Ok(())
    });
}

#[test]
fn contexts_can_come_and_go() {
    on_a_gpu(|| {
        let primary = device().upload(&[7])?;
        for _ in 0..3 {
            let stream = CudaContext::new_non_primary(0, 0)?.default_stream();
            let mut out = stream.alloc_zeros(1)?;
            poke::launch(&stream, 1, 0, 5, &mut out)?;
            assert_eq!((stream.clone_dtoh(&out)?, primary.to_vec()?), (vec![5], vec![7]));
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
        poke::launch(&Recoverable(&stream), 1, 2, 0, &mut sums)?;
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

#[test]
fn after_a_panic_cudarcs_own_read_fails_and_the_message_is_shown() {
    #[kernel]
    fn add_after_a_sync(x: &[u32], y: &mut [u32]) {
        grid::sync();
        grid_stride(y.len()).for_each(|i| y[i] += x[i]);
    }
    const LEN: usize = 1 << 20;
    let dev = device();
    if lacks(dev.is_gpu(), &dev, "a GPU") {
        return;
    }
    for way in ["its stream", "our device", "a cooperative launch", "its graph"] {
        let part = || -> Outcome {
            let context = CudaContext::new(0)?;
            // SAFETY: there is one stream.
            unsafe { context.disable_event_tracking() };
            let stream = context.new_stream()?;
            let (short, mut sums) = (stream.clone_htod(&[1, 1])?, stream.alloc_zeros(LEN)?);
            match way {
                "its stream" => add_to::launch(&stream, LEN, &short, &mut sums)?,
                "our device" => add_to::launch(&dev, LEN, &short, &mut sums)?,
                "a cooperative launch" => add_after_a_sync::launch(&stream, LEN, &short, &mut sums)?,
                _ => {
                    stream.begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_GLOBAL)?;
                    add_to::launch(&stream, LEN, &short, &mut sums)?;
                    let flags = CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
                    stream.end_capture(flags)?.unwrap().launch()?;
                }
            }
            assert!(stream.clone_dtoh(&sums).is_err() && stream.synchronize().is_err(), "{way}");
            assert_has(synchronize(&stream).unwrap_err(), &["panicked at", "the len is 2 but"]);
            Ok(())
        };
        let check =
            |stderr: &str| assert_eq!(stderr.matches("the len is 2 but").count(), 1, "{way}: {stderr}");
        child::run(|_| {}, || part().unwrap(), check);
    }
}

#[test]
fn a_graph_that_cudarc_has_dropped_leaves_no_memory_taken() {
    on_a_gpu(|| {
        let context = CudaContext::new(0)?;
        // SAFETY: there is one stream.
        unsafe { context.disable_event_tracking() };
        let stream = context.new_stream()?;
        let mut out = stream.alloc_zeros(1)?;
        let mut records = std::collections::BTreeSet::new();
        for _ in 0..200 {
            stream.begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL)?;
            poke::launch(&Recoverable(&stream), 1, 0, 1, &mut out)?;
            let flags = CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
            let graph = stream.end_capture(flags)?.unwrap();
            graph.launch()?;
            synchronize(&stream)?;
            // Free memory would show other processes' too, so this looks at the record that the launch was given.
            // SAFETY: the graph has one node, which is a launch of `poke` with its five parameters.
            records.insert(unsafe {
                let (mut node, mut params) = (std::ptr::null_mut(), std::mem::zeroed());
                sys::cuGraphGetNodes(graph.cu_graph(), &mut node, &mut 1).result()?;
                sys::cuGraphKernelNodeGetParams_v2(node, &mut params).result()?;
                params.kernelParams.add(4).read().cast::<u64>().read()
            });
        }
        assert!(records.len() < 100, "{} records for 200 graphs in a row", records.len());
        Ok(())
    });
}
