//! Measures a user's first build, and what kernels add to a later debug build, where the macro runs unoptimised.

use crate::harness::{median, stdout};
use anyhow::{Context, Result};
use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

const KERNEL: &str = include_str!("fifty_lines.rs");
/// Each with the row that it is compared with.
const CRATES: [(&str, Contents, usize); 8] = [
    ("nothing", Contents::Kernels(0), 0),
    ("the kernel's 50 lines as a host function", Contents::HostFunction, 0),
    ("1 kernel", Contents::Kernels(1), 0),
    ("100 kernels", Contents::Kernels(100), 0),
    ("a host function with glam's `Mat4`", Contents::Glam { is_kernel: false }, 4),
    ("that function as a kernel", Contents::Glam { is_kernel: true }, 4),
    ("100,000 lines in 100 files", Contents::Large { has_kernel: false }, 6),
    ("those, and a kernel that uses one of their types", Contents::Large { has_kernel: true }, 6),
];
const ROUNDS: usize = 7;
const PARTS: usize = 100;

#[derive(Clone, Copy)]
enum Contents {
    HostFunction,
    /// No two alike, and a function that launches each.
    Kernels(usize),
    Glam {
        is_kernel: bool,
    },
    Large {
        has_kernel: bool,
    },
}

pub fn run() -> Result<()> {
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).parent().context("no folder above the examples")?;
    let user = checkout.join("target/build-time");
    let lock = fs::read(checkout.join("Cargo.lock"))
        .with_context(|| format!("this needs the checkout that it was built in, {}", checkout.display()))?;
    if user.exists() {
        fs::remove_dir_all(&user)?;
    }
    fs::create_dir_all(user.join("src"))?;
    fs::write(user.join("Cargo.lock"), lock)?;
    fs::write(user.join("Cargo.toml"), MANIFEST)?;

    eprintln!("building the dependencies");
    fs::write(user.join("src/lib.rs"), "")?;
    stdout(Command::new("cargo").args(["fetch", "--quiet"]).current_dir(&user))?;
    let first = build(&user, Contents::Kernels(1))?;
    fs::write(
        user.join("Cargo.toml"),
        MANIFEST.replace("[dependencies]", "[dependencies]\nglam = \"0.30\""),
    )?;
    build(&user, Contents::Kernels(0))?;
    for part in 0..PARTS {
        fs::write(user.join(format!("src/part{part}.rs")), (0..50).map(twenty_lines).collect::<String>())?;
    }
    // Taking turns spreads a passing load on the machine over all of them.
    let mut times = CRATES.map(|_| Vec::new());
    for _ in 0..ROUNDS {
        for ((_, contents, _), times) in CRATES.into_iter().zip(&mut times) {
            times.push(build(&user, contents)?);
        }
    }

    let cores = std::thread::available_parallelism()?;
    println!("`cargo build` of a library on {cores} cores, not incremental.");
    println!("The first build takes {:.0} s. Later ones, as medians of {ROUNDS}:\n", first.as_secs_f64());
    println!("| With | Build, ms | Added, ms |\n| --- | ---: | ---: |");
    for ((name, _, base), samples) in CRATES.into_iter().zip(&times) {
        let time = median(samples) * 1e3;
        println!("| {name} | {time:.0} | {:.0} |", time - median(&times[base]) * 1e3);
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

const WITH_GLAM: &str = "pub fn transform(points: &mut [[f32; 3]], angle: f32) {
    let turn = glam::Quat::from_xyzw(0.0, angle, 0.0, 1.0).normalize();
    let back = glam::Mat4::from_rotation_translation(turn, glam::Vec3::X).inverse() * glam::Mat4::IDENTITY;
    points[0] = back.transform_point3(points[0].into()).into();
}";

const WITH_A_PART: &str =
    "#[kernel] pub fn step(out: &mut [u32]) { out[0] = (!part99::Counter7(out[0])).after(3); }";

fn twenty_lines(index: usize) -> String {
    format!(
        "/// Counts in steps of {index}.
pub struct Counter{index}(pub u32);

impl Counter{index} {{
    /// Where it stands after some steps.
    pub fn after(&self, steps: u32) -> u32 {{
        let mut value = self.0;
        while value % 7 < steps {{
            value = value.wrapping_mul(3).wrapping_add({index});
        }}
        value
    }}
}}

impl core::ops::Not for Counter{index} {{
    type Output = Self;
    fn not(self) -> Self {{
        Self(!self.0)
    }}
}}
"
    )
}

fn build(user: &Path, contents: Contents) -> Result<Duration> {
    let mut source = String::from(HOST_CODE);
    let count = match contents {
        Contents::Kernels(count) => count,
        Contents::HostFunction => {
            source += KERNEL.split_once('\n').context("no line for the attribute")?.1;
            0
        }
        Contents::Glam { is_kernel } => {
            source.extend([if is_kernel { "#[kernel] " } else { "" }, WITH_GLAM]);
            0
        }
        Contents::Large { has_kernel } => {
            source.extend((0..PARTS).map(|part| format!("pub mod part{part};\n")));
            source += if has_kernel { WITH_A_PART } else { "" };
            0
        }
    };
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
