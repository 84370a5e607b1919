//! Which work waits for which, on a driver that runs nothing until it must.

use crate::child::assert_has;
use crate::kernels::{gpu, poke, scale};
use crate::mock::{Machine, ask, calls, logged};
use crate::{flows, shuffled};
use kernel_runtime::prelude::*;
use kernel_runtime::{Error, Queue, Result, Slice, SliceMut};

/// A launch that shows as `id` in the mock's list of what ran.
pub fn copy(
    queue: &impl Queue,
    id: usize,
    from: &impl Slice<f32>,
    to: &mut impl SliceMut<f32>,
) -> Result<()> {
    scale::launch(queue, Grid::new(id, 1), 1.0, from, to)
}

pub fn buffers<const N: usize>(dev: &Device) -> [Buffer<f32>; N] {
    let buffers = [(); N].map(|()| dev.zeros(4).unwrap());
    dev.synchronize().unwrap();
    buffers
}

fn on(machine: Machine, part: impl FnOnce(Device) -> Result<()>) {
    machine.run(|| part(gpu()).unwrap());
}

fn without_graphs() -> Machine {
    Machine::driver(9000).gpu("V100", 70, 80).lacking("cuStreamBeginCapture_v2")
}

#[test]
fn a_stream_waits_for_conflicting_work_and_no_other() {
    on(Machine::h100(), |dev| {
        let (a, b, [mut x, mut y, mut z]) = (dev.stream()?, dev.stream()?, buffers(&dev));
        let ran = || b.synchronize().map(|()| ask("ran"));
        copy(&a, 1, &x, &mut y)?;
        copy(&b, 2, &x, &mut z)?;
        assert_eq!((ran()?.as_str(), calls("cuEventRecord")), ("[2]", 0), "two reads");
        copy(&b, 3, &y, &mut z)?;
        assert_eq!(ran()?, "[1, 3]", "a read after a write");
        copy(&a, 4, &x, &mut y)?;
        copy(&dev, 5, &x, &mut z)?;
        b.fill_zero(&mut x)?;
        assert_eq!(ran()?, "[5, 4]", "a write after two reads");
        copy(&a, 6, &x, &mut y)?;
        copy(&b, 7, &x, &mut y)?;
        assert_eq!(ran()?, "[6, 7]", "two writes");
        copy(&a, 8, &x, &mut y)?;
        let event = a.record()?;
        copy(&a, 9, &x, &mut z)?;
        b.wait(&event)?;
        copy(&b, 10, &x, &mut y)?;
        assert!(!event.is_done()?);
        assert_eq!(ran()?, "[8, 10]", "an event has made the order");
        assert!(event.is_done()?);
        Ok(())
    });
}

#[test]
fn reading_pinned_memory_waits_for_its_copy_and_nothing_later() {
    on(Machine::h100(), |dev| {
        let (stream, [x, mut y], mut host) = (dev.stream()?, buffers(&dev), dev.pinned(4)?);
        copy(&stream, 1, &x, &mut y)?;
        stream.copy_to_host(&y, &mut host)?;
        copy(&stream, 2, &x, &mut y)?;
        assert_eq!(ask("ran"), "[]");
        assert_eq!((host.read()?[0], ask("ran").as_str()), (0.0, "[1]"));
        Ok(())
    });
}

#[test]
fn shuffled_copies_give_the_results_of_their_order() {
    for machine in [Machine::h100(), without_graphs()] {
        on(machine, |dev| (0..20).try_for_each(|seed| shuffled::check(&dev, seed, 3, None)));
    }
    // More streams than the runtime asks the driver for.
    on(Machine::h100(), |dev| shuffled::check(&dev, 0, 70, None));
}

#[test]
fn faults_follow_shuffled_work_though_they_are_learnt_late() {
    #[kernel]
    fn step(fault: usize, _x: &[u32], _y: &mut [u32], z: &mut [u32]) {
        z[fault] = 0;
    }
    let step: flows::Step = |stream, fault, x, y, z| step::launch(stream, 1, fault, x, y, z);
    for machine in [Machine::h100(), without_graphs()] {
        on(machine.command("fault-by-argument"), |dev| {
            (0..40).try_for_each(|seed| flows::check(&dev, seed, step))
        });
    }
}

#[test]
fn a_read_waits_for_no_launch_that_its_data_did_not_come_from() {
    on(Machine::h100(), |dev| {
        let (a, b, [x, mut y, mut z, mut other]) = (dev.stream()?, dev.stream()?, buffers(&dev));
        copy(&a, 1, &x, &mut y)?;
        copy(&b, 2, &y, &mut z)?;
        copy(&a, 3, &x, &mut other)?;
        copy(&b, 4, &y, &mut z)?;
        z.to_vec()?;
        assert_eq!(ask("ran"), "[1, 2, 4]");
        Ok(())
    });
}

#[test]
fn a_fault_on_a_forgotten_stream_reaches_the_end_of_a_long_pipeline() {
    on(Machine::h100().command("fault-by-argument"), |dev| {
        let (first, second, mut x) = (dev.stream()?, dev.stream()?, dev.zeros(1)?);
        poke::launch(&first, 1, 7, &mut x)?;
        // More than the journal holds.
        for _ in 0..12_000 {
            let mut next = second.zeros(1)?;
            second.copy(&x, &mut next)?;
            poke::launch(&second, 1, 0, &mut next)?;
            x = next;
        }
        assert_has(x.to_vec().unwrap_err(), &["index is 7"]);
        first.synchronize()
    });
}

