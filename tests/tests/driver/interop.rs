//! cudarc on the mock: which of its work waits for ours and ours for its, and whose faults are whose.

use crate::child::assert_has;
use crate::endings;
use crate::kernels::{gpu, poke};
use crate::mock::{Machine, ask, calls};
use crate::streams::{buffers, copy};
use cudarc::driver::sys::{CUgraphInstantiate_flags, CUstreamCaptureMode};
use cudarc::driver::{CudaContext, CudaGraph, CudaStream};
use kernel_runtime::cudarc_0_19::{Recoverable, lend, lend_mut, synchronize};
use kernel_runtime::prelude::*;
use kernel_runtime::{Error, Queue};
use std::sync::Arc;

type Outcome = Result<(), Box<dyn std::error::Error>>;

/// On it, `poke` panics at any index but 0.
fn machine() -> Machine {
    Machine::h100().command("fault-by-argument")
}

/// It too panics unless its number is 0.
#[kernel]
fn pass(index: usize, x: &[u32], y: &mut [u32]) {
    y[index] = x[0];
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
            copy(&context.new_stream()?, 1, &x, &mut y)?;
            copy(&b, 2, &x.slice(1..), &mut z.slice_mut(2..))?;
            assert_eq!(ran()?, "[2]", "two reads");
            assert_has(ask("params"), &[", 3, ", ", 2, "]);
            b.memcpy_dtod(&y, &mut z)?;
            assert_eq!(ran()?, "[1]", "cudarc's read after our write");
            copy(&a, 3, &y, &mut z)?;
            copy(&b, 4, &x, &mut y)?;
            assert_eq!(ran()?, "[3, 4]", "a write after a read");
            copy(&ours, 5, &x, &mut buffer)?;
            copy(&Recoverable(&b), 6, &buffer, &mut y)?;
            assert_eq!(ask("ran"), "[]");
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
fn a_slice_whose_context_keeps_no_events_takes_its_turn_with_its_home_stream() {
    on(Machine::h100(), |context| {
        let (home, elsewhere) = (context.default_stream(), CudaContext::new(0)?.new_stream()?);
        let (x, mut y, mut z) = (home.alloc_zeros(4)?, home.alloc_zeros(4)?, elsewhere.alloc_zeros(4)?);
        copy(&home, 1, &x, &mut y)?;
        copy(&elsewhere, 2, &y, &mut z)?;
        elsewhere.synchronize()?;
        assert_eq!(ask("ran"), "[1, 2]");
        copy(&elsewhere, 3, &z, &mut y)?;
        home.synchronize()?;
        assert_eq!(ask("ran"), "[3]");
        Ok(())
    });
}

#[test]
fn a_slice_that_two_streams_have_read_is_written_or_freed_after_both() {
    on(Machine::h100(), |context| {
        let [home, a, b, writer] = [(); 4].map(|()| context.new_stream().unwrap());
        let (mut x, mut y, mut z) = (home.alloc_zeros(4)?, a.alloc_zeros(4)?, b.alloc_zeros(4)?);
        copy(&a, 1, &x, &mut y)?;
        copy(&b, 2, &x, &mut z)?;
        writer.memset_zeros(&mut x)?;
        writer.synchronize()?;
        assert_eq!(ask("ran"), "[1, 2]");
        copy(&a, 3, &x, &mut y)?;
        copy(&b, 4, &x, &mut z)?;
        drop(x);
        assert_eq!(ask("ran"), "[3, 4]");
        Ok(())
    });
}

fn capture(stream: &Arc<CudaStream>, work: impl FnOnce() -> kernel_runtime::Result<()>) -> CudaGraph {
    // SAFETY: the tests that capture have one stream.
    unsafe { stream.context().disable_event_tracking() };
    stream.begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_GLOBAL).unwrap();
    work().unwrap();
    stream
        .end_capture(CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH)
        .unwrap()
        .unwrap()
}

#[test]
fn a_panic_that_can_reach_cudarcs_memory_ends_the_context_and_says_why() {
    for way in ["its stream", "our stream", "our device", "its graph"] {
        let part = || {
            let stream = CudaContext::new(0).unwrap().new_stream().unwrap();
            let mut out = stream.alloc_zeros(1).unwrap();
            match way {
                "its stream" => poke::launch(&stream, 1, 41, &mut out).unwrap(),
                "our stream" => {
                    poke::launch(Box::leak(Box::new(gpu().stream().unwrap())), 1, 41, &mut out).unwrap()
                }
                "our device" => poke::launch(&gpu(), 1, 41, &mut out).unwrap(),
                _ => capture(&stream, || poke::launch(&stream, 1, 41, &mut out)).launch().unwrap(),
            }
            assert!(stream.synchronize().is_err() && stream.clone_dtoh(&out).is_err());
            let error = synchronize(&stream).unwrap_err();
            assert!(matches!(error, Error::ContextLost(_)));
            assert_has(error, &["kernel `poke` panicked at", "index is 41", "Recoverable"]);
        };
        let machine = if way == "our device" { machine().lacking("cuMemHostRegister_v2") } else { machine() };
        machine
            .run_and_check(part, |stderr| assert_eq!(stderr.matches("index is 41").count(), 1, "{stderr}"));
    }
}

