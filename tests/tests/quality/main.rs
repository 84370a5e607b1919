//! Guards the quality of the code that kernels become, with no GPU.

mod chains;
mod checks;
mod fast;
mod iterators;
mod latency;
mod loops;
mod ptx;
mod size;
mod typical;
mod unroll;
mod vectors;
mod warps;