#[test]
fn threads_that_share_a_device_each_get_their_own_faults() {
    let work = |thread: usize| -> Result<()> {
        let (dev, stream) = (gpu(), gpu().stream()?);
        for round in 1..30 {
            let (mut bad, mut good, mut copy) = (dev.zeros(1)?, stream.zeros(1)?, stream.zeros(1)?);
            let index = 100 * round + thread;
            poke::launch(&dev, 1, index, &mut bad)?;
            (0..100).try_for_each(|_| poke::launch(&dev, 1, 0, &mut good))?;
            stream.copy(&bad, &mut copy)?;
            good.to_vec()?;
            assert!(copy.to_vec().unwrap_err().to_string().ends_with(&format!("is {index}")));
            dev.synchronize()?;
        }
        Ok(())
    };
    Machine::h100().command("fault-by-argument").run(|| {
        std::thread::scope(|scope| (0..8).for_each(|thread| _ = scope.spawn(move || work(thread).unwrap())));
    });
}

#[test]
fn pooled_buffers_cost_no_wait_and_give_way_to_others() {
    on(Machine::h100(), |dev| {
        let (stream, [x]) = (dev.stream()?, buffers(&dev));
        let (free, before) = (dev.free_memory()?, ["cuMemAlloc_v2", "cuStreamSynchronize"].map(calls));
        for len in 4100..4200 {
            copy(&stream, 1, &x, &mut stream.zeros(len)?)?;
        }
        assert_eq!(["cuMemAlloc_v2", "cuStreamSynchronize"].map(calls), [before[0] + 1, before[1]]);
        assert_eq!((ask("queued").as_str(), dev.release_pool()?), ("100", 18 << 10));
        assert_eq!(dev.free_memory()?, free);
        drop(stream.zeros::<u8>(free / 2)?);
        drop(stream.zeros::<u8>(free)?);
        assert!(matches!(stream.zeros::<u8>(free + 1), Err(Error::OutOfMemory(_))));
        Ok(())
    });
}

#[test]
fn a_replay_is_one_call_or_else_one_for_each_launch() {
    for (machine, native) in [(Machine::h100(), true), (without_graphs(), false)] {
        on(machine, |dev| {
            let [x, mut y] = buffers(&dev);
            let graph = dev.capture(|stream| (1..4).try_for_each(|id| copy(stream, id, &x, &mut y)))?;
            dev.synchronize()?;
            assert_eq!((graph.is_native(), ask("ran").as_str()), (native, "[]"));
            assert_eq!(logged().contains("has no `cuStreamBeginCapture_v2`"), !native);
            drop((x, y));
            let (before, freed) = (calls("cuLaunchKernel"), calls("cuMemFree_v2"));
            graph.replay(&dev)?;
            let made =
                (calls("cuGraphLaunch"), calls("cuLaunchKernel") - before, calls("cuMemFree_v2") - freed);
            assert_eq!(made, if native { (1, 0, 0) } else { (0, 3, 0) });
            drop(graph);
            assert_eq!((ask("ran").as_str(), calls("cuMemFree_v2")), ("[1, 2, 3]", 3));
            assert_eq!(calls("cuGraphExecDestroy"), usize::from(native));
            Ok(())
        });
    }
}

#[test]
fn each_replay_of_a_graph_of_any_size_has_its_own_faults() {
    for launches in [3, 700, 5000] {
        on(Machine::h100().command("fault-by-argument"), |dev| {
            let (streams, mut out) = ([dev.stream()?, dev.stream()?], dev.zeros(1)?);
            let indices =
                (0..launches).map(|launch| if launch == 1 || launch == launches - 1 { launch } else { 0 });
            let graph = dev.capture(|stream| {
                indices.into_iter().try_for_each(|i| poke::launch(stream, 1, i, &mut out))
            })?;
            (0..8).try_for_each(|round| graph.replay(&streams[round % 2]))?;
            for stream in &streams {
                for launch in [1, launches - 1].repeat(4) {
                    assert!(stream.synchronize().unwrap_err().to_string().ends_with(&format!("is {launch}")));
                }
                stream.synchronize()?;
            }
            out.to_vec().map(drop)
        });
    }
}

#[test]
fn a_failure_of_any_call_on_a_stream_is_an_error() {
    let work = || {
        let dev = Device::gpu(0)?;
        let (stream, mut host, mut x) = (dev.stream()?, dev.pinned::<u8>(1)?, dev.zeros(1)?);
        stream.copy_to_device(&host, &mut x)?;
        stream.copy(&x, &mut stream.zeros(1)?)?;
        stream.copy_to_host(&x, &mut host)?;
        dev.capture(|stream| stream.fill_zero(&mut x))?.replay(&dev)?;
        stream.record()?.is_done()
    };
    let functions = "cuStreamCreate cuMemHostAlloc cuMemcpyHtoDAsync_v2 cuMemcpyDtoDAsync_v2 cuMemcpyDtoHAsync_v2 \
                     cuMemsetD8Async cuStreamWaitEvent cuEventRecord cuEventQuery cuGraphLaunch";
    for function in functions.split(' ') {
        let part = || assert_has(work().unwrap_err(), &[&format!("`{function}` gave error 999")]);
        Machine::h100().failing(function, 999).run(part);
    }
    Machine::h100().failing("cuGraphInstantiateWithFlags", 999).run(|| _ = work().unwrap());
}
