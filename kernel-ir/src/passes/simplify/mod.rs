//! One walk forward that folds constants, numbers values, uses known conditions and straightens control flow.
//!
//! It keeps every access to memory, every fault and every convergent operation that a thread can reach, in order.

mod control;
mod fold;
mod values;

use super::edit::{Renaming, each};
use super::table::Key;
use crate::intrinsic::{Effect, Intrinsic};
use crate::ir::{Inst, Loc, Module, Op, Region, Table, Type, Value, ValueKind};
use control::Target;
use fold::Folded;
use values::{Def, Values};

/// Gives whether another walk could find more.
pub fn simplify(module: &mut Module) -> bool {
    let function = &mut module.functions[0];
    let (body, params) = (std::mem::take(&mut function.body), function.params.clone());
    let mut simplifier = Simplifier {
        targets: vec![Target::default(); function.labels as usize],
        values: Values::new(function),
        tables: &module.tables,
        block: module.options.block,
        addresses: Vec::new(),
        renaming: Renaming::default(),
        joined: 0,
        again: false,
    };
    each!(param in &params => simplifier.values.define_everywhere(*param, Def::Opaque));
    let mut out = Vec::with_capacity(body.len());
    simplifier.region(body, &mut out);
    simplifier.addresses.append(&mut out);
    simplifier.values.function.body = simplifier.addresses;
    simplifier.again
}

struct Simplifier<'a> {
    values: Values<'a>,
    tables: &'a [Table],
    block: Option<[u32; 3]>,
    targets: Vec<Target>,
    /// Constant addresses. They go first in the function, so that no merge has to carry one.
    addresses: Region,
    renaming: Renaming,
    /// When a branch was last joined with a terminator.
    joined: u32,
    again: bool,
}

/// The first word of an expression's key. An intrinsic's is its number and its result's type.
const SLOT: u64 = 1 << 32;
const TABLE: u64 = 2 << 32;
const FIELD: u64 = 3 << 32;
const ELEMENT: u64 = 4 << 32;

/// An offset this large may be a step back, which a `Field` cannot take.
const FAR: u64 = 1 << 40;

