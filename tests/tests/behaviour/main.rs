//! What kernels do, on whichever device `KERNEL_DEVICE` names.

mod aliasing;
mod arguments;
mod arithmetic;
mod atomics;
mod calls;
mod closures;
mod consts;
mod control;
mod drops;
mod endless;
mod faults;
mod fragments;
mod generics;
mod grid;
mod hashing;
mod indirect;
mod inference;
mod iterators;
mod layouts;
mod llvm;
mod opaque;
mod padding;
mod parameters;
mod patterns;
mod references;
mod shared_memory;
mod split_warps;
mod strides;
mod traits;
mod tuning;
mod type_level;
mod types;
mod variants;
mod views;
mod warps;

/// What each of the modules starts with.
mod prelude {
    pub use kernel_runtime::Result;
    pub use kernel_runtime::prelude::*;
    pub use kernel_tests::{device as test_device, fault, same_as_host};
}
