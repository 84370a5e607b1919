//! NVIDIA GPU kernels in stable Rust, with no CUDA toolkit.
//!
//! Put [`#[kernel]`](macro@kernel) on a function, move data to a [`Device`], and launch it over a [`Grid`]:
//!
//! ```
//! use kernel_runtime::prelude::*;
//!
//! #[kernel]
//! fn scale(a: f32, x: &[f32], y: &mut [f32]) {
//!     for i in grid_stride(y.len()) {
//!         y[i] = a * x[i];
//!     }
//! }
//!
//! fn main() -> kernel_runtime::Result<()> {
//!     let dev = Device::best()?;
//!     let x = dev.upload(&[1.0, 2.0, 3.0])?;
//!     let mut y = dev.zeros(3)?;
//!     scale::launch(&dev, y.len(), 2.0, &x, &mut y)?;
//!     assert_eq!(y.to_vec()?, [2.0, 4.0, 6.0]);
//!     Ok(())
//! }
//! ```
//!
//! The program needs only an NVIDIA driver, and without one it runs its kernels on the CPU. Every index is
//! checked, and a panic in a kernel comes back as [`Error::Fault`].

#![warn(missing_docs)]

// `ptx!` names this crate as users do.
extern crate self as kernel_runtime;

mod device;
mod driver;
mod error;
#[doc(hidden)]
mod guard;
mod host;
mod plain;

pub use device::*;
pub use error::{DriverError, Error, Explanation, Fault, JitError, LimitError, Result};
/// The crate that defines [`f16`](struct@f16) and [`bf16`].
pub use half;
pub use host::buffer::{Buffer, View, ViewMut};
pub use host::device::Device;
pub use host::event::Event;
pub use host::graph::Graph;
pub use host::grid::{Extent, Grid};
pub use host::kernel::{Instance, Kernel, Variant};
pub use host::link::DeviceCode;
#[cfg(feature = "nccl")]
pub use host::nccl;
pub use host::pinned::{Pinned, PinnedMut, PinnedRef};
pub use host::queue::Queue;
pub use host::report::{Report, report};
pub use host::resources::Resources;
pub use host::slice::{Slice, SliceMut};
pub use host::stream::Stream;
pub use host::tune::Tuner;
pub use kernel_macros::{device, kernel};
pub use plain::Plain;

/// Working beside cudarc 0.19, with the feature `cudarc-0_19`.
///
/// A launch takes cudarc's `CudaStream` as its queue, and `CudaSlice`, `CudaView` and `CudaViewMut` as its slices,
/// with no copy. cudarc's reads know nothing of faults, so call [`synchronize`](cudarc_0_19::synchronize) first.
///
/// ```no_run
/// use cudarc::driver::CudaContext;
/// use kernel_runtime::{cudarc_0_19, prelude::*};
///
/// #[kernel]
/// fn double(x: &mut [f32]) {
///     grid_stride(x.len()).for_each(|i| x[i] *= 2.0);
/// }
///
/// fn main() -> Result<(), Box<dyn std::error::Error>> {
///     let stream = CudaContext::new(0)?.new_stream()?;
///     let mut x = stream.clone_htod(&[1.0f32, 2.0])?;
///     double::launch(&stream, x.len(), &mut x)?;
///     cudarc_0_19::synchronize(&stream)?;
///     assert_eq!(stream.clone_dtoh(&x)?, [2.0, 4.0]);
///     Ok(())
/// }
/// ```
#[cfg(feature = "cudarc-0_19")]
pub mod cudarc_0_19 {
    pub use crate::host::cudarc::{lend, lend_mut, synchronize};
}

/// All that a program with kernels usually needs: `use kernel_runtime::prelude::*;`.
pub mod prelude {
    pub use crate::device::*;
    pub use crate::{Buffer, Device, Grid, kprintln};
    pub use kernel_macros::{device, kernel};
}

/// What generated code calls. None of it is a stable interface.
#[doc(hidden)]
pub mod __private {
    pub use crate::host::cpu::{Rewrite, rewriting};
    pub use crate::host::kernel::{kernel, variant, with_fast};
    pub use crate::host::launch::{Arg, launch};
    pub use crate::plain::zero_padding;
    pub use kernel_macros::step;

    pub mod guard {
        pub use crate::guard::*;
    }
}
