//! Compiles a kernel for a device, plans its grid and starts it. Memory is only addresses here, and the caller keeps
//! the order of the work.

pub(crate) mod cpu;
pub(crate) mod gpu;
mod grid;
mod guard;
mod kernel;
mod plan;
pub(crate) mod print;

pub use grid::{Extent, Grid};
pub use kernel::{Code, Instance, Kernel, Variant, kernel, variant, with_fast};

use crate::error::Result;
use kernel_ir::interface::Interface;
use plan::{Limits, Planner};

/// What a device is, and what it allows.
pub(crate) struct Description {
    /// Such as `NVIDIA H100`.
    pub name: String,
    /// How messages refer to it, such as `GPU 0 (NVIDIA H100)`.
    pub label: String,
    /// The device line.
    pub line: String,
    pub memory: usize,
    pub limits: Limits,
}

/// An argument as a kernel gets it.
#[derive(Clone, Copy)]
pub enum Value {
    Bytes {
        data: *const u8,
        size: usize,
    },
    /// `None` has [`ABSENT`](kernel_ir::interface::ABSENT) as its length.
    Slice {
        address: u64,
        len: u64,
        element_size: usize,
        mutable: bool,
    },
}

impl Value {
    /// A value of no size has no parameter.
    pub(crate) fn has_param(&self) -> bool {
        !matches!(self, Value::Bytes { size: 0, .. })
    }
}

/// A kernel and its grid.
#[derive(Clone, Copy)]
pub(crate) struct Launch {
    pub kernel: &'static Kernel,
    pub interface: &'static Interface,
    pub grid: Grid,
}

impl Launch {
    #[inline]
    pub fn new(kernel: &'static Kernel, grid: Grid) -> Result<Launch> {
        Ok(Launch { kernel, interface: kernel.interface()?, grid })
    }

    /// The one of `args`, which fit the kernel, for a parameter that the user declared.
    #[inline]
    fn value<'a>(&self, args: &'a [impl AsRef<Value>], param: usize) -> &'a Value {
        // A kernel that prints has two parameters that may lack their arguments.
        if args.len() == self.interface.params.len() && !self.interface.prints {
            return args[param].as_ref();
        }
        let mut values = args.iter().map(AsRef::as_ref).filter(|value| value.has_param());
        values.nth(param).expect("the arguments fit the kernel")
    }

    fn planner<'a>(&self, device: &'a Description, kernel_threads: u32) -> Planner<'a> {
        let Description { label, limits, .. } = device;
        Planner {
            kernel: self.kernel.name(),
            interface: self.interface,
            device: label,
            limits,
            kernel_threads,
        }
    }
}

/// An address in the host's memory as a pointer.
pub(crate) fn pointer(address: u64) -> *mut u8 {
    std::ptr::with_exposed_provenance_mut(address as usize)
}
