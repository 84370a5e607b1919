//! Streams, events, pinned memory and pooled buffers.

use crate::child::{self, assert_has};
use crate::faults::poked;
use crate::{add_to, device, poke, shuffled};
use kernel_runtime::prelude::*;
use kernel_runtime::{Error, Event, Graph, Pinned, Result, Stream};

#[test]
fn shuffled_work_gives_the_results_of_its_order() -> Result<()> {
    let add: shuffled::Add = |stream, from, to| add_to::launch(stream, to.len(), from, to);
    (0..6).try_for_each(|seed| shuffled::check(&device(), seed, 4, Some(add)))
}

#[test]
fn a_short_launch_waits_for_a_long_one_on_another_stream() -> Result<()> {
    let dev = device();
    let (len, rounds) = if dev.is_gpu() { (1 << 24, 200) } else { (100, 3) };
    let (slow, fast, ones) = (dev.stream()?, dev.stream()?, dev.upload(&vec![1; len])?);
    let (mut sums, mut last) = (slow.zeros(len)?, dev.pinned(1)?);
    (0..rounds).try_for_each(|_| add_to::launch(&slow, len, &ones, &mut sums))?;
    let mut copy = fast.zeros(1)?;
    add_to::launch(&fast, 1, &sums.slice(len - 1..), &mut copy)?;
    fast.copy_to_host(&copy, &mut last)?;
    // The next pooled buffer gets this memory, which the other stream has yet to read.
    drop(sums);
    std::mem::forget(fast);
    assert_eq!(slow.zeros::<u32>(len)?.slice(len - 1..).to_vec()?, [0]);
    assert_eq!(*last.read()?, [rounds]);
    Ok(())
}

#[test]
fn ranges_of_pinned_memory_are_copied() -> Result<()> {
    let dev = device();
    let (stream, mut host, mut buffer) = (dev.stream()?, dev.pinned::<u8>(5)?, dev.upload(&[9; 4])?);
    assert_eq!((host.len(), &*host.read()?), (5, &[0; 5][..]));
    host.write()?.copy_from_slice(&[1, 2, 3, 4, 5]);
    stream.copy_range_to_device(&host, 3.., &mut buffer.slice_mut(1..3))?;
    stream.fill_zero(&mut buffer.slice_mut(3..))?;
    stream.copy_to_host_range(&buffer, &mut host, 1..)?;
    assert_eq!(*host.read()?, [1, 9, 4, 5, 0]);
    stream.copy_to_host(&buffer.slice(4..), &mut dev.pinned(0)?)?;
    assert_has(stream.copy_to_host(&buffer, &mut host).unwrap_err(), &["5 elements", "of 4"]);
    Ok(())
}

#[test]
fn bools_are_valid_in_pinned_memory() -> Result<()> {
    let dev = device();
    let (bytes, mut host) = (dev.upload(&[0u8, 1, 2, 255])?, dev.pinned::<bool>(4)?);
    dev.stream()?.copy_to_host(&bytes.slice(..).cast::<bool>()?, &mut host)?;
    assert_eq!(host.read()?.iter().map(|&flag| u8::from(flag)).collect::<Vec<_>>(), [0, 1, 1, 1]);
    Ok(())
}

#[test]
fn a_stream_has_its_own_faults() -> Result<()> {
    let dev = device();
    let (one, other, mut out) = (dev.stream()?, dev.stream()?, dev.zeros(1)?);
    for (stream, index) in [(&one, 1), (&other, 2), (&one, 3)] {
        poke::launch(stream, 1, index, 0, &mut out)?;
    }
    dev.synchronize()?;
    assert_eq!([poked(other.synchronize()), poked(out.to_vec()), poked(one.synchronize())], [2, 1, 3]);
    one.synchronize().and(other.synchronize())
}

#[test]
fn a_fault_follows_the_copies_made_after_its_launch() -> Result<()> {
    let dev = device();
    let (one, other, mut early, mut late) = (dev.stream()?, dev.stream()?, dev.pinned(1)?, dev.pinned(1)?);
    let (mut out, mut copy) = (one.zeros(1)?, one.zeros(1)?);
    other.copy_to_host(&out, &mut early)?;
    poke::launch(&one, 1, 7, 0, &mut out)?;
    other.copy(&out, &mut copy)?;
    other.copy_to_host(&copy, &mut late)?;
    drop((out, copy));
    early.read()?;
    assert_eq!(poked(late.read()), 7);
    late.read()?;
    one.synchronize()
}

#[test]
fn a_streams_uncollected_fault_is_printed() {
    let part = || {
        let dev = device();
        let stream = dev.stream().unwrap();
        poke::launch(&stream, 1, 42, 0, &mut stream.zeros(1).unwrap()).unwrap();
        drop(stream);
        eprintln!("both are gone");
    };
    child::run(
        |_| {},
        part,
        |stderr| {
            assert_has(stderr, &["never collected", "index is 42"]);
            assert!(stderr.ends_with("both are gone\n"), "{stderr}");
        },
    );
}

#[test]
fn events_mark_and_time_work() -> Result<()> {
    let dev = device();
    let (stream, other, mut out) = (dev.stream()?, dev.stream()?, dev.zeros(1)?);
    let start = stream.record()?;
    assert!(!stream.time(|| (0..20).try_for_each(|_| poke::launch(&stream, 1, 0, 7, &mut out)))?.is_zero());
    other.wait(&stream.record()?)?;
    let end = other.record()?;
    assert!(!end.duration_since(&start)?.is_zero() && start.duration_since(&end)?.is_zero());
    assert!(start.is_done()? && end.is_done()?);
    Ok(())
}

#[test]
fn what_is_of_another_device_is_refused() -> Result<()> {
    let dev = device();
    let other = if dev.name() == "CPU" { Device::checked() } else { Device::cpu() };
    let (stream, theirs) = (dev.stream()?, other.stream()?);
    for result in [
        stream.copy_to_device(&other.pinned::<u8>(1)?, &mut dev.zeros(1)?),
        stream.fill_zero(&mut other.zeros::<u8>(1)?),
        stream.wait(&theirs.record()?),
        stream.record()?.duration_since(&theirs.record()?).map(drop),
        other.capture(|_| Ok(()))?.replay(&stream),
        poke::launch(&stream, 1, 0, 0, &mut theirs.zeros(1)?),
    ] {
        assert!(matches!(&result, Err(Error::Invalid(_))), "{result:?}");
        assert_has(result.unwrap_err(), &["another device"]);
    }
    Ok(())
}

#[test]
fn threads_share_a_buffer_across_their_streams() -> Result<()> {
    fn shared<T: Send + Sync>() {}
    shared::<(Stream, Event, Graph, Pinned<u8>)>();
    let dev = device();
    let total = std::sync::Mutex::new(dev.zeros(100)?);
    let work = || -> Result<()> {
        let stream = dev.stream()?;
        for _ in 0..25 {
            let mut one = stream.zeros(100)?;
            poke::launch(&stream, 1, 99, 1, &mut one)?;
            add_to::launch(&stream, 100, &one, &mut *total.lock().unwrap())?;
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        [(); 4].map(|()| scope.spawn(work)).into_iter().try_for_each(|t| t.join().unwrap())
    })?;
    assert_eq!(total.lock().unwrap().slice(98..).to_vec()?, [0, 100]);
    Ok(())
}
