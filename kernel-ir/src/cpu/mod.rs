//! The CPU device: runs a kernel as masked, warp-wide bytecode.
//!
//! `lower` turns the IR into the steps of `code`. `grid` hands blocks to the cores, `block` takes turns among a
//! block's warps, and `fiber` runs the steps. `check` watches memory in checked mode.

mod atomic;
mod block;
mod check;
mod code;
mod context;
mod divergence;
mod error;
mod fiber;
mod grid;
mod inputs;
mod lanes;
mod lower;
mod memory;
mod print;
mod registers;
mod storage;
#[cfg(test)]
mod tests;
mod vectors;
mod warp;

pub use error::{Defect, DefectKind, Error};

use crate::Valid;
use crate::ir::Module;
use crate::target::Target;

/// The most threads in a block.
pub const MAX_BLOCK_THREADS: u32 = 1024;

/// A kernel that is ready to run on the CPU.
pub struct Program {
    /// For its parameters, slots, messages and locations. The entry's body is gone.
    module: Module,
    code: code::Code,
    tables: Vec<storage::Storage>,
}

/// One run of a kernel.
#[derive(Clone, Copy, Debug)]
pub struct Launch<'a> {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub dynamic_shared_bytes: u32,
    /// One for each of the interface's parameters.
    pub args: &'a [Arg],
    /// Whether to look for data races, reads of unwritten shared memory, and divergent barriers.
    pub checked: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Arg {
    /// The bytes of a scalar, an array or a struct, at any alignment.
    Value(*const u8),
    /// `len` counts elements.
    Slice { data: *mut u8, len: u64 },
    /// A slice with a flag for each of its bytes. A checked launch sets those that it writes, and reads only those.
    Watched { data: *mut u8, len: u64, written: *const std::sync::atomic::AtomicBool },
    /// `None` for an optional slice.
    Absent,
}

impl Program {
    /// `lowest` is the target of the kernel's lowest variant, and answers its questions about the target.
    /// The kernel must call no foreign function.
    pub fn new(valid: &Valid, lowest: Target) -> Program {
        let mut module = valid.module().clone();
        let code = lower::lower(&module, lowest);
        let tables = module.tables.drain(..).map(|table| storage::Storage::copy_of(&table.bytes)).collect();
        module.functions[0].body = Vec::new();
        Program { module, code, tables }
    }

    /// Runs the launch to its end, or to its first error.
    ///
    /// # Safety
    ///
    /// Until this returns, each argument must be valid for reads of what its parameter describes, and a mutable
    /// slice for writes too. Nothing else may write those bytes, or read those of a mutable slice. A kernel
    /// that prints must get a whole [buffer](crate::message::output), and a number that is good for it.
    pub unsafe fn run(&self, launch: &Launch<'_>) -> Result<(), Error> {
        if launch.grid.contains(&0) || launch.block.contains(&0) {
            return Ok(());
        }
        // SAFETY: the caller's promise lasts as long as `inputs` does.
        let inputs = unsafe { inputs::Inputs::new(self, launch) }?;
        grid::run(&inputs)
    }
}
