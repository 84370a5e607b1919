//! Fits a linear model by gradient descent on several GPUs, with one process for each.
//!
//! Each rank has a share of the samples and a copy of the weights. NCCL sums the ranks' gradients at each step.

use anyhow::{Context, Result, bail, ensure};
use clap::Parser;
use kernel_runtime::nccl::{Communicator, Id, Reduce};
use kernel_runtime::prelude::*;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::{Duration, Instant};
use std::{fs, thread};

#[device]
const FEATURES: usize = 16;
const SAMPLES: usize = 1 << 16;
const STEPS: usize = 200;
const RATE: f32 = 0.5;

/// With no `--rank`, it starts every rank on this machine.
#[derive(Parser)]
struct Options {
    /// How many ranks there are [default: one for each GPU]
    #[arg(long)]
    ranks: Option<usize>,
    /// Be this rank, counting from 0. It takes this machine's GPU of that number, modulo their count
    #[arg(long, requires_all = ["ranks", "folder"])]
    rank: Option<usize>,
    /// An empty folder that all ranks see, where they meet
    #[arg(long, requires = "rank")]
    folder: Option<PathBuf>,
}

/// Adds each sample's error, times its features, to `gradient`.
#[kernel(block = 256, fma)]
fn add_gradient(x: &[[f32; FEATURES]], y: &[f32], weights: &[f32], gradient: &mut [f32]) {
    let mut sums = [0.0; FEATURES];
    for i in grid_stride(y.len()) {
        let error = (0..FEATURES).map(|k| x[i][k] * weights[k]).sum::<f32>() - y[i];
        (0..FEATURES).for_each(|k| sums[k] += error * x[i][k]);
    }
    for (k, sum) in sums.into_iter().enumerate() {
        let sum = block::sum(sum);
        if thread_idx().x == 0 {
            atomic::add(&mut gradient[k], sum);
        }
    }
}

#[kernel]
fn descend(rate: f32, gradient: &[f32], weights: &mut [f32]) {
    grid_stride(weights.len()).for_each(|k| weights[k] -= rate * gradient[k]);
}

fn main() -> ExitCode {
    kernel_examples::exit_code(match Options::parse() {
        Options { ranks: Some(ranks), rank: Some(rank), folder: Some(folder) } => train(rank, ranks, &folder),
        Options { ranks, .. } => start_all(ranks),
    })
}

fn start_all(ranks: Option<usize>) -> Result<()> {
    let (ranks, folder) = (ranks.unwrap_or(Device::gpu_count()?), tempfile::tempdir()?);
    ensure!(ranks > 0, "this needs at least one rank, and a GPU for each");
    let start = |rank: usize| {
        let mut command = Command::new(std::env::current_exe()?);
        command
            .args([format!("--rank={rank}"), format!("--ranks={ranks}")])
            .arg("--folder")
            .arg(folder.path());
        // The ranks of one machine need no network.
        command.env("NCCL_SOCKET_IFNAME", "lo").spawn()
    };
    let mut running = (0..ranks).map(start).collect::<Result<Vec<_>, _>>()?;
    while let Some(mut child) = running.pop() {
        match child.try_wait()? {
            None => running.insert(0, child),
            Some(status) if status.success() => {}
            Some(status) => {
                // The others would wait for it for ever.
                running.iter_mut().try_for_each(|other| other.kill())?;
                bail!("a rank ended with {status}");
            }
        }
        thread::sleep(Duration::from_millis(10));
    }
    Ok(())
}

/// Rank 0 writes the group's id into `folder`, and the others read it.
fn meet(rank: usize, folder: &Path) -> Result<Id> {
    let (path, draft, start) = (folder.join("id"), folder.join("id.draft"), Instant::now());
    if rank == 0 {
        ensure!(!path.exists(), "{} is left from another run: use an empty folder", path.display());
        let id = Id::new()?;
        let written = fs::write(&draft, id.to_bytes()).and_then(|()| fs::rename(&draft, &path));
        return written.map(|()| id).with_context(|| format!("cannot write {}", path.display()));
    }
    while !path.exists() {
        ensure!(start.elapsed().as_secs() < 60, "rank 0 has not written {}", path.display());
        thread::sleep(Duration::from_millis(10));
    }
    Ok(Id::from_bytes(
        fs::read(&path)?.try_into().ok().with_context(|| format!("{} is no id", path.display()))?,
    ))
}

/// The weight that the samples are made from.
fn truth(feature: usize) -> f32 {
    feature as f32 / 4.0 - 2.0
}

/// The features of a rank's samples. Each rank sees only some, so no rank could find the weights alone.
fn samples(rank: usize, ranks: usize) -> Vec<[f32; FEATURES]> {
    let mut rng = fastrand::Rng::with_seed(rank as u64);
    let mut feature = |k: usize| if k % ranks == rank % FEATURES { 2.0 * rng.f32() - 1.0 } else { 0.0 };
    (0..SAMPLES).map(|_| std::array::from_fn(&mut feature)).collect()
}

fn train(rank: usize, ranks: usize, folder: &Path) -> Result<()> {
    let dev = Device::gpu(rank % Device::gpu_count()?.max(1))?;
    let group = Communicator::new(&dev, meet(rank, folder)?, rank, ranks)?;

    let x = samples(rank, ranks);
    let y: Vec<f32> = x.iter().map(|x| (0..FEATURES).map(|k| x[k] * truth(k)).sum()).collect();
    let (x, y, mut gradient) = (dev.upload(&x)?, dev.upload(&y)?, dev.zeros(FEATURES)?);
    // All start from rank 0's weights.
    let mut weights = dev.upload(&[rank as f32; FEATURES])?;
    group.broadcast(&mut weights, 0)?;
    for _ in 0..STEPS {
        gradient.fill_zero()?;
        add_gradient::launch(&dev, SAMPLES, &x, &y, &weights, &mut gradient)?;
        group.all_reduce(&mut gradient, Reduce::Sum)?;
        descend::launch(&dev, FEATURES, RATE / SAMPLES as f32, &gradient, &mut weights)?;
    }
    dev.synchronize()?;

    let errors = weights.to_vec()?.into_iter().enumerate().map(|(k, weight)| (weight - truth(k)).abs());
    let error: f32 = errors.sum();
    ensure!(error < 1e-3, "rank {rank}: the weights are off by {error}");
    println!("rank {rank} of {ranks} on {}: the weights are found within {error:.1e}", dev.name());
    Ok(())
}
