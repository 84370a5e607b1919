//! Ordinary mistakes get rustc's error, once, and nothing of ours.

use kernel_runtime::prelude::*;

#[kernel]
fn mismatch(out: &mut [u32]) {
    out[0] = 1.5_f32; //~ mismatched types
}

#[kernel]
fn misspelt_local(value: u32, out: &mut [u32]) {
    out[0] = value + valeu; //~ cannot find value
}

#[kernel]
fn misspelt_method(out: &mut [u32]) {
    out[0] = out[1].no_such_method(); //~ no method named
}

#[kernel]
fn writes_to_input(input: &[u32]) {
    input[0] = 1; //~ cannot assign
}

#[kernel]
fn not_exhaustive(out: &mut [u32]) {
    out[0] = match out[1] { //~ non-exhaustive
        0 => 1,
    };
}

#[kernel]
fn needs_unsafe(out: &mut [u32]) {
    out[0] = *out.as_ptr(); //~ unsafe
}

#[kernel]
fn format_string(value: u32) {
    panic!("{} {}", value); //~ 2 positional arguments
}

#[device]
fn helper(value: u32) -> f32 {
    value //~ mismatched types
}

#[kernel]
fn caller(out: &mut [f32]) {
    out[0] = helper(1);
}

#[device]
fn misspelt_in_helper(count: u32) -> u32 {
    count + cuont //~ cannot find value
}

#[kernel]
fn uses_misspelt_helper(out: &mut [u32]) {
    out[0] = misspelt_in_helper(1);
}

#[kernel]
fn no_value(out: &mut [u32]) {
    out[0] = _; //~ left-hand side
}

fn main() -> kernel_runtime::Result<()> {
    let dev = Device::cpu();
    mismatch::launch(&dev, 1, &mut dev.zeros(1)?)?;
    caller::launch(&dev, 1, &mut dev.zeros(1)?)
}
