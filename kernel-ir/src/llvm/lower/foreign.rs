//! Lowers calls of foreign functions, with nvcc's ABI.
//!
//! They are written as inline PTX. LLVM would take a name such as `sinf` or `malloc` for the C library's, and
//! how it declares a struct parameter has changed between its versions.

use super::{Writer, constraint, llvm_type};
use crate::Valid;
use crate::foreign::{self, Foreign, Passed};
use crate::ir::{Inst, Type};

/// The PTX that declares each foreign function that the kernel calls.
pub(super) fn declarations(valid: &Valid) -> String {
    let declaration = |(symbol, (foreign, _)): (&str, (&Foreign, _))| {
        let result = foreign.result.map_or(String::new(), |result| format!("({}) ", param(result, RESULT)));
        let params = foreign.params.iter().enumerate().map(|(at, &passed)| param(passed, &argument(at)));
        format!(".extern .func {result}{symbol}({});\n", params.collect::<Vec<_>>().join(", "))
    };
    foreign::called(valid.gpu_functions()).into_iter().map(declaration).collect()
}

const RESULT: &str = "__foreign_result";

fn argument(index: usize) -> String {
    format!("__foreign_argument{index}")
}

fn param(passed: Passed, name: &str) -> String {
    match passed {
        Passed::Scalar(ty) => format!(".param .b{} {name}", register(ty).bits()),
        Passed::Bytes { size, align } => format!(".param .align {align} .b8 {name}[{size}]"),
    }
}

/// The type in which a value goes into PTX or comes out of it.
fn register(ty: Type) -> Type {
    if ty.size() < 4 { Type::U32 } else { ty }
}

/// The offset and type of each word in which a struct is moved.
fn chunks(size: u64, align: u32) -> impl Iterator<Item = (u64, Type)> {
    let ty = [Type::U8, Type::U16, Type::U32, Type::U64][align.min(8).ilog2() as usize];
    (0..size).step_by(ty.size() as usize).map(move |offset| (offset, ty))
}

impl Writer<'_> {
    pub(super) fn foreign(&mut self, foreign: &Foreign, inst: &Inst) -> Option<String> {
        let outputs: Vec<(u64, Type)> = match foreign.result {
            None => Vec::new(),
            Some(Passed::Scalar(ty)) => vec![(0, register(ty))],
            Some(Passed::Bytes { size, align }) => chunks(size, align).collect(),
        };
        let mut constraints: Vec<_> =
            outputs.iter().map(|&(_, ty)| format!("={}", constraint(register(ty)))).collect();
        let (mut text, mut operands) = ("{ ".to_owned(), Vec::new());
        for (index, (&passed, &arg)) in foreign.params.iter().zip(&inst.args).enumerate() {
            let name = argument(index);
            text += &format!("{}; ", param(passed, &name));
            for (offset, ty, word) in self.pieces(passed, self.name(arg)) {
                text += &format!("st.param.b{} [{name}+{offset}], ${}; ", ty.bits(), constraints.len());
                constraints.push(constraint(register(ty)).into());
                operands.push(format!("{} {word}", llvm_type(register(ty))));
            }
        }
        let names = (0..foreign.params.len()).map(argument).collect::<Vec<_>>().join(", ");
        text +=
            &foreign.result.map_or("call".into(), |ty| format!("{}; call ({RESULT}),", param(ty, RESULT)));
        text += &format!(" {}, ({names}); ", foreign.symbol);
        for (index, (offset, ty)) in outputs.iter().enumerate() {
            text += &format!("ld.param.b{} ${index}, [{RESULT}+{offset}]; ", ty.bits());
        }
        constraints.push("~{memory}".to_owned());

        // The function may hold a barrier or a warp operation.
        let (constraints, operands) = (constraints.join(","), operands.join(", "));
        let call = format!("asm sideeffect \"{text}}}\", \"{constraints}\"({operands}) convergent nounwind");
        let types: Vec<_> = outputs.iter().map(|&(_, ty)| llvm_type(register(ty))).collect();
        let words = match types[..] {
            [] => {
                put!(self, "call void {call}");
                return None;
            }
            [only] => vec![temp!(self, "call {only} {call}")],
            _ => {
                let all = format!("{{{}}}", types.join(", "));
                let all = format!("{all} {}", temp!(self, "call {all} {call}"));
                (0..types.len()).map(|index| temp!(self, "extractvalue {all}, {index}")).collect()
            }
        };
        if let Some(Passed::Scalar(ty)) = foreign.result {
            return Some(self.resize(words[0].clone(), register(ty), ty));
        }
        let destination = self.name(inst.args[inst.args.len() - 1]);
        for ((offset, ty), word) in outputs.into_iter().zip(words) {
            let place = temp!(self, "getelementptr i8, ptr {destination}, i64 {offset}");
            let word = self.resize(word, register(ty), ty);
            self.store(&place, word, ty, ty.size(), "");
        }
        None
    }

    /// Each store that fills a parameter: its offset, its type, and its value in a [`register`].
    fn pieces(&mut self, passed: Passed, value: String) -> Vec<(u64, Type, String)> {
        let (size, align) = match passed {
            Passed::Scalar(ty) => return vec![(0, register(ty), self.resize(value, ty, register(ty)))],
            Passed::Bytes { size, align } => (size, align),
        };
        let piece = |(offset, ty): (u64, Type)| {
            let place = temp!(self, "getelementptr i8, ptr {value}, i64 {offset}");
            let word = self.load(&place, ty, ty.size(), "");
            (offset, ty, self.resize(word, ty, register(ty)))
        };
        chunks(size, align).map(piece).collect()
    }
}
