//! Checks that a module is well formed: every id is in range, every value is defined once and used where it is
//! visible, every region ends in its one terminator, every jump has an enclosing target, and all types fit.
//!
//! A failure is a fault of whatever made the IR, never of the user's kernel.

use crate::intrinsic::{Intrinsic, Operand};
use crate::ir::{Function, Inst, Label, Loc, MessageId, Module, Op, Type, Value, ValueKind};
use crate::message::{MAX_WORDS, Piece};

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("malformed IR in `{function}`: {problem}")]
pub struct Malformed {
    pub function: String,
    pub problem: String,
    pub loc: Loc,
}

/// Checks every function. The first may have any signature.
pub fn verify(module: &Module) -> Result<(), Malformed> {
    for function in &module.functions {
        let scope = vec![Scope::Before; function.values.len()];
        let targets = vec![Target::Before; function.labels as usize];
        let mut verifier =
            Verifier { module, function, scope, targets, visible: Vec::new(), loc: Loc::CALLER };
        let outcome = verifier.function();
        outcome.map_err(|problem| Malformed {
            function: function.name.clone(),
            problem,
            loc: verifier.loc,
        })?;
    }
    Ok(())
}

/// Whether the first function takes what `module.params` describes, and returns nothing.
pub fn has_kernel_signature(module: &Module) -> bool {
    module.functions.first().is_some_and(|entry| {
        let types = entry.params.iter().map(|param| entry.values.get(param.index()).map(|value| value.ty));
        entry.results.is_empty() && types.eq(module.params.iter().flat_map(|param| param.types()).map(Some))
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Scope {
    Before,
    Visible,
    After,
}

#[derive(Clone, Copy)]
enum Target<'a> {
    Before,
    Block(&'a [Value]),
    Loop(&'a [Value]),
    After,
}

struct Verifier<'a> {
    module: &'a Module,
    function: &'a Function,
    scope: Vec<Scope>,
    targets: Vec<Target<'a>>,
    /// The visible values, in the order of their definitions.
    visible: Vec<Value>,
    loc: Loc,
}

type Outcome = Result<(), String>;

fn require(holds: bool, problem: &str) -> Outcome {
    if holds { Ok(()) } else { Err(problem.to_owned()) }
}

impl<'a> Verifier<'a> {
    fn function(&mut self) -> Outcome {
        for value in &self.function.values {
            if let ValueKind::Const(bits) = value.kind {
                require(value.ty.truncate(bits) == bits, "a constant has more bits than its type")?;
            }
        }
        require(
            self.function.slots.iter().all(|slot| slot.align.is_power_of_two()),
            "a slot has a bad alignment",
        )?;
        self.region(&self.function.body, &self.function.params)
    }

    fn region(&mut self, region: &'a [Inst], params: &[Value]) -> Outcome {
        let outer = self.visible.len();
        self.define(params)?;
        require(region.last().is_some_and(|last| last.op.is_terminator()), "a region has no terminator")?;
        for (index, inst) in region.iter().enumerate() {
            self.loc = inst.loc;
            require(index + 1 == region.len() || !inst.op.is_terminator(), "code follows a terminator")?;
            self.inst(inst)?;
            self.define(&inst.results)?;
        }
        for value in self.visible.drain(outer..) {
            self.scope[value.index()] = Scope::After;
        }
        Ok(())
    }

    fn define(&mut self, values: &[Value]) -> Outcome {
        self.exist(values)?;
        for &value in values {
            let computed = matches!(self.function.values[value.index()].kind, ValueKind::Computed);
            require(computed && self.scope[value.index()] == Scope::Before, "a value is defined twice")?;
            self.scope[value.index()] = Scope::Visible;
            self.visible.push(value);
        }
        Ok(())
    }

    fn exist(&self, values: &[Value]) -> Outcome {
        require(values.iter().all(|value| value.index() < self.scope.len()), "a value does not exist")
    }

    fn inst(&mut self, inst: &'a Inst) -> Outcome {
        self.exist(&inst.args)?;
        self.exist(&inst.results)?;
        for arg in &inst.args {
            let computed = matches!(self.function.values[arg.index()].kind, ValueKind::Computed);
            require(
                !computed || self.scope[arg.index()] == Scope::Visible,
                "a value is used where it is not visible",
            )?;
        }
        require(
            inst.loc == Loc::CALLER || self.module.locations.get(inst.loc).is_some(),
            "a location does not exist",
        )?;
        let (args, results) = (self.types(&inst.args), self.types(&inst.results));
        let fits = match &inst.op {
            Op::Intrinsic(Intrinsic::InlinePtx) => (self.module.snippet(self.function, inst))
                .is_some_and(|(snippet, inputs)| snippet.fits(inputs.len(), results.len())),
            Op::Intrinsic(intrinsic) => intrinsic_fits(*intrinsic, &args, &results),
            Op::Slot(slot) => {
                slot.index() < self.function.slots.len() && args.is_empty() && results == [Type::Ptr]
            }
            Op::Table(table) => {
                table.index() < self.module.tables.len() && args.is_empty() && results == [Type::Ptr]
            }
            Op::Field(_) => args == [Type::Ptr] && results == [Type::Ptr],
            Op::Element { .. } => args == [Type::Ptr, Type::U64] && results == [Type::Ptr],
            Op::Load { align } => args == [Type::Ptr] && matches!(results[..], [ty] if aligned(*align, ty)),
            Op::Store { align } => {
                results.is_empty() && matches!(args[..], [Type::Ptr, ty] if aligned(*align, ty))
            }
            Op::Copy { align, .. } => args == [Type::Ptr; 2] && results.is_empty() && align.is_power_of_two(),
            Op::Call(callee) => self.module.functions.get(callee.index()).is_some_and(|callee| {
                let params =
                    callee.params.iter().map(|param| callee.values.get(param.index()).map(|value| value.ty));
                callee.results == results && params.eq(args.iter().copied().map(Some))
            }),
            Op::RuntimeCall(_) | Op::Unreachable => args.is_empty() && results.is_empty(),
            Op::Check(message) => {
                results.is_empty()
                    && args.first() == Some(&Type::Bool)
                    && self.message_fits(*message, &args[1..])
            }
            Op::Fault(message) | Op::Print { message, .. } => {
                results.is_empty() && self.message_fits(*message, &args)
            }
            Op::Foreign(foreign) => {
                let (params, result) = foreign.types();
                foreign.own.is_some() || (args == params && results == result.as_slice())
            }
            Op::Return => results.is_empty() && args == self.function.results,
            Op::If(body) => {
                self.region(body, &[])?;
                args == [Type::Bool] && results.is_empty()
            }
            Op::Block(label, body) => {
                self.labelled(*label, Target::Block(&inst.results), body, &[])?;
                args.is_empty()
            }
            Op::Loop { label, params, body, .. } => {
                self.labelled(*label, Target::Loop(params), body, params)?;
                results.is_empty() && args == self.types(params)
            }
            Op::Break(label) | Op::Continue(label) => match (&inst.op, self.targets.get(label.index())) {
                (Op::Break(_), Some(Target::Block(values)))
                | (Op::Continue(_), Some(Target::Loop(values))) => {
                    results.is_empty() && args == self.types(values)
                }
                _ => return Err("a jump is outside its target".to_owned()),
            },
        };
        if fits {
            return Ok(());
        }
        self.loc = inst.loc;
        let op = format!("{:?}", inst.op);
        let op =
            if inst.op.region().is_some() { op.split(['(', ' ']).next().unwrap_or_default() } else { &op };
        Err(format!("`{op}` cannot take {args:?} and give {results:?}"))
    }

    fn labelled(&mut self, label: Label, target: Target<'a>, body: &'a [Inst], params: &[Value]) -> Outcome {
        require(matches!(self.targets.get(label.index()), Some(Target::Before)), "a label is not new")?;
        self.targets[label.index()] = target;
        self.region(body, params)?;
        self.targets[label.index()] = Target::After;
        Ok(())
    }

    fn types(&self, values: &[Value]) -> Vec<Type> {
        values.iter().map(|&value| self.function.ty(value)).collect()
    }

    fn message_fits(&self, message: MessageId, args: &[Type]) -> bool {
        let Some(message) = self.module.messages.get(message.index()) else { return false };
        let expected = message.0.iter().filter_map(|piece| match piece {
            Piece::Text(_) => None,
            Piece::Arg(kind, _) => Some(kind.ty()),
        });
        expected.eq(args.iter().copied()) && message.words() <= MAX_WORDS
    }
}

fn aligned(align: u32, ty: Type) -> bool {
    align.is_power_of_two() && align >= ty.size()
}

fn intrinsic_fits(intrinsic: Intrinsic, args: &[Type], results: &[Type]) -> bool {
    let info = intrinsic.info();
    if args.len() != info.params.len() || results.len() != usize::from(info.result.is_some()) {
        return false;
    }
    let mut generic = None;
    for (operand, &ty) in info.params.iter().zip(args).chain(info.result.iter().zip(results)) {
        let fits = match operand {
            Operand::T => *generic.get_or_insert(ty) == ty && info.class.contains(ty),
            Operand::U => true,
            Operand::Is(fixed) => *fixed == ty,
        };
        if !fits {
            return false;
        }
    }
    let number = |ty: Type| ty.is_int() || ty.is_float();
    match intrinsic {
        Intrinsic::MulHigh => args[0].bits() < 128,
        Intrinsic::Bitcast => number(results[0]) && args[0].size() == results[0].size(),
        Intrinsic::Cast => match (args[0], results[0]) {
            (Type::Ptr, Type::U64) | (Type::U64, Type::Ptr) => true,
            (Type::Bool, to) => to.is_int(),
            (from, to) if from.is_float() || to.is_float() => {
                number(from) && number(to) && from.bits() < 128 && to.bits() < 128
            }
            (from, to) => from.is_int() && to.is_int(),
        },
        _ => true,
    }
}
