//! Functions that a kernel declares with `extern "C"`, which the driver's linker supplies.

use crate::ir::{Function, Loc, Op, Type, walk};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Foreign {
    /// Letters, digits and underscores.
    pub symbol: String,
    pub params: Vec<Passed>,
    pub result: Option<Passed>,
    /// It is one of the kernel's own functions, which stays out of line. The other fields are then empty.
    pub own: Option<Own>,
}

/// Passes know as little of such a function as of a foreign one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Own {
    /// Its position among the kernel's [callees](crate::Valid::callees).
    pub index: usize,
    pub meets: bool,
}

/// How nvcc passes a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Passed {
    /// At most 64 bits, extended to at least 32.
    Scalar(Type),
    /// A struct, which is never empty. The instruction takes its address: for a result, as its last argument.
    Bytes { size: u64, align: u32 },
}

impl Foreign {
    /// Whether it may hold an atomic, or something that threads do together.
    pub fn may_meet(&self) -> bool {
        self.own.is_none_or(|own| own.meets)
    }

    /// The types of the instruction's arguments, and of its result.
    pub fn types(&self) -> (Vec<Type>, Option<Type>) {
        let ty = |passed: &Passed| if let Passed::Scalar(ty) = *passed { ty } else { Type::Ptr };
        let args = self.params.iter().map(ty);
        match self.result {
            Some(Passed::Bytes { .. }) => (args.chain([Type::Ptr]).collect(), None),
            result => (args.collect(), result.as_ref().map(ty)),
        }
    }

    /// The size of each parameter and of the result, and a struct's alignment: all that the linker compares.
    pub fn shape(&self) -> Vec<(u64, u32)> {
        let shape = |passed: &Passed| match *passed {
            Passed::Scalar(ty) => (ty.size().max(4).into(), 0),
            Passed::Bytes { size, align } => (size, align),
        };
        self.params.iter().map(shape).chain([self.result.as_ref().map_or((0, 0), shape)]).collect()
    }
}

/// The first call of each symbol, in the order of the symbols.
pub fn called<'a>(
    functions: impl IntoIterator<Item = &'a Function>,
) -> BTreeMap<&'a str, (&'a Foreign, Loc)> {
    let mut first = BTreeMap::new();
    for function in functions {
        walk(&function.body, &mut |inst| {
            if let Op::Foreign(foreign) = &inst.op
                && foreign.own.is_none()
            {
                first.entry(foreign.symbol.as_str()).or_insert((&**foreign, inst.loc));
            }
        });
    }
    first
}
