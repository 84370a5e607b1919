//! Times the CPU device beside plain Rust loops on one thread, and the checked device beside the CPU device.

use crate::harness::median;
use anyhow::{Result, ensure};
use kernel_examples::matmul::matmul;
use kernel_examples::random;
use kernel_examples::saxpy::saxpy;
use kernel_runtime::prelude::*;
use std::hint::black_box;
use std::time::{Duration, Instant};

const SAMPLES: usize = 7;

/// Permutes `0..len`, a power of two, so that neighbours land pages apart. That is the checked device's worst case.
#[device]
fn far(i: usize, len: usize) -> usize {
    (i * 7717) & (len - 1)
}

#[kernel]
fn scatter(out: &mut [f32]) {
    for i in grid_stride(out.len()) {
        out[far(i, out.len())] = i as f32;
    }
}

#[kernel]
fn scatter_add(out: &mut [f32]) {
    for i in grid_stride(out.len()) {
        out[far(i, out.len())] += i as f32;
    }
}

pub fn run() -> Result<()> {
    ensure!(!cfg!(debug_assertions), "the figures mean little unoptimised: add `--release`");
    println!("{}; nanoseconds for a multiply-add or a scattered word, medians of {SAMPLES}\n", Device::cpu());
    println!("| Kernel | Plain loop | `cpu()` | Ratio | Cores busy | `checked()` | Ratio to `cpu()` |");
    println!("| --- | ---: | ---: | ---: | ---: | ---: | ---: |");
    rows(1 << 24, 512, 1 << 19)
}

fn rows(len: usize, n: usize, words: usize) -> Result<()> {
    let (x, y) = (random(len, 1), random(len, 2));
    let plain = time_loop(&y, |y| y.iter_mut().zip(&x).for_each(|(y, x)| *y += 0.5 * x))?;
    let devices = time_devices(&plain, |dev| {
        let x = dev.upload(&x)?;
        Ok((dev.upload(&y)?, move |y: &mut Buffer<f32>| saxpy::launch(&dev, len, 0.5, &x, y)))
    })?;
    print_row(&format!("saxpy, 2^{}", len.ilog2()), len, &plain, &devices);

    let (a, b, zeros) = (random(n * n, 1), random(n * n, 2), vec![0.0; n * n]);
    let by_element = time_loop(&zeros, |c| {
        for (index, c) in c.iter_mut().enumerate() {
            let (row, column) = (index / n, index % n);
            *c = (0..n).map(|k| a[row * n + k] * b[k * n + column]).sum();
        }
    })?;
    let by_row = time_loop(&zeros, |c| {
        for (c, a) in c.chunks_mut(n).zip(a.chunks(n)) {
            c.fill(0.0);
            for (a, b) in a.iter().zip(b.chunks(n)) {
                c.iter_mut().zip(b).for_each(|(c, b)| *c += a * b);
            }
        }
    })?;
    ensure!(by_element.output == by_row.output, "the two plain loops differ");
    let devices = time_devices(&by_row, |dev| {
        let (a, b) = (dev.upload(&a)?, dev.upload(&b)?);
        Ok((dev.upload(&zeros)?, move |c: &mut Buffer<f32>| matmul::launch(&dev, [n, n], n, &a, &b, c)))
    })?;
    print_row(&format!("Tiled matmul, {n}²"), n.pow(3), &by_element, &devices);
    print_row("…beside a loop that vectorises", n.pow(3), &by_row, &devices);

    let zeros = vec![0.0; words];
    let plain = time_loop(&zeros, |out| (0..words).for_each(|i| out[far(i, words)] = i as f32))?;
    let devices = time_devices(&plain, |dev| {
        Ok((dev.upload(&zeros)?, move |out: &mut Buffer<f32>| scatter::launch(&dev, words, out)))
    })?;
    print_row(&format!("Scatter, 2^{}", words.ilog2()), words, &plain, &devices);
    let plain = time_loop(&zeros, |out| (0..words).for_each(|i| out[far(i, words)] += i as f32))?;
    let devices = time_devices(&plain, |dev| {
        Ok((dev.upload(&zeros)?, move |out: &mut Buffer<f32>| scatter_add::launch(&dev, words, out)))
    })?;
    print_row("…that adds to each word", words, &plain, &devices);
    Ok(())
}

struct Timing {
    seconds: f64,
    /// The process's processor time for each second that passed.
    cores: f64,
    /// After all runs.
    output: Vec<f32>,
}

fn time(mut work: impl FnMut() -> Result<()>) -> Result<Timing> {
    unsafe extern "C" {
        /// The processor time of all threads, in microseconds.
        safe fn clock() -> std::ffi::c_long;
    }
    work()?;
    let (mut samples, before) = (Vec::new(), clock());
    for _ in 0..SAMPLES {
        let start = Instant::now();
        work()?;
        samples.push(start.elapsed());
    }
    let cores = (clock() - before) as f64 / 1e6 / samples.iter().sum::<Duration>().as_secs_f64();
    Ok(Timing { seconds: median(&samples), cores, output: Vec::new() })
}

fn time_loop(first: &[f32], work: impl Fn(&mut [f32])) -> Result<Timing> {
    let mut output = first.to_vec();
    let timing = time(|| {
        work(black_box(&mut output));
        Ok(())
    })?;
    Ok(Timing { output, ..timing })
}

/// Times the CPU device and then the checked one. `prepare` gives the output buffer and the launch.
fn time_devices<L: Fn(&mut Buffer<f32>) -> kernel_runtime::Result<()>>(
    plain: &Timing,
    prepare: impl Fn(Device) -> Result<(Buffer<f32>, L)>,
) -> Result<[Timing; 2]> {
    let on = |dev: Device| {
        let name = dev.to_string();
        let (mut output, launch) = prepare(dev)?;
        // On these devices, a launch has ended when it returns.
        let timing = time(|| Ok(launch(&mut output)?))?;
        ensure!(output.to_vec()? == plain.output, "{name} differs from the plain loop");
        Ok(timing)
    };
    Ok([on(Device::cpu())?, on(Device::checked())?])
}

fn print_row(name: &str, work: usize, plain: &Timing, [cpu, checked]: &[Timing; 2]) {
    let [plain_ns, cpu_ns, checked_ns] =
        [plain, cpu, checked].map(|timing| timing.seconds * 1e9 / work as f64);
    println!(
        "| {name} | {plain_ns:.2} | {cpu_ns:.2} | {:.1} | {:.1} | {checked_ns:.2} | {:.1} |",
        cpu_ns / plain_ns,
        cpu.cores,
        checked_ns / cpu_ns
    );
}

#[test]
fn the_devices_agree_with_the_plain_loops() -> Result<()> {
    rows(512, 17, 2048)
}
