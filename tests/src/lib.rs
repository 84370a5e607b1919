//! What the test suites share.

pub mod bounds;
pub mod compare;
pub mod generated;
pub mod generator;
pub mod hazards;
pub mod optimized;
pub mod samples;

use kernel_runtime::prelude::*;
use std::io::Write;

/// A handle of its own on the device that `KERNEL_DEVICE` names, so that no test sees another's fault.
pub fn device() -> Device {
    Device::best().expect("`KERNEL_DEVICE` names a device that works")
}

/// That device, and the checked one.
pub fn devices() -> [Device; 2] {
    [device(), Device::checked()]
}

/// Says why a test does not run here. Unlike `eprintln!`, this shows even though the test passes.
pub fn skip(reason: &str) {
    let thread = std::thread::current();
    let _ = writeln!(std::io::stderr(), "skipped {}: {reason}", thread.name().unwrap_or_default());
}

/// The text of the fault that the launches on `dev` must have had.
#[track_caller]
pub fn fault(dev: &Device) -> String {
    match dev.synchronize() {
        Err(error @ kernel_runtime::Error::Fault(_)) => error.to_string(),
        other => panic!("expected a fault, found {other:?}"),
    }
}
