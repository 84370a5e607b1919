//! Turns a kernel's entry function into bytecode.

mod allocate;
mod control;

use super::atomic::Atomic;
use super::code::{Code, Kind, Operand, Reg, Scope, Source, Step};
use super::lanes::{self, Uniform, Wide};
use super::memory::Owner;
use crate::intrinsic::{Effect, Intrinsic, meaning};
use crate::ir::{Function, Inst, Loc, MessageId, Module, Op, Type, Value, ValueKind, walk};
use crate::target::{self, Target};
use crate::varying::{follows_from_arguments, varying};
use allocate::Allocator;
use std::collections::HashMap;

/// What a step names in place of a register that it does not use.
const UNUSED: Reg = Reg(0);

pub(super) fn lower(module: &Module, target: Target) -> Code {
    let function = &module.functions[0];
    let mut used = vec![false; function.values.len()];
    walk(&function.body, &mut |inst| inst.args.iter().for_each(|arg| used[arg.index()] = true));
    let mut lowering = Lowering {
        module,
        function,
        // Code with inline PTX is for a GPU, so the answers must lead to the branch beside it.
        target: if module.snippets.is_empty() { target } else { Target::plain(0) },
        varying: varying(function, &[], &|inst, arguments_differ| {
            arguments_differ
                || !follows_from_arguments(&inst.op)
                || inst.op == Op::Intrinsic(Intrinsic::IsLocal)
        }),
        used,
        regs: vec![UNUSED; function.values.len()],
        allocator: Allocator::default(),
        pinned: HashMap::new(),
        steps: Vec::new(),
        spreads: Vec::new(),
        targets: vec![0; function.labels as usize],
        merges: vec![Vec::new(); function.labels as usize],
        panics: Vec::new(),
        slot_locs: vec![Loc::CALLER; function.slots.len()],
        loc: Loc::CALLER,
    };
    lowering.allocator.pin(1, false);
    for (index, &param) in function.params.iter().enumerate() {
        lowering.bind(param, Source::Param(index));
    }
    lowering.region(&function.body);
    lowering.finish()
}

struct Lowering<'a> {
    module: &'a Module,
    function: &'a Function,
    target: Target,
    /// This and the next two have an entry for each value.
    varying: Vec<bool>,
    used: Vec<bool>,
    regs: Vec<Reg>,
    allocator: Allocator,
    pinned: HashMap<(Source, u32), Reg>,
    steps: Vec<Step>,
    /// The steps that spread a uniform value over all lanes. Those that nothing needs are dropped at the end.
    spreads: Vec<usize>,
    /// The step that each label leads to, then those of the jumps that have no label.
    targets: Vec<usize>,
    /// For each label, where a jump puts its arguments.
    merges: Vec<Vec<Operand>>,
    panics: Vec<(MessageId, Vec<Operand>)>,
    slot_locs: Vec<Loc>,
    loc: Loc,
}

