//! Guards the quality of the code that kernels become, with no GPU.

#![allow(clippy::needless_range_loop, reason = "the tests are about indices")]

mod chains;
mod checks;
mod fast;
mod huge;
mod iterators;
mod latency;
mod loops;
mod math;
mod ptx;
mod size;
mod typical;
mod unroll;
mod vectors;
mod views;
mod warps;