#[test]
fn ptxas_takes_a_module_that_the_runtime_has_rewritten() {
    #[kernel]
    fn two_checks(index: usize, out: &mut [u32]) {
        out[index] = shared_slice::<u32>()[out[0] as usize];
    }
    let Some(assemblers) = std::env::var_os("KERNEL_TEST_PTXAS") else {
        return kernel_tests::skip("`KERNEL_TEST_PTXAS` names no ptxas");
    };
    on(Machine::h100(), |context| {
        let stream = context.new_stream()?;
        two_checks::launch(&stream, 1, 5, &mut stream.alloc_zeros(1)?)?;
        let (ptx, folder) = (ask("ptx"), tempfile::tempdir()?);
        assert_has(&ptx, &["brkpt;", "[dynamic_shared_size]"]);
        assert_eq!(ptx.matches("brkpt;").count(), ptx.matches("atom.global.cas").count());
        std::fs::write(folder.path().join("k.ptx"), ptx)?;
        for ptxas in std::env::split_paths(&assemblers) {
            let mut command = std::process::Command::new(ptxas);
            assert!(command.args(["-arch=sm_80", "k.ptx"]).current_dir(&folder).status()?.success());
        }
        Ok(())
    });
}

#[test]
fn such_a_panic_is_printed_however_the_process_ends() {
    let start = || {
        let stream = CudaContext::new(0).unwrap().new_stream().unwrap();
        let out = Box::leak(Box::new(stream.alloc_zeros(1).unwrap()));
        Box::leak(Box::new(capture(&stream, || poke::launch(&stream, 1, 41, out)))).launch().unwrap();
    };
    endings::check_each(|command| machine().configure(command), start, "index is 41");
}

#[test]
fn a_buffers_fault_stops_it_from_reaching_cudarc() {
    on(machine(), |context| {
        let (stream, dev) = (context.new_stream()?, gpu());
        let (mut ours, mut theirs) = (dev.zeros(1)?, stream.alloc_zeros(1)?);
        poke::launch(&dev, 1, 1, &mut ours)?;
        assert_has(lend(&stream, &ours, |_| unreachable!()).unwrap_err(), &["index is 1"]);
        poke::launch(&stream, 1, 2, &mut ours)?;
        assert_has(lend_mut(&stream, &mut ours, |_| unreachable!()).unwrap_err(), &["index is 2"]);
        poke::launch(&dev, 1, 3, &mut ours)?;
        assert_has(pass::launch(&stream, 1, 0, &ours, &mut theirs).unwrap_err(), &["index is 3"]);
        pass::launch(&stream, 1, 0, &ours, &mut theirs)?;
        Ok(synchronize(&stream).and(dev.synchronize())?)
    });
}

#[test]
fn a_recoverable_fault_follows_cudarcs_memory_into_buffers() {
    on(machine(), |context| {
        let (stream, dev) = (context.new_stream()?, gpu());
        let (mut ours, mut other, mut theirs) = (dev.zeros(1)?, dev.zeros(1)?, stream.alloc_zeros(1)?);
        poke::launch(&Recoverable(&stream), 1, 1, &mut theirs)?;
        pass::launch(&dev, 1, 0, &theirs, &mut ours)?;
        assert_has(ours.to_vec().unwrap_err(), &["index is 1"]);
        assert_has(synchronize(&stream).unwrap_err(), &["index is 1"]);

        poke::launch(&dev, 1, 2, &mut ours)?;
        Recoverable(&stream).lend(&ours, |view| stream.memcpy_dtod(&view, &mut theirs))??;
        assert_eq!(ask("queued"), "1");
        Recoverable(&stream).lend_mut(&mut other, |mut view| stream.memcpy_dtod(&theirs, &mut view))??;
        assert_has(other.to_vec().unwrap_err(), &["index is 2"]);
        assert_has(dev.synchronize().unwrap_err(), &["index is 2"]);
        Ok(ours.to_vec().map(drop)?)
    });
}

#[test]
fn cudarcs_graphs_give_their_records_back_with_their_last_faults() {
    on(machine(), |context| {
        let stream = context.new_stream()?;
        let mut out = stream.alloc_zeros(1)?;
        let mut round = |index| {
            let launch =
                |at| poke::launch(&Recoverable(&stream), 1, if at == 99 { index } else { 0 }, &mut out);
            capture(&stream, || (0..100).try_for_each(launch)).launch().unwrap();
            stream.synchronize().unwrap();
            calls("cuMemAlloc_v2")
        };
        assert_eq!(round(7), (0..20).map(|_| round(0)).last().unwrap());
        assert_has(synchronize(&stream).unwrap_err(), &["index is 7"]);
        let copies = calls("cuMemcpyDtoHAsync_v2");
        synchronize(&stream)?;
        assert_eq!(calls("cuMemcpyDtoHAsync_v2"), copies);
        Ok(())
    });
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
        poke::launch(&Recoverable(&a), 1, 41, &mut out).unwrap();
        synchronize(&b).and(gpu().synchronize()).unwrap();
        assert_has(synchronize(&a).unwrap_err(), &["index is 41"]);
        synchronize(&a).unwrap();
        poke::launch(&Recoverable(&b), 1, 42, &mut out).unwrap();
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
        poke::launch(&Recoverable(&stream), 1, 5, &mut out)?;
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
        assert_eq!(calls("cuModuleLoadDataEx"), 3);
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
        let buffer = other.device().zeros::<u8>(1)?;
        drop((there, other));
        let use_a_new_context = || synchronize(&CudaContext::new_non_primary(0, 0).unwrap().default_stream());
        use_a_new_context()?;
        assert_eq!((calls("cuCtxDestroy_v2"), buffer.to_vec()?), (0, vec![0]));
        drop(buffer);
        use_a_new_context()?;
        assert_eq!(calls("cuCtxDestroy_v2"), 2);
        Ok(())
    });
}
