//! Shows that the row which a block works on is the same for all of its threads.
//!
//! In a block of 256, `global_idx().x / 256` is `(block * 256 + thread) / 256`. The thread's part cannot reach the next
//! multiple of the divisor, so it goes, and the barrier check then sees a value that does not depend on the thread.

use super::checks::{Def, Defs};
use super::edit::{Emitter, walk_mut};
use crate::intrinsic::Intrinsic::{Add, BlockDimX, Cast, Div, Mul, Shl, Shr, ThreadIdxX};
use crate::intrinsic::{Effect, Intrinsic};
use crate::ir::{Function, Inst, Module, Op, Region, Value, has};

/// Gives whether anything changed.
pub fn drop_thread_parts(module: &mut Module) -> bool {
    let function = &mut module.functions[0];
    let asks = |op: &Op| matches!(op, Op::Intrinsic(op) if op.info().effect == Effect::Block);
    if !has(function, asks) {
        return false;
    }
    let mut body = std::mem::take(&mut function.body);
    let mut rows = Rows {
        defs: Defs::new(function, &body),
        width: module.options.block.map(|it| it[0]),
        changed: false,
    };
    rows.rewrite(function, &mut body);
    walk_mut(&mut body, &mut |inst| {
        inst.op.region_mut().into_iter().for_each(|inner| rows.rewrite(function, inner))
    });
    function.body = body;
    rows.changed
}

struct Rows {
    defs: Defs,
    width: Option<u32>,
    changed: bool,
}

impl Rows {
    fn rewrite(&mut self, function: &mut Function, region: &mut Region) {
        let mut at = 0;
        while at < region.len() {
            if let Some(start) = self.block_start(function, &region[at]) {
                let (ty, mut out) = (function.ty(region[at].args[0]), Vec::new());
                let mut emitter = Emitter { function, out: &mut out, loc: region[at].loc };
                region[at].args[0] = emitter.intrinsic(Cast, &[start], ty);
                region.splice(at..at, out);
                (at, self.changed) = (at + 1, true);
            }
            at += 1;
        }
    }

    /// For a division of a global index by a multiple of the block's width, the index of the block's first thread.
    fn block_start(&self, function: &Function, inst: &Inst) -> Option<Value> {
        let (Op::Intrinsic(op @ (Div | Shr)), &[index, by]) = (&inst.op, &inst.args[..]) else { return None };
        let ty = function.ty(index);
        let divisor =
            function.constant(by).map(|by| if *op == Shr { 1 << (by % u128::from(ty.bits())) } else { by });
        // Where a narrow index wraps, only a power of two keeps the blocks in step with the rows.
        let (sum, may_wrap) = match self.defs.of(index) {
            Def::Pure(Cast, [wide, ..]) if ty.bits() >= 32 && function.ty(wide).is_int() => (wide, true),
            _ => (index, ty.bits() < 64),
        };
        let Def::Pure(Add, [a, b, _]) = self.defs.of(sum) else { return None };
        let start =
            [(a, b), (b, a)].into_iter().find(|&(_, thread)| self.is(function, thread, ThreadIdxX))?.0;
        let Def::Pure(scale @ (Mul | Shl), [left, right, _]) = self.defs.of(start) else { return None };
        if ty.is_signed() || ![left, right].iter().any(|&it| self.is(function, it, Intrinsic::BlockIdxX)) {
            return None;
        }
        let is_whole = match self.width.map(u128::from) {
            Some(width) => {
                let step = function.constant(right).or(function.constant(left))?;
                let step = if scale == Shl { 1 << (step % 32) } else { step };
                step == width && divisor? % width == 0 && (!may_wrap || width.is_power_of_two())
            }
            None => {
                let is_width = |value| self.is(function, value, BlockDimX);
                !may_wrap && (scale, *op) == (Mul, Div) && is_width(by) && (is_width(left) || is_width(right))
            }
        };
        is_whole.then_some(start)
    }

    fn is(&self, function: &Function, value: Value, register: Intrinsic) -> bool {
        match self.defs.of(value) {
            Def::Pure(Cast, [inner, ..]) => {
                function.ty(value).is_int()
                    && function.ty(value).bits() >= 32
                    && self.is(function, inner, register)
            }
            Def::Pure(op, _) => op == register,
            _ => false,
        }
    }
}
