//! Capturing work, and replaying it.

use crate::child::assert_has;
use crate::faults::poked;
use crate::{add_to, device, poke};
use kernel_runtime::prelude::*;
use kernel_runtime::{Error, Result};

#[test]
fn a_graph_runs_only_when_replayed_and_keeps_its_temporaries() -> Result<()> {
    let dev = device();
    let (mut input, mut output, mut total) = (dev.pinned(2)?, dev.pinned(2)?, dev.zeros(2)?);
    let graph = dev.capture(|stream| {
        let (mut x, mut y) = (stream.zeros(2)?, stream.zeros(2)?);
        stream.copy_to_device(&input, &mut x)?;
        poke::launch(stream, 1, 1, 100, &mut y)?;
        add_to::launch(stream, 2, &x, &mut y)?;
        add_to::launch(stream, 0, &x, &mut y)?;
        add_to::launch(stream, 2, &y, &mut total)?;
        stream.copy_to_host(&total, &mut output)
    })?;
    assert_eq!(total.to_vec()?, [0, 0]);
    for (value, expected) in [(1, [1, 101]), (5, [6, 206])] {
        input.write()?.fill(value);
        graph.replay(&dev)?;
        assert_eq!(*output.read()?, expected);
    }
    drop((input, total));
    dev.capture(|stream| (0..2).try_for_each(|_| graph.replay(stream)))?.replay(&dev.stream()?)?;
    assert_eq!(*output.read()?, [16, 416]);
    dev.capture(|_| Ok(()))?.replay(&dev)
}

#[test]
fn a_replayed_fault_belongs_to_its_launch_and_its_replay() -> Result<()> {
    let dev = device();
    let (one, other) = (dev.stream()?, dev.stream()?);
    let (mut good, mut bad, mut host) = (dev.zeros(1)?, dev.zeros(1)?, dev.pinned(1)?);
    let graph = dev.capture(|stream| {
        poke::launch(stream, 1, 0, 5, &mut good)?;
        poke::launch(stream, 1, 8, 5, &mut bad)?;
        stream.copy_to_host(&bad, &mut host)
    })?;
    [&one, &one, &one, &other].into_iter().try_for_each(|stream| graph.replay(stream))?;
    assert_eq!(good.to_vec()?, [5]);
    dev.synchronize()?;
    let faults = [poked(other.synchronize()), poked(one.synchronize()), poked(one.synchronize())];
    assert_eq!((faults, poked(bad.to_vec()), poked(host.read())), ([8; 3], 8, 8));
    one.synchronize().and(other.synchronize()).and(bad.to_vec()).and(host.read()).map(drop)
}

#[test]
fn a_graph_cannot_touch_pinned_memory_that_is_lent() -> Result<()> {
    let dev = device();
    let (x, mut host) = (dev.upload(&[3])?, dev.pinned(1)?);
    let graph = dev.capture(|stream| stream.copy_to_host(&x, &mut host))?;
    let values = host.read()?;
    assert_has(graph.replay(&dev).unwrap_err(), &["lent out", "first drop"]);
    assert_eq!(*values, [0]);
    drop(values);
    graph.replay(&dev)?;
    std::mem::forget(host.write()?);
    assert!(graph.replay(&dev).is_err());
    assert_eq!(*host.read()?, [3]);
    Ok(())
}

#[test]
fn a_capture_refuses_at_once_what_cannot_be_replayed() -> Result<()> {
    let dev = device();
    let (x, mut y) = (dev.zeros(1)?, dev.zeros(1)?);
    let too_wide = dev.capture(|stream| add_to::launch(stream, Grid::new(1, 2000), &x, &mut y));
    assert!(matches!(too_wide, Err(Error::Limit(_))));
    assert_has(dev.capture(|stream| stream.synchronize()).unwrap_err(), &["`synchronize`", "being captured"]);
    assert_has(dev.capture(|stream| stream.record().map(drop)).unwrap_err(), &["`record`"]);
    Ok(())
}

#[test]
fn a_replay_never_tears_another_threads_read() -> Result<()> {
    let dev = device();
    let (ones, mut sums) = (dev.upload(&[1; 2000])?, dev.zeros(2000)?);
    let graph = dev.capture(|stream| add_to::launch(stream, 2000, &ones, &mut sums))?;
    std::thread::scope(|scope| {
        let replays =
            scope.spawn(|| dev.stream().and_then(|stream| (0..20).try_for_each(|_| graph.replay(&stream))));
        for _ in 0..100 {
            let values = sums.to_vec().unwrap();
            assert!(values.iter().all(|&value| value == values[0]));
        }
        replays.join().unwrap()
    })?;
    assert_eq!(sums.to_vec()?, [20; 2000]);
    Ok(())
}

#[test]
fn a_graph_holds_a_kernel_that_syncs_its_grid() -> Result<()> {
    #[kernel]
    fn reverse(x: &mut [u32], scratch: &mut [u32]) {
        grid_stride(x.len()).for_each(|i| scratch[x.len() - 1 - i] = x[i]);
        grid::sync();
        grid_stride(x.len()).for_each(|i| x[i] = scratch[i] + 1);
    }
    let dev = device();
    if crate::lacks(
        !matches!(reverse::kernel().preload(&dev), Err(Error::Unsupported(_))),
        &dev,
        "`grid::sync`",
    ) {
        return Ok(());
    }
    let mut x = dev.upload(&Vec::from_iter(0..1000))?;
    let graph = dev.capture(|stream| reverse::launch(stream, 1000, &mut x, &mut stream.zeros(1000)?))?;
    assert_eq!(graph.is_native(), dev.capture(|_| Ok(()))?.is_native());
    (0..3).try_for_each(|_| graph.replay(&dev))?;
    assert!(x.to_vec()?.into_iter().eq((3..1003).rev()));
    Ok(())
}
