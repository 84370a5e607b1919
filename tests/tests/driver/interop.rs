//! cudarc and NCCL on the mock: which of their work waits for ours and ours for theirs, and whose faults are whose.

use crate::child::assert_has;
use crate::kernels::{gpu, poke};
use crate::mock::{Machine, ask, calls};
use crate::streams::{buffers, copy};
use cudarc::driver::CudaContext;
use cudarc::driver::sys::{CUgraphInstantiate_flags, CUstreamCaptureMode};
use kernel_runtime::cudarc_0_19::{lend, lend_mut, synchronize};
use kernel_runtime::nccl::{Communicator, Id, Reduce};
use kernel_runtime::prelude::*;
use kernel_runtime::{Error, Queue};
use std::sync::Arc;

type Outcome = Result<(), Box<dyn std::error::Error>>;

/// On it, `poke` panics at any index but 0.
fn machine() -> Machine {
    Machine::h100().command("fault-by-argument")
}

fn on(machine: Machine, part: impl FnOnce(Arc<CudaContext>) -> Outcome) {
    machine.run(|| part(CudaContext::new(0).unwrap()).unwrap());
}

#[test]
fn launches_keep_cudarcs_events_and_our_order() {
    for machine in [Machine::h100(), Machine::h100().lacking("cuStreamIsCapturing")] {
        on(machine, |context| {
            let (a, b, dev) = (context.new_stream()?, context.new_stream()?, gpu());
            let (x, mut y, mut z) = (a.alloc_zeros(4)?, a.alloc_zeros(4)?, a.alloc_zeros(4)?);
            let (ours, [mut buffer]) = (dev.stream()?, buffers(&dev));
            let ran = || b.synchronize().map(|()| ask("ran"));
            copy(&a, 1, &x, &mut y)?;
            copy(&b, 2, &x.slice(1..), &mut z.slice_mut(2..))?;
            assert_eq!(ran()?, "[2]", "two reads");
            assert_has(ask("params"), &[", 3, ", ", 2, "]);
            b.memcpy_dtod(&y, &mut z)?;
            assert_eq!(ran()?, "[1]", "cudarc's read after our write");
            copy(&a, 3, &y, &mut z)?;
            copy(&b, 4, &x, &mut y)?;
            assert_eq!(ran()?, "[3, 4]", "a write after a read");
            copy(&ours, 5, &x, &mut buffer)?;
            copy(&b, 6, &buffer, &mut y)?;
            assert_eq!(ran()?, "[5, 6]", "their slice on our stream, and our buffer on theirs");
            copy(&context.per_thread_stream(), 7, &y, &mut buffer)?;
            copy(&context.default_stream(), 8, &buffer, &mut z)?;
            drop(buffer);
            assert_eq!(ask("ran"), "[7, 8]");
            Ok(())
        });
    }
}

#[test]
fn a_lent_buffer_takes_its_turn_on_any_stream() {
    on(Machine::h100(), |context| {
        let (a, b, dev) = (context.new_stream()?, context.new_stream()?, gpu());
        let (ours, mut host, mut buffer) = (dev.stream()?, dev.pinned::<u32>(2)?, dev.zeros(2)?);
        let (mut theirs, nines) = (a.alloc_zeros(2)?, a.clone_htod(&[9, 9])?);
        host.write()?.fill(7);
        ours.copy_to_device(&host, &mut buffer)?;
        lend(&a, &buffer, |view| b.memcpy_dtod(&view, &mut theirs))??;
        lend_mut(&a, &mut buffer.slice_mut(1..), |mut view| b.memcpy_dtod(&nines.slice(..1), &mut view))??;
        assert_eq!(buffer.to_vec()?, [7, 9]);
        dev.capture(|stream| stream.fill_zero(&mut buffer))?.replay(&b)?;
        assert_eq!(buffer.to_vec()?, [0, 0]);
        let values = b.clone_dtoh(&theirs)?;
        b.synchronize()?;
        assert_eq!(values, [7, 7]);

        let panicked = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            lend_mut(&a, &mut buffer, |mut view| {
                a.memcpy_dtod(&nines, &mut view).unwrap();
                std::panic::resume_unwind(Box::new(()))
            })
        }));
        assert!(panicked.is_err());
        assert_eq!(buffer.to_vec()?, [9, 9]);
        Ok(())
    });
}

#[test]
fn a_fault_comes_back_from_its_own_stream_or_is_printed() {
    let part = || {
        let context = CudaContext::new(0).unwrap();
        let (a, b) = (context.new_stream().unwrap(), context.new_stream().unwrap());
        let mut out = a.alloc_zeros(1).unwrap();
        poke::launch(&a, 1, 41, &mut out).unwrap();
        synchronize(&b).and(gpu().synchronize()).unwrap();
        assert_has(synchronize(&a).unwrap_err(), &["index is 41"]);
        synchronize(&a).unwrap();
        poke::launch(&b, 1, 42, &mut out).unwrap();
        context.synchronize().unwrap();
    };
    machine().run_and_check(part, |stderr| assert_has(stderr, &["never collected", "index is 42"]));
}

