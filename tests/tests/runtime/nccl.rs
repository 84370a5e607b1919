//! Each collective between two processes, through the real NCCL.

use crate::add_to;
use kernel_runtime::nccl::{Communicator, Id, Reduce};
use kernel_runtime::prelude::*;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

type Outcome = Result<(), Box<dyn std::error::Error>>;

const RANK: &str = "KERNEL_TEST_RANK";
const FOLDER: &str = "KERNEL_TEST_FOLDER";

fn wait_until(mut ready: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    while !ready() {
        if start.elapsed().as_secs() > 60 {
            return false;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    true
}

#[test]
#[ignore = "it needs a GPU and NCCL"]
fn two_ranks_share_their_buffers() -> Outcome {
    if let Ok(rank) = std::env::var(RANK) {
        return be_rank(rank.parse()?, Path::new(&std::env::var(FOLDER)?));
    }
    let folder = tempfile::tempdir()?;
    let mut ranks = Vec::new();
    for rank in ["0", "1"] {
        let mut command = Command::new(std::env::current_exe()?);
        command.args([std::thread::current().name().unwrap(), "--exact", "--ignored"]);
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

fn be_rank(rank: usize, folder: &Path) -> Outcome {
    let (dev, path) = (Device::gpu(rank % Device::gpu_count()?.max(1))?, folder.join("id"));
    if rank == 0 {
        std::fs::write(folder.join("draft"), Id::new()?.to_bytes())?;
        std::fs::rename(folder.join("draft"), &path)?;
    }
    assert!(wait_until(|| path.exists()));
    let group = Communicator::new(&dev, Id::from_bytes(std::fs::read(path)?[..].try_into()?), rank, 2)?;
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
