//! Moves the loads that the guard makes safe above the checks of loaded indices, so that they are issued together.
//!
//! ```text
//! a = north[i]                      a = north[i]
//! check(a < x.len); x[a]            b = south[i]
//! b = south[i]               =>     check(a < x.len); x[a]
//! check(b < x.len); x[b]            check(b < x.len); x[b]
//! ```
//!
//! `merge` then joins the checks into one branch. A load moves only within straight code, from a slice that nobody
//! writes, and only past checks that told the guard's proof nothing.

use crate::interface::Param;
use crate::intrinsic::{Effect, Intrinsic};
use crate::ir::{Function, Inst, Module, Op, Region, Type, Value};
use crate::passes::checks::{Def, Defs};
use crate::passes::edit::{Emitter, is_speculable};

/// Each holds a register for longer.
const MAX_MOVED: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub enum Fate {
    /// The guard makes sure that it passes.
    Decided,
    /// It stays, and tests a value that the guard knows nothing of.
    Opaque,
    Stays,
}

/// Also drops the checks that are decided. `fates` has each check's, in order.
pub fn drop_checks_and_gather(module: &mut Module, fates: &[Fate]) {
    let function = &mut module.functions[0];
    let read_only = |(start, len, param): (Value, Value, &Param)| match *param {
        Param::Slice { mutable: false, optional: false, element_size, .. } => {
            Some((start, len, element_size))
        }
        _ => None,
    };
    let slices = Param::slices(&module.params, &function.params).filter_map(read_only).collect();
    let mut body = std::mem::take(&mut function.body);
    let defs = Defs::new(function, &body);
    Mover { function, defs, slices, fates: fates.iter() }.region(&mut body);
    function.body = body;
}

struct Mover<'a> {
    function: &'a mut Function,
    defs: Defs,
    /// The address, the length and the elements' size of each read-only slice.
    slices: Vec<(Value, Value, u64)>,
    fates: std::slice::Iter<'a, Fate>,
}

/// Straight code that starts with an opaque check.
#[derive(Default)]
struct Stretch {
    insts: Region,
    /// The operands of its decided checks: an index and a length.
    in_bounds: Vec<[Value; 2]>,
    moved: usize,
}

impl Mover<'_> {
    fn region(&mut self, region: &mut Region) {
        let mut stretch = Stretch::default();
        for mut inst in std::mem::take(region) {
            let is_open = !stretch.insts.is_empty();
            let goes_on = match &inst.op {
                Op::Check(_) => match *self.fates.next().expect("each check has a fate") {
                    Fate::Decided => {
                        if let Def::Pure(Intrinsic::Lt, [index, len, _]) = self.defs.of(inst.args[0]) {
                            stretch.in_bounds.push([index, len]);
                        }
                        continue;
                    }
                    fate => fate == Fate::Opaque,
                },
                Op::Load { .. } if is_open && self.lift(&inst, &mut stretch, region).is_some() => continue,
                Op::Load { .. } | Op::Store { .. } => is_open,
                Op::Intrinsic(op) if op.info().effect == Effect::Partial => is_open,
                op => is_open && is_speculable(op),
            };
            if let Some(inner) = inst.op.region_mut() {
                self.region(inner);
            }
            stretch.insts.push(inst);
            if !goes_on {
                region.append(&mut std::mem::take(&mut stretch).insts);
            }
        }
        region.append(&mut stretch.insts);
    }

    /// Writes `load` to `before`, if it may run ahead of the stretch.
    fn lift(&mut self, load: &Inst, stretch: &mut Stretch, before: &mut Region) -> Option<()> {
        let address = stretch.insts.iter().find(|inst| inst.results == load.args)?;
        let (&Op::Element { stride }, &[base, index]) = (&address.op, &address.args[..]) else { return None };
        let &(_, len, size) = self.slices.iter().find(|slice| slice.0 == base)?;
        let ready = |value: Value| stretch.insts.iter().all(|inst| !inst.results.contains(&value));
        let is_inside = stride == size
            && u64::from(self.function.ty(load.results[0]).size()) <= size
            && stretch.in_bounds.contains(&[index, len]);
        if !is_inside || stretch.moved == MAX_MOVED || !self.defs.can_copy(self.function, index, &ready) {
            return None;
        }
        let mut emitter = Emitter { function: self.function, out: before, loc: load.loc };
        let index = self.defs.copy(&mut emitter, index, &ready);
        let address = emitter.value(Op::Element { stride }, &[base, index], Type::Ptr);
        before.push(Inst { args: vec![address], ..load.clone() });
        stretch.moved += 1;
        Some(())
    }
}
