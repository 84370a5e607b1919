//! Prints a module. Values and labels are numbered in order, and `{:#}` leaves out source locations.

use crate::interface::Param;
use crate::intrinsic::Operand;
use crate::ir::{
    Function, Inst, Label, Loc, MessageId, Module, Op, SlotSpace, Type, Unroll, Value, ValueKind,
};
use crate::message::{ArgKind, Piece};
use std::fmt::{Display, Formatter, Result};

impl Display for Module {
    fn fmt(&self, out: &mut Formatter) -> Result {
        if let Some([x, y, z]) = self.options.block {
            writeln!(out, "option block {x}, {y}, {z}")?;
        }
        for (on, name) in [(self.options.fma, "fma"), (self.options.fast_math, "fast_math")] {
            if on {
                writeln!(out, "option {name}")?;
            }
        }
        if let Some(threads) = self.options.max_threads {
            writeln!(out, "option max_threads {threads}")?;
        }
        if let Some(blocks) = self.options.min_blocks {
            writeln!(out, "option min_blocks {blocks}")?;
        }
        if let Some((sm, _)) = self.options.min_sm {
            writeln!(out, "option min_sm {sm}")?;
        }
        for (index, table) in self.tables.iter().enumerate() {
            writeln!(out, "table t{index}: u8 align {} = {:?}", table.align, table.bytes)?;
        }
        for string in &self.strings {
            writeln!(out, "string {string:?}")?;
        }
        for (index, snippet) in self.snippets.iter().enumerate() {
            writeln!(out, "// inline_ptx({index}): {snippet}")?;
        }
        for (index, function) in self.functions.iter().enumerate() {
            let values = vec![None; function.values.len()];
            let labels = vec![0; function.labels as usize];
            Printer { module: self, function, values, labels, next_value: 0, next_label: 0 }
                .function(out, index)?;
        }
        Ok(())
    }
}

struct Printer<'a> {
    module: &'a Module,
    function: &'a Function,
    values: Vec<Option<String>>,
    labels: Vec<u32>,
    next_value: u32,
    next_label: u32,
}

