//! Lowers panics, and keeps one from leaving other threads waiting for ever.

use super::Writer;
use crate::ir::{Loc, MessageId, Type, Value};
use crate::message::FaultRecord;
use std::mem::offset_of;

/// A waiting loop looks at the fault record once in this many turns.
const WATCH_PERIOD: u32 = 1024;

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
            "{{ .reg .pred late; .reg .b32 a, b; atom.global.cas.b32 a, [$0], 0, {}; \
             setp.ne.b32 late, a, 0; @late exit; st.global.b32 [$0+{}], {place}; ",
            message.0 + 1,
            offset_of!(FaultRecord, loc),
        );
        const _: () = assert!(offset_of!(FaultRecord, block) == 8 && offset_of!(FaultRecord, thread) == 20);
        text += "mov.b32 a, %ctaid.x; mov.b32 b, %ctaid.y; st.global.v2.b32 [$0+8], {a, b}; \
                 mov.b32 a, %ctaid.z; mov.b32 b, %tid.x; st.global.v2.b32 [$0+16], {a, b}; \
                 mov.b32 a, %tid.y; mov.b32 b, %tid.z; st.global.v2.b32 [$0+24], {a, b}; ";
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
        put!(self, "call void asm sideeffect \"{text}exit; }}\", \"{constraints}\"({operands}) {END}");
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

    pub(super) fn start_watch(&mut self) {
        if self.flow.any_loop_waits() {
            put!(self, "%turns = alloca i32\nstore i32 0, ptr %turns");
        }
    }

    /// Ends this thread if another has panicked: that may be the one that it is waiting for.
    pub(super) fn watch_for_faults(&mut self) {
        if !self.flow.can_fault {
            return;
        }
        let before = temp!(self, "load i32, ptr %turns");
        let turns = temp!(self, "add i32 {before}, 1");
        put!(self, "store i32 {turns}, ptr %turns");
        let phase = temp!(self, "urem i32 {turns}, {WATCH_PERIOD}");
        let due = temp!(self, "icmp eq i32 {phase}, 0");
        let go_on = self.branch(&due);
        self.exit_if_faulted();
        put!(self, "br label %{go_on}");
        self.start(go_on);
    }

    pub(super) fn exit_if_faulted(&mut self) {
        if !self.flow.can_fault {
            return;
        }
        let look = "asm sideeffect \"ld.volatile.global.b32 $0, [$1];\", \"=r,l\"(i64 %record)";
        let message = temp!(self, "call i32 {look} nounwind memory(inaccessiblemem: readwrite)");
        let faulted = temp!(self, "icmp ne i32 {message}, 0");
        let calm = self.branch(&faulted);
        put!(self, "call void asm sideeffect \"exit;\", \"\"() {END}\nunreachable");
        self.start(calm);
    }
}
