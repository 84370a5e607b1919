//! How a panic in a kernel comes back, and to whom.

use crate::child::{self, assert_has};
use crate::{add_to, device, flows, lacks, poke};
use kernel_runtime::prelude::*;
use kernel_runtime::{Error, Fault, Result};

#[track_caller]
fn fault<T>(result: Result<T>) -> Fault {
    match result.map(drop) {
        Err(Error::Fault(fault)) => fault,
        other => panic!("expected a fault, got {other:?}"),
    }
}

/// The index at which `poke` faulted.
#[track_caller]
pub fn poked<T>(result: Result<T>) -> usize {
    fault(result).message().rsplit(' ').next().unwrap().parse().unwrap()
}

const LINE: u32 = line!();
#[kernel]
fn one_thread_fails(out: &mut [u32]) {
    fn inner(out: &mut [u32]) {
        out[7] = 1;
    }
    if block_idx().y == 2 && thread_idx().x == 5 && thread_idx().z == 1 {
        inner(out);
    }
}

#[test]
fn a_fault_says_what_where_and_who() -> Result<()> {
    let dev = device();
    let mut out = dev.zeros(3)?;
    one_thread_fails::launch(&dev, Grid::new([1, 4], [8, 1, 2]), &mut out)?;
    let fault = fault(dev.synchronize());
    let (file, line, call) = (file!(), LINE + 4, LINE + 7);
    let message = "index out of bounds: the len is 3 but the index is 7";
    let text = format!(
        "kernel `one_thread_fails` panicked at {file}:{line}:9 in block (0, 2, 0), thread (5, 0, 1):\n{message}\n  \
         in `inner`, called at {file}:{call}:9"
    );
    assert_eq!(fault.to_string(), text);
    assert_eq!((fault.kernel(), fault.message()), ("one_thread_fails", message));
    assert_eq!((fault.file(), fault.line(), fault.column()), (file, line, 9));
    assert_eq!((fault.block(), fault.thread()), ([0, 2, 0], [5, 0, 1]));
    assert_eq!(format!("{:?}", Error::Fault(fault)), text, "`main` prints an error with `Debug`");
    Ok(())
}

#[test]
fn a_fault_comes_back_once_from_a_read_or_from_synchronize() -> Result<()> {
    let dev = device();
    let mut out = dev.zeros(2)?;
    poke::launch(&dev, 1, 10, 1, &mut out.slice_mut(1..))?;
    assert_eq!(poked(out.to_vec()), 10);
    dev.synchronize()?;
    poke::launch(&dev, 1, 11, 1, &mut out)?;
    assert_eq!(poked(dev.synchronize()), 11);
    poke::launch(&dev, 1, 12, 1, &mut out)?;
    assert_eq!(poked(dev.zeros(2)?.copy_from(&out)), 12);
    poke::launch(&dev, 1, 1, 5, &mut out)?;
    assert_eq!(out.to_vec()?, [0, 5]);
    dev.synchronize()
}

#[kernel(block = 1)]
fn fan_out(index: usize, x: &[u32], y: &mut [u32], z: &mut [u32]) {
    y[0] = x[0];
    z[index] = x[0];
}

#[test]
fn each_buffer_that_a_fault_has_reached_returns_it_once() -> Result<()> {
    let dev = device();
    let [input, mut y, mut z, mut derived, mut refilled] = [(); 5].map(|()| dev.zeros(1).unwrap());
    fan_out::launch(&dev, 1, 7, &input, &mut y, &mut z)?;
    fan_out::launch(&dev, 1, 0, &y, &mut derived, &mut refilled)?;
    refilled.fill(3)?;
    assert_eq!([input.to_vec()?, refilled.to_vec()?], [[0], [3]]);
    for buffer in [derived, y, z] {
        assert_eq!(poked(buffer.to_vec()), 7);
        buffer.to_vec()?;
        dev.synchronize()?;
    }
    Ok(())
}

#[test]
fn faults_follow_shuffled_work() -> Result<()> {
    let step: flows::Step = |stream, index, x, y, z| fan_out::launch(stream, 1, index, x, y, z);
    let devices = [device(), Device::checked()];
    (0..20).try_for_each(|seed| flows::check(&devices[seed as usize % 2], seed, step))
}

#[test]
fn a_pipeline_whose_every_step_fails_keeps_each_fault() -> Result<()> {
    let dev = device();
    let (mut x, mut scratch) = (dev.zeros(1)?, dev.zeros(1)?);
    for index in 1..500 {
        let mut next = dev.zeros(1)?;
        fan_out::launch(&dev, 1, index, &x, &mut scratch, &mut next)?;
        x = next;
    }
    (1..499).for_each(|index| assert_eq!(poked(dev.synchronize()), index));
    assert_eq!([poked(x.to_vec()), poked(scratch.to_vec())], [499; 2]);
    x.to_vec().and(dev.synchronize())
}

#[test]
fn a_fault_reaches_only_its_own_handle_and_buffers() -> Result<()> {
    let dev = device();
    let (clone, input) = (dev.clone(), dev.upload(&[1])?);
    let (mut good, mut bad) = (dev.zeros(1)?, dev.zeros(2)?);
    add_to::launch(&clone, 2, &input, &mut bad)?;
    add_to::launch(&clone, 1, &input, &mut good)?;
    dev.synchronize()?;
    clone.clone().synchronize()?;
    assert_eq!([input.to_vec()?, good.to_vec()?], [[1], [1]]);
    assert_eq!(fault(clone.synchronize()).kernel(), "add_to");
    bad.to_vec().map(drop)
}

