//! Working beside other libraries.

pub(crate) mod cudarc;
#[cfg(feature = "nccl")]
pub mod nccl;
