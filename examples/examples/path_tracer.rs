//! Renders the scene in `src/tracer` on the device, and again on the host with the same functions.

use clap::Parser;
use kernel_examples::picture::write_png;
use kernel_examples::tracer::{check_on_host, front_view, render, trace};
use kernel_runtime::prelude::*;
use std::num::{NonZeroU16, NonZeroU32};
use std::path::PathBuf;
use std::time::Instant;

/// Renders spheres of glass, metal and clay on a chessboard.
#[derive(Parser)]
struct Options {
    /// Pixels in a row
    #[arg(long, default_value = "320")]
    width: NonZeroU16,
    /// Rows of pixels
    #[arg(long, default_value = "180")]
    height: NonZeroU16,
    /// Paths through each pixel
    #[arg(long, default_value = "16")]
    samples: NonZeroU32,
    /// The picture to write
    #[arg(long, value_name = "PNG", default_value = "path_tracer.png")]
    picture: PathBuf,
}

fn main() -> anyhow::Result<()> {
    let options = Options::parse();
    let camera = front_view(options.width.get().into(), options.height.get().into());
    let samples = options.samples.get();
    let dev = Device::best()?;
    println!("{dev}");
    trace::kernel().preload(&dev)?;

    let start = Instant::now();
    let image = render(&dev, camera, samples)?;
    println!("{} by {} pixels of {samples} paths in {:.2?}", camera.width, camera.height, start.elapsed());

    // One different rounding would send a path elsewhere, so this is a strict test of the compiler.
    let start = Instant::now();
    check_on_host(&image, camera, samples)?;
    println!("one core of the host gives the same bits in {:.2?}", start.elapsed());

    // A square root is near enough to a screen's gamma.
    let to_screen = |light: f32| (light.sqrt() * 255.0) as u8;
    let pixels: Vec<_> = image.into_iter().map(|colour| colour.map(to_screen)).collect();
    write_png(&options.picture, camera.width, &pixels)?;
    println!("wrote {}", options.picture.display());
    Ok(())
}