impl Printer<'_> {
    fn function(&mut self, out: &mut Formatter, index: usize) -> Result {
        let function = self.function;
        if index == 0 && crate::verify::has_kernel_signature(self.module) {
            let mut values = function.params.iter();
            let params = self.module.params.iter().filter_map(|&param| self.kernel_param(param, &mut values));
            let params = list(params);
            writeln!(out, "kernel {:?}({params}) {{", self.module.name)?;
        } else {
            let params = function.params.iter();
            let params =
                list(params.map(|&param| format!("{}: {}", self.define(param), function.ty(param).name())));
            writeln!(out, "fn f{index}({params}){} {{  // {}", arrow(&function.results), function.name)?;
        }
        for (index, slot) in function.slots.iter().enumerate() {
            let space = match slot.space {
                SlotSpace::Local => "slot",
                SlotSpace::Shared if slot.cleared => "shared",
                SlotSpace::Shared => "scratch",
            };
            writeln!(out, "  {space} s{index}: size {} align {}", slot.size, slot.align)?;
        }
        self.region(out, &function.body, 2)?;
        writeln!(out, "}}")
    }

    fn kernel_param(&mut self, param: Param, values: &mut std::slice::Iter<Value>) -> Option<String> {
        let name = self.define(*values.next()?);
        Some(match param {
            Param::Scalar(ty) => format!("{name}: {}", ty.name()),
            Param::Bytes { size, align } => format!("{name}: size {size} align {align}"),
            Param::Slice { element_size, align, mutable, optional } => {
                self.values[values.next()?.index()] = Some(format!("{name}.len"));
                let slice =
                    format!("&{}[size {element_size} align {align}]", if mutable { "mut " } else { "" });
                if optional { format!("{name}: Option<{slice}>") } else { format!("{name}: {slice}") }
            }
        })
    }

    fn region(&mut self, out: &mut Formatter, region: &[Inst], indent: usize) -> Result {
        for inst in region {
            let results = list(inst.results.iter().map(|&result| self.define(result)));
            let assign = if results.is_empty() { "" } else { " = " };
            let line = format!("{:indent$}{results}{assign}{}", "", self.operation(inst));
            if out.alternate() || inst.loc == Loc::CALLER {
                writeln!(out, "{line}")?;
            } else {
                let locations = &self.module.locations;
                let places = locations.chain(inst.loc);
                let places =
                    places.map(|at| format!("{}:{}:{}", locations.name(at.file), at.line, at.column));
                writeln!(out, "{line:<56} // {}", places.collect::<Vec<_>>().join(" from "))?;
            }
            if let Some(inner) = inst.op.region() {
                self.region(out, inner, indent + 2)?;
                writeln!(out, "{:indent$}}}", "")?;
            }
        }
        Ok(())
    }

    fn operation(&mut self, inst: &Inst) -> String {
        let mut args: Vec<String> = inst.args.iter().map(|&arg| self.operand(arg)).collect();
        let all = args.join(", ");
        let optional = if all.is_empty() { String::new() } else { format!("({all})") };
        let types: Vec<Type> = inst.results.iter().map(|&result| self.function.ty(result)).collect();
        let result = types.first().map_or("", |ty| ty.name());
        let over_aligned = |align: u32, value: Option<&Value>| match value {
            Some(&value) if self.function.ty(value).size() == align => String::new(),
            _ => format!(" align {align}"),
        };
        match &inst.op {
            Op::Intrinsic(intrinsic) => match intrinsic.info() {
                info if info
                    .result
                    .is_some_and(|ty| !matches!(ty, Operand::Is(_)) && !info.params.contains(&ty)) =>
                {
                    format!("{}.{result}({all})", info.name)
                }
                info => format!("{}({all})", info.name),
            },
            Op::Slot(slot) => format!("&s{}", slot.0),
            Op::Table(table) => format!("&t{}", table.0),
            Op::Field(offset) => format!("field({all}, {offset})"),
            Op::Element { stride } => format!("element({all}, {stride})"),
            Op::Load { align } => {
                format!("load.{result}({all}){}", over_aligned(*align, inst.results.first()))
            }
            Op::Store { align } => format!("store({all}){}", over_aligned(*align, inst.args.get(1))),
            Op::Copy { size, align } => format!("copy({all}, {size}) align {align}"),
            Op::Call(callee) => format!("call f{}({all})", callee.0),
            Op::RuntimeCall(call) => format!("runtime_call {:?} {:?}", call.kind, call.name),
            Op::Check(message) => {
                args.insert(args.len().min(1), self.message(*message));
                format!("check({})", args.join(", "))
            }
            Op::Fault(message) => {
                args.insert(0, self.message(*message));
                format!("fault({})", args.join(", "))
            }
            Op::Print { message, last } => {
                args.insert(0, self.message(*message));
                format!("print{}({})", if *last { "ln" } else { "" }, args.join(", "))
            }
            Op::Foreign(foreign) => format!("foreign {:?}({all}){}", foreign.symbol, arrow(&types)),
            Op::Block(label, _) => format!("block l{}{} {{", self.label(*label), arrow(&types)),
            Op::If(_) => format!("if {all} {{"),
            Op::Loop { label, params, unroll, .. } => {
                let params =
                    params.iter().zip(&args).map(|(&p, first)| format!("{} = {first}", self.define(p)));
                let params = list(params);
                let unroll = match unroll {
                    Unroll::Auto => String::new(),
                    Unroll::Fully => " unroll".to_owned(),
                    Unroll::By(count) => format!(" unroll {count}"),
                };
                format!("loop l{}({params}){unroll} {{", self.label(*label))
            }
            Op::Break(label) => format!("break l{}{optional}", self.labels[label.index()]),
            Op::Continue(label) => format!("continue l{}{optional}", self.labels[label.index()]),
            Op::Return => format!("return{optional}"),
            Op::Unreachable => "unreachable".to_owned(),
        }
    }

    fn message(&self, message: MessageId) -> String {
        let pieces = self.module.messages[message.index()].0.iter().map(|piece| match piece {
            Piece::Text(text) => text.replace('{', "{{").replace('}', "}}"),
            Piece::Arg(kind, spec) => {
                let kind = match kind {
                    ArgKind::Scalar(_) => "",
                    ArgKind::Char => "char",
                    ArgKind::Str => "str",
                    ArgKind::Width => "width",
                    ArgKind::Precision => "precision",
                };
                format!("{{{kind}{}{spec}}}", if spec.is_empty() { "" } else { ":" })
            }
        });
        format!("{:?}", pieces.collect::<String>())
    }

    fn define(&mut self, value: Value) -> String {
        let name = format!("v{}", self.next_value);
        self.next_value += 1;
        self.values[value.index()] = Some(name.clone());
        name
    }

    fn label(&mut self, label: Label) -> u32 {
        self.labels[label.index()] = self.next_label;
        self.next_label += 1;
        self.next_label - 1
    }

    fn operand(&self, value: Value) -> String {
        let ty = self.function.ty(value);
        match self.function.values[value.index()].kind {
            ValueKind::Computed => {
                self.values[value.index()].clone().unwrap_or_else(|| format!("undefined{}", value.0))
            }
            ValueKind::Any => format!("any({})", ty.name()),
            ValueKind::Const(bits) => constant(ty, bits),
        }
    }
}

fn constant(ty: Type, bits: u128) -> String {
    let (name, single, double) = (ty.name(), f32::from_bits(bits as u32), f64::from_bits(bits as u64));
    match ty {
        Type::Bool => (bits != 0).to_string(),
        Type::F32 if single.is_finite() => format!("{single:?}{name}"),
        Type::F64 if double.is_finite() => format!("{double:?}{name}"),
        Type::F32 | Type::F64 | Type::Ptr => format!("{name}({bits:#x})"),
        _ if ty.is_signed() => format!("{}{name}", ty.sign_extend(bits)),
        _ => format!("{bits}{name}"),
    }
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

fn arrow(types: &[Type]) -> String {
    if types.is_empty() {
        String::new()
    } else {
        format!(" -> {}", list(types.iter().map(|ty| ty.name().into())))
    }
}
