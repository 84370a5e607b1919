//! Measures what a launch costs the host, beside the driver's own call, and what a kernel's first launch takes.

use crate::harness::{median, stdout};
use anyhow::{Context, Result, ensure};
use cudarc::driver::{CudaContext, result, sys};
use kernel_runtime::prelude::*;
use std::ffi::{CString, c_void};
use std::process::Command;
use std::time::{Duration, Instant};

/// In one sample. That is several times what the runtime lets run unchecked, so reading their faults counts.
const LAUNCHES: u32 = 10_240;
const SAMPLES: usize = 21;
const GRAPH_LAUNCHES: u32 = 64;
const PROCESSES: usize = 5;
const LEN: usize = 256;

#[kernel]
fn add(a: f32, x: &[f32], y: &mut [f32]) {
    let i = global_idx().x;
    y[i] += a * x[i];
}

#[derive(clap::Args)]
pub struct Options {
    /// Only print the nanoseconds that this process's first launch takes
    #[arg(long, hide = true)]
    first: bool,
}

impl Options {
    pub fn run(&self) -> Result<()> {
        let dev = Device::gpu(0).context("timing needs a GPU")?;
        if self.first {
            println!("{}", first_launch(&dev)?.as_nanos());
            return Ok(());
        }
        if cfg!(debug_assertions) {
            eprintln!("warning: this measures the host's code, so build it with `--release`");
        }
        println!("{dev}. Medians of {SAMPLES} samples of {LAUNCHES} launches.\n");
        later_launches(&dev)?;
        // By now the driver has the kernel in its cache on disk.
        let mut command = Command::new(std::env::current_exe()?);
        command.args(["launch", "--first"]);
        let first = |_| Ok(Duration::from_nanos(stdout(&mut command)?.trim().parse()?));
        let times = (0..PROCESSES).map(first).collect::<Result<Vec<_>>>()?;
        println!(
            "\nA process's first launch, to its end: {:.2} ms, the median of {PROCESSES}.",
            median(&times) * 1e3
        );
        Ok(())
    }
}

fn first_launch(dev: &Device) -> Result<Duration> {
    let (x, mut y) = (dev.upload(&[1.0; LEN])?, dev.upload(&[0.0; LEN])?);
    let start = Instant::now();
    add::launch(dev, LEN, 1.0, &x, &mut y)?;
    dev.synchronize()?;
    Ok(start.elapsed())
}

/// Queues `LAUNCHES` launches that each add 1 to the buffer, and waits for them.
type Way<'a> = &'a dyn Fn(&mut Buffer<f32>) -> Result<()>;

fn later_launches(dev: &Device) -> Result<()> {
    let (x, mut y, stream) = (dev.upload(&[1.0; LEN])?, dev.zeros(LEN)?, dev.stream()?);
    let context = CudaContext::new(0)?;
    let (theirs, raw) = (context.new_stream()?, Raw::new(dev)?);
    let repeat =
        |launch: &mut dyn FnMut() -> kernel_runtime::Result<()>, times| (0..times).try_for_each(|_| launch());
    let graph =
        dev.capture(|stream| repeat(&mut || add::launch(stream, LEN, 1.0, &x, &mut y), GRAPH_LAUNCHES))?;

    let ways: [(&str, Way<'_>); 6] = [
        ("`cuLaunchKernel` on the default stream", &|y| raw.launch(std::ptr::null_mut(), &x, y)),
        ("`launch` on a `Device`", &|y| Ok(repeat(&mut || add::launch(dev, LEN, 1.0, &x, y), LAUNCHES)?)),
        ("`cuLaunchKernel` on another stream", &|y| raw.launch(theirs.cu_stream(), &x, y)),
        ("`launch` on a `Stream`", &|y| Ok(repeat(&mut || add::launch(&stream, LEN, 1.0, &x, y), LAUNCHES)?)),
        ("`launch` of buffers on a `CudaStream`", &|y| {
            Ok(repeat(&mut || add::launch(&theirs, LEN, 1.0, &x, y), LAUNCHES)?)
        }),
        ("in a `Graph` of 64", &|_| Ok(repeat(&mut || graph.replay(&stream), LAUNCHES / GRAPH_LAUNCHES)?)),
    ];
    let mut times = ways.map(|_| Vec::new());
    // They take turns, so that a passing load touches all alike. The first round warms them up.
    for round in 0..=SAMPLES {
        for ((name, way), times) in ways.iter().zip(&mut times) {
            y.fill_zero()?;
            dev.synchronize()?;
            let start = Instant::now();
            way(&mut y)?;
            dev.synchronize()?;
            times.extend((round > 0).then(|| start.elapsed() / LAUNCHES));
            ensure!(y.to_vec()? == [LAUNCHES as f32; LEN], "{name}: the sums are wrong");
        }
    }
    println!(
        "| {:40} | µs each | Ratio to the raw call |\n| {:-<40} | ------: | --------------------: |",
        "Way", ""
    );
    for (index, (name, _)) in ways.iter().enumerate() {
        let (time, raw) = (median(&times[index]), median(&times[if index < 2 { 0 } else { 2 }]));
        println!("| {name:40} | {:7.2} | {:21.2} |", time * 1e6, time / raw);
    }
    Ok(())
}

/// The same kernel, loaded and launched with nothing but the driver.
struct Raw {
    function: sys::CUfunction,
    record: Buffer<[u64; 32]>,
}

impl Raw {
    fn new(dev: &Device) -> Result<Raw> {
        let variant = add::kernel().variant_for(dev)?.context("a GPU runs a variant")?;
        let ptx = variant.fast_ptx().unwrap_or(variant.ptx());
        let entry =
            ptx.split_once(".entry ").and_then(|(_, rest)| rest.split('(').next()).context("no entry")?;
        // SAFETY: the image is PTX that ends in a NUL, and its module is never unloaded.
        let function = unsafe {
            let module = result::module::load_data(CString::new(ptx)?.as_ptr().cast())?;
            result::module::get_function(module, CString::new(entry)?)?
        };
        Ok(Raw { function, record: dev.zeros(1)? })
    }

    fn launch(&self, stream: sys::CUstream, x: &Buffer<f32>, y: &mut Buffer<f32>) -> Result<()> {
        use kernel_runtime::Slice;
        let (a, words) =
            (1f32, [x.__address(), LEN as u64, y.__address(), LEN as u64, self.record.__address()]);
        let mut params: Vec<*mut c_void> = vec![(&raw const a).cast_mut().cast()];
        params.extend(words.iter().map(|word| std::ptr::from_ref(word).cast_mut().cast()));
        let (params, extra) = (params.as_mut_ptr(), std::ptr::null_mut());
        // SAFETY: these are the kernel's parameters, and its buffers are idle until the launches have ended.
        unsafe {
            for _ in 0..LAUNCHES {
                sys::cuLaunchKernel(self.function, 1, 1, 1, LEN as u32, 1, 1, 0, stream, params, extra)
                    .result()?;
            }
            Ok(result::stream::synchronize(stream)?)
        }
    }
}
