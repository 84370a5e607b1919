//! Lowers panics.

use super::Writer;
use crate::ir::{Loc, MessageId, Type, Value};
use crate::message::{FaultRecord, PANIC_END, PANIC_START};
use std::mem::offset_of;

pub(in crate::llvm) const PANIC_THREAD: &str = "mov.b32 b, %tid.x;";
const END: &str = "cold noreturn nounwind memory(inaccessiblemem: readwrite)";

impl Writer<'_> {
    /// Ends the basic block. To LLVM the path is one instruction that touches none of the kernel's memory, so
    /// it costs little to compile and holds up no optimisation. Paths share no code: threads that met in a
    /// common tail could be made to wait there for threads that wait for them at a barrier.
    pub(super) fn fault(&mut self, message: MessageId, loc: Loc, args: &[Value]) {
        let (mut operands, mut constraints) = ("i64 %record".to_owned(), "l".to_owned());
        let mut place = loc.0.to_string();
        if let Some(shift) = self.shift {
            let shifted = temp!(self, "add {}, {place}", self.typed(shift));
            operands += &format!(", i32 {shifted}");
            constraints += ",r";
            place = "$1".to_owned();
        }
        let mut text = format!(
            "{PANIC_START}$0], 0, {}; setp.ne.b32 late, a, 0; @late exit; st.global.b32 [$0+{}], {place}; ",
            message.0 + 1,
            offset_of!(FaultRecord, loc),
        );
        const _: () = assert!(offset_of!(FaultRecord, block) == 8 && offset_of!(FaultRecord, thread) == 20);
        text += "mov.b32 a, %ctaid.x; mov.b32 b, %ctaid.y; st.global.v2.b32 [$0+8], {a, b}; mov.b32 a, %ctaid.z; ";
        text += PANIC_THREAD;
        text += " st.global.v2.b32 [$0+16], {a, b}; mov.b32 a, %tid.y; mov.b32 b, %tid.z; st.global.v2.b32 [$0+24], {a, b}; ";
        let (mut offset, mut count) = (offset_of!(FaultRecord, words), u32::from(self.shift.is_some()));
        for &arg in args {
            for (word, ty) in self.words(arg) {
                // The record starts as zeros, so a narrow store extends the value.
                count += 1;
                text += &format!("st.global.b{} [$0+{offset}], ${count}; ", ty.bits());
                constraints.extend([',', super::constraint(ty)]);
                operands += &format!(", {} {word}", super::llvm_type(ty));
                offset += 8;
            }
        }
        put!(self, "call void asm sideeffect \"{text}{PANIC_END}\", \"{constraints}\"({operands}) {END}");
        put!(self, "unreachable");
    }

    /// The bits of a value in registers of 32 or 64 bits.
    pub(super) fn words(&mut self, value: Value) -> Vec<(String, Type)> {
        let (ty, name) = (self.function.ty(value), self.name(value));
        match ty.size() {
            1 | 2 => vec![(temp!(self, "zext {} to i32", self.typed(value)), Type::U32)],
            16 => {
                let high = temp!(self, "lshr i128 {name}, 64");
                [name, high].map(|half| (self.resize(half, ty, Type::U64), Type::U64)).into()
            }
            _ => vec![(name, ty)],
        }
    }
}
