//! Gives each access to a slice the alignment that its address has, which may be more than its own type's.
//!
//! A field at the start of an aligned element can then be loaded in wide parts.

use super::edit::walk_mut;
use crate::interface::Param;
use crate::ir::{Module, Op};

/// Accesses of fewer bytes gain nothing.
const MIN_ALIGN: u32 = 8;

pub fn raise_alignments(module: &mut Module) {
    let of_slice = |param: &Param| if let Param::Slice { align, .. } = *param { align } else { 1 };
    if module.params.iter().all(|param| of_slice(param) < MIN_ALIGN) {
        return;
    }
    let function = &mut module.functions[0];
    let mut aligns = vec![1; function.values.len()];
    let declared = module.params.iter().flat_map(|param| param.types().map(|_| of_slice(param)));
    function.params.iter().zip(declared).for_each(|(param, align)| aligns[param.index()] = align);
    walk_mut(&mut function.body, &mut |inst| match &mut inst.op {
        &mut (Op::Field(step) | Op::Element { stride: step }) => {
            let known = u64::from(aligns[inst.args[0].index()]);
            aligns[inst.results[0].index()] = 1 << (step | known).trailing_zeros();
        }
        Op::Load { align } | Op::Store { align } => *align = aligns[inst.args[0].index()].max(*align),
        _ => {}
    });
}
