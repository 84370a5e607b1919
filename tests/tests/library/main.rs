//! The device library, as users call it, on the device that `KERNEL_DEVICE` names.

mod atomics;
mod blas;
mod collectives;
mod grid_sync;
mod inline_ptx;
mod math;
mod random;
mod small_floats;
mod tensor;
mod words;
