//! A kernel that calls a CUDA C++ function with an out-parameter, to find where comets are on their orbits.
//!
//! It needs a GPU. It runs `nvcc` on `kepler.cu`, unless its argument names a file that was built from that.

use anyhow::{Context, Result, ensure};
use kernel_runtime::DeviceCode;
use kernel_runtime::prelude::*;
use std::f64::consts::TAU;
use std::process::{Command, ExitCode};

#[device]
#[derive(Clone, Copy, Debug)]
#[repr(C)]
struct Orbit {
    eccentricity: f64,
    mean_anomaly: f64,
}

#[device]
unsafe extern "C" {
    safe fn solve_kepler(orbit: Orbit, anomaly: &mut f64) -> bool;
}

#[kernel]
fn locate(orbits: &[Orbit], anomalies: &mut [f64]) {
    for i in grid_stride(orbits.len()) {
        let mut anomaly = f64::NAN;
        if !solve_kepler(orbits[i], &mut anomaly) {
            kprintln!("comet {i} was not found: {:?}", orbits[i]);
        }
        anomalies[i] = anomaly;
    }
}

/// A program of your own would do this ahead of time, and use `include_bytes!`.
fn build((major, minor): (u32, u32)) -> Result<DeviceCode> {
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("kepler.cu"), include_str!("kepler.cu"))?;
    let flags = ["-rdc=true", "-cubin", &format!("-arch=sm_{major}{minor}"), "kepler.cu"];
    let status = Command::new("nvcc").args(flags).current_dir(&folder).status().context(
        "this example needs `nvcc` on PATH, or as its argument what `nvcc -rdc=true -ptx kepler.cu` makes",
    )?;
    ensure!(status.success(), "`nvcc` ended with {status}");
    Ok(DeviceCode::from_path(folder.path().join("kepler.cubin"))?)
}

fn run() -> Result<()> {
    let dev = Device::best()?;
    println!("{dev}");
    let capability = dev.compute_capability().context("this example needs a GPU, to run CUDA C++")?;
    let code = match std::env::args_os().nth(1) {
        Some(path) => DeviceCode::from_path(path)?,
        None => build(capability)?,
    };
    // SAFETY: `kepler.cu` defines `solve_kepler` as it is declared above.
    unsafe { locate::kernel().link(&dev, &[code]) }?;

    let orbit = |_| Orbit { eccentricity: 0.99 * fastrand::f64(), mean_anomaly: TAU * fastrand::f64() };
    let orbits: Vec<Orbit> = (0..100_000).map(orbit).collect();
    let mut anomalies = dev.zeros(orbits.len())?;
    locate::launch(&dev, orbits.len(), &dev.upload(&orbits)?, &mut anomalies)?;

    for (orbit, anomaly) in orbits.iter().zip(anomalies.to_vec()?) {
        let error = anomaly - orbit.eccentricity * anomaly.sin() - orbit.mean_anomaly;
        ensure!(error.abs() < 1e-12, "{anomaly} misses {orbit:?} by {error}");
    }
    println!("{} comets satisfy Kepler's equation to 1e-12", orbits.len());
    Ok(())
}

fn main() -> ExitCode {
    kernel_examples::exit_code(run())
}
