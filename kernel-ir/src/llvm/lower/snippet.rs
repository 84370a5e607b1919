//! Lowers inline PTX. LLVM sees only a placeholder, so nothing that a user writes can make it abort.

use super::table::{Key, Spelling, Use};
use super::{Writer, constraint, llvm_type};
use crate::ir::{Input, Inst, Part, Type, Value};
use crate::llvm::ptx::PLACEHOLDER;

impl Writer<'_> {
    pub(super) fn snippet(&mut self, inst: &Inst) -> Result<(), String> {
        let (snippet, values) = self.module.snippet(self.function, inst).ok_or("a `ptx!` has no text")?;
        let key = Key::Snippet(self.function.constant(inst.args[0]));
        let index = self.use_of(key, || {
            // In a scope of its own, its labels and registers do not clash with those of a copy.
            let [open, close] = ["{\n\t", "\n\t}"].map(|text| Part::Text(text.to_owned()));
            let parts = [open].into_iter().chain(snippet.parts.iter().cloned()).chain([close]).collect();
            let spellings = vec![Spelling { target: snippet.target, version: snippet.version, parts }];
            Use { key, feature: "ptx!", spellings, loc: inst.loc }
        });

        let types: Vec<Type> = inst.results.iter().map(|&result| self.function.ty(result)).collect();
        let (mut text, mut constraints, mut args) = (format!("{PLACEHOLDER}{index}"), Vec::new(), Vec::new());
        for (&ty, &late) in types.iter().zip(&snippet.late) {
            text += &format!(", ${}", constraints.len());
            constraints.push(format!("={}{}", if late { "" } else { "&" }, constraint(ty)));
        }
        for (&input, &value) in snippet.inputs.iter().zip(values) {
            let ty = self.function.ty(value);
            let (arg, kind) = match input {
                Input::Constant => {
                    let bits = self.function.constant(value).ok_or("a `const` operand is no constant")?;
                    let number = if ty.is_signed() { ty.sign_extend(bits) } else { bits as i128 };
                    text += &format!(", {number}");
                    continue;
                }
                Input::Register => (self.typed(value), constraint(ty).to_string()),
                Input::Tied(result) => (self.typed(value), result.to_string()),
                Input::Shared => (self.address(value, 3, "i32"), "r".to_owned()),
                Input::Global => (self.address(value, 1, "i64"), "l".to_owned()),
            };
            text += &format!(", ${}", constraints.len());
            constraints.push(kind);
            args.push(arg);
        }

        let (kind, attributes) = match (snippet.pure, snippet.reads, snippet.writes) {
            (true, false, _) => ("", "willreturn nosync memory(none)"),
            (true, true, _) => ("", "willreturn nosync memory(read)"),
            (false, false, _) => (" sideeffect", "convergent memory(inaccessiblemem: readwrite)"),
            (false, true, false) => (" sideeffect", "convergent memory(read, inaccessiblemem: readwrite)"),
            (false, true, true) => (" sideeffect", "convergent"),
        };
        if snippet.reads {
            constraints.push("~{memory}".to_owned());
        }
        let (constraints, args) = (constraints.join(","), args.join(", "));
        let call = format!("asm{kind} \"{text};\", \"{constraints}\"({args}) nounwind {attributes}");
        match inst.results[..] {
            [] => put!(self, "call void {call}"),
            [only] => {
                let name = temp!(self, "call {} {call}", llvm_type(types[0]));
                self.define(only, name);
            }
            _ => {
                // Named, because each `extractvalue` repeats it.
                let (record, fields) =
                    (format!("%results{}", self.fresh()), types.into_iter().map(llvm_type));
                self.common.types +=
                    &format!("{record} = type {{{}}}\n", fields.collect::<Vec<_>>().join(", "));
                let all = temp!(self, "call {record} {call}");
                for (position, &result) in inst.results.iter().enumerate() {
                    let name = temp!(self, "extractvalue {record} {all}, {position}");
                    self.define(result, name);
                }
            }
        }
        Ok(())
    }

    /// The address of `pointer` within one of LLVM's address spaces, as an argument.
    fn address(&mut self, pointer: Value, space: u32, ty: &str) -> String {
        let pointer = self.name(pointer);
        let specific = temp!(self, "addrspacecast ptr {pointer} to ptr addrspace({space})");
        format!("{ty} {}", temp!(self, "ptrtoint ptr addrspace({space}) {specific} to {ty}"))
    }
}
