//! Treats a block that only computes, such as the body of `cos`, as one operation.
//!
//! A *pure* block computes, reads what nothing writes, and may panic. So its outcome depends on its operands alone.
//! LLVM shares and hoists single instructions, and so leaves alone a function that was inlined with its branches.
//! These passes do it for the branches. LLVM then does the same for the arithmetic between them.

mod hoist;
mod share;

use super::Guarantee;
use super::edit::{each, is_speculable};
use crate::analysis::roots::{Root, Roots};
use crate::interface::Param;
use crate::intrinsic::{Effect, Intrinsic};
use crate::ir::{Function, Inst, Label, Module, Op, Value};
use std::collections::BTreeSet;

/// LLVM turns a block with fewer operations into selects.
const MIN_SIZE: usize = 12;
/// Each block is looked at again for each block around it.
const MAX_SIZE: usize = 2000;

pub fn share_and_hoist(module: &mut Module, guarantees: &mut Vec<Guarantee>) {
    let function = &mut module.functions[0];
    // Most kernels stop here, before the search for what their loads read.
    let mut survey = Survey::default();
    survey.region(&function.body, false);
    if !survey.may_share && !survey.may_hoist {
        return;
    }
    let mut purity = Purity::new(function, &module.params);
    if survey.may_share {
        share::share(function, &purity);
    }
    if survey.may_hoist {
        let copies = hoist::hoist(function, &mut purity);
        // A sum may have moved above a check that keeps it from wrapping. A division never does.
        for (old, new) in copies {
            if let Some(&divisor @ Guarantee::Divisor(_)) = guarantees.get(old.index()) {
                guarantees.resize(function.values.len(), Guarantee::None);
                guarantees[new.index()] = divisor;
            }
        }
    }
}

/// Looks for large blocks that may be pure.
#[derive(Default)]
struct Survey {
    sizes: BTreeSet<usize>,
    /// Two have the same size.
    may_share: bool,
    may_hoist: bool,
}

impl Survey {
    fn region(&mut self, region: &[Inst], in_loop: bool) {
        each!(inst in &*region => match &inst.op {
            Op::Block(_, body) => {
                if !inst.results.is_empty()
                    && let Some(size @ MIN_SIZE..) = closed_size(inst, &|inst| may_be_pure(&inst.op))
                {
                    self.may_share |= !self.sizes.insert(size);
                    self.may_hoist |= in_loop;
                }
                self.region(body, in_loop);
            }
            Op::If(body) => self.region(body, in_loop),
            Op::Loop { body, .. } => self.region(body, true),
            op => self.may_hoist |= in_loop && is_opaque(op),
        });
    }
}

fn computes(op: &Op) -> bool {
    is_speculable(op) || matches!(op, Op::Intrinsic(op) if op.info().effect == Effect::Partial)
}

/// Whether it is a step of a math function that LLVM sees only as inline PTX, which it moves above no check.
fn is_opaque(op: &Op) -> bool {
    use Intrinsic::*;
    let Op::Intrinsic(op) = op else { return false };
    matches!(op, Saturate | Exp2Approx | Log2Approx | SinApprox | CosApprox | TanhApprox)
        || matches!(op, SqrtApprox | RsqrtApprox | RecipApprox)
}

fn may_be_pure(op: &Op) -> bool {
    computes(op) || matches!(op, Op::Load { .. } | Op::Check(_) | Op::Fault(_) | Op::Unreachable)
}

struct Purity {
    /// The pointers into memory that nothing writes while the kernel runs.
    read_only: Vec<bool>,
}

impl Purity {
    fn new(function: &Function, params: &[Param]) -> Purity {
        let declared: Vec<&Param> = Param::of_each_value(params).filter(|_| !function.out_of_line).collect();
        let is_fixed = |root: &Root| match *root {
            Root::Table(_) => true,
            Root::Param(at) => {
                matches!(declared.get(at), Some(Param::Bytes { .. } | Param::Slice { mutable: false, .. }))
            }
            _ => false,
        };
        let roots = Roots::new(function);
        let is_read_only =
            |value| matches!(roots.of(Value(value)), all @ [_, ..] if all.iter().all(is_fixed));
        Purity { read_only: (0..function.values.len() as u32).map(is_read_only).collect() }
    }

    /// For an operation without a region.
    fn allows(&self, inst: &Inst) -> bool {
        may_be_pure(&inst.op) && (!matches!(inst.op, Op::Load { .. }) || self.read_only[inst.args[0].index()])
    }

    /// How many operations `inst` has, if it is pure.
    fn size(&self, inst: &Inst) -> Option<usize> {
        match inst.op {
            Op::Block(..) => closed_size(inst, &|inst| self.allows(inst)),
            _ => (self.allows(inst) && !inst.results.is_empty()).then_some(1),
        }
    }
}

/// How many operations a block has, if its loops end, no jump leaves it, and `allows` all the rest.
fn closed_size(block: &Inst, allows: &dyn Fn(&Inst) -> bool) -> Option<usize> {
    fn visit(inst: &Inst, allows: &dyn Fn(&Inst) -> bool, open: &mut Vec<Label>, size: &mut usize) -> bool {
        *size += 1;
        let depth = open.len();
        match &inst.op {
            _ if *size > MAX_SIZE => return false,
            Op::Block(label, _) | Op::Loop { label, ends: true, .. } => open.push(*label),
            Op::If(_) => {}
            Op::Break(label) | Op::Continue(label) => return open.contains(label),
            _ => return allows(inst),
        }
        let Some(body) = inst.op.region() else { return false };
        each!(inner in &*body => if !visit(inner, allows, open, size) {
            return false;
        });
        open.truncate(depth);
        true
    }
    let mut size = 0;
    visit(block, allows, &mut Vec::new(), &mut size).then_some(size)
}
