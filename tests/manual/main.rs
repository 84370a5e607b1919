//! Compiles and runs every Rust snippet of the README and of `docs/`. `build.rs` says how.
#![allow(unused, unreachable_code, reason = "a snippet shows a call, and need not use its result")]

use kernel_runtime::prelude::*;

type Outcome = Result<(), Box<dyn std::error::Error>>;

include!(concat!(env!("OUT_DIR"), "/manual.rs"));
