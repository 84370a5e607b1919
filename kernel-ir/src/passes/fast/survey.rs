//! Guesses which numbers of a kernel are sizes and indices, and what each value depends on.
//!
//! A wrong guess only costs speed. To assume that a seed or a hash is small would make the guard fail at every launch.

use crate::guard::Input;
use crate::interface::Param;
use crate::intrinsic::Effect;
use crate::intrinsic::Intrinsic::*;
use crate::ir::{Function, Inst, Module, Op, Table, TableId, Type, Value};
use crate::passes::checks::{Bisection, Def, Facts};
use crate::passes::edit::each;

/// A larger factor suggests a hash.
const MAX_STRIDE: u128 = 1 << 16;
/// A larger table is not one of offsets.
const MAX_TABLE_BYTES: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    /// The same throughout a launch.
    Launch,
    /// Sums and products of those, of a thread's place and of counters.
    Position,
    Other,
}

#[derive(Clone, Copy)]
pub struct Note {
    pub class: Class,
    /// A bit for each axis and each loop that it depends on. Loops may share a bit.
    pub roots: u64,
    /// It adds to an index, or is compared with something that does.
    pub is_index: bool,
    /// The host can read it.
    pub input: Option<Input>,
    /// It is the length of a slice, which may be absent.
    pub length: Option<bool>,
    /// It was loaded from a table whose numbers lie between these two.
    pub range: Option<(i32, i32)>,
    /// It points into this table.
    table: Option<TableId>,
    /// It points this far into the argument at this position.
    argument: Option<(u16, u64)>,
}

struct Surveyor<'a> {
    function: &'a Function,
    tables: &'a [Table],
    facts: &'a Facts<'a>,
    notes: Box<[Note]>,
    /// The roots of the conditions and jumps of the innermost block.
    chosen_by: u64,
    indices: Vec<Value>,
    comparisons: Vec<[Value; 2]>,
}

/// A note for each value.
pub fn survey(module: &Module, facts: &Facts, searches: &[Bisection]) -> Box<[Note]> {
    let function = &module.functions[0];
    let blank = Note {
        class: Class::Launch,
        roots: 0,
        is_index: false,
        input: None,
        length: None,
        range: None,
        table: None,
        argument: None,
    };
    let mut notes: Box<[Note]> = vec![blank; function.values.len()].into();
    let params =
        (0..).zip(&module.params).flat_map(|(at, param)| param.types().map(move |ty| (at, param, ty)));
    for (value, (at, param, ty)) in function.params.iter().zip(params) {
        let note = &mut notes[value.index()];
        note.input = readable(at, 0, ty);
        match *param {
            Param::Bytes { .. } => note.argument = Some((at, 0)),
            Param::Slice { optional, .. } => note.length = Some(optional),
            Param::Scalar(_) => {}
        }
    }
    let (indices, comparisons) = (Vec::new(), Vec::new());
    let mut surveyor =
        Surveyor { function, tables: &module.tables, facts, notes, chosen_by: 0, indices, comparisons };
    surveyor.region(&function.body);
    surveyor.mark(searches);
    surveyor.notes
}

fn readable(param: u16, offset: u64, ty: Type) -> Option<Input> {
    let offset = offset.try_into().ok().filter(|_| (ty.is_int() && ty.size() <= 8) || ty == Type::Bool)?;
    Some(Input::Argument { param, offset, ty })
}

/// The least and the greatest of all that a load of `ty` can find in `table`, if they look like offsets.
fn range(table: &Table, ty: Type) -> Option<(i32, i32)> {
    if !ty.is_int() || table.bytes.len() > MAX_TABLE_BYTES || table.align < ty.size() {
        return None;
    }
    let mut range = None;
    for bytes in table.bytes.chunks_exact(ty.size() as usize) {
        let bits = bytes.iter().rfold(0, |bits, &byte| bits << 8 | u128::from(byte));
        let number = if ty.is_signed() || ty.size() >= 4 { ty.sign_extend(bits) } else { bits as i128 };
        let number = (number.unsigned_abs() <= MAX_STRIDE).then_some(number as i32)?;
        range = Some(
            range.map_or((number, number), |(least, most): (i32, i32)| (least.min(number), most.max(number))),
        );
    }
    range
}

