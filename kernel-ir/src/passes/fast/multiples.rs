//! Finds what a launch must promise for adjacent accesses to slices to merge into wide ones: that some slices are
//! aligned, and that some arguments, such as the length of a row, are multiples of a power of two.
//!
//! This only chooses. The guard tests each promise and LLVM proves each merge, so a wrong guess only costs speed.

use super::addresses::{Address, Addresses, Precision, Promises};
use crate::guard::Input;
use crate::ir::{Function, Inst, Module, Op, Value};
use std::collections::BTreeMap;

const ACCESS_BYTES: u64 = 16;

struct Access {
    pointer: Value,
    size: u64,
    align: u32,
    is_store: bool,
    /// How many loops that are not short enclose it.
    depth: u32,
}

/// Each input, and what it must be a multiple of.
pub fn wanted(module: &Module) -> Vec<(Input, u8)> {
    let function = &module.functions[0];
    let (mut addresses, mut accesses) = (Addresses::new(module, Precision::Guess), Vec::new());
    list(function, &addresses, &function.body, 0, &mut accesses);

    // The accesses that differ only by constants, and the stretches of bytes that those cover.
    let (mut groups, mut deepest) = (BTreeMap::<_, Vec<(u64, u64)>>::new(), 0);
    for Access { pointer, mut size, align, is_store, depth } in accesses {
        let Address { slice, terms, offset, mut steps } = addresses.of(pointer);
        // A few accesses at fixed places are not worth a second module.
        if slice.is_none() || terms.is_empty() {
            continue;
        }
        steps.sort_unstable();
        for (step, turns) in steps {
            size = if step == size { size.saturating_mul(turns) } else { size };
        }
        deepest = deepest.max(depth);
        groups.entry((slice, terms, align, is_store, depth)).or_default().push((offset, size));
    }

    let mut promises = Promises::default();
    for ((slice, terms, align, _, depth), stretches) in groups {
        let address = Address { slice, terms, ..Address::default() };
        let widest = 1 << longest(stretches).clamp(1, ACCESS_BYTES).ilog2();
        let widths = std::iter::successors(Some(widest), |width| Some(width / 2));
        let mut options = widths
            .take_while(|&width| width > align.into())
            .filter_map(|width| addresses.promises(&address, width));
        // Odd sizes are common, and cost a launch all that the fast module gives. Only the hottest accesses are worth it.
        if let Some(more) = options.find(|more| depth == deepest || more.len() == 1) {
            promises.add(&more);
        }
    }
    promises.to_vec()
}

/// The most bytes in a row among stretches, each with its start and size.
fn longest(mut stretches: Vec<(u64, u64)>) -> u64 {
    stretches.sort_unstable();
    let (mut start, mut end, mut most) = (0, 0, 0);
    for (offset, size) in stretches {
        start = if offset > end { offset } else { start };
        end = end.max(offset.saturating_add(size));
        most = most.max(end - start);
    }
    most
}

fn list(function: &Function, addresses: &Addresses, region: &[Inst], depth: u32, accesses: &mut Vec<Access>) {
    for inst in region {
        let size = |value: Value| u64::from(function.ty(value).size());
        let mut access = |at: usize, size, align, is_store| {
            accesses.push(Access { pointer: inst.args[at], size, align, is_store, depth })
        };
        match inst.op {
            Op::Load { align } => access(0, size(inst.results[0]), align, false),
            Op::Store { align } => access(0, size(inst.args[1]), align, true),
            Op::Copy { size, align } => (0..2).for_each(|at| access(at, size, align, at == 0)),
            Op::Block(_, ref body) | Op::If(ref body) => list(function, addresses, body, depth, accesses),
            Op::Loop { label, ref body, .. } => {
                list(function, addresses, body, depth + u32::from(!addresses.is_short(label)), accesses)
            }
            _ => {}
        }
    }
}
