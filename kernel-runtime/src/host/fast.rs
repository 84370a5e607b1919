//! A kernel's fast module, and the guard that says which launches may use it.

use super::gpu::Gpu;
use super::kernel::Kernel;
use super::launch::{Launch, Payload};
use super::plan::Plan;
use super::slot::Loaded;
use super::{jit, setting};
use crate::error::{Error, Result};
use kernel_ir::guard::{Guard, Input, MAX_NUMBERS};
use kernel_ir::ir::Type;
use std::sync::Once;

pub(super) struct Fast {
    pub loaded: Loaded,
    guard: Guard,
    /// The guard's inputs that the arguments decide, each with its place among the numbers.
    fields: Vec<(Field, usize)>,
    /// The same for its multiples, each with the bits that must be 0.
    multiples: Vec<(Field, i64)>,
    noted: Once,
}

/// A guard's numbers in the last launch, and what came of them. It takes its steps again only when one changes.
pub(super) struct Working {
    verdict: Option<bool>,
    numbers: [i64; MAX_NUMBERS],
}

impl Default for Working {
    fn default() -> Working {
        Working { verdict: None, numbers: [0; MAX_NUMBERS] }
    }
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
        let field = |(place, input)| Some((Field::of(input)?, place));
        let multiple = |(input, of): (Input, u8)| Some((Field::of(input)?, i64::from(of) - 1));
        Ok(function.map(|function| Fast {
            loaded: Loaded::new(function, variant),
            fields: guard.placed_inputs().filter_map(field).collect(),
            multiples: guard.multiples.iter().copied().filter_map(multiple).collect(),
            guard,
            noted: Once::new(),
        }))
    }

    /// Readies `working` for the launches that have this plan. False if the plan alone fails the guard.
    pub fn accepts_plan(&self, working: &mut Working, plan: &Plan) -> bool {
        let Guard { constants, multiples, .. } = &self.guard;
        working.numbers[..constants.len()].copy_from_slice(constants);
        for (place, input) in self.guard.placed_inputs() {
            working.set(place, of_plan(input, plan).unwrap_or(working.numbers[place]));
        }
        multiples.iter().all(|&(input, of)| of_plan(input, plan).unwrap_or(0) & (i64::from(of) - 1) == 0)
    }

    /// For a launch whose plan was the last that `working` accepted.
    #[inline]
    pub fn accepts(&self, working: &mut Working, launch: &Launch<'_>) -> bool {
        for &(field, place) in &self.fields {
            working.set(place, field.read(launch));
        }
        self.multiples.iter().all(|&(field, bits)| field.read(launch) & bits == 0)
            && *working.verdict.get_or_insert_with(|| self.guard.take_steps(&mut working.numbers))
    }

    pub fn note_refusal(&self, kernel: &Kernel) {
        self.noted.call_once(|| {
            log::info!(
                "kernel `{}`: a launch runs the general module, since its sizes are too large, may put an index \
                 out of bounds, or leave a slice or its rows unaligned",
                kernel.name()
            );
        });
    }
}

impl Working {
    #[inline]
    fn set(&mut self, place: usize, number: i64) {
        if self.numbers[place] != number {
            (self.verdict, self.numbers[place]) = (None, number);
        }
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
    let number = Field::of(input).map(|field| field.read(launch)).or(of_plan(input, plan));
    number.expect("an input is of an argument or of the plan")
}

fn of_plan(input: Input, plan: &Plan) -> Option<i64> {
    match input {
        Input::Argument { .. } | Input::Address(_) => None,
        Input::Blocks(axis) => Some(plan.grid[usize::from(axis)].into()),
        Input::Threads(axis) => Some(plan.block[usize::from(axis)].into()),
        Input::DynamicSharedBytes => Some(plan.dynamic_shared_bytes.into()),
    }
}

/// A number in an argument.
#[derive(Clone, Copy)]
struct Field {
    param: usize,
    /// Its bytes, in a value.
    start: usize,
    end: usize,
    /// In a slice, `Ptr` means the address, and any other the length.
    ty: Type,
}

impl Field {
    fn of(input: Input) -> Option<Field> {
        let (param, start, ty) = match input {
            Input::Argument { param, offset, ty } => (param, usize::from(offset), ty),
            Input::Address(param) => (param, 0, Type::Ptr),
            Input::Blocks(_) | Input::Threads(_) | Input::DynamicSharedBytes => return None,
        };
        Some(Field { param: param.into(), start, end: start + ty.size() as usize, ty })
    }

    #[inline(always)]
    fn read(self, launch: &Launch<'_>) -> i64 {
        match *launch.payload(self.param) {
            Payload::Slice { address, .. } if self.ty == Type::Ptr => address as i64,
            Payload::Slice { len, .. } => len as i64,
            Payload::Value { data, size } => {
                assert!(self.end <= size, "a guard reads within its argument");
                // SAFETY: the argument is borrowed for the launch, and has an integer or a `bool` of this size there.
                unsafe {
                    let data = data.add(self.start);
                    match self.ty {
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
}
