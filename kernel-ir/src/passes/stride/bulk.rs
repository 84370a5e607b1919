//! Works out, once for a launch, how many of a loop's indices go in chunks.

use super::Plan;
use super::code::Code;
use super::invariants::Invariants;
use super::streams::Stream;
use crate::interface::{ABSENT, Param};
use crate::intrinsic::Intrinsic::*;
use crate::ir::Value;

/// A stream, as values from the kernel's start.
pub struct Start {
    /// The element for index 0.
    pub first: Value,
    /// Whether the slice is `None`, if it can be.
    pub is_absent: Option<Value>,
}

pub struct Launch {
    width: u64,
    /// No loop has a larger bulk.
    limit: Value,
    /// For each stream of each loop.
    pub starts: Vec<Vec<Start>>,
}

impl Launch {
    pub fn new(code: &mut Code, plan: &Plan, mut invariants: Invariants) -> Launch {
        let (mut limit, mut starts) = (code.number(u64::MAX), Vec::new());
        for (shape, body) in &plan.loops {
            let (mut room, mut own) = (code.number(u64::MAX), Vec::new());
            for stream in &body.streams {
                let (start, elements) = start(code, &mut invariants, stream, plan.width);
                room = code.op(Min, &[room, elements]);
                own.push(start);
            }
            for &(_, offset, length) in &body.bounds {
                let mut elements = invariants.copy(code, length);
                if let Some(offset) = offset.map(|offset| invariants.copy(code, offset)) {
                    elements = left_after(code, elements, offset);
                }
                room = code.op(Min, &[room, elements]);
            }
            // A loop that fits its slices need not hold back a longer one.
            if invariants.holds(shape.end) && plan.loops.len() > 1 {
                let (end, all) = (invariants.copy(code, shape.end), code.number(u64::MAX));
                let fits = code.op(Le, &[end, room]);
                room = code.op(Select, &[fits, all, room]);
            }
            limit = code.op(Min, &[limit, room]);
            starts.push(own);
        }
        Launch { width: plan.width, limit, starts }
    }

    /// The number of chunks in a loop over `end` indices. There are none if they would leave most threads idle.
    pub fn chunks(&self, code: &mut Code, end: Value) -> Value {
        let (threads, halves) = (code.op(StrideStep, &[]), code.with(Div, end, self.width / 2));
        let (is_long, most) = (code.op(Lt, &[threads, halves]), code.op(Min, &[end, self.limit]));
        let (chunks, none) = (code.with(Div, most, self.width), code.number(0));
        code.op(Select, &[is_long, chunks, none])
    }
}

/// Also gives how many elements can be accessed in chunks.
fn start(code: &mut Code, invariants: &mut Invariants, stream: &Stream, width: u64) -> (Start, Value) {
    let Param::Slice { element_size, optional, .. } = stream.slice else {
        unreachable!("a stream is in a slice")
    };
    let (root, length) = (code.function.params[stream.root], code.function.params[stream.root + 1]);
    let mut first = invariants.copy(code, stream.base);
    if let Some(offset) = stream.offset.map(|offset| invariants.copy(code, offset)) {
        first = code.element(first, offset, stream.stride);
    }
    let (address, mut elements) = (code.op(Cast, &[first]), length);
    if first != root || element_size != stream.stride {
        let (bytes, root) = (code.with(Mul, length, element_size), code.op(Cast, &[root]));
        let skipped = code.op(Sub, &[address, root]);
        let left = left_after(code, bytes, skipped);
        elements = code.with(Div, left, stream.stride);
    }
    let (excess, none) = (code.with(And, address, width * stream.stride - 1), code.number(0));
    let is_aligned = code.op(Eq, &[excess, none]);
    elements = code.op(Select, &[is_aligned, elements, none]);
    let is_absent = optional.then(|| code.with(Eq, length, ABSENT));
    if let Some(is_absent) = is_absent {
        elements = code.op(Select, &[is_absent, length, elements]);
    }
    (Start { first, is_absent }, elements)
}

fn left_after(code: &mut Code, all: Value, skipped: Value) -> Value {
    let skipped = code.op(Min, &[all, skipped]);
    code.op(Sub, &[all, skipped])
}
