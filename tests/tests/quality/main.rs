//! Guards the quality of the code that kernels become, with no GPU.

mod checks;
mod iterators;
mod ptx;
mod unroll;
mod vectors;
mod warps;