#[test]
fn either_owner_can_collect_after_the_other_is_gone() -> Result<()> {
    let dev = device();
    let mut out = dev.zeros(0)?;
    poke::launch(&dev.clone(), 1, 1, 0, &mut out)?;
    assert_eq!(poked(out.to_vec()), 1);
    poke::launch(&dev, 1, 2, 0, &mut dev.zeros(1)?)?;
    assert_eq!(poked(dev.synchronize()), 2);
    Ok(())
}

#[test]
fn each_of_many_launches_keeps_its_own_fault() -> Result<()> {
    let dev = device();
    let mut out = dev.zeros(1)?;
    // More launches than a GPU has fault records for.
    let indices = (0..5000).map(|i| if i % 97 == 3 { i } else { 0 });
    for index in indices.clone() {
        poke::launch(&dev, 1, index, 1, &mut out)?;
    }
    for index in indices.filter(|&index| index != 0) {
        assert_eq!(poked(dev.synchronize()), index);
    }
    dev.synchronize()
}

#[test]
fn a_million_faults_at_once_are_one_error() -> Result<()> {
    #[kernel]
    fn all_fail(out: &mut [u32]) {
        out[global_idx().x + 1] = 1;
    }
    let dev = device();
    let mut out = dev.zeros(1)?;
    all_fail::launch(&dev, Grid::new(4096, 256), &mut out)?;
    let fault = fault(dev.synchronize());
    let index = fault.block()[0] * 256 + fault.thread()[0] + 1;
    assert!(fault.message().ends_with(&format!("the index is {index}")), "one thread wrote all of {fault}");
    assert_eq!(out.to_vec()?, [0]);
    dev.synchronize()
}

#[test]
fn a_fault_before_a_barrier_hangs_nothing() -> Result<()> {
    #[kernel(block = 128)]
    fn swap(failing: usize, out: &mut [usize]) {
        let (tile, me) = (shared::<[usize; 128]>(), thread_idx().x);
        tile[me] = me;
        assert!(me != failing, "thread {} gave up", me);
        sync_threads();
        out[me] = tile[127 - me];
    }
    let dev = device();
    let mut out = dev.zeros(128)?;
    for failing in [0, 37, 127] {
        swap::launch(&dev, 128, failing, &mut out)?;
        assert_eq!(fault(out.to_vec()).message(), format!("thread {failing} gave up"));
    }
    swap::launch(&dev, 128, 128, &mut out)?;
    assert!(out.to_vec()?.into_iter().eq((0..128).rev()));
    Ok(())
}

#[test]
fn a_fault_before_a_shuffle_hangs_nothing() -> Result<()> {
    #[kernel(block = 32)]
    fn pairs(failing: usize, out: &mut [u32]) {
        assert!(warp::lane() != failing);
        out[warp::lane()] = warp::shuffle_xor(warp::lane() as u32, 1);
    }
    let dev = device();
    if lacks(!matches!(pairs::kernel().preload(&dev), Err(Error::Unsupported(_))), &dev, "shuffles") {
        return Ok(());
    }
    let mut out = dev.zeros(32)?;
    pairs::launch(&dev, 32, 6, &mut out)?;
    assert_eq!(fault(out.to_vec()).thread(), [6, 0, 0]);
    pairs::launch(&dev, 32, 32, &mut out)?;
    assert!(out.to_vec()?.into_iter().eq((0..32).map(|lane| lane ^ 1)));
    Ok(())
}

#[test]
fn the_checked_device_reports_a_race_as_a_fault() -> Result<()> {
    #[kernel]
    fn racy(out: &mut [usize]) {
        out[0] = global_idx().x;
    }
    let dev = Device::checked();
    racy::launch(&dev, 64, &mut dev.zeros(1)?)?;
    let fault = fault(dev.synchronize());
    assert_has(&fault, &["data race", "racy"]);
    assert_eq!(fault.file(), file!());
    dev.synchronize()
}

#[test]
fn a_fault_that_nobody_collects_is_printed_once() {
    let start = |launches| {
        let dev = device();
        let mut out = dev.zeros(1).unwrap();
        (0..launches).for_each(|_| poke::launch(&dev, 1, 42, 0, &mut out).unwrap());
        (dev, out)
    };
    let printed_before = |marker: &'static str, times: usize| {
        move |stderr: &str| {
            let report = "a fault was never collected: kernel `poke` panicked at";
            assert_eq!(stderr.matches(report).count(), times, "{stderr}");
            assert_eq!(
                stderr.split(marker).next().unwrap().matches("index is 42").count(),
                times,
                "{stderr}"
            );
        }
    };
    for handle_first in [false, true] {
        let part = || {
            let (dev, out) = start(1);
            if handle_first {
                drop((dev, out))
            } else {
                drop((out, dev))
            }
            eprintln!("both are gone");
        };
        child::run(|_| {}, part, printed_before("both are gone", 1));
    }
    let kept_for_ever = || {
        let (dev, out) = start(2);
        poked(dev.synchronize());
        std::mem::forget((dev, out));
    };
    child::run(|_| {}, kept_for_ever, printed_before("no marker", 1));
    child::run(|_| {}, || _ = poked(start(1).0.synchronize()), printed_before("no marker", 0));
    child::run(|_| {}, || drop(start(50)), |stderr| assert_has(stderr, &["42 more faults"]));
}