#[test]
fn a_launch_in_cudarcs_graph_keeps_its_own_fault_record() {
    on(machine(), |context| {
        // SAFETY: there is one stream.
        unsafe { context.disable_event_tracking() };
        let stream = context.new_stream()?;
        let (mut out, mut buffer) = (stream.alloc_zeros(1)?, gpu().zeros(1)?);
        stream.begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_GLOBAL)?;
        poke::launch(&stream, 1, 5, &mut out)?;
        assert_has(poke::launch(&stream, 1, 0, &mut buffer).unwrap_err(), &["cudarc is capturing"]);
        let graph =
            stream.end_capture(CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH)?;
        for _ in 0..2 {
            synchronize(&stream)?;
            graph.as_ref().unwrap().launch()?;
            poke::launch(&stream, 1, 0, &mut buffer)?;
            buffer.to_vec()?;
            assert_has(synchronize(&stream).unwrap_err(), &["index is 5"]);
        }
        Ok(())
    });
}

#[test]
fn another_context_is_another_device() {
    on(Machine::h100(), |primary| {
        let (first, other) = (primary.default_stream(), CudaContext::new_non_primary(0, 0)?.default_stream());
        let (mut here, mut there) = (first.alloc_zeros(1)?, other.alloc_zeros(1)?);
        poke::launch(&first, 1, 0, &mut here)?;
        poke::launch(&other, 1, 0, &mut there)?;
        poke::launch(&other, 1, 0, &mut other.device().zeros(1)?)?;
        assert_eq!(calls("cuModuleLoadDataEx"), 2);
        for (result, words) in [
            (poke::launch(&other, 1, 0, &mut here), "another device or context"),
            (poke::launch(&Device::cpu(), 1, 0, &mut here), "another device or context"),
            (poke::launch(&other, 1, 0, &mut gpu().zeros(1)?), "on GPU 0 (H100, context 1)"),
            (lend(&other, &gpu().zeros::<u8>(1)?, |_| ()), "`stream.device()`"),
            (gpu().capture(|stream| poke::launch(stream, 1, 0, &mut here)).map(drop), "cannot keep alive"),
            (gpu().zeros(1)?.copy_from(&here), "only be passed to a launch"),
        ] {
            assert!(matches!(&result, Err(Error::Invalid(_))), "{result:?}");
            assert_has(result.unwrap_err(), &[words]);
        }
        drop((there, other));
        assert_eq!(calls("cuCtxDestroy_v2"), 0, "it holds compiled kernels");
        Ok(())
    });
}

#[test]
fn collectives_take_their_turn_and_check_their_arguments() {
    on(machine(), |_| {
        let (dev, id) = (gpu(), Id::from_bytes(Id::new()?.to_bytes()));
        let group = Communicator::new(&dev, id, 2, 3)?;
        assert_eq!((group.rank(), group.ranks(), ask("collective").as_str()), (2, 3, "rank 2 of 3 in 254"));
        let (mut part, mut whole) = (dev.upload(&[6u32, 7])?, dev.zeros(6)?);
        poke::launch(&dev.stream()?, 1, 0, &mut part)?;
        poke::launch(&dev, 1, 9, &mut part)?;
        group.all_gather(&part, &mut whole)?;
        assert_eq!(ask("collective"), "all-gather 2 of type 3");
        assert_has(whole.to_vec().unwrap_err(), &["index is 9"]);
        assert_eq!(whole.to_vec()?[0], 6);

        assert_has(
            group.all_gather(&part, &mut whole.slice_mut(1..)).unwrap_err(),
            &["3 parts of 2", "of 5"],
        );
        assert_has(group.reduce_scatter(&part, &mut whole, Reduce::Sum).unwrap_err(), &["3 parts of 6"]);
        assert_has(group.broadcast(&mut part, 3).unwrap_err(), &["no rank 3 among 3"]);
        assert_has(Communicator::new(&dev, id, 1, 1).unwrap_err(), &["no rank 1 among 1"]);
        assert_has(Communicator::new(&Device::cpu(), id, 0, 1).unwrap_err(), &["needs a GPU"]);
        ask("fail ncclAllGather 5");
        assert_has(group.all_gather(&part, &mut whole).unwrap_err(), &["ncclInvalidUsage", "NCCL_DEBUG"]);

        let mut halves = dev.zeros::<bf16>(5)?;
        group.all_reduce(&mut halves, Reduce::Max)?;
        assert_eq!(ask("collective"), "all-reduce 5 of type 9 by 2");
        drop(group);
        Ok(())
    });
}
