//! The runtime on a mock `libcuda.so.1`, which plays old, new and broken machines through the real loading path.
#![cfg(target_os = "linux")]

#[path = "../runtime/child.rs"]
mod child;
mod cost;
#[path = "../runtime/endings.rs"]
mod endings;
mod errors;
mod exit;
mod fake;
mod fast;
#[path = "../runtime/flows.rs"]
mod flows;
mod interop;
mod kernels;
mod launches;
mod linking;
mod machines;
mod mock;
mod nccl;
mod printing;
#[path = "../runtime/shuffled.rs"]
mod shuffled;
mod streams;
mod tuning;
