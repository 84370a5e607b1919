//! A kernel's fast module, and the guard that says which launches may use it.

use super::gpu::{Gpu, Loaded};
use super::kernel::Kernel;
use super::launch::{Launch, Payload};
use super::plan::Plan;
use super::{jit, setting};
use crate::error::{Error, Result};
use kernel_ir::guard::{Guard, Input};
use kernel_ir::ir::Type;
use std::sync::Once;

pub(super) struct Fast {
    pub loaded: Loaded,
    guard: Guard,
    noted: Once,
}

impl Fast {
    /// `None` if the kernel has none. If the JIT refuses it, that is left for the general module to explain.
    pub fn compile(kernel: &Kernel, gpu: &Gpu) -> Result<Option<Fast>> {
        if kernel.variants().iter().all(|variant| variant.fast.is_none()) || !is_wanted()? {
            return Ok(None);
        }
        let Some(variant) = jit::best(kernel, gpu)? else { return Ok(None) };
        let Some((ptx, guard)) = variant.fast else { return Ok(None) };
        let guard = Guard::from_bytes(guard).map_err(|error| kernel.damaged(&error))?;
        let function = jit::compile_fast(kernel, gpu, variant, ptx)?;
        Ok(function.map(|function| Fast {
            loaded: Loaded::new(function, variant),
            guard,
            noted: Once::new(),
        }))
    }

    pub fn accepts(&self, launch: &Launch<'_>, plan: &Plan) -> bool {
        let holds = self.guard.holds(|input| read(input, launch, plan));
        if !holds {
            self.noted.call_once(|| {
                log::info!(
                    "kernel `{}`: a launch runs the general module, since its sizes are too large, may put an \
                     index out of bounds, or leave a slice or its rows unaligned",
                    launch.kernel.name()
                );
            });
        }
        holds
    }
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

pub(super) fn read(input: Input, launch: &Launch<'_>, plan: &Plan) -> i64 {
    let (param, offset, ty) = match input {
        Input::Argument { param, offset, ty } => (param, usize::from(offset), ty),
        Input::Address(param) => (param, 0, Type::Ptr),
        Input::Blocks(axis) => return plan.grid[usize::from(axis)].into(),
        Input::Threads(axis) => return plan.block[usize::from(axis)].into(),
        Input::DynamicSharedBytes => return plan.dynamic_shared_bytes.into(),
    };
    match *launch.payloads().nth(param.into()).expect("the arguments fit the kernel") {
        Payload::Slice { address, .. } if ty == Type::Ptr => address as i64,
        Payload::Slice { len, .. } => len as i64,
        Payload::Value { data, size } => {
            assert!(offset + ty.size() as usize <= size, "a guard reads within its argument");
            // SAFETY: the argument is borrowed for the launch, and has an integer or a `bool` of this size there.
            unsafe {
                let data = data.add(offset);
                match ty {
                    Type::Bool | Type::U8 => data.read().into(),
                    Type::I8 => data.cast::<i8>().read().into(),
                    Type::U16 => data.cast::<u16>().read_unaligned().into(),
                    Type::I16 => data.cast::<i16>().read_unaligned().into(),
                    Type::U32 => data.cast::<u32>().read_unaligned().into(),
                    Type::I32 => data.cast::<i32>().read_unaligned().into(),
                    _ => data.cast::<i64>().read_unaligned(),
                }
            }
        }
    }
}
