//! Macros that cannot be expanded for a device.

use kernel_runtime::prelude::*;

#[kernel]
fn assembly() {
    unsafe { core::arch::asm!("nop") } //~ `asm!`
}

fn main() {}
