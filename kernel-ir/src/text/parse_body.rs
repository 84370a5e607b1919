//! Parses a function's instructions. Operations may nest, and a bare number takes the type that its place needs.

use super::lex::{Result, is_name, literal, split_suffix, type_named};
use super::parse::{Header, Parser};
use crate::intrinsic::{Intrinsic, Operand};
use crate::invalid::{RuntimeCall, RuntimeKind};
use crate::ir::*;
use crate::message::{ArgKind, Message, Piece};
use std::collections::HashMap;

pub(super) struct Body<'p, 'a> {
    parser: &'p mut Parser<'a>,
    function: Function,
    library: bool,
    values: HashMap<String, Value>,
    labels: HashMap<&'a str, (Label, Vec<Type>)>,
    slots: Vec<&'a str>,
    region: Region,
}

#[derive(Clone, Copy)]
enum Arg<'a> {
    Value(Value),
    Untyped(&'a str),
}

impl<'p, 'a> Body<'p, 'a> {
    pub fn parse(parser: &'p mut Parser<'a>, index: usize, header: Header) -> Result<()> {
        parser.tokens.position = header.position;
        let function = parser.module.functions[index].clone();
        let (values, labels) = (header.params.into_iter().collect(), HashMap::new());
        let mut body =
            Body { parser, function, library: header.library, values, labels, slots: vec![], region: vec![] };
        let mut region = body.region()?;
        if !region.last().is_some_and(|last| last.op.is_terminator()) {
            region.push(Inst { op: Op::Return, args: Vec::new(), results: Vec::new(), loc: Loc::CALLER });
        }
        body.parser.module.functions[index] = Function { body: region, ..body.function };
        Ok(())
    }

    fn region(&mut self) -> Result<Region> {
        let outer = std::mem::take(&mut self.region);
        self.parser.tokens.expect("{")?;
        while !self.parser.tokens.eat("}") {
            self.statement()?;
        }
        Ok(std::mem::replace(&mut self.region, outer))
    }

    fn statement(&mut self) -> Result<()> {
        let tokens = &mut self.parser.tokens;
        if tokens.peek(2) == ":" {
            let (space, cleared) = tokens.take("`slot`, `shared` or `scratch`", |text| match text {
                "slot" => Some((SlotSpace::Local, false)),
                "shared" => Some((SlotSpace::Shared, true)),
                "scratch" => Some((SlotSpace::Shared, false)),
                _ => None,
            })?;
            self.slots.push(tokens.name()?);
            tokens.expect(":")?;
            let (size, align) = tokens.layout()?;
            self.function.slots.push(Slot { size, align, space, cleared });
            return Ok(());
        }
        let count = (0..).take_while(|&ahead| is_name(tokens.peek(ahead))).count();
        let mut names = Vec::new();
        if tokens.peek(count) == "=" {
            while !tokens.eat("=") {
                names.push(tokens.name()?);
            }
        }
        let results = match self.simple_operand()? {
            Some(arg) => vec![self.typed(arg, None)?],
            None => self.operation()?,
        };
        if !names.is_empty() && names.len() != results.len() {
            return self.parser.tokens.error(format!("{} names for {} results", names.len(), results.len()));
        }
        self.values.extend(names.into_iter().map(str::to_owned).zip(results));
        Ok(())
    }