impl Surveyor<'_> {
    fn region(&mut self, region: &[Inst]) {
        each!(inst in &*region => {
            let (mut class, mut roots) = (Class::Launch, 0);
            each!(arg in &inst.args => {
                let note = &self.notes[arg.index()];
                (class, roots) = (if note.class as u8 > class as u8 { note.class } else { class }, roots | note.roots);
            });
            match &inst.op {
                Op::If(body) => {
                    self.chosen_by |= roots;
                    self.region(body);
                }
                Op::Break(_) => self.chosen_by |= roots,
                Op::Block(_, body) => {
                    let outer = std::mem::take(&mut self.chosen_by);
                    self.region(body);
                    (class, roots) = (Class::Other, self.chosen_by);
                    self.chosen_by |= outer;
                }
                Op::Loop { label, params, body, .. } => {
                    let nexts = &self.facts.loops[label.index()].next;
                    for (at, &param) in params.iter().enumerate() {
                        let first = self.notes[inst.args[at].index()];
                        let step = |next| self.facts.added(next, param).or(self.facts.taken(next, param));
                        let counts = nexts.get(at).is_some_and(|next| next.and_then(step).is_some());
                        let note = &mut self.notes[param.index()];
                        note.class = if counts { first.class.max(Class::Position) } else { Class::Other };
                        note.roots = first.roots | 16 << (label.0 % 60);
                    }
                    self.region(body);
                }
                _ => self.operation(inst, &mut class, &mut roots),
            }
            each!(result in &inst.results => {
                let note = &mut self.notes[result.index()];
                (note.class, note.roots) = (class, roots);
            });
        });
    }

    fn operation(&mut self, inst: &Inst, class: &mut Class, roots: &mut u64) {
        let argument = inst.args.first().and_then(|base| self.notes[base.index()].argument);
        self.follow_table(inst);
        match (&inst.op, inst.args.as_slice()) {
            (&Op::Intrinsic(op), args) => {
                let axes = match op {
                    ThreadIdxX | BlockIdxX | Lane => 1,
                    ThreadIdxY | BlockIdxY => 2,
                    ThreadIdxZ | BlockIdxZ => 4,
                    StrideStart => 8,
                    _ => 0,
                };
                *roots |= axes;
                let is_large = |&b: &Value| self.function.constant(b).is_some_and(|by| by > MAX_STRIDE);
                *class = match (op, op.info().effect) {
                    _ if axes != 0 => Class::Position,
                    (Mul, _) if *class != Class::Launch && args.iter().any(is_large) => Class::Other,
                    (Add | Sub | Mul | Neg | Div | Rem | Shr | Min | Max | Cast, _) => *class,
                    (_, Effect::Pure | Effect::PerLaunch) if *class == Class::Launch => Class::Launch,
                    _ => Class::Other,
                };
                if let (Lt | Le | Eq | Ne, &[a, b]) = (op, args) {
                    self.comparisons.push([a, b]);
                }
            }
            (&Op::Field(offset), _) => {
                let further = argument.map(|(param, before)| (param, before.saturating_add(offset)));
                self.notes[inst.results[0].index()].argument = further;
            }
            (Op::Load { .. }, _) => match argument {
                Some((param, offset)) => {
                    let result = inst.results[0];
                    self.notes[result.index()].input = readable(param, offset, self.function.ty(result));
                }
                None => *class = Class::Other,
            },
            (Op::Element { .. }, &[_, index]) => self.indices.push(index),
            _ => *class = Class::Other,
        }
    }

    fn follow_table(&mut self, inst: &Inst) {
        let table = match inst.op {
            Op::Table(table) => Some(table),
            Op::Field(_) | Op::Element { .. } | Op::Load { .. } => self.notes[inst.args[0].index()].table,
            _ => None,
        };
        let Some(table) = table else { return };
        let result = inst.results[0];
        match inst.op {
            Op::Load { .. } => {
                self.notes[result.index()].range =
                    range(&self.tables[table.index()], self.function.ty(result));
            }
            _ => self.notes[result.index()].table = Some(table),
        }
    }

    fn mark(&mut self, searches: &[Bisection]) {
        // A bound of an index may have a bound of its own.
        for _ in 0..3 {
            while let Some(value) = self.indices.pop() {
                if !std::mem::replace(&mut self.notes[value.index()].is_index, true) {
                    self.mark_operands(value);
                }
            }
            let over_indices = searches.iter().filter(|search| self.notes[search.middle.index()].is_index);
            self.indices.extend(over_indices.flat_map(|search| search.first));
            each!(pair in &self.comparisons => {
                let (a, b) = (&self.notes[pair[0].index()], &self.notes[pair[1].index()]);
                let bounds = |note: &Note| note.is_index || note.length.is_some() || note.class == Class::Position;
                if !(a.is_index && b.is_index) && (bounds(a) || bounds(b)) {
                    let is_plain = |value: &&Value| self.notes[value.index()].class != Class::Other;
                    self.indices.extend(pair.iter().filter(is_plain));
                }
            });
        }
    }

    fn mark_operands(&mut self, value: Value) {
        let is_plain = |value: Value| self.notes[value.index()].class != Class::Other;
        match self.facts.defs.of(value) {
            Def::Pure(Add | Sub | Mul | Neg | Shl | Min | Max | Cast, [a, b, _]) => {
                self.indices.extend([a, b])
            }
            Def::Pure(Select, [_, a, b]) => self.indices.extend([a, b]),
            Def::Pure(And, [_, mask, _]) if is_plain(mask) => self.indices.push(mask),
            Def::Pure(Shr, [a, b, _]) | Def::Partial(Div, a, b) if is_plain(a) => self.indices.extend([a, b]),
            Def::Partial(_, _, divisor) => self.indices.push(divisor),
            Def::Param(label, at) => {
                let this = &self.facts.loops[label.index()];
                self.indices.push(this.first[at]);
                self.indices.extend(this.next.get(at).copied().flatten());
            }
            _ => {}
        }
    }
}
