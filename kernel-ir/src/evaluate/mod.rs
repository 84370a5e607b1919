//! Runs a function at compile time, for the values of consts and array lengths.
//!
//! It takes IR as the front end lowers it, calls and recursion included. Users build it unoptimised, so the
//! inner loop keeps to slices and plain arithmetic, which cost no calls there.

mod memory;
mod steps;

use crate::ir::{FuncId, Inst, Loc, MessageId, Module, TableId, Type, Value};
use crate::message::push_words;
use memory::Memory;
use std::rc::Rc;
use steps::{Code, Step};

/// How many operations one evaluation may take.
const MAX_STEPS: u64 = 100_000_000;
/// How deep calls may nest.
pub const MAX_DEPTH: usize = 10_000;
/// How many bytes one evaluation may hold.
const MAX_MEMORY: usize = 256 << 20;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{kind}")]
pub struct Error {
    pub kind: ErrorKind,
    /// The innermost place in the user's source that was running.
    pub loc: Loc,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ErrorKind {
    #[error("{0}")]
    Panic(String),
    #[error("a const cannot use `{0}`, which only a running kernel has")]
    KernelOnly(&'static str),
    #[error("this const accesses memory outside an allocation")]
    OutOfBounds,
    #[error("this const {0}, which is undefined behaviour")]
    Undefined(&'static str),
    #[error("this const takes more than {MAX_STEPS} steps to evaluate")]
    TooManySteps,
    #[error("this const nests more than {MAX_DEPTH} calls")]
    TooDeep,
    #[error("this const needs more than {} MiB to evaluate", MAX_MEMORY >> 20)]
    TooMuchMemory,
    /// The front end and its library rule it out.
    #[error("internal error: evaluation reached {0}")]
    Internal(&'static str),
}

impl ErrorKind {
    /// What to do about it.
    pub fn help(&self) -> &'static str {
        match self {
            Self::KernelOnly(_) => "compute it from literals, consts and const parameters",
            Self::Panic(_) | Self::OutOfBounds | Self::Undefined(_) => {
                "change the const so that it can be evaluated"
            }
            Self::TooManySteps | Self::TooMuchMemory => "compute the value on the host, and pass it in",
            Self::TooDeep => "use a loop in place of the recursion",
            Self::Internal(_) => "this is a bug in `kernel-runtime`: please report it with this const",
        }
    }
}

/// What a function returned, and the memory that it left.
#[derive(Debug)]
pub struct Evaluation {
    pub results: Vec<u128>,
    memory: Memory,
}

impl Evaluation {
    /// The value at `pointer`, which may be a result or a loaded pointer plus a byte offset. Unwritten bytes
    /// are 0. `None` outside an allocation.
    pub fn load(&self, pointer: u128, ty: Type) -> Option<u128> {
        self.memory.load(pointer, ty)
    }

    /// The table that `pointer` points into, if it is one, and how many bytes in.
    pub fn table_at(&self, pointer: u128) -> Option<(TableId, u64)> {
        self.memory.table_at(pointer)
    }
}

/// Runs `function`, which has no parameters. Only the functions that it reaches need a body.
pub fn run(module: &Module, function: FuncId) -> Result<Evaluation, Error> {
    let mut machine = Machine {
        module,
        code: vec![None; module.functions.len()],
        frames: Vec::new(),
        memory: Memory::new(&module.tables),
        frame_bytes: 0,
        steps: 0,
    };
    match machine.run(function) {
        Ok(results) => Ok(Evaluation { results, memory: machine.memory }),
        Err(kind) => {
            let mut places = machine.frames.iter().rev().map(|frame| frame.current().loc);
            Err(Error { kind, loc: places.find(|&loc| loc != Loc::CALLER).unwrap_or(Loc::CALLER) })
        }
    }
}

struct Machine<'a> {
    module: &'a Module,
    code: Vec<Option<Rc<Code<'a>>>>,
    frames: Vec<Frame<'a>>,
    memory: Memory,
    /// What the values of all frames take.
    frame_bytes: usize,
    steps: u64,
}

struct Frame<'a> {
    code: Rc<Code<'a>>,
    values: Box<[u128]>,
    /// The step after the one that is running.
    next: usize,
    /// The allocation of the function's first slot.
    first_slot: usize,
}

impl<'a> Machine<'a> {
    fn run(&mut self, function: FuncId) -> Result<Vec<u128>, ErrorKind> {
        let mut passed = Vec::new();
        self.enter(function, &passed)?;
        while let Some(frame) = self.frames.last_mut() {
            match frame.resume(self.module, &mut self.memory, &mut self.steps, &mut passed)? {
                Some(callee) => self.enter(callee, &passed)?,
                None => self.leave(&passed),
            }
        }
        Ok(passed)
    }

