//! A compiled kernel as the program embeds it.

use super::engine::Backend;
use super::queue::Queue;
use super::slot::Slot;
use crate::error::{Error, Result};
use kernel_ir::cpu::Program;
use kernel_ir::interface::Interface;
use kernel_ir::target::{PtxVersion, Target};
use kernel_ir::{DecodeError, Valid};
use std::fmt;
use std::sync::OnceLock;

/// A kernel that was compiled: each instance of a generic kernel that its `#[kernel(...)]` lists.
///
/// With the bound `where scale<T>: Instance`, generic host code can call `scale::<T>::launch`.
///
/// # Safety
///
/// Only `#[kernel]` implements this: the kernel must take the arguments that the type's `launch` passes.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not one of the kernel's listed instances",
    label = "this instance was not compiled",
    note = "add its arguments to the kernel's lists, as in `#[kernel(T = [f32, f64], N = [16, 32])]`",
    note = "in generic code, add the bound `{Self}: kernel_runtime::Instance`"
)]
pub unsafe trait Instance {
    /// The compiled kernel.
    fn kernel() -> &'static Kernel;
}

/// A compiled kernel, which `k::kernel()` gives for a `#[kernel] fn k`.
pub struct Kernel {
    name: &'static str,
    pub(super) entry: &'static str,
    interface_bytes: &'static [u8],
    ir_bytes: &'static [u8],
    variants: &'static [Variant],
    interface: OnceLock<Result<Interface>>,
    valid: OnceLock<Result<Box<Valid>>>,
    program: OnceLock<Box<Program>>,
    /// One for each of the driver's GPUs.
    pub(super) slots: OnceLock<Box<[Slot]>>,
}

/// One of a kernel's PTX modules.
#[derive(Clone, Copy)]
pub struct Variant {
    target: &'static str,
    version: (u32, u32),
    ptx: &'static str,
    reason: &'static str,
    /// The fast module's text, and its guard.
    pub(super) fast: Option<(&'static str, &'static [u8])>,
}

/// For generated code: `interface` and `ir` are what `Interface::to_bytes` and `Valid::to_bytes` gave.
pub const fn kernel(
    name: &'static str,
    entry: &'static str,
    interface: &'static [u8],
    ir: &'static [u8],
    variants: &'static [Variant],
) -> Kernel {
    Kernel {
        name,
        entry,
        interface_bytes: interface,
        ir_bytes: ir,
        variants,
        interface: OnceLock::new(),
        valid: OnceLock::new(),
        program: OnceLock::new(),
        slots: OnceLock::new(),
    }
}

/// For generated code.
pub const fn variant(
    target: &'static str,
    version: (u32, u32),
    ptx: &'static str,
    reason: &'static str,
) -> Variant {
    Variant { target, version, ptx, reason, fast: None }
}

/// For generated code: `guard` is what `Guard::to_bytes` gave.
pub const fn with_fast(variant: Variant, ptx: &'static str, guard: &'static [u8]) -> Variant {
    Variant { fast: Some((ptx, guard)), ..variant }
}

impl Kernel {
    /// The name with its generic arguments, such as `saxpy` or `fir::<f32, 3>`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The kernel's IR as text for people. Its form may change in any release.
    pub fn ir(&self) -> String {
        self.valid().map_or_else(|error| error.to_string(), |valid| valid.module().to_string())
    }

    /// The embedded PTX modules, from the lowest target up.
    pub fn variants(&self) -> &'static [Variant] {
        self.variants
    }

    /// Compiles the kernel for a device now, so that the first launch need not.
    ///
    /// It fails as that launch would if the GPU or the driver is too old.
    pub fn preload(&self, queue: &(impl Queue + ?Sized)) -> Result<()> {
        self.variant_for(queue).map(drop)
    }

    /// Does what [`preload`](Self::preload) does, and gives the variant that the GPU runs. The CPU devices run
    /// the IR, so for them it gives `None`.
    pub fn variant_for(&self, queue: &(impl Queue + ?Sized)) -> Result<Option<&'static Variant>> {
        match &queue.place()?.device.engine.backend {
            Backend::Cpu { .. } => self.program().map(|_| None),
            Backend::Gpu(gpu) => {
                let variant = gpu.load(self)?.variant;
                gpu.load_fast(self).map(|_| Some(variant))
            }
        }
    }

    #[inline]
    pub(super) fn interface(&self) -> Result<&Interface> {
        let decode = || Interface::from_bytes(self.interface_bytes).map_err(|error| self.damaged(&error));
        self.interface.get_or_init(decode).as_ref().map_err(Error::clone)
    }

    /// On a GPU, only a fault needs this.
    pub(super) fn valid(&self) -> Result<&Valid> {
        let decode = || Valid::from_bytes(self.ir_bytes).map(Box::new).map_err(|error| self.damaged(&error));
        self.valid.get_or_init(decode).as_deref().map_err(Error::clone)
    }

    pub(super) fn program(&self) -> Result<&Program> {
        if let Some(program) = self.program.get() {
            return Ok(program);
        }
        self.refuse_foreign_calls()?;
        let valid = self.valid()?;
        let lowest = self.variants.first().map(Variant::header).transpose()?;
        let target = lowest.map_or(Target::LOWEST, |(target, _)| target);
        Ok(self.program.get_or_init(|| Box::new(Program::new(valid, target))))
    }

    pub(super) fn damaged(&self, error: &DecodeError) -> Error {
        Error::invalid(format!(
            "kernel `{}` was not built by this version of `kernel-macros`: {error}\nhelp: run `cargo clean` and \
             build again",
            self.name
        ))
    }
}

impl Variant {
    /// The module's `.target`, such as `sm_80` or `sm_90a`.
    pub fn target(&self) -> &'static str {
        self.target
    }

    /// The module's `.version`, as its major and minor numbers.
    pub fn ptx_version(&self) -> (u32, u32) {
        self.version
    }

    /// The module's text. It serves any launch, and checks its indices itself.
    pub fn ptx(&self) -> &'static str {
        self.ptx
    }

    /// The text of a second module with the same entry, which most kernels with several indices have.
    ///
    /// It has 32-bit indices, and lacks the checks that depend only on the lengths, the arguments and the grid.
    /// A launch runs it if the host finds that those would pass, and the module of [`ptx`](Self::ptx) otherwise.
    pub fn fast_ptx(&self) -> Option<&'static str> {
        self.fast.map(|(ptx, _)| ptx)
    }

    /// The feature that calls for this target and version, with its source line. Empty if none does.
    pub fn reason(&self) -> &'static str {
        self.reason
    }

    pub(super) fn header(&self) -> Result<(Target, PtxVersion)> {
        let target = self.target.parse().map_err(|error| Error::invalid(format!("{error}")))?;
        Ok((target, PtxVersion::new(self.version.0, self.version.1)))
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Kernel").field("name", &self.name).field("variants", &self.variants).finish()
    }
}

impl fmt::Debug for Variant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Variant")
            .field("target", &self.target)
            .field("ptx_version", &self.version)
            .field("reason", &self.reason)
            .finish_non_exhaustive()
    }
}
