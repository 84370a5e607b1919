//! Evaluates the guard that says which launches may use a kernel's fast module.

use super::plan::Plan;
use super::{Launch, Value};
use kernel_ir::guard::{Geometry, Guard, Input, MAX_DIVISORS, MAX_NUMBERS, Reciprocal};
use kernel_ir::ir::Type;

/// A guard, with where a launch has each of its inputs.
pub(super) struct LaunchGuard {
    guard: Guard,
    /// The guard's inputs that the arguments decide, each with its place among the numbers.
    fields: Vec<(Field, usize)>,
    /// The same for its multiples, each with the bits that must be 0.
    multiples: Vec<(Field, i64)>,
    units: Vec<Field>,
    /// The multiples that the coarse entry needs besides.
    coarse_multiples: Vec<(Field, i64)>,
}

/// A guard's numbers in the last launch, and what came of them. It takes its steps again only when one changes.
pub(super) struct Evaluation {
    verdict: Option<bool>,
    numbers: [i64; MAX_NUMBERS],
    /// Those of the guard's divisors, if it has any and holds.
    pub reciprocals: Option<Reciprocals>,
}

pub(super) type Reciprocals = [Reciprocal; MAX_DIVISORS];

impl Default for Evaluation {
    fn default() -> Evaluation {
        Evaluation { verdict: None, numbers: [0; MAX_NUMBERS], reciprocals: None }
    }
}

impl LaunchGuard {
    pub fn new(guard: Guard) -> LaunchGuard {
        let field = |(place, input)| Some((Field::of(input)?, place));
        let multiple = |&(input, of): &(Input, u8)| Some((Field::of(input)?, i64::from(of) - 1));
        let coarse = guard.coarsening.iter().flat_map(|coarsening| &coarsening.multiples);
        LaunchGuard {
            fields: guard.placed_inputs().filter_map(field).collect(),
            multiples: guard.multiples.iter().filter_map(multiple).collect(),
            units: guard.units.iter().copied().filter_map(Field::of).collect(),
            coarse_multiples: coarse.filter_map(multiple).collect(),
            guard,
        }
    }

    /// Readies `evaluation` for the launches that have this plan. False if the plan alone fails the guard.
    pub fn accepts_plan(&self, evaluation: &mut Evaluation, plan: &Plan) -> bool {
        let Guard { constants, multiples, .. } = &self.guard;
        evaluation.numbers[..constants.len()].copy_from_slice(constants);
        for (place, input) in self.guard.placed_inputs() {
            evaluation.set(place, of_plan(input, plan).unwrap_or(evaluation.numbers[place]));
        }
        multiples.iter().all(|&(input, of)| of_plan(input, plan).unwrap_or(0) & (i64::from(of) - 1) == 0)
    }

    /// For a launch whose plan was the last that `evaluation` accepted.
    #[inline]
    pub fn accepts(&self, evaluation: &mut Evaluation, launch: &Launch, args: &[impl AsRef<Value>]) -> bool {
        for &(field, place) in &self.fields {
            evaluation.set(place, field.read(launch, args));
        }
        are_multiples(&self.multiples, launch, args)
            && self.units.iter().all(|field| field.read(launch, args) == 1)
            && evaluation.verdict.unwrap_or_else(|| self.evaluate(evaluation))
    }

    #[inline(never)]
    fn evaluate(&self, evaluation: &mut Evaluation) -> bool {
        let holds = self.guard.take_steps(&mut evaluation.numbers);
        if holds && !self.guard.divisors.is_empty() {
            let reciprocals = evaluation.reciprocals.insert(Reciprocals::default());
            for (reciprocal, &place) in reciprocals.iter_mut().zip(&self.guard.divisors) {
                *reciprocal = Reciprocal::of(evaluation.numbers[usize::from(place)]);
            }
        }
        *evaluation.verdict.insert(holds)
    }

    /// The plan for the coarse entry, if there is one and the grid suits it.
    pub fn coarsen(&self, plan: &Plan) -> Option<Plan> {
        let asked = Geometry { grid: plan.grid, block: plan.block };
        let Geometry { grid, block } =
            self.guard.coarsening.as_ref()?.launch(asked, |input| of_plan(input, plan).unwrap_or(0))?;
        Some(Plan { grid, block, ..*plan })
    }

    /// For a launch that the guard accepts, and whose plan it has coarsened.
    #[inline]
    pub fn accepts_coarse(&self, launch: &Launch, args: &[impl AsRef<Value>]) -> bool {
        are_multiples(&self.coarse_multiples, launch, args)
    }
}

#[inline]
fn are_multiples(multiples: &[(Field, i64)], launch: &Launch, args: &[impl AsRef<Value>]) -> bool {
    multiples.iter().all(|&(field, bits)| field.read(launch, args) & bits == 0)
}

impl Evaluation {
    #[inline]
    fn set(&mut self, place: usize, number: i64) {
        if self.numbers[place] != number {
            (self.verdict, self.numbers[place]) = (None, number);
        }
    }
}

pub(super) fn read(input: Input, launch: &Launch, args: &[impl AsRef<Value>], plan: &Plan) -> i64 {
    let number = Field::of(input).map(|field| field.read(launch, args)).or(of_plan(input, plan));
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
    fn read(self, launch: &Launch, args: &[impl AsRef<Value>]) -> i64 {
        match *launch.value(args, self.param) {
            Value::Slice { address, .. } if self.ty == Type::Ptr => address as i64,
            Value::Slice { len, .. } => len as i64,
            Value::Bytes { data, size } => {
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
