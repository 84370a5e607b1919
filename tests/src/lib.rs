//! What the test suites share.

pub mod bounds;
pub mod compare;
pub mod generated;
pub mod generator;
pub mod optimized;
pub mod samples;

use kernel_runtime::prelude::*;

/// A handle of its own on the device that `KERNEL_DEVICE` names, so that no test sees another's fault.
pub fn device() -> Device {
    Device::best().expect("`KERNEL_DEVICE` names a device that works")
}

/// The text of the fault that the launches on `dev` must have had.
#[track_caller]
pub fn fault(dev: &Device) -> String {
    match dev.synchronize() {
        Err(error @ kernel_runtime::Error::Fault(_)) => error.to_string(),
        other => panic!("expected a fault, found {other:?}"),
    }
}
