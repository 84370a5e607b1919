//! The names that kernels use, as rustc and rustdoc see them.
//!
//! `#[kernel]` compiles the twin of each from the macro crate's `library/runtime`, so the two must keep the
//! same paths and signatures.

pub mod access;
pub mod atomic;
pub mod block;
pub mod grid;
mod hardware;
mod memory;
mod packed;
mod print;
pub mod target;
mod thread;
pub mod warp;
#[doc(hidden)]
pub(crate) mod words;

kernel_macros::portable!(pub blas);
kernel_macros::portable!(pub fast);
kernel_macros::portable!(float);
kernel_macros::portable!(pub integer);
kernel_macros::portable!(pub math);
kernel_macros::portable!(order);
kernel_macros::portable!(pub random);
kernel_macros::portable!(pub small);
kernel_macros::portable!(pub(crate) strided);
kernel_macros::portable!(pub tensor);
kernel_macros::portable!(pub tile);

use crate::Plain;
use crate::host::handles::tensor_map;
pub use float::Float;
pub use half::{bf16, f16};
pub use kernel_macros::ptx;
pub use memory::{shared, shared_slice};
pub use small::{bf16x2, f8e4m3, f8e5m2, f16x2};
pub use thread::{
    Dim3, GridStride, Uniform, assume_uniform, block_dim, block_idx, global_idx, grid_dim, grid_stride,
    sync_threads, thread_idx,
};

/// Private, so that no other crate can implement the traits that require it.
mod sealed {
    pub trait Sealed {}

    macro_rules! seal {
        ($($ty:ty)*) => {$(impl Sealed for $ty {})*};
    }

    seal!(bool u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64);
    seal!(half::f16 half::bf16 super::f16x2 super::bf16x2);
}

#[track_caller]
pub(crate) fn device_only(name: &str) -> ! {
    panic!(
        "`{name}` was called on the host, but works only in a kernel: call it from a `#[kernel]`, which \
         `Device::cpu()` can run without a GPU"
    )
}
