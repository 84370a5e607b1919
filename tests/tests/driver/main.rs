//! The runtime on a mock `libcuda.so.1`, which plays old, new and broken machines through the real loading path.
#![cfg(target_os = "linux")]

#[path = "../runtime/child.rs"]
mod child;
mod cost;
mod errors;
mod fake;
mod fast;
mod interop;
mod kernels;
mod launches;
mod linking;
mod machines;
mod mock;
mod printing;
#[path = "../runtime/shuffled.rs"]
mod shuffled;
mod streams;
mod tuning;
