//! Writes the quick batch of generated programs, which `tests/generated` includes, and sets `older_rust` or `newer_rust` unless it is 1.95.

#[path = "src/generator/mod.rs"]
mod generator;

use std::path::PathBuf;
use std::process::Command;

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed=src/generator");
    println!("cargo::rustc-check-cfg=cfg(older_rust, newer_rust)");
    let version = Command::new(std::env::var_os("RUSTC").expect("cargo sets it")).arg("-V").output()?.stdout;
    let minor = String::from_utf8_lossy(&version).split('.').nth(1).and_then(|minor| minor.parse().ok());
    match minor {
        Some(95) => {}
        Some(..95) => println!("cargo::rustc-cfg=older_rust"),
        _ => println!("cargo::rustc-cfg=newer_rust"),
    }
    let out = PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets it"));
    std::fs::write(out.join("batch.rs"), (0..15).map(generator::program).collect::<String>())
}