    fn enter(&mut self, id: FuncId, args: &[u128]) -> Result<(), ErrorKind> {
        let function = self.module.functions.get(id.index()).filter(|function| !function.body.is_empty());
        let function = function.ok_or(ErrorKind::Internal("a function without a body"))?;
        if self.frames.len() == MAX_DEPTH {
            return Err(ErrorKind::TooDeep);
        }
        let code = self.code[id.index()].get_or_insert_with(|| Rc::new(Code::new(function))).clone();
        let bytes = size_of_val(&*code.values);
        self.frame_bytes += bytes;
        let first_slot =
            self.memory.allocate(&function.slots, MAX_MEMORY.saturating_sub(self.frame_bytes))?;
        // A call takes as long as several other steps, and more if it has much to set up.
        self.steps += 10 + 2 * function.slots.len() as u64 + (bytes as u64 + code.slot_bytes) / 256;
        let mut values = code.values.clone();
        scatter(&mut values, &function.params, args);
        self.frames.push(Frame { code, values, next: 0, first_slot });
        Ok(())
    }

    fn leave(&mut self, results: &[u128]) {
        let Some(frame) = self.frames.pop() else { return };
        for (&ty, &bits) in frame.code.function.results.iter().zip(results) {
            self.memory.keep(ty, bits);
        }
        self.memory.release(frame.first_slot);
        self.frame_bytes -= size_of_val(&*frame.values);
        if let Some(caller) = self.frames.last_mut() {
            let call = caller.current();
            scatter(&mut caller.values, &call.results, results);
        }
    }
}

impl<'a> Frame<'a> {
    fn current(&self) -> &'a Inst {
        self.code.steps[self.next.saturating_sub(1)].1
    }

    /// Runs until a call, whose callee it gives, or a return. The arguments of either go into `passed`.
    fn resume(
        &mut self,
        module: &Module,
        memory: &mut Memory,
        count: &mut u64,
        passed: &mut Vec<u128>,
    ) -> Result<Option<FuncId>, ErrorKind> {
        let code: &Code = &self.code;
        let values: &mut [u128] = &mut self.values;
        loop {
            let (step, inst) = &code.steps[self.next];
            self.next += 1;
            *count += 1;
            if *count > MAX_STEPS {
                return Err(ErrorKind::TooManySteps);
            }
            match *step {
                Step::Compute(function, to, [a, b, c]) => {
                    values[to] = function(values[a], values[b], values[c])
                }
                Step::RequireDivisible(holds, [a, b, c]) => {
                    if holds(values[a], values[b], values[c]) == 0 {
                        return Err(ErrorKind::Internal("an unchecked division"));
                    }
                }
                Step::Expose(pointer) => memory.keep(Type::Ptr, values[pointer]),
                Step::Slot { to, slot } => values[to] = memory::address(self.first_slot + slot),
                Step::Table { to, table } => values[to] = memory::table_address(table),
                Step::Field { to, pointer, offset } => {
                    values[to] = (values[pointer] as u64).wrapping_add(offset) as u128;
                }
                Step::Element { to, pointer, index, stride } => {
                    let offset = (values[index] as u64).wrapping_mul(stride);
                    values[to] = (values[pointer] as u64).wrapping_add(offset) as u128;
                }
                Step::Load { to, pointer, ty } => match memory.load(values[pointer], ty) {
                    Some(bits) => values[to] = bits,
                    None => return Err(ErrorKind::OutOfBounds),
                },
                Step::Store { pointer, value, ty } => memory.store(values[pointer], ty, values[value])?,
                Step::Copy { to, from, size } => {
                    memory.copy(values[to], values[from], size)?;
                    *count += 4 + size / 256;
                }
                Step::Check(ok, message) => {
                    if values[ok] == 0 {
                        return Err(panic(module, code, message, &inst.args[1..], values));
                    }
                }
                Step::Fault(message) => return Err(panic(module, code, message, &inst.args, values)),
                Step::JumpIf(condition, target) => {
                    if values[condition] != 0 {
                        self.next = code.targets[target].step;
                    }
                }
                Step::Jump(target) => self.next = code.targets[target].step,
                Step::JumpWith(target) => {
                    gather(values, &inst.args, passed);
                    scatter(values, code.targets[target].params, passed);
                    *count += inst.args.len() as u64;
                    self.next = code.targets[target].step;
                }
                Step::Transfer(callee) => {
                    gather(values, &inst.args, passed);
                    return Ok(callee);
                }
                Step::Fail(ref kind) => return Err(kind.clone()),
            }
        }
    }
}

fn gather(values: &[u128], from: &[Value], bits: &mut Vec<u128>) {
    bits.clear();
    let mut rest = from;
    while let [value, after @ ..] = rest {
        bits.push(values[value.index()]);
        rest = after;
    }
}

fn scatter(values: &mut [u128], mut to: &[Value], mut bits: &[u128]) {
    while let ([value, more_values @ ..], [first, more_bits @ ..]) = (to, bits) {
        values[value.index()] = *first;
        (to, bits) = (more_values, more_bits);
    }
}

fn panic(module: &Module, code: &Code, message: MessageId, args: &[Value], values: &[u128]) -> ErrorKind {
    let mut words = Vec::new();
    for &arg in args {
        push_words(&mut words, code.function.ty(arg).size(), values[arg.index()]);
    }
    ErrorKind::Panic(module.messages[message.index()].render(&words, &module.strings))
}

#[cfg(test)]
mod tests;
