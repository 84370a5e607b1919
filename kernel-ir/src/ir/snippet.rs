//! Inline PTX, as [`Intrinsic::InlinePtx`] refers to it.

use super::{Function, Inst, Module, Op, Value};
use crate::intrinsic::Intrinsic;
use crate::target::{PtxVersion, Target};
use serde::{Deserialize, Serialize};
use std::fmt::{self, Display};

/// One `ptx!`, with its arrays spread out into scalars.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Snippet {
    pub parts: Vec<Part>,
    /// One for each argument after the snippet's own number.
    pub inputs: Vec<Input>,
    /// For each result, whether it is written only once every input has been read.
    pub late: Vec<bool>,
    pub target: Target,
    pub version: PtxVersion,
    /// It may be merged, moved or removed, and lanes need not reach it together.
    pub pure: bool,
    pub reads: bool,
    pub writes: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Part {
    Text(String),
    /// A position among the results, and after those among the inputs.
    Operand(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Input {
    Register,
    /// The first value of the result at this position.
    Tied(usize),
    /// A pointer, as a 32-bit address in shared memory.
    Shared,
    /// A pointer, as an address in global memory.
    Global,
    /// An integer or `bool` that is a constant, written as a number.
    Constant,
}

impl Module {
    /// The snippet that `inst` runs, if it runs one, and its inputs.
    pub fn snippet<'i>(&self, function: &Function, inst: &'i Inst) -> Option<(&Snippet, &'i [Value])> {
        let (Op::Intrinsic(Intrinsic::InlinePtx), [number, inputs @ ..]) = (&inst.op, &inst.args[..]) else {
            return None;
        };
        Some((self.snippets.get(function.constant(*number)? as usize)?, inputs))
    }
}

impl Snippet {
    pub fn fits(&self, inputs: usize, results: usize) -> bool {
        (self.inputs.len(), self.late.len()) == (inputs, results)
            && self.parts.iter().all(|part| !matches!(part, Part::Operand(at) if *at >= inputs + results))
            && self.inputs.iter().all(|input| !matches!(input, Input::Tied(at) if *at >= results))
    }
}

impl Display for Snippet {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let part = |part: &Part| match part {
            Part::Text(text) => text.clone(),
            Part::Operand(position) => format!("${position}"),
        };
        write!(out, "{} {:?}", self.target, self.parts.iter().map(part).collect::<String>())
    }
}
