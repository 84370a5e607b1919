//! Working beside other libraries.

#[cfg(feature = "cudarc-0_19")]
pub(crate) mod cudarc;
#[cfg(feature = "nccl")]
pub mod nccl;
#[cfg(feature = "ndarray-0_17")]
mod ndarray;
