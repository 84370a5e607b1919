//! Measures what kernels add to a debug build of a user's crate, where the macro runs unoptimised.

use crate::harness::{median, stdout};
use anyhow::{Context, Result};
use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

const KERNEL: &str = include_str!("fifty_lines.rs");
const COUNTS: [usize; 3] = [0, 1, 100];
const ROUNDS: usize = 7;

pub fn run() -> Result<()> {
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).parent().context("no folder above the examples")?;
    let user = checkout.join("target/build-time");
    let lock = fs::read(checkout.join("Cargo.lock"))
        .with_context(|| format!("this needs the checkout that it was built in, {}", checkout.display()))?;
    fs::create_dir_all(user.join("src"))?;
    fs::write(user.join("Cargo.lock"), lock)?;
    fs::write(user.join("Cargo.toml"), MANIFEST)?;

    eprintln!("building the dependencies");
    build(&user, 0)?;
    // Taking turns spreads a passing load on the machine over all three.
    let mut times = COUNTS.map(|_| Vec::new());
    for _ in 0..ROUNDS {
        for (count, times) in COUNTS.into_iter().zip(&mut times) {
            times.push(build(&user, count)?);
        }
    }

    println!("`cargo build` of a library, not incremental; medians of {ROUNDS}\n");
    println!("| kernels of {} lines | build, ms | added, ms | added by each, ms |", KERNEL.lines().count());
    println!("| ------------------: | --------: | --------: | ----------------: |");
    for (count, samples) in COUNTS.into_iter().zip(&times) {
        let time = median(samples) * 1e3;
        let added = time - median(&times[0]) * 1e3;
        println!("| {count:19} | {time:9.0} | {added:9.0} | {:17.1} |", added / count.max(1) as f64);
    }
    Ok(())
}

/// The crate is a workspace of its own, so that it has cargo's default profile and none of ours.
const MANIFEST: &str = r#"[package]
name = "user"
edition = "2024"

[dependencies]
kernel-runtime = { path = "../../kernel-runtime" }

[workspace]
"#;

/// What any program that launches kernels has. rustc loads much of its dependencies for the first such code.
const HOST_CODE: &str = "pub use kernel_runtime::prelude::*;
pub fn round_trip() -> kernel_runtime::Result<Vec<u32>> { Device::best()?.upload(&[1])?.to_vec() }
";

/// Builds the crate with `count` kernels, no two alike, and a function that launches each.
fn build(user: &Path, count: usize) -> Result<Duration> {
    let mut source = String::from(HOST_CODE);
    for i in 0..count {
        source +=
            &KERNEL.replace("fn bodies", &format!("fn bodies{i}")).replace("0.125", &format!("0.1{i}1"));
        source += &format!(
            "pub fn launch{i}(dev: &Device, a: &Buffer<[f32; 4]>, b: &mut Buffer<[f32; 4]>, c: &mut Buffer<u32>)
                -> kernel_runtime::Result<()> {{ bodies{i}::launch(dev, a.len(), 0.01, a, b, c) }}\n"
        );
    }
    fs::write(user.join("src/lib.rs"), source)?;

    let mut cargo = Command::new("cargo");
    cargo
        .args(["build", "--quiet", "--target-dir", "target"])
        .env("CARGO_INCREMENTAL", "0")
        .current_dir(user);
    let start = Instant::now();
    stdout(&mut cargo)?;
    Ok(start.elapsed())
}

/// Keeps the kernel compiling, since nothing else in a test run builds it.
#[cfg(test)]
mod tests {
    use kernel_runtime::prelude::*;

    include!("fifty_lines.rs");

    #[test]
    fn the_kernel_has_fifty_lines_and_works() -> kernel_runtime::Result<()> {
        assert_eq!(super::KERNEL.lines().count(), 50);
        let dev = Device::best()?;
        let places = dev.upload(&[[-0.5, 0.0, 0.0, 1.0], [0.5, 0.0, 0.0, 1.0]])?;
        let (mut velocities, mut counts) = (dev.zeros(2)?, dev.zeros(4)?);
        bodies::launch(&dev, 2, 0.01, &places, &mut velocities, &mut counts)?;
        let velocities = velocities.to_vec()?;
        assert!(velocities[0][0] > 0.0 && velocities[0][0] == -velocities[1][0], "{velocities:?}");
        assert_eq!(counts.to_vec()?, [2, 0, 0, 0]);
        Ok(())
    }
}
