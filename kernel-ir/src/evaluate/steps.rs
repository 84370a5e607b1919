//! Flattens a function into the steps that the evaluator runs.

use super::ErrorKind;
use crate::intrinsic::Intrinsic;
use crate::intrinsic::meaning::{self, BitsFn, OnBits};
use crate::ir::{FuncId, Function, Inst, MessageId, Op, SlotSpace, TableId, Type, Value, ValueKind};

/// A `usize` is the index of a value, unless it is named as a slot or is the target of a jump.
pub(super) enum Step {
    Compute(BitsFn, usize, [usize; 3]),
    RequireDivisible(BitsFn, [usize; 3]),
    /// The pointer is about to become an integer.
    Expose(usize),
    Slot {
        to: usize,
        slot: usize,
    },
    Table {
        to: usize,
        table: TableId,
    },
    Field {
        to: usize,
        pointer: usize,
        offset: u64,
    },
    Element {
        to: usize,
        pointer: usize,
        index: usize,
        stride: u64,
    },
    Load {
        to: usize,
        pointer: usize,
        ty: Type,
    },
    Store {
        pointer: usize,
        value: usize,
        ty: Type,
    },
    Copy {
        to: usize,
        from: usize,
        size: u64,
    },
    Check(usize, MessageId),
    Fault(MessageId),
    JumpIf(usize, usize),
    Jump(usize),
    /// A jump that passes the instruction's arguments.
    JumpWith(usize),
    /// A call, or with `None` a return.
    Transfer(Option<FuncId>),
    Fail(ErrorKind),
}

#[derive(Clone, Copy, Default)]
pub(super) struct Target<'a> {
    pub step: usize,
    pub params: &'a [Value],
}

pub(super) struct Code<'a> {
    pub function: &'a Function,
    pub steps: Box<[(Step, &'a Inst)]>,
    /// One for each label, then one for the start of each region that is not a loop's.
    pub targets: Box<[Target<'a>]>,
    /// The values at the start of a call.
    pub values: Box<[u128]>,
    pub slot_bytes: u64,
}

impl<'a> Code<'a> {
    pub fn new(function: &'a Function) -> Self {
        let mut flat = Flattener {
            function,
            steps: Vec::new(),
            targets: vec![Target::default(); function.labels as usize],
            pending: Vec::new(),
        };
        flat.defer(&function.body);
        // Every region ends in a terminator, so they can go in any order, and nesting costs no stack.
        while let Some((target, region)) = flat.pending.pop() {
            flat.targets[target].step = flat.steps.len();
            for inst in region {
                let step = flat.step(inst);
                flat.steps.push((step, inst));
            }
        }
        let values = function.values.iter().map(|value| match value.kind {
            ValueKind::Const(bits) => bits,
            ValueKind::Computed | ValueKind::Any => 0,
        });
        Code {
            function,
            steps: flat.steps.into(),
            targets: flat.targets.into(),
            values: values.collect(),
            slot_bytes: function.slots.iter().fold(0, |sum, slot| slot.size.saturating_add(sum)),
        }
    }
}

struct Flattener<'a> {
    function: &'a Function,
    steps: Vec<(Step, &'a Inst)>,
    targets: Vec<Target<'a>>,
    pending: Vec<(usize, &'a [Inst])>,
}

impl<'a> Flattener<'a> {
    /// Gives the target at which `region` will start.
    fn defer(&mut self, region: &'a [Inst]) -> usize {
        self.pending.push((self.targets.len(), region));
        self.targets.push(Target::default());
        self.targets.len() - 1
    }

    fn step(&mut self, inst: &'a Inst) -> Step {
        let function = self.function;
        let arg = |position: usize| inst.args[position].index();
        let to = inst.results.first().map_or(0, |result| result.index());
        let jump = if inst.args.is_empty() { Step::Jump } else { Step::JumpWith };
        match &inst.op {
            Op::Intrinsic(intrinsic) => self
                .compute(*intrinsic, inst)
                .unwrap_or(Step::Fail(ErrorKind::KernelOnly(intrinsic.info().name))),
            Op::Slot(slot) => match function.slots[slot.index()].space {
                SlotSpace::Local => Step::Slot { to, slot: slot.index() },
                SlotSpace::Shared => Step::Fail(ErrorKind::KernelOnly("shared")),
            },
            &Op::Table(table) => Step::Table { to, table },
            &Op::Field(offset) => Step::Field { to, pointer: arg(0), offset },
            &Op::Element { stride } => Step::Element { to, pointer: arg(0), index: arg(1), stride },
            Op::Load { .. } => Step::Load { to, pointer: arg(0), ty: function.ty(inst.results[0]) },
            Op::Store { .. } => Step::Store { pointer: arg(0), value: arg(1), ty: function.ty(inst.args[1]) },
            &Op::Copy { size, .. } => Step::Copy { to: arg(0), from: arg(1), size },
            &Op::Call(callee) => Step::Transfer(Some(callee)),
            Op::RuntimeCall(_) => Step::Fail(ErrorKind::Internal("a runtime call")),
            Op::Print { .. } => Step::Fail(ErrorKind::KernelOnly("kprintln!")),
            Op::Foreign(_) => Step::Fail(ErrorKind::KernelOnly("extern \"C\"")),
            &Op::Check(message) => Step::Check(arg(0), message),
            Op::Block(label, body) => {
                self.targets[label.index()] = Target { step: self.steps.len() + 1, params: &inst.results };
                Step::Jump(self.defer(body))
            }
            Op::If(body) => Step::JumpIf(arg(0), self.defer(body)),
            Op::Loop { label, params, body, .. } => {
                self.targets[label.index()].params = params;
                self.pending.push((label.index(), body));
                jump(label.index())
            }
            Op::Break(label) | Op::Continue(label) => jump(label.index()),
            Op::Return => Step::Transfer(None),
            &Op::Fault(message) => Step::Fault(message),
            Op::Unreachable => Step::Fail(ErrorKind::Undefined("reaches unreachable code")),
        }
    }

    /// `None` for an intrinsic that has no meaning outside a kernel.
    fn compute(&mut self, intrinsic: Intrinsic, inst: &'a Inst) -> Option<Step> {
        let (first, last, result) = (*inst.args.first()?, inst.args.last()?, *inst.results.first()?);
        let (ty, result_ty) = (self.function.ty(first), self.function.ty(result));
        if intrinsic == Intrinsic::IsLiteral {
            return Some(Step::Compute(|_, _, _| 0, result.index(), [first.index(); 3]));
        }
        let function = meaning::operation::<OnBits>(intrinsic, ty, result_ty)?;
        let args = [first.index(), inst.args.get(1).unwrap_or(last).index(), last.index()];
        if let Some(holds) = meaning::precondition::<OnBits>(intrinsic, ty) {
            self.steps.push((Step::RequireDivisible(holds, args), inst));
        }
        if intrinsic == Intrinsic::Cast && ty == Type::Ptr {
            self.steps.push((Step::Expose(first.index()), inst));
        }
        Some(Step::Compute(function, result.index(), args))
    }
}
