//! Lowers accesses that are aligned for 8 or 16 bytes at once as one vector each.
//!
//! LLVM would join the parts by itself, but only as its last step, and by then it may have moved them apart.

use super::memory::MAX_ACCESS;
use super::{Writer, llvm_type};
use crate::guard::Input;
use crate::ir::{Inst, Op, SlotSpace, Type, Value};

/// A pointer as a constant step from another.
#[derive(Clone, Copy)]
pub(super) struct Step {
    from: Value,
    bytes: u64,
    is_local: bool,
}

impl Writer<'_> {
    /// Tells LLVM what a guard has found of a parameter, from which it works out the alignment of accesses.
    pub(super) fn assume_multiple(&mut self, input: Input, of: u8) {
        let (Input::Argument { param, .. } | Input::Address(param)) = input else { return };
        let before = self.module.params[..param.into()].iter().flat_map(|param| param.types());
        let value = self.function.params[before.count()];
        if self.function.ty(value) == Type::Ptr {
            self.aligned.push((value, of, String::new()));
        } else {
            let masked = temp!(self, "and {}, -{of}", self.typed(value));
            self.define(value, masked);
        }
    }

    /// Says so in each basic block that uses the slice. LLVM forgets what is said elsewhere once it moves the
    /// pointer's definition.
    pub(super) fn assume_aligned(&mut self, pointer: Value) {
        if let Some((_, of, block)) = self.aligned.iter_mut().find(|known| known.0 == pointer)
            && *block != self.block
        {
            block.clone_from(&self.block);
            let of = *of;
            put!(self, r#"call void @llvm.assume(i1 true) ["align"({}, i64 {of})]"#, self.typed(pointer));
        }
    }

    /// Takes note of an operation that may give an address.
    pub(super) fn note_address(&mut self, inst: &Inst) {
        let step = match inst.op {
            Op::Slot(slot) => {
                let is_local = self.function.slots[slot.index()].space == SlotSpace::Local;
                Step { is_local, ..self.step(inst.results[0]) }
            }
            Op::Field(bytes) => {
                let before = self.step(inst.args[0]);
                Step { bytes: before.bytes.wrapping_add(bytes), ..before }
            }
            Op::Element { .. } => {
                Step { is_local: self.step(inst.args[0]).is_local, ..self.step(inst.results[0]) }
            }
            _ => return,
        };
        self.steps[inst.results[0].index()] = Some(step);
    }

    fn step(&self, pointer: Value) -> Step {
        self.steps[pointer.index()].unwrap_or(Step { from: pointer, bytes: 0, is_local: false })
    }

    /// Gives the parts.
    fn load_vector(&mut self, pointer: Value, ty: Type, bytes: u32) -> Vec<String> {
        let (count, pointer) = (bytes / ty.size(), self.name(pointer));
        let vector = format!("<{count} x {}>", llvm_type(ty));
        let loaded = temp!(self, "load {vector}, ptr {pointer}, align {bytes}");
        let frozen = temp!(self, "freeze {vector} {loaded}");
        (0..count).map(|at| temp!(self, "extractelement {vector} {frozen}, i32 {at}")).collect()
    }

    /// If `insts` starts with loads of all the parts of a vector, defines their results and gives them.
    pub(super) fn load_run(&mut self, insts: &[Inst]) -> Vec<Value> {
        let Inst { op: Op::Load { align: align @ 8.. }, ref args, ref results, .. } = insts[0] else {
            return Vec::new();
        };
        let (first, ty, bytes) = (self.step(args[0]), self.function.ty(results[0]), align.min(MAX_ACCESS));
        if first.is_local || ty.size() >= bytes || ty.size() < 4 || ty == Type::Ptr {
            return Vec::new();
        }
        let (mut parts, count) = (Vec::new(), (bytes / ty.size()) as usize);
        for inst in insts.iter().take(2 * count) {
            match inst.op {
                Op::Field(_) => self.note_address(inst),
                Op::Load { .. } if parts.len() < count && self.function.ty(inst.results[0]) == ty => {
                    let (step, skipped) =
                        (self.step(inst.args[0]), parts.len() as u64 * u64::from(ty.size()));
                    if (step.from, step.bytes) != (first.from, first.bytes.wrapping_add(skipped)) {
                        break;
                    }
                    parts.push(inst.results[0]);
                }
                _ => break,
            }
        }
        if parts.len() < count {
            return Vec::new();
        }
        for (&part, name) in parts.iter().zip(self.load_vector(args[0], ty, bytes)) {
            self.define(part, name);
        }
        parts
    }

    /// Lowers the copy if it is of one vector, to or from a local. That side goes word by word, which LLVM can turn
    /// into registers of any type.
    pub(super) fn copy_vector(&mut self, to: Value, from: Value, size: u64, align: u32) -> bool {
        let loads = self.step(to).is_local;
        if !matches!(size, 8 | 16) || size > align.into() || loads == self.step(from).is_local {
            return false;
        }
        let (local, count) = (self.name(if loads { to } else { from }), size / 4);
        let words: Vec<_> =
            (0..count).map(|at| temp!(self, "getelementptr i32, ptr {local}, i64 {at}")).collect();
        if loads {
            for (word, part) in words.iter().zip(self.load_vector(from, Type::U32, size as u32)) {
                self.store(word, part, Type::U32, 4, "");
            }
        } else {
            let (mut vector, to) = ("zeroinitializer".to_owned(), self.name(to));
            for (at, word) in words.iter().enumerate() {
                let part = temp!(self, "load i32, ptr {word}, align 4");
                vector = temp!(self, "insertelement <{count} x i32> {vector}, i32 {part}, i32 {at}");
            }
            put!(self, "store <{count} x i32> {vector}, ptr {to}, align {size}");
        }
        true
    }
}
