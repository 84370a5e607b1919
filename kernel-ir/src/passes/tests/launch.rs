//! Runs single threads of a launch in the evaluator, on a kernel or on what a GPU would get for it.

use super::outcome;
use crate::guard::Input;
use crate::intrinsic::Intrinsic::{self, *};
use crate::ir::{Inst, Module, Op, Type, Value, ValueKind};
use crate::passes::edit::{Emitter, effect};
use crate::passes::{Assumptions, Guarantee};
use crate::{Fast, Valid};

/// Of a kernel that takes one slice of `u32` and then numbers, on a grid of one dimension.
#[derive(Clone, Debug)]
pub struct Launch {
    pub len: usize,
    pub numbers: Vec<u64>,
    pub blocks: u32,
    pub threads: u32,
}

impl Launch {
    /// The fast version of a specialised kernel, if its guard holds.
    pub fn fast<'a>(&self, special: &'a Valid) -> Option<&'a Fast> {
        special.fast().filter(|fast| fast.assumptions.guard.holds(|input| self.read(input)))
    }

    fn read(&self, input: Input) -> i64 {
        match input {
            Input::Argument { param: 0, .. } => self.len as i64,
            Input::Argument { param, .. } => self.numbers[usize::from(param) - 1] as i64,
            Input::Address(_) => 0,
            Input::Blocks(0) => self.blocks.into(),
            Input::Threads(0) => self.threads.into(),
            _ => 1,
        }
    }

    /// What the thread of this rank does. It panics if one of the guarantees is broken.
    pub fn run(
        &self,
        module: &Module,
        assumptions: &Assumptions,
        rank: u64,
    ) -> Result<Vec<u128>, (String, u32)> {
        let (mut module, threads) = (module.clone(), u64::from(self.threads));
        let place = |op| match op {
            ThreadIdxX => Some(rank % threads),
            BlockIdxX => Some(rank / threads),
            BlockDimX => Some(threads),
            _ => None,
        };
        let Assumptions { guard, guarantees } = assumptions;
        let numbers = guard.numbers(|input| self.read(input));
        let divisor = |index: u8| Some(numbers?[usize::from(guard.divisors[usize::from(index)])]);
        let body = std::mem::take(&mut module.functions[0].body);
        let (function, mut out) = (&mut module.functions[0], Vec::new());
        prepare(
            &mut Emitter { function, out: &mut out, loc: module.loc },
            body,
            &place,
            guarantees,
            &divisor,
        );
        module.functions[0].body = out;
        outcome(&module, &(1..).step_by(3).take(self.len).collect::<Vec<u32>>(), &self.numbers)
    }
}

fn prepare(
    emitter: &mut Emitter,
    region: Vec<Inst>,
    place: &dyn Fn(Intrinsic) -> Option<u64>,
    guarantees: &[Guarantee],
    divisor: &dyn Fn(u8) -> Option<i64>,
) {
    for mut inst in region {
        if let Some(body) = inst.op.region_mut() {
            let old = std::mem::take(body);
            prepare(
                &mut Emitter { function: emitter.function, out: body, loc: inst.loc },
                old,
                place,
                guarantees,
                divisor,
            );
        } else if let (&Op::Intrinsic(op), &[result]) = (&inst.op, inst.results.as_slice()) {
            if let Some(number) = place(op) {
                emitter.function.values[result.index()].kind = ValueKind::Const(number.into());
                continue;
            }
            if let Some(&Guarantee::Divisor(index)) = guarantees.get(result.index())
                && let Some(promised) = divisor(index)
            {
                trap_on_other_division(emitter, [inst.args[0], inst.args[1]], promised);
            }
            let readings: &[Type] = match guarantees.get(result.index()) {
                Some(Guarantee::NoWrap) => &[Type::I32, Type::U32],
                Some(Guarantee::NoSignedWrap) => &[Type::I32],
                _ => &[],
            };
            readings.iter().for_each(|&ty| trap_on_overflow(emitter, op, [inst.args[0], inst.args[1]], ty));
        }
        emitter.out.push(inst);
    }
}

fn trap_on_other_division(emitter: &mut Emitter, [of, by]: [Value; 2], promised: i64) {
    let by = emitter.intrinsic(Cast, &[by], Type::I64);
    let promised = emitter.constant(Type::I64, promised as u128);
    let most = emitter.constant(Type::U32, i32::MAX as u128);
    for (op, args) in [(Ne, [by, promised]), (Lt, [most, of])] {
        let is_broken = emitter.intrinsic(op, &args, Type::Bool);
        trap_if(emitter, is_broken);
    }
}

fn trap_on_overflow(emitter: &mut Emitter, op: Intrinsic, args: [Value; 2], ty: Type) {
    let widen = |emitter: &mut Emitter, value| {
        let read = emitter.intrinsic(Cast, &[value], ty);
        emitter.intrinsic(Cast, &[read], Type::I128)
    };
    let wide = args.map(|arg| widen(emitter, arg));
    let exact = emitter.intrinsic(op, &wide, Type::I128);
    let cut = widen(emitter, exact);
    let differs = emitter.intrinsic(Ne, &[exact, cut], Type::Bool);
    trap_if(emitter, differs);
}

fn trap_if(emitter: &mut Emitter, condition: Value) {
    let trap = vec![effect(Op::Unreachable, Vec::new(), emitter.loc)];
    emitter.out.push(effect(Op::If(trap), vec![condition], emitter.loc));
}
