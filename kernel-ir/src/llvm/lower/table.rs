//! Lowers the intrinsics whose PTX is in the table of intrinsics, as placeholders.

use super::flow::{GLOBAL, PRIVATE, SHARED};
use super::{PURE, Writer, constraint, llvm_type};
use crate::intrinsic::{
    ADD_F32_GLOBAL, ADD_F32_SHARED, Effect, Form, IF_CHANGED, Intrinsic, Lowering, Operand,
};
use crate::ir::{Inst, Loc, Part, Type};
use crate::llvm::ptx::PLACEHOLDER;
use crate::llvm::variants::provides;
use crate::target::{PtxVersion, Target};

/// What a placeholder stands for.
#[derive(Clone, Debug)]
pub(in crate::llvm) struct Use {
    pub(super) key: Key,
    /// What users call it.
    pub feature: &'static str,
    /// Lowest target first.
    pub spellings: Vec<Spelling>,
    /// The first place that uses it.
    pub loc: Loc,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Key {
    Table(Intrinsic, Type, &'static str),
    Snippet(Option<u128>),
    Meeting,
    Watch,
}

#[derive(Clone, Debug)]
pub(in crate::llvm) struct Spelling {
    pub target: Target,
    pub version: PtxVersion,
    pub parts: Vec<Part>,
}

impl Use {
    /// The best spelling that `target` has.
    pub fn spelling(&self, target: Target) -> Option<&Spelling> {
        self.spellings.iter().rfind(|spelling| provides(target, spelling.target))
    }
}

/// An intrinsic at one type and in one state space.
struct Instance {
    intrinsic: Intrinsic,
    lowering: &'static Lowering,
    ty: Type,
    /// With its dot. Empty for a generic address.
    space: &'static str,
}

impl Instance {
    fn spell(&self, form: &Form, has_fence: bool) -> Spelling {
        let ty = format!(".{}", self.ty.name().replace('i', "s"));
        let text = match (self.intrinsic, self.ty, self.space) {
            (Intrinsic::AtomicAdd, Type::F32, ".global") => ADD_F32_GLOBAL,
            (Intrinsic::AtomicAdd, Type::F32, ".shared") => ADD_F32_SHARED,
            _ => form.text,
        };
        let text =
            text.replace(".SPACE", self.space).replace(IF_CHANGED, if has_fence { "" } else { "@again " });
        Spelling::new(form, &text.replace(".TYPE", &ty).replace(".BITS", &format!(".b{}", self.ty.bits())))
    }
}

impl Spelling {
    /// `text` is the form's, with only operands left to fill in.
    fn new(form: &Form, text: &str) -> Spelling {
        let mut pieces = text.split('$');
        let mut parts = vec![Part::Text(pieces.next().unwrap_or_default().to_owned())];
        for piece in pieces {
            let (digit, rest) = piece.split_at(1);
            parts.extend([
                Part::Operand(digit.parse().expect("`$` and a digit")),
                Part::Text(rest.to_owned()),
            ]);
        }
        Spelling { target: form.target, version: form.version, parts }
    }
}

impl Writer<'_> {
    pub(super) fn by_table(
        &mut self,
        intrinsic: Intrinsic,
        lowering: &'static Lowering,
        inst: &Inst,
    ) -> Option<String> {
        let info = intrinsic.info();
        let mut operands = info.params.iter().zip(&inst.args).chain(info.result.iter().zip(&inst.results));
        let ty = operands.find(|(operand, _)| **operand == Operand::T);
        let ty = ty.map_or(Type::U32, |(_, &value)| self.function.ty(value));
        let used = Instance { intrinsic, lowering, ty, space: "" };
        if intrinsic == Intrinsic::ParamAddress {
            let position = self.function.params.iter().position(|&param| param == inst.args[0])?;
            return Some(self.param_address(used, position, inst.loc));
        }
        if intrinsic == Intrinsic::MapAddress {
            let number = self.function.constant(inst.args[0])? as usize;
            let address = self.param_address(used, self.function.params.len() + 1 + number, inst.loc);
            let bit = temp!(self, "and i32 %mapped, {}", 1i32 << number);
            let is_valid = temp!(self, "icmp ne i32 {bit}, 0");
            return Some(temp!(self, "select i1 {is_valid}, i64 {address}, i64 0"));
        }
        if intrinsic == Intrinsic::Prefetch && self.flow.spaces(inst.args[0]) != GLOBAL {
            return None;
        }
        if info.effect == Effect::Memory && info.params.first() == Some(&Operand::Is(Type::Ptr)) {
            return self.atomic(used, inst);
        }
        if intrinsic == Intrinsic::DynamicSharedBytes {
            return Some(self.dynamic_shared_bytes(inst.loc));
        }
        self.placeholder(used, inst, None)
    }

    pub(super) fn dynamic_shared_bytes(&mut self, loc: Loc) -> String {
        let start = self.placeholder_of(Intrinsic::DynamicSharedBytes, loc);
        let all = temp!(self, "call i32 asm \"{start}, $0;\", \"=r\"() {PURE}");
        temp!(self, "sub i32 {all}, {}", self.reserved_shared)
    }

    pub(super) fn barrier(&mut self, loc: Loc) {
        let start = self.placeholder_of(Intrinsic::Barrier, loc);
        put!(self, "call void asm sideeffect \"{start};\", \"~{{memory}}\"() convergent nounwind");
    }

    /// The start of a placeholder for an intrinsic that has neither a type nor a state space.
    fn placeholder_of(&mut self, intrinsic: Intrinsic, loc: Loc) -> String {
        let lowering = intrinsic.info().ptx.as_ref().expect("it is in the table");
        let index = self.instance(&Instance { intrinsic, lowering, ty: Type::U32, space: "" }, loc);
        format!("{PLACEHOLDER}{index}")
    }

    /// The number that placeholders for `key` have.
    pub(super) fn use_of(&mut self, key: Key, new: impl FnOnce() -> Use) -> usize {
        self.common.uses.iter().position(|known| known.key == key).unwrap_or_else(|| {
            self.common.uses.push(new());
            self.common.uses.len() - 1
        })
    }

    /// The start of a placeholder for an instruction that is no intrinsic's.
    pub(super) fn placeholder_for(&mut self, key: Key, lowering: &Lowering, loc: Loc) -> String {
        let spellings = || lowering.forms.iter().map(|form| Spelling::new(form, form.text)).collect();
        let index = self.use_of(key, || Use { key, feature: lowering.feature, spellings: spellings(), loc });
        format!("{PLACEHOLDER}{index}")
    }

    fn instance(&mut self, used: &Instance, loc: Loc) -> usize {
        let key = Key::Table(used.intrinsic, used.ty, used.space);
        let has_fence = self.has_fence;
        self.use_of(key, || {
            let spellings =
                used.lowering.forms_for(used.ty).map(|form| used.spell(form, has_fence)).collect();
            Use { key, feature: used.lowering.feature, spellings, loc }
        })
    }

    /// By the parameter's name: given its pointer, LLVM would make a local copy.
    fn param_address(&mut self, used: Instance, position: usize, loc: Loc) -> String {
        let (index, entry) = (self.instance(&used, loc), crate::llvm::entry_name(self.module));
        temp!(self, "call i64 asm \"{PLACEHOLDER}{index}, $0, {entry}_param_{position};\", \"=l\"() {PURE}")
    }

    /// `pointer` takes the place of the first argument.
    fn placeholder(&mut self, used: Instance, inst: &Inst, pointer: Option<String>) -> Option<String> {
        // To LLVM, one barrier is like another: no access may cross it.
        let effect = if used.intrinsic == Intrinsic::WarpBarrier {
            Effect::Block
        } else {
            used.intrinsic.info().effect
        };
        let index = self.instance(&used, inst.loc);

        let (mut text, mut constraints) = (format!("{PLACEHOLDER}{index}"), Vec::new());
        for (position, &value) in inst.results.iter().chain(&inst.args).enumerate() {
            let role = if position < inst.results.len() { "=" } else { "" };
            text += &format!(", ${position}");
            constraints.push(format!("{role}{}", constraint(self.function.ty(value))));
        }
        let mut args: Vec<_> = inst.args.iter().map(|&arg| self.typed(arg)).collect();
        if let Some(pointer) = pointer {
            args[0] = pointer;
        }
        let (kind, attributes) = match effect {
            Effect::Memory => (" sideeffect", "nounwind"),
            Effect::Block => (" sideeffect", "convergent nounwind"),
            Effect::Warp => (" sideeffect", "convergent nounwind memory(inaccessiblemem: readwrite)"),
            Effect::Pure | Effect::Partial | Effect::Target => ("", PURE),
            Effect::PerLaunch | Effect::PerBlock | Effect::PerThread => ("", PURE),
        };
        if matches!(effect, Effect::Memory | Effect::Block) {
            constraints.push("~{memory}".to_owned());
        }
        let call =
            format!("asm{kind} \"{text};\", \"{}\"({}) {attributes}", constraints.join(","), args.join(", "));
        let Some(&result) = inst.results.first() else {
            put!(self, "call void {call}");
            return None;
        };
        Some(temp!(self, "call {} {call}", llvm_type(self.function.ty(result))))
    }

    /// PTX has no atomics on local memory.
    fn atomic(&mut self, used: Instance, inst: &Inst) -> Option<String> {
        let (pointer, ty) = (self.name(inst.args[0]), llvm_type(used.ty));
        let (space, number) = match self.flow.spaces(inst.args[0]) {
            GLOBAL => (".global", 1),
            SHARED => (".shared", 3),
            PRIVATE => return self.plain_atomic(&used, inst),
            spaces if spaces & PRIVATE == 0 => return self.placeholder(used, inst, None),
            _ => {
                let is_local = self.is_local(&pointer);
                let (elsewhere, join) = (self.branch(&is_local), format!("join{}", self.fresh()));
                let (plain, here) = (self.plain_atomic(&used, inst), self.block.clone());
                put!(self, "br label %{join}");
                self.start(elsewhere.clone());
                let atomic = self.placeholder(used, inst, None);
                put!(self, "br label %{join}");
                self.start(join);
                return Some(temp!(self, "phi {ty} [{}, %{here}], [{}, %{elsewhere}]", plain?, atomic?));
            }
        };
        let specific = temp!(self, "addrspacecast ptr {pointer} to ptr addrspace({number})");
        self.placeholder(
            Instance { space, ..used },
            inst,
            Some(format!("ptr addrspace({number}) {specific}")),
        )
    }

    fn plain_atomic(&mut self, used: &Instance, inst: &Inst) -> Option<String> {
        let (ty, t) = (used.ty, llvm_type(used.ty));
        let (pointer, last) = (self.name(inst.args[0]), self.name(inst.args[inst.args.len() - 1]));
        let old = self.load(&pointer, ty, ty.size(), "");
        let new = match used.intrinsic {
            Intrinsic::AtomicLoad | Intrinsic::LoadStreaming | Intrinsic::LoadPastL1 => return Some(old),
            Intrinsic::AtomicStore | Intrinsic::AtomicExchange | Intrinsic::StoreStreaming => last,
            Intrinsic::AtomicCompareExchange => {
                let (bits, expected) = (ty.bits(), self.name(inst.args[1]));
                let [seen, expected] =
                    [&old, &expected].map(|value| temp!(self, "bitcast {t} {value} to i{bits}"));
                let same = temp!(self, "icmp eq i{bits} {seen}, {expected}");
                temp!(self, "select i1 {same}, {t} {last}, {t} {old}")
            }
            // The library never gets here.
            Intrinsic::AtomicF16Add | Intrinsic::AtomicBf16Add => return Some(old),
            Intrinsic::AtomicAdd if ty.is_float() => temp!(self, "fadd {t} {old}, {last}"),
            atomic => {
                let plain = atomic.info().name.strip_prefix("atomic_").and_then(Intrinsic::named);
                let new = plain.and_then(|plain| match ty.is_float() {
                    true => self.float(plain, ty, &old, &last, &last),
                    false => self.integer(plain, ty, old.clone(), last),
                });
                new.expect("each other atomic is named after an operation")
            }
        };
        self.store(&pointer, new, ty, ty.size(), "");
        (!inst.results.is_empty()).then_some(old)
    }
}
