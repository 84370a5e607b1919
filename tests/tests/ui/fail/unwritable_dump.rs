//! `KERNEL_DUMP` names a folder that cannot be made. `../with-environment` sets it for this file.

use kernel_runtime::prelude::*;

#[kernel] //~ cannot write to
fn nothing() {}

fn main() {}