impl Lowering<'_> {
    fn region(&mut self, region: &[Inst]) {
        for inst in region {
            self.loc = inst.loc;
            self.inst(inst);
        }
    }

    fn inst(&mut self, inst: &Inst) {
        let (function, args) = (self.function, &inst.args[..]);
        match inst.op {
            Op::Intrinsic(intrinsic) => self.intrinsic(intrinsic, inst),
            Op::Slot(slot) => {
                if self.slot_locs[slot.index()] == Loc::CALLER {
                    self.slot_locs[slot.index()] = inst.loc;
                }
                self.address(inst, Owner::Slot(slot.index()));
            }
            Op::Table(table) => self.address(inst, Owner::Table(table.index())),
            Op::Field(offset) => {
                let one = self.pin(Source::Constant(1), 8, false);
                self.element(inst, one, false, offset);
            }
            Op::Element { stride } => {
                let index = self.reg(args[1]);
                self.element(inst, index, self.varying[args[1].index()], stride);
            }
            Op::Load { align } => self.load(inst, align),
            Op::Store { align } => {
                self.on_lanes(Kind::Store { size: function.ty(args[1]).size(), align }, inst)
            }
            Op::Copy { size: 0, .. } => {}
            Op::Copy { size, align } => self.on_lanes(Kind::Copy { size, align }, inst),
            Op::Check(message) => {
                let (ok, panic) = (self.reg(args[0]), self.panic(message, &args[1..]));
                self.emit(Kind::Check { wide: self.varying[args[0].index()], panic }, UNUSED, &[ok]);
            }
            Op::Fault(message) => {
                let panic = self.panic(message, args);
                self.emit(Kind::Fault { panic }, UNUSED, &[]);
            }
            Op::Print { message, last } => {
                let output = &function.params[function.params.len() - 2..];
                let message = self.panic(message, &[output, args].concat());
                self.emit(Kind::Print { message, last }, UNUSED, &[]);
            }
            Op::Foreign(_) => unreachable!("the runtime refuses foreign calls"),
            Op::Block(label, ref body) => self.block(label, &inst.results, body),
            Op::If(ref body) => self.branch(args[0], body),
            Op::Loop { label, ref params, ref body, .. } => self.repeat(label, params, args, body),
            Op::Break(label) | Op::Continue(label) => self.jump(label, args),
            Op::Return => self.emit(Kind::Return, UNUSED, &[]),
            Op::Unreachable => self.emit(Kind::Unreachable, UNUSED, &[]),
            Op::Call(_) | Op::RuntimeCall(_) => unreachable!("a valid kernel has no calls"),
        }
    }

    fn intrinsic(&mut self, intrinsic: Intrinsic, inst: &Inst) {
        let lowered = match intrinsic.info().effect {
            Effect::Pure | Effect::Partial => self.compute(intrinsic, inst),
            Effect::Target => self.function.constant(inst.args[0]).map(|sm| {
                let answer = answer(self.target, intrinsic, sm as u32);
                self.bind(inst.results[0], Source::Constant(answer.into()));
            }),
            _ if matches!(intrinsic, Intrinsic::InlinePtx | Intrinsic::TileMeet) => None,
            _ if matches!(intrinsic, Intrinsic::ParamAddress | Intrinsic::MapAddress) => {
                return self.bind(inst.results[0], Source::Constant(0));
            }
            _ if super::inputs::is_geometry(intrinsic) => {
                return self.bind(inst.results[0], Source::Geometry(intrinsic));
            }
            _ if intrinsic == Intrinsic::FullBarrier => return self.intrinsic(Intrinsic::Barrier, inst),
            _ if intrinsic.is_fence() => {
                let block = matches!(intrinsic, Intrinsic::FenceBlock | Intrinsic::TotalFenceBlock);
                return self.emit(Kind::Fence(if block { Scope::Block } else { Scope::Device }), UNUSED, &[]);
            }
            _ if intrinsic == Intrinsic::Prefetch => return,
            _ if intrinsic.is_hinted_access() => {
                let (stored, loaded) = (inst.args.get(1), inst.results.first());
                let align = stored.or(loaded).map_or(1, |&value| self.function.ty(value).size());
                let op = if loaded.is_some() { Op::Load { align } } else { Op::Store { align } };
                return self.inst(&Inst { op, ..inst.clone() });
            }
            _ if intrinsic.is_meeting() => return self.on_lanes(Kind::Meet(intrinsic), inst),
            _ if intrinsic.is_note_of_copy() => return self.on_lanes(Kind::NoteCopy(intrinsic), inst),
            _ if intrinsic == Intrinsic::IsLocal => return self.on_lanes(Kind::IsLocal, inst),
            _ => inst.args.iter().chain(&inst.results).last().and_then(|&value| {
                let polls = inst.results.iter().any(|result| self.used[result.index()]);
                let atomic = Atomic::new(intrinsic, self.function.ty(value), polls)?;
                self.on_lanes(Kind::Atomic(atomic), inst);
                Some(())
            }),
        };
        if lowered.is_none() {
            for &result in &inst.results {
                self.define(result);
            }
            self.emit(Kind::Unsupported(intrinsic), UNUSED, &[]);
        }
    }

    fn compute(&mut self, intrinsic: Intrinsic, inst: &Inst) -> Option<()> {
        let (first, last, result) = (*inst.args.first()?, *inst.args.last()?, *inst.results.first()?);
        let (from, to, wide) =
            (self.function.ty(first), self.function.ty(result), self.varying[result.index()]);
        let operation = if wide { meaning::operation::<Wide> } else { meaning::operation::<Uniform> };
        let code = operation(intrinsic, from, to)?;
        let args = [first, *inst.args.get(1).unwrap_or(&last), last].map(|arg| self.read(arg, wide));
        let to = self.define(result);
        self.emit(Kind::Compute(code, 0), to, &args);
        self.spread(result);
        Some(())
    }

    fn address(&mut self, inst: &Inst, owner: Owner) {
        self.bind(inst.results[0], Source::Constant(owner.address(self.module).into()));
    }

    fn element(&mut self, inst: &Inst, index: Reg, wide_index: bool, stride: u64) {
        let code = lanes::element(self.varying[inst.args[0].index()], wide_index, stride);
        let (base, to) = (self.reg(inst.args[0]), self.define(inst.results[0]));
        self.emit(Kind::Compute(code, stride), to, &[base, index]);
        self.spread(inst.results[0]);
    }

    fn load(&mut self, inst: &Inst, align: u32) {
        let (result, ty) = (inst.results[0], self.function.ty(inst.results[0]));
        self.on_lanes(Kind::Load { size: ty.size(), align }, inst);
        if ty == Type::Bool {
            let code = meaning::operation::<Wide>(Intrinsic::Ne, Type::U8, ty).expect("bytes compare");
            let (byte, zero) = (self.reg(result), self.pin(Source::Constant(0), 1, false));
            self.allocator.widen(zero);
            let to = self.define(result);
            self.emit(Kind::Compute(code, 0), to, &[byte, zero, zero]);
        }
    }

    /// Emits a step that takes every lane of its arguments.
    fn on_lanes(&mut self, kind: Kind, inst: &Inst) {
        let mut args: Vec<Reg> = inst.args.iter().map(|&arg| self.read(arg, true)).collect();
        // Repeating the last lets one loop serve operations with different numbers of arguments.
        args.resize(3, args.last().copied().unwrap_or(UNUSED));
        let to = inst.results.first().map_or(UNUSED, |&result| self.define(result));
        self.emit(kind, to, &args);
    }

    /// Keeps the arguments for the next step.
    fn panic(&mut self, message: MessageId, args: &[Value]) -> u32 {
        let operands = args.iter().map(|&arg| {
            let reg = self.reg(arg);
            self.allocator.touch(reg, self.steps.len());
            self.allocator.operand(reg)
        });
        let operands = operands.collect();
        self.panics.push((message, operands));
        self.panics.len() as u32 - 1
    }

    fn emit(&mut self, kind: Kind, to: Reg, args: &[Reg]) {
        let mut step = Step { kind, to, args: [UNUSED; 3], loc: self.loc, index: 0 };
        step.args[..args.len()].copy_from_slice(args);
        for &reg in args.iter().chain([&to]) {
            self.allocator.touch(reg, self.steps.len());
        }
        self.steps.push(step);
    }

    fn define(&mut self, value: Value) -> Reg {
        let (size, wide) = (self.function.ty(value).size(), self.varying[value.index()]);
        self.regs[value.index()] = self.allocator.define(size, wide, self.steps.len());
        self.regs[value.index()]
    }

    /// Follows the step that gives `value`.
    fn spread(&mut self, value: Value) {
        if !self.varying[value.index()] {
            self.spreads.push(self.steps.len());
            let code = lanes::spread(self.function.ty(value).size());
            self.emit(Kind::Compute(code, 0), self.regs[value.index()], &[]);
        }
    }

    fn pin(&mut self, source: Source, size: u32, wide: bool) -> Reg {
        *self.pinned.entry((source, size)).or_insert_with(|| self.allocator.pin(size, wide))
    }

    fn bind(&mut self, value: Value, source: Source) {
        self.regs[value.index()] =
            self.pin(source, self.function.ty(value).size(), self.varying[value.index()]);
    }

    fn reg(&mut self, value: Value) -> Reg {
        match self.function.values[value.index()].kind {
            ValueKind::Const(bits) => self.bind(value, Source::Constant(bits)),
            ValueKind::Any => self.bind(value, Source::Constant(0)),
            ValueKind::Computed => {}
        }
        self.regs[value.index()]
    }

    /// If `wide`, the register will hold every lane even of a uniform value.
    fn read(&mut self, value: Value, wide: bool) -> Reg {
        let reg = self.reg(value);
        if wide {
            self.allocator.widen(reg);
        }
        reg
    }

    fn finish(mut self) -> Code {
        let (offsets, register_bytes) = self.allocator.offsets();
        let place = |reg: Reg| offsets[reg.0 as usize];
        self.spreads.retain(|&index| !self.allocator.operand(self.steps[index].to).wide);
        let dropped = &self.spreads;
        let mut steps = Vec::with_capacity(self.steps.len() - dropped.len());
        for (index, mut step) in self.steps.into_iter().enumerate() {
            if dropped.get(index - steps.len()) == Some(&index) {
                continue;
            }
            if let Kind::Pass { target, .. }
            | Kind::JumpUnless { target, .. }
            | Kind::Jump { target }
            | Kind::Repeat { target } = &mut step.kind
            {
                let position = self.targets[*target as usize];
                *target = (position - dropped.partition_point(|&index| index < position)) as u32;
            }
            let index = steps.len() as u32;
            steps.push(Step { index, to: place(step.to), args: step.args.map(place), ..step });
        }
        for operand in self.panics.iter_mut().flat_map(|(_, operands)| operands) {
            operand.reg = place(operand.reg);
        }
        let pinned = self.pinned.iter();
        let pinned = pinned
            .map(|(&(source, _), &reg)| (source, Operand { reg: place(reg), ..self.allocator.operand(reg) }));
        let has_fence =
            |&scope: &Scope| steps.iter().any(|step| matches!(step.kind, Kind::Fence(own) if own == scope));
        Code {
            fence_scopes: [Scope::Block, Scope::Device].into_iter().filter(has_fence).collect(),
            polls: steps.iter().any(|step| matches!(step.kind, Kind::Atomic(atomic) if atomic.polls)),
            steps: steps.into(),
            register_bytes,
            pinned: pinned.collect(),
            panics: self.panics,
            slot_locs: self.slot_locs,
        }
    }
}

fn answer(target: Target, query: Intrinsic, sm: u32) -> bool {
    match query {
        Intrinsic::TargetExactly => target == Target::arch(sm),
        Intrinsic::TargetFamily => {
            target.kind != target::Kind::Plain && Target::family(sm).runs_on(target.sm)
        }
        _ => target.sm >= sm,
    }
}