impl Simplifier<'_> {
    /// Adds the simplified `region` to `out`, which then ends in a terminator.
    fn region(&mut self, region: Region, out: &mut Region) {
        let floor = out.len();
        for mut inst in region {
            each!(arg in &mut inst.args => *arg = self.values.resolve(*arg));
            let goes_on = match inst.op {
                Op::Intrinsic(intrinsic) => {
                    self.intrinsic(intrinsic, inst, out);
                    true
                }
                Op::Slot(_) | Op::Table(_) | Op::Field(_) | Op::Element { .. } => {
                    self.address(inst, out);
                    true
                }
                Op::Load { .. } => {
                    match self.table_entry(&inst) {
                        Some(bits) => self.replace_by_constant(inst.results[0], bits),
                        None => self.keep(inst, out),
                    }
                    true
                }
                Op::Copy { size: 0, .. } => true,
                Op::Store { .. } | Op::Copy { .. } | Op::Call(_) | Op::RuntimeCall(_) => {
                    self.keep(inst, out);
                    true
                }
                Op::Check(_) => self.check(inst, out),
                Op::Print { .. } | Op::Foreign(_) => {
                    self.keep(inst, out);
                    true
                }
                Op::If(_) => self.branch(inst, out),
                Op::Block(label, _) => self.block(label, inst, out),
                Op::Loop { label, .. } => {
                    self.repeat(label, inst, out);
                    false
                }
                Op::Break(_) | Op::Continue(_) | Op::Return | Op::Fault(_) | Op::Unreachable => {
                    self.terminate(inst, out, floor);
                    false
                }
            };
            if !goes_on {
                return;
            }
        }
    }

    fn keep(&mut self, inst: Inst, out: &mut Region) {
        each!(result in &inst.results => self.values.define(*result, Def::Opaque));
        out.push(inst);
    }

    fn replace_by_constant(&mut self, value: Value, bits: u128) {
        let constant = self.values.constant(self.values.ty(value), bits);
        self.values.define(value, Def::Same(constant));
    }

    fn intrinsic(&mut self, mut intrinsic: Intrinsic, mut inst: Inst, out: &mut Region) {
        if matches!(intrinsic.info().effect, Effect::Memory | Effect::Warp | Effect::Block) {
            return self.keep(inst, out);
        }
        let result = inst.results[0];
        let ty = self.values.ty(result);
        match (intrinsic, self.block) {
            (Intrinsic::BlockDimX, Some([size, _, _]))
            | (Intrinsic::BlockDimY, Some([_, size, _]))
            | (Intrinsic::BlockDimZ, Some([_, _, size])) => {
                return self.replace_by_constant(result, size.into());
            }
            _ => {}
        }
        while let Some(folded) = self.values.fold(intrinsic, &mut inst.args, ty) {
            (intrinsic, inst.args) = match folded {
                Folded::Value(value) => return self.values.define(result, Def::Same(value)),
                Folded::Unary(intrinsic, a) => (intrinsic, vec![a]),
                Folded::Binary(intrinsic, a, b) => (intrinsic, vec![a, b]),
            };
            inst.op = Op::Intrinsic(intrinsic);
        }
        let args = match *inst.args.as_slice() {
            [] => [Value(0); 3],
            [a] => [a; 3],
            [a, b] => [a, b, b],
            [a, b, c] => [a, b, c],
            _ => return self.keep(inst, out),
        };
        let key = Key(
            (intrinsic as u64) << 8 | ty as u64,
            (args[0].0 as u64) << 32 | args[1].0 as u64,
            args[2].0 as u64,
        );
        self.number(key, Def::Intrinsic(intrinsic, args), inst, out);
    }

    /// Keeps `inst` unless an enclosing region has computed the same.
    fn number(&mut self, key: Key, def: Def, inst: Inst, out: &mut Region) {
        let result = inst.results[0];
        if let Some(known) = self.values.scoped.get(key) {
            return self.values.define(result, Def::Same(Value(known)));
        }
        self.values.define(result, def);
        self.values.scoped.insert(key, result.0);
        out.push(inst);
    }

    /// Computes a new value. No known condition bears on it, so it may go before the branch that gave one.
    fn emit(
        &mut self,
        intrinsic: Intrinsic,
        args: Vec<Value>,
        ty: Type,
        loc: Loc,
        out: &mut Region,
    ) -> Value {
        let result = self.values.create(ty, ValueKind::Computed);
        self.intrinsic(
            intrinsic,
            Inst { op: Op::Intrinsic(intrinsic), args, results: vec![result], loc },
            out,
        );
        if let Def::Same(value) = self.values.def(result) { value } else { result }
    }

    fn address(&mut self, mut inst: Inst, out: &mut Region) {
        let result = inst.results[0];
        let mut offset = match inst.op {
            Op::Slot(slot) => return self.constant_address(Key(SLOT, slot.0 as u64, 0), Def::Slot, inst),
            Op::Table(table) => {
                return self.constant_address(Key(TABLE, table.0 as u64, 0), Def::Table(table), inst);
            }
            Op::Field(offset) => offset,
            Op::Element { stride: 0 } => 0,
            Op::Element { stride } => match self.values.bits(inst.args[1]) {
                Some(index) if (index as u64).wrapping_mul(stride) < FAR => {
                    (index as u64).wrapping_mul(stride)
                }
                _ => {
                    let key = Key(ELEMENT, (inst.args[0].0 as u64) << 32 | inst.args[1].0 as u64, stride);
                    return self.number(key, Def::Opaque, inst, out);
                }
            },
            _ => return self.keep(inst, out),
        };
        let mut base = inst.args[0];
        if let Def::Field(outer, before) = self.values.def(base) {
            (base, offset) = (outer, offset.wrapping_add(before));
        }
        if offset == 0 {
            return self.values.define(result, Def::Same(base));
        }
        inst.op = Op::Field(offset);
        inst.args.truncate(1);
        inst.args[0] = base;
        let (key, def) = (Key(FIELD, base.0 as u64, offset), Def::Field(base, offset));
        match self.values.def(base) {
            Def::Slot | Def::Table(_) => self.constant_address(key, def, inst),
            _ => self.number(key, def, inst, out),
        }
    }

    fn constant_address(&mut self, key: Key, def: Def, inst: Inst) {
        let result = inst.results[0];
        if let Some(known) = self.values.global.get(key) {
            return self.values.define(result, Def::Same(Value(known)));
        }
        self.values.define_everywhere(result, def);
        self.values.global.insert(key, result.0);
        self.addresses.push(inst);
    }

    /// What a load gives, if it is from a constant place in a table.
    fn table_entry(&self, load: &Inst) -> Option<u128> {
        let (base, offset) = match self.values.def(load.args[0]) {
            Def::Field(base, offset) => (self.values.def(base), offset),
            def => (def, 0),
        };
        let Def::Table(table) = base else { return None };
        let ty = self.values.ty(load.results[0]);
        let bytes = self.tables[table.index()]
            .bytes
            .get(usize::try_from(offset).ok()?..)?
            .get(..ty.size() as usize)?;
        let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte));
        Some(if ty == Type::Bool { (bits != 0).into() } else { bits })
    }
}
