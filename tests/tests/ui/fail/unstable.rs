//! Syntax that stable Rust lacks. rustc suggests a feature, which would not help a kernel, so we have a say too.

use kernel_runtime::prelude::*;

#[kernel]
fn expression() {
    let _: Option<u8> = try { 1 }; //~ this expression //~ experimental
}

#[kernel]
fn pattern(x: u32) {
    if let const { 1 } = x {} //~ this pattern //~ cannot be used as patterns
}

#[kernel]
fn binder() {
    let _: unsafe<'a> &'a u8; //~ this type //~ experimental
}

fn main() {}
