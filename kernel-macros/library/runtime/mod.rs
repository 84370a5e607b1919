//! The device side of `kernel-runtime/src/device`, which documents each item.

pub mod access;
pub mod atomic;
pub mod blas;
pub mod block;
pub mod fast;
mod float;
pub mod grid;
pub mod half;
mod hardware;
pub mod integer;
pub mod math;
mod memory;
mod order;
mod packed;
pub mod random;
pub mod small;
mod strided;
pub mod tensor;
pub mod tensor_map;
mod thread;
pub mod tile;
pub mod warp;
mod words;

pub use self::float::Float;
pub use self::half::{bf16, f16};
pub use self::memory::{shared, shared_slice};
pub use self::small::{bf16x2, f8e4m3, f8e5m2, f16x2};
pub use self::thread::{
    Dim3, GridStride, Uniform, assume_uniform, block_dim, block_idx, global_idx, grid_dim, grid_stride,
    sync_threads, thread_idx,
};

pub mod nd {
    pub use super::strided::{Strided, View, ViewMut};
}

pub mod __private {
    pub mod device {
        pub use super::super::words::{Runs, RunsMut, Words};
    }
}

pub trait Plain {}

mod sealed {
    // rustc has checked it, against the host's trait.
    pub trait Sealed {}

    impl<T> Sealed for T {}
}

/// Lets a `use` of the macro resolve.
pub mod ptx {}

pub mod prelude {
    pub use super::{
        Dim3, Float, GridStride, Uniform, assume_uniform, atomic, block_dim, block_idx, fast, global_idx,
        grid_dim, grid_stride, math, shared, shared_slice, sync_threads, target, thread_idx, warp,
    };
    pub use super::{Plain, blas, nd, ptx, random, tensor, tile};
    pub use super::{access, bf16, bf16x2, block, f8e4m3, f8e5m2, f16, f16x2, grid, integer, small};
}

pub mod target {
    pub fn at_least(sm: u32) -> bool {
        intrinsics::target_at_least(sm)
    }

    pub fn exactly(sm: u32) -> bool {
        intrinsics::target_exactly(sm)
    }

    pub fn family(sm: u32) -> bool {
        intrinsics::target_family(sm)
    }
}
