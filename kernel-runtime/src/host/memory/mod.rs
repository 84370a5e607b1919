//! The memory behind buffers, and the copies that move it.

mod allocation;
pub(crate) mod pool;
mod region;
mod repair;
mod transfer;
mod written;

pub(crate) use allocation::{Allocation, Loan, Operand, Storage, free_memory};
pub use region::Region;
pub(crate) use region::repair;
pub(crate) use repair::Repairs;
pub(crate) use transfer::{Location, Transfer};

/// What NVIDIA's driver aligns memory to, and so what the CPU devices do too.
pub(crate) const ALIGN: usize = 256;
