//! Lowers `kprintln!`, which appends to the buffer that `message::output` describes.

use super::Writer;
use crate::intrinsic::Intrinsic;
use crate::ir::{MessageId, Type, Value};
use crate::message::output::{self, HEADER, LOST, ROOM, USED};

impl Writer<'_> {
    /// To LLVM this is one instruction that touches none of the kernel's memory, and it has no branch.
    pub(super) fn print(&mut self, message: MessageId, last: bool, args: &[Value]) {
        let [.., buffer, launch] = self.function.params[..] else { unreachable!("`compile` adds these") };
        let (buffer, launch) = (self.name(buffer), self.name(launch));
        let high = temp!(self, "shl i64 {launch}, 32");
        let head = temp!(self, "or i64 {high}, {}", output::head(message, last));
        let mut words = vec![head, self.position(Intrinsic::StrideStart).expect("it is a position")];
        for &arg in args {
            for (word, ty) in self.words(arg) {
                let (operation, bits) = (if ty == Type::Ptr { "ptrtoint" } else { "bitcast" }, ty.bits());
                let word = temp!(self, "{operation} {} {word} to i{bits}", super::llvm_type(ty));
                words.push(if bits == 64 { word } else { self.resize(word, Type::U32, Type::U64) });
            }
        }

        let mut text = format!(
            "{{ .reg .pred fits; .reg .b64 at, room; atom.global.add.u64 at, [$0+{}], {}; \
             ld.global.u64 room, [$0+{}]; setp.lt.u64 fits, at, room; mad.lo.u64 at, at, 8, $0; ",
            8 * USED,
            words.len(),
            8 * ROOM
        );
        let (mut operands, mut constraints) = (format!("i64 {buffer}, i64 {launch}"), "l,l".to_owned());
        for (index, word) in words.iter().enumerate() {
            text += &format!("@fits st.global.b64 [at+{}], ${}; ", 8 * (HEADER + index), index + 2);
            operands += &format!(", i64 {word}");
            constraints += ",l";
        }
        if last {
            text += &format!("mad.lo.u64 at, $1, 8, $0; @!fits red.global.add.u64 [at+{}], 1; ", 8 * LOST);
        }
        let effects = "nounwind memory(inaccessiblemem: readwrite)";
        put!(self, "call void asm sideeffect \"{text}}}\", \"{constraints}\"({operands}) {effects}");
    }
}
