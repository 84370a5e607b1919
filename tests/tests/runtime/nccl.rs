//! Each collective between two processes, and a rank that faults, stops or dies, through the real NCCL.

use crate::child::assert_has;
use crate::faults::poked;
use crate::{add_to, poke};
use kernel_runtime::nccl::{Communicator, Id, Reduce};
use kernel_runtime::prelude::*;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

const TIMEOUT: Duration = Duration::from_secs(10);
const RANK: &str = "KERNEL_TEST_RANK";
const FOLDER: &str = "KERNEL_TEST_FOLDER";

fn wait_until(mut ready: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    while !ready() {
        if start.elapsed().as_secs() > 35 {
            return false;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    true
}

/// Runs the test again in two processes, in which `work` gets the rank's device and communicator.
fn on_two_ranks(timeout: Duration, work: impl FnOnce(Device, Communicator) -> Outcome) -> Outcome {
    if let Ok(rank) = std::env::var(RANK) {
        let (dev, group) = join(rank.parse()?, Path::new(&std::env::var(FOLDER)?), timeout)?;
        return work(dev, group);
    }
    let folder = tempfile::tempdir()?;
    let mut ranks = Vec::new();
    for rank in ["0", "1"] {
        let mut command = Command::new(std::env::current_exe()?);
        command.args([std::thread::current().name().unwrap(), "--exact", "--ignored", "--nocapture"]);
        command.env(RANK, rank).env(FOLDER, folder.path());
        // The ranks talk only to each other. As two hosts, they are allowed to share a GPU.
        command.envs([("NCCL_SOCKET_IFNAME", "lo"), ("NCCL_NET", "Socket"), ("NCCL_NET_PLUGIN", "none")]);
        ranks.push(command.envs([("NCCL_RAS_ENABLE", "0"), ("NCCL_HOSTID", rank)]).spawn()?);
    }
    if !wait_until(|| ranks.iter_mut().all(|rank| rank.try_wait().unwrap().is_some())) {
        ranks.iter_mut().try_for_each(|rank| rank.kill())?;
    }
    assert!(ranks.iter_mut().all(|rank| rank.wait().unwrap().success()));
    Ok(())
}

fn join(rank: usize, folder: &Path, timeout: Duration) -> Outcome<(Device, Communicator)> {
    let (dev, path) = (Device::gpu(rank % Device::gpu_count()?.max(1))?, folder.join("id"));
    if rank == 0 {
        std::fs::write(folder.join("draft"), Id::new()?.to_bytes())?;
        std::fs::rename(folder.join("draft"), &path)?;
    }
    assert!(wait_until(|| path.exists()));
    let id = Id::from_bytes(std::fs::read(path)?[..].try_into()?);
    let group = Communicator::with_timeout(&dev, id, rank, 2, timeout)?;
    Ok((dev, group))
}

#[test]
#[ignore = "it needs a GPU and NCCL"]
fn a_fault_reaches_the_other_rank() -> Outcome {
    on_two_ranks(TIMEOUT, |dev, group| {
        let (rank, other) = (group.rank(), 1 - group.rank());
        let (mut data, mut incoming) = (dev.zeros(2)?, dev.zeros(2)?);
        poke::launch(&dev, 1, 7 * rank, 1, &mut data)?;
        group.exchange(&data, other, &mut incoming, other)?;
        group.all_reduce(&mut data, Reduce::Sum)?;
        let error = data.to_vec().unwrap_err();
        assert_eq!(error.to_string().contains("the data of rank 1"), rank == 0, "{error}");
        assert_eq!(poked::<()>(Err(error)), 7);
        assert_eq!(incoming.to_vec().is_err(), rank == 0);
        data.fill(rank as u32 + 1)?;
        poke::launch(&dev, 1, 9 * rank, 1, &mut data)?;
        group.broadcast(&mut data, 0)?;
        assert_eq!((data.to_vec()?, dev.synchronize().is_err()), (vec![1, 1], rank == 1));
        Ok(())
    })
}

/// Rank 1 takes part in one collective, and then does `instead` of the next. Rank 0 does `meanwhile` before it reads.
fn check_that_rank_0_gets_an_error(instead: fn(), meanwhile: fn(&Device)) -> Outcome {
    on_two_ranks(TIMEOUT, |dev, group| {
        let mut data = dev.upload(&[1u32; 1000])?;
        group.all_reduce(&mut data, Reduce::Sum)?;
        assert_eq!(data.to_vec()?, [2; 1000]);
        if group.rank() == 1 {
            instead();
            std::process::exit(0);
        }
        let queued = group.all_reduce(&mut data, Reduce::Sum);
        meanwhile(&dev);
        let error = queued.and(data.to_vec()).unwrap_err();
        println!("{error}");
        assert_has(error, &["NCCL"]);
        assert!(group.all_reduce(&mut data, Reduce::Sum).is_err());
        Ok(())
    })
}

fn die() {
    std::thread::sleep(Duration::from_millis(200));
}

fn stall() {
    std::thread::sleep(TIMEOUT + Duration::from_secs(3));
}

#[test]
#[ignore = "it needs a GPU and NCCL"]
fn a_dead_rank_is_an_error() -> Outcome {
    check_that_rank_0_gets_an_error(die, |_| {})
}

#[test]
#[ignore = "it needs a GPU and NCCL"]
fn a_silent_rank_is_an_error() -> Outcome {
    check_that_rank_0_gets_an_error(stall, |_| {})
}

/// The driver frees memory only when all work has ended.
#[test]
#[ignore = "it needs a GPU and NCCL"]
fn a_dead_rank_does_not_hang_a_drop() -> Outcome {
    check_that_rank_0_gets_an_error(die, |dev| drop(dev.upload(&[1u8]).unwrap()))
}

/// Nor may it load a module before then.
#[test]
#[ignore = "it needs a GPU and NCCL"]
fn a_silent_rank_does_not_hang_the_jit() -> Outcome {
    check_that_rank_0_gets_an_error(stall, |dev| poke::kernel().preload(dev).unwrap())
}

#[test]
#[ignore = "it needs a GPU and NCCL"]
fn two_ranks_share_their_buffers() -> Outcome {
    on_two_ranks(TIMEOUT, use_each_collective)
}

fn use_each_collective(dev: Device, group: Communicator) -> Outcome {
    let rank = group.rank();
    let (mine, other) = ([[1, 6], [3, 4]][rank], 1 - rank);

    for (how, expected) in [
        (Reduce::Sum, [4, 10]),
        (Reduce::Product, [3, 24]),
        (Reduce::Min, [1, 4]),
        (Reduce::Max, [3, 6]),
        (Reduce::Mean, [2, 5]),
    ] {
        let mut halves = dev.upload(&mine.map(|n| bf16::from_f32(n as f32)))?;
        group.all_reduce(&mut halves, how)?;
        assert_eq!(halves.to_vec()?, expected.map(|n| bf16::from_f32(n as f32)));
    }

    let (stream, mine, mut part, mut whole) =
        (dev.stream()?, dev.upload(&mine)?, dev.zeros(2)?, dev.zeros(4)?);
    (0..1000).try_for_each(|_| add_to::launch(&stream, 2, &mine, &mut part))?;
    group.all_gather(&part, &mut whole)?;
    add_to::launch(&stream, 2, &mine, &mut whole.slice_mut(..2))?;
    group.reduce_scatter(&whole, &mut part, Reduce::Sum)?;
    assert_eq!(part.to_vec()?, [[2004, 12010], [6000, 8000]][rank]);
    group.exchange(&mine, other, &mut part, other)?;
    assert_eq!(part.to_vec()?, [[3, 4], [1, 6]][rank]);
    group.broadcast(&mut part.slice_mut(1..), 1)?;
    assert_eq!(part.to_vec()?, [[3, 6], [1, 6]][rank]);
    Ok(())
}
