//! Keeps what a GPU's driver has compiled of each kernel.

use super::launch::LastLaunch;
use super::{DeviceCode, Gpu, OnPanic, jit};
use crate::driver::Function;
use crate::error::{Error, Result};
use crate::host::backend::guard::LaunchGuard;
use crate::host::backend::{Kernel, Variant};
use crate::host::{lock, setting};
use kernel_ir::guard::Guard;
use std::sync::atomic::AtomicBool;
use std::sync::{Mutex, Once, OnceLock};

/// A kernel's modules for one context and one [`OnPanic`].
#[derive(Default)]
pub(crate) struct Modules {
    general: OnceLock<Module>,
    guarded: OnceLock<Option<GuardedModule>>,
    /// Held during the JIT. A failure is not kept, because its cause may pass.
    compiling: Mutex<()>,
    /// It is locked before `compiling`.
    pub(super) last_launch: Mutex<LastLaunch>,
    /// For the GPU's next context.
    next: OnceLock<Box<Modules>>,
}

pub(crate) struct Module {
    pub function: Function,
    pub variant: &'static Variant,
    pub(super) on_panic: OnPanic,
    /// Its launches round their dynamic shared memory up to a multiple of this.
    pub(super) shared_multiple: u32,
    /// What it was linked with.
    pub(super) code: Vec<DeviceCode>,
    /// Whether it may take more shared memory than a function gets unasked.
    pub(super) opted_in: AtomicBool,
}

/// A kernel's fast module, which only the launches that pass its guard may use.
pub(crate) struct GuardedModule {
    pub module: Module,
    pub(super) guard: LaunchGuard,
    pub(super) refusal_logged: Once,
}

impl Modules {
    #[inline]
    pub(super) fn of<'k>(gpu: &Gpu, kernel: &'k Kernel, on_panic: OnPanic) -> &'k Modules {
        let all = kernel
            .modules
            .get_or_init(|| (0..2 * gpu.driver.gpu_count).map(|_| Modules::default()).collect());
        let first = &all[2 * gpu.properties.ordinal + on_panic as usize];
        (0..gpu.context_number).fold(first, |modules, _| modules.next.get_or_init(Box::default))
    }

    /// Fills `cell`, once however many threads ask.
    fn compile_once<'a, T>(
        &self,
        cell: &'a OnceLock<T>,
        compile: impl FnOnce() -> Result<T>,
    ) -> Result<&'a T> {
        if let Some(compiled) = cell.get() {
            return Ok(compiled);
        }
        let _compiling = lock(&self.compiling);
        cell.get().map_or_else(|| compile().map(|compiled| cell.get_or_init(|| compiled)), Ok)
    }
}

/// The kernel's general module.
pub(crate) fn load<'k>(gpu: &Gpu, kernel: &'k Kernel, on_panic: OnPanic) -> Result<&'k Module> {
    gpu.context.usable()?;
    let linked = Modules::of(gpu, kernel, OnPanic::EndThread).general.get();
    let code = linked.map_or(&[][..], |module| &module.code);
    let modules = Modules::of(gpu, kernel, on_panic);
    modules.compile_once(&modules.general, || jit::compile(kernel, gpu, on_panic, code))
}

/// Links the kernel with `code` for its foreign functions, unless it is linked already. Gives the code that it has.
pub(crate) fn link_with<'k>(gpu: &Gpu, kernel: &'k Kernel, code: &[DeviceCode]) -> Result<&'k [DeviceCode]> {
    gpu.context.usable()?;
    let modules = Modules::of(gpu, kernel, OnPanic::EndThread);
    let module =
        modules.compile_once(&modules.general, || jit::compile(kernel, gpu, OnPanic::EndThread, code))?;
    Ok(&module.code)
}

/// `None` if the kernel has no fast module. If the JIT refuses it, that is left for the general module to explain.
pub(crate) fn load_guarded<'k>(
    gpu: &Gpu,
    kernel: &'k Kernel,
    on_panic: OnPanic,
) -> Result<Option<&'k GuardedModule>> {
    gpu.context.usable()?;
    let compile = || {
        if kernel.variants().iter().all(|variant| variant.fast.is_none()) || !is_wanted()? {
            return Ok(None);
        }
        let Some(variant) = jit::best(kernel, gpu)? else { return Ok(None) };
        let Some((ptx, guard)) = variant.fast else { return Ok(None) };
        let guard = LaunchGuard::new(Guard::from_bytes(guard).map_err(|error| kernel.damaged(&error))?);
        let module = jit::compile_fast(kernel, gpu, variant, ptx, on_panic)?;
        Ok(module.map(|module| GuardedModule { module, guard, refusal_logged: Once::new() }))
    };
    let modules = Modules::of(gpu, kernel, on_panic);
    modules.compile_once(&modules.guarded, compile).map(Option::as_ref)
}

/// Compiles both modules, and gives their variant.
pub(crate) fn preload(gpu: &Gpu, kernel: &Kernel, on_panic: OnPanic) -> Result<&'static Variant> {
    let variant = load(gpu, kernel, on_panic)?.variant;
    load_guarded(gpu, kernel, on_panic).map(|_| variant)
}

fn is_wanted() -> Result<bool> {
    match setting("KERNEL_MODULE")?.as_deref() {
        None => Ok(true),
        Some("general") => Ok(false),
        Some(other) => Err(Error::invalid(format!(
            "`KERNEL_MODULE` is `{other}`, which cannot be forced\nhelp: set it to `general`, or unset it"
        ))),
    }
}
