//! Keeps what a GPU's driver has compiled of each kernel.

use super::launch::LastLaunch;
use super::{DeviceCode, Gpu, OnPanic, jit};
use crate::driver::Function;
use crate::error::{Error, Result};
use crate::host::backend::guard::LaunchGuard;
use crate::host::backend::{Kernel, Launch, Variant};
use crate::host::{lock, setting};
use kernel_ir::guard::{COARSE_SUFFIX, Guard};
use std::sync::atomic::AtomicBool;
use std::sync::{Mutex, Once, OnceLock};

/// The coarse entry has up to four times fewer threads, which must still fill the GPU.
const COARSE_WAVES: u64 = 4;

/// A kernel's modules for one context and one [`OnPanic`].
#[derive(Default)]
pub(crate) struct Modules {
    general: OnceLock<Module>,
    /// The same in so few registers that a block can be as large as the GPU allows. `None` if the JIT refuses that.
    capped: OnceLock<Option<Module>>,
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
    pub(super) coarse: Option<CoarseEntry>,
    pub(super) refusal_logged: Once,
}

/// A fast module's second entry, in which a thread does the work of several.
pub(super) struct CoarseEntry {
    pub function: Function,
    /// It is for launches that ask for at least this many.
    pub threads: u64,
}

/// What `KERNEL_MODULE` asks for.
#[derive(PartialEq)]
enum Forced {
    General,
    Coarse,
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

/// The general module for a launch, whose block may be larger than the kernel's registers allow.
pub(crate) fn load_for(gpu: &Gpu, launch: &Launch, on_panic: OnPanic) -> Result<&'static Module> {
    let general = load(gpu, launch.kernel, on_panic)?;
    let crowded = u64::from(general.function.max_threads) + 1..=gpu.properties.max_threads.into();
    let is_declared = launch.interface.block.is_some() || launch.interface.max_threads.is_some();
    if is_declared || !launch.grid.block_threads().is_some_and(|threads| crowded.contains(&threads)) {
        return Ok(general);
    }
    let modules = Modules::of(gpu, launch.kernel, on_panic);
    let capped =
        modules.compile_once(&modules.capped, || jit::compile_capped(launch.kernel, gpu, general))?;
    Ok(capped.as_ref().unwrap_or(general))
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
        if kernel.variants().iter().all(|variant| variant.fast.is_none())
            || forced()? == Some(Forced::General)
        {
            return Ok(None);
        }
        let Some(variant) = jit::best(kernel, gpu)? else { return Ok(None) };
        let Some((ptx, guard)) = variant.fast else { return Ok(None) };
        let guard = Guard::from_bytes(guard).map_err(|error| kernel.damaged(&error))?;
        let Some(module) = jit::compile_fast(kernel, gpu, variant, ptx, on_panic)? else { return Ok(None) };
        let coarse = guard.coarsening.as_ref().map(|_| coarse_entry(gpu, kernel, &module)).transpose()?;
        Ok(Some(GuardedModule {
            module,
            guard: LaunchGuard::new(guard),
            coarse,
            refusal_logged: Once::new(),
        }))
    };
    let modules = Modules::of(gpu, kernel, on_panic);
    modules.compile_once(&modules.guarded, compile).map(Option::as_ref)
}

fn coarse_entry(gpu: &Gpu, kernel: &Kernel, fast: &Module) -> Result<CoarseEntry> {
    let function =
        gpu.context.enter()?.sibling(&fast.function, &format!("{}{COARSE_SUFFIX}", kernel.entry))?;
    let resident = u64::from(gpu.properties.multiprocessors * gpu.properties.threads_per_multiprocessor);
    let waves = if forced()? == Some(Forced::Coarse) { 0 } else { COARSE_WAVES };
    Ok(CoarseEntry { function, threads: waves * resident })
}

/// Compiles both modules, and gives their variant.
pub(crate) fn preload(gpu: &Gpu, kernel: &Kernel, on_panic: OnPanic) -> Result<&'static Variant> {
    let variant = load(gpu, kernel, on_panic)?.variant;
    load_guarded(gpu, kernel, on_panic).map(|_| variant)
}

fn forced() -> Result<Option<Forced>> {
    match setting("KERNEL_MODULE")?.as_deref() {
        None => Ok(None),
        Some("general") => Ok(Some(Forced::General)),
        Some("coarse") => Ok(Some(Forced::Coarse)),
        Some(other) => Err(Error::invalid(format!(
            "`KERNEL_MODULE` is `{other}`, which cannot be forced\nhelp: set it to `general` or `coarse`, or unset it"
        ))),
    }
}
