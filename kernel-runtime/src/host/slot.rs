//! Keeps what a GPU's driver has compiled of each kernel.

use super::fast::Fast;
use super::gpu::Gpu;
use super::kernel::{Kernel, Variant};
use super::link::DeviceCode;
use super::ready::Memo;
use super::{jit, lock};
use crate::driver::Function;
use crate::error::Result;
use std::sync::atomic::AtomicBool;
use std::sync::{Mutex, OnceLock};

/// A kernel's place for one GPU.
#[derive(Default)]
pub(super) struct Slot {
    loaded: OnceLock<Loaded>,
    fast: OnceLock<Option<Fast>>,
    /// Held during the JIT. A failure is not kept, because its cause may pass.
    compiling: Mutex<()>,
    /// It is locked before `compiling`.
    pub memo: Mutex<Memo>,
    /// For the GPU's next context.
    next: OnceLock<Box<Slot>>,
}

pub(super) struct Loaded {
    pub function: Function,
    pub variant: &'static Variant,
    /// What it was linked with.
    pub code: Vec<DeviceCode>,
    /// Whether it may take more shared memory than a function gets unasked.
    pub opted_in: AtomicBool,
}

impl Loaded {
    pub fn new(function: Function, variant: &'static Variant) -> Loaded {
        Loaded { function, variant, code: Vec::new(), opted_in: AtomicBool::new(false) }
    }
}

impl Gpu {
    #[inline]
    pub fn slot<'k>(&self, kernel: &'k Kernel) -> &'k Slot {
        let slots =
            kernel.slots.get_or_init(|| (0..self.driver.gpu_count).map(|_| Slot::default()).collect());
        let first = &slots[self.properties.ordinal];
        (0..self.context_number).fold(first, |slot, _| slot.next.get_or_init(Box::default))
    }

    /// As `load`, for the kernel's fast module.
    pub fn load_fast<'k>(&self, kernel: &'k Kernel) -> Result<Option<&'k Fast>> {
        self.context.usable()?;
        let slot = self.slot(kernel);
        if slot.fast.get().is_none() {
            let _compiling = lock(&slot.compiling);
            if slot.fast.get().is_none() {
                let _ = slot.fast.set(Fast::compile(kernel, self)?);
            }
        }
        Ok(slot.fast.get().and_then(Option::as_ref))
    }

    /// Compiles `kernel` for this GPU, once however many threads ask.
    pub fn load<'k>(&self, kernel: &'k Kernel) -> Result<&'k Loaded> {
        self.load_with(kernel, &[])
    }

    /// The same, with `code` for its foreign functions, unless it is loaded already.
    pub fn load_with<'k>(&self, kernel: &'k Kernel, code: &[DeviceCode]) -> Result<&'k Loaded> {
        self.context.usable()?;
        let slot = self.slot(kernel);
        if let Some(loaded) = slot.loaded.get() {
            return Ok(loaded);
        }
        let _compiling = lock(&slot.compiling);
        if let Some(loaded) = slot.loaded.get() {
            return Ok(loaded);
        }
        kernel.interface()?;
        let (function, variant) = jit::compile(kernel, self, code)?;
        Ok(slot.loaded.get_or_init(|| Loaded { code: code.to_vec(), ..Loaded::new(function, variant) }))
    }
}