    /// A constant or a named value, if one comes next.
    fn simple_operand(&mut self) -> Result<Option<Arg<'a>>> {
        let tokens = &mut self.parser.tokens;
        let (text, called) = (tokens.peek(0), tokens.peek(1) == "(");
        let (ty, kind) = if text.starts_with('"') {
            let string = tokens.string()?;
            (Type::U32, ValueKind::Const(intern(&mut self.parser.module.strings, string).into()))
        } else if text.starts_with(|c: char| c.is_ascii_digit() || c == '-') {
            tokens.position += 1;
            return Ok(Some(match split_suffix(text) {
                Some((number, ty)) => Arg::Value(self.typed(Arg::Untyped(number), Some(ty))?),
                None => Arg::Untyped(text),
            }));
        } else if tokens.eat("true") || tokens.eat("false") {
            (Type::Bool, ValueKind::Const((text == "true").into()))
        } else if called && (text == "any" || type_named(text).is_some()) {
            tokens.position += 2;
            let constant = match type_named(text) {
                Some(ty) => (ty, ValueKind::Const(tokens.take("bits", |text| literal(text, ty))?)),
                None => (tokens.ty()?, ValueKind::Any),
            };
            tokens.expect(")")?;
            constant
        } else {
            let value = self.values.get(text).filter(|_| !called);
            tokens.position += usize::from(value.is_some());
            return Ok(value.copied().map(Arg::Value));
        };
        Ok(Some(Arg::Value(self.function.new_value(ty, kind))))
    }

    fn operand(&mut self) -> Result<Arg<'a>> {
        if let Some(arg) = self.simple_operand()? {
            return Ok(arg);
        }
        match self.operation()?[..] {
            [value] => Ok(Arg::Value(value)),
            _ => self.parser.tokens.error("an operand must have one value".into()),
        }
    }

    fn typed(&mut self, arg: Arg, expected: Option<Type>) -> Result<Value> {
        match (arg, expected) {
            (Arg::Value(value), _) => Ok(value),
            (Arg::Untyped(text), None) => self.parser.tokens.error(format!("`{text}` needs a type suffix")),
            (Arg::Untyped(text), Some(ty)) => match literal(text, ty) {
                Some(bits) => Ok(self.function.new_value(ty, ValueKind::Const(bits))),
                None => self.parser.tokens.error(format!("`{text}` is not a `{}`", ty.name())),
            },
        }
    }

    fn value(&mut self, expected: Option<Type>) -> Result<Value> {
        self.operand().and_then(|arg| self.typed(arg, expected))
    }

    /// Values up to and including a `)`.
    fn rest(&mut self, expected: &[Type]) -> Result<Vec<Value>> {
        let mut args = Vec::new();
        while !self.parser.tokens.eat(")") {
            args.push(self.value(expected.get(args.len()).copied())?);
        }
        Ok(args)
    }

    fn optional_args(&mut self, expected: &[Type]) -> Result<Vec<Value>> {
        if self.parser.tokens.eat("(") { self.rest(expected) } else { Ok(Vec::new()) }
    }

    fn operation(&mut self) -> Result<Vec<Value>> {
        let loc = if self.library { Loc::CALLER } else { self.parser.loc(&self.function.name) };
        let word = if self.parser.tokens.eat("&") { "&" } else { self.parser.tokens.name()? };
        let (op, args, types) = match word {
            "&" => (self.address()?, Vec::new(), vec![Type::Ptr]),
            "call" => self.call()?,
            "runtime_call" => (self.runtime_call()?, Vec::new(), Vec::new()),
            "block" | "if" | "loop" | "break" | "continue" | "return" | "unreachable" => {
                self.control(word)?
            }
            _ if self.parser.tokens.eat("(") => self.applied(word)?,
            _ => return self.parser.tokens.error(format!("`{word}` is not defined")),
        };
        let results: Vec<Value> =
            types.iter().map(|&ty| self.function.new_value(ty, ValueKind::Computed)).collect();
        self.region.push(Inst { op, args, results: results.clone(), loc });
        Ok(results)
    }

    fn address(&mut self) -> Result<Op> {
        let (slots, tables) = (&self.slots, &self.parser.tables);
        self.parser.tokens.take("a slot or a table", |name| {
            let find =
                |names: &[&str]| names.iter().rposition(|&known| known == name).map(|index| index as u32);
            find(slots)
                .map(|index| Op::Slot(SlotId(index)))
                .or_else(|| Some(Op::Table(TableId(find(tables)?))))
        })
    }

    fn call(&mut self) -> Result<(Op, Vec<Value>, Vec<Type>)> {
        let functions = &self.parser.module.functions;
        let index =
            self.parser.tokens.take("a function", |name| functions.iter().position(|f| f.name == name))?;
        let callee = &functions[index];
        let params: Vec<Type> = callee.params.iter().map(|&param| callee.ty(param)).collect();
        let results = callee.results.clone();
        Ok((Op::Call(FuncId(index as u32)), self.optional_args(&params)?, results))
    }

    fn runtime_call(&mut self) -> Result<Op> {
        use RuntimeKind::*;
        let mut kinds = [Heap, Print, Io, Thread, HostFunction, Absent, Dynamic].into_iter();
        let tokens = &mut self.parser.tokens;
        let kind =
            tokens.take("a kind of runtime call", |name| kinds.find(|kind| format!("{kind:?}") == name))?;
        Ok(Op::RuntimeCall(Box::new(RuntimeCall { kind, name: tokens.string()? })))
    }

    fn control(&mut self, word: &str) -> Result<(Op, Vec<Value>, Vec<Type>)> {
        let (op, args) = match word {
            "block" => {
                let (name, label) = (self.parser.tokens.name()?, self.function.new_label());
                let types = self.parser.tokens.result_types()?;
                return Ok((Op::Block(label, self.labelled(name, label, types.clone())?), Vec::new(), types));
            }
            "if" => {
                let condition = self.value(None)?;
                (Op::If(self.region()?), vec![condition])
            }
            "loop" => {
                let (name, label) = (self.parser.tokens.name()?, self.function.new_label());
                let (mut names, mut first) = (Vec::new(), Vec::new());
                if self.parser.tokens.eat("(") {
                    while !self.parser.tokens.eat(")") {
                        names.push(self.parser.tokens.name()?.to_owned());
                        self.parser.tokens.expect("=")?;
                        first.push(self.value(None)?);
                    }
                }
                let types: Vec<Type> = first.iter().map(|&value| self.function.ty(value)).collect();
                let params: Vec<Value> =
                    types.iter().map(|&ty| self.function.new_value(ty, ValueKind::Computed)).collect();
                self.values.extend(names.into_iter().zip(params.iter().copied()));
                let unroll = match self.parser.tokens.eat("unroll") {
                    false => Unroll::Auto,
                    true if self.parser.tokens.peek(0) == "{" => Unroll::Fully,
                    true => Unroll::By(self.parser.tokens.number()?),
                };
                (
                    Op::Loop { label, params, body: self.labelled(name, label, types)?, unroll, ends: false },
                    first,
                )
            }
            "break" | "continue" => {
                let (label, types) =
                    self.parser.tokens.take("a label", |name| self.labels.get(name).cloned())?;
                (
                    if word == "break" { Op::Break(label) } else { Op::Continue(label) },
                    self.optional_args(&types)?,
                )
            }
            "return" => (Op::Return, self.optional_args(&self.function.results.clone())?),
            _ => (Op::Unreachable, Vec::new()),
        };
        Ok((op, args, Vec::new()))
    }

    fn labelled(&mut self, name: &'a str, label: Label, types: Vec<Type>) -> Result<Region> {
        let shadowed = self.labels.insert(name, (label, types));
        let region = self.region();
        self.labels.extend(shadowed.map(|shadowed| (name, shadowed)));
        region
    }

    /// An operation that is written like a call, from after its `(`.
    fn applied(&mut self, word: &str) -> Result<(Op, Vec<Value>, Vec<Type>)> {
        let (name, suffix) = word.split_once('.').map_or((word, None), |(name, ty)| (name, type_named(ty)));
        match (name, suffix) {
            ("field" | "element" | "copy", None) => {
                let mut args = vec![self.value(None)?];
                if name != "field" {
                    args.push(self.value(Some(Type::U64))?);
                }
                let number = self.parser.tokens.number()?;
                self.parser.tokens.expect(")")?;
                Ok(match name {
                    "field" => (Op::Field(number), args, vec![Type::Ptr]),
                    "element" => (Op::Element { stride: number }, args, vec![Type::Ptr]),
                    _ => {
                        (Op::Copy { size: number, align: self.parser.tokens.align_or(1)? }, args, Vec::new())
                    }
                })
            }
            ("load", Some(ty)) => {
                let args = self.rest(&[])?;
                Ok((Op::Load { align: self.parser.tokens.align_or(ty.size())? }, args, vec![ty]))
            }
            ("store", None) => {
                let args = self.rest(&[])?;
                let size = args.last().map_or(1, |&value| self.function.ty(value).size());
                Ok((Op::Store { align: self.parser.tokens.align_or(size)? }, args, Vec::new()))
            }
            ("check", None) => {
                let ok = self.value(None)?;
                let (message, args) = self.message()?;
                Ok((Op::Check(message), [vec![ok], args].concat(), Vec::new()))
            }
            ("fault", None) => self.message().map(|(message, args)| (Op::Fault(message), args, Vec::new())),
            _ => match Intrinsic::named(name) {
                Some(intrinsic) => self.intrinsic(intrinsic, suffix),
                None => self.parser.tokens.error(format!("there is no operation `{word}`")),
            },
        }
    }

    fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        suffix: Option<Type>,
    ) -> Result<(Op, Vec<Value>, Vec<Type>)> {
        let (info, mut args) = (intrinsic.info(), Vec::new());
        while !self.parser.tokens.eat(")") {
            args.push(self.operand()?);
        }
        let generic = args.iter().zip(info.params).find_map(|pair| match pair {
            (&Arg::Value(value), Operand::T) => Some(self.function.ty(value)),
            _ => None,
        });
        let type_of = |operand: &Operand| match operand {
            Operand::T => generic.or(suffix),
            Operand::U => suffix,
            Operand::Is(ty) => Some(*ty),
        };
        let mut values = Vec::new();
        for arg in args {
            values.push(self.typed(arg, info.params.get(values.len()).and_then(type_of))?);
        }
        match info.result.iter().map(type_of).collect() {
            Some(types) => Ok((Op::Intrinsic(intrinsic), values, types)),
            None => self.parser.tokens.error(format!("write the result's type, as in `{}.u32`", info.name)),
        }
    }

    /// A format string and its arguments, up to and including a `)`.
    fn message(&mut self) -> Result<(MessageId, Vec<Value>)> {
        let (format, args) = (self.parser.tokens.string()?, self.rest(&[])?);
        let mut types = args.iter().map(|&arg| self.function.ty(arg));
        let (mut pieces, mut chars) = (Vec::new(), format.chars().peekable());
        while let Some(c) = chars.next() {
            let doubled = matches!(c, '{' | '}') && chars.next_if_eq(&c).is_some();
            if c == '{' && !doubled {
                let inside: String = chars.by_ref().take_while(|&c| c != '}').collect();
                let (kind, spec) = inside.split_once(':').unwrap_or((&inside, ""));
                let kind = match (kind, types.next()) {
                    ("", Some(ty)) => ArgKind::Scalar(ty),
                    ("char", Some(_)) => ArgKind::Char,
                    ("str", Some(_)) => ArgKind::Str,
                    _ => return self.parser.tokens.error(format!("no argument fits `{{{inside}}}`")),
                };
                pieces.push(Piece::Arg(kind, spec.to_owned()));
            } else if let Some(Piece::Text(text)) = pieces.last_mut() {
                text.push(c);
            } else {
                pieces.push(Piece::Text(c.into()));
            }
        }
        Ok((MessageId(intern(&mut self.parser.module.messages, Message(pieces))), args))
    }
}

fn intern<T: PartialEq>(items: &mut Vec<T>, item: T) -> u32 {
    let index = items.iter().position(|known| *known == item).unwrap_or(items.len());
    if index == items.len() {
        items.push(item);
    }
    index as u32
}
