//! Scalar replacement: turns the parts of local slots that are only used at constant places into values.
//!
//! A slot whose address is stored in another is freed once that one is, so the pass runs until it finds nothing.

mod copies;
mod survey;

use super::edit::{Emitter, Renaming, each};
use crate::intrinsic::Intrinsic;
use crate::ir::{Function, Label, Op, Region, Type, Value, ValueKind};
use survey::{Access, Survey};

/// Gives whether anything changed. `untyped` also splits copies of bytes that have no known type, which is best
/// left until no more types can turn up.
pub fn promote(function: &mut Function, untyped: bool) -> bool {
    let mut survey = Survey::new(function);
    let split = !survey.transfers.is_empty() && copies::split(function, &survey, untyped);
    if split {
        survey = Survey::new(function);
    }
    let mut promoter = Promoter {
        cell_of: vec![0; function.values.len()].into(),
        carried: vec![Vec::new(); function.labels as usize],
        function,
        types: Vec::new(),
        current: Vec::new(),
        undo: Vec::new(),
        renaming: Renaming::default(),
    };
    promoter.find_cells(survey);
    if promoter.types.is_empty() {
        return split;
    }
    let body = std::mem::take(&mut promoter.function.body);
    promoter.function.body = promoter.region(body);
    true
}

/// A cell is a scalar in a slot that becomes a value.
struct Promoter<'a> {
    function: &'a mut Function,
    /// For each pointer to a cell, the cell's number plus one.
    cell_of: Box<[u32]>,
    types: Vec<Type>,
    /// The cells that each label merges.
    carried: Vec<Vec<usize>>,
    /// What each cell holds, if it has been written.
    current: Vec<Option<Value>>,
    undo: Vec<(usize, Option<Value>)>,
    renaming: Renaming,
}

/// The unsigned type with the size of `ty`.
fn bits_type(ty: Type) -> Type {
    [Type::U8, Type::U16, Type::U32, Type::U64, Type::U128][ty.size().ilog2() as usize]
}

impl Promoter<'_> {
    fn find_cells(&mut self, mut survey: Survey) {
        let mut slots = std::mem::take(&mut survey.slots);
        for transfer in &survey.transfers {
            for place in [transfer.to, transfer.from].into_iter().flatten() {
                slots[place.slot].indexed.push((place.offset, place.offset + transfer.size));
            }
        }
        each!(usage in &mut slots => {
            if usage.escapes || usage.accesses.is_empty() {
                continue;
            }
            usage.accesses.sort_by_key(|access| access.offset);
            usage.indexed.sort_unstable();
            let (mut accesses, mut pinned) = (usage.accesses.as_slice(), usage.indexed.as_slice());
            // Where the ranges that start before this cell end.
            let mut taken = 0;
            while let [first, ..] = accesses {
                let (mut count, mut end, mut alike) = (1, first.offset + first.ty.size() as u64, true);
                while count < accesses.len() && accesses[count].offset < end {
                    let access = &accesses[count];
                    if access.offset != first.offset || access.ty.size() != first.ty.size() {
                        (alike, end) = (false, end.max(access.offset + access.ty.size() as u64));
                    }
                    count += 1;
                }
                while let [(from, to), rest @ ..] = pinned
                    && *from < end
                {
                    (taken, pinned) = (taken.max(*to), rest);
                }
                let (cell, rest) = accesses.split_at(count);
                if alike && taken <= first.offset {
                    self.add_cell(cell, &survey);
                }
                accesses = rest;
            }
        });
    }

    /// The accesses are in the function's order.
    fn add_cell(&mut self, accesses: &[Access], survey: &Survey) {
        let (cell, first, scopes) = (self.types.len(), &accesses[0], survey.scopes.as_slice());
        // If the first access is a store that comes before all others on every path, as for most variables,
        // nothing around that store has to carry the cell.
        let is_declared = first.is_store && accesses[accesses.len() - 1].position <= scopes[first.scope].end;
        let (mut ty, mut last_store) = (first.ty, if is_declared { first.position } else { 0 });
        each!(access in &*accesses => {
            self.cell_of[access.pointer.index()] = cell as u32 + 1;
            if access.ty as u8 != ty as u8 {
                ty = bits_type(ty);
            }
            if access.is_store {
                let mut scope = access.scope;
                while scope != 0 && scopes[scope].start > last_store {
                    if let Some(label) = scopes[scope].label {
                        self.carried[label.index()].push(cell);
                    }
                    scope = scopes[scope].parent;
                }
                last_store = access.position;
            }
        });
        self.types.push(ty);
        self.current.push(None);
    }

    fn read(&mut self, cell: usize) -> Value {
        match self.current[cell] {
            Some(value) => value,
            None => self.function.new_value(self.types[cell], ValueKind::Any),
        }
    }

    fn write(&mut self, cell: usize, value: Value) {
        self.undo.push((cell, self.current[cell].replace(value)));
    }

    /// Adds the values of the cells that `label` carries to `args`.
    fn pass(&mut self, label: Label, args: &mut Vec<Value>) {
        let cells = std::mem::take(&mut self.carried[label.index()]);
        each!(cell in &cells => args.push(self.read(*cell)));
        self.carried[label.index()] = cells;
    }

    /// Gives those cells new values, and adds them to `merged`.
    fn receive(&mut self, label: Label, merged: &mut Vec<Value>) {
        let cells = std::mem::take(&mut self.carried[label.index()]);
        each!(cell in &cells => {
            let value = self.function.new_value(self.types[*cell], ValueKind::Computed);
            self.write(*cell, value);
            merged.push(value);
        });
        self.carried[label.index()] = cells;
    }

    fn region(&mut self, region: Region) -> Region {
        let (mark, mut out) = (self.undo.len(), Vec::with_capacity(region.len()));
        for mut inst in region {
            // The survey saw the pointers under their old names.
            let cell = match inst.op {
                Op::Load { .. } | Op::Store { .. } => self.cell_of[inst.args[0].index()] as usize,
                _ => 0,
            };
            self.renaming.rename(&mut inst.args);
            match &mut inst.op {
                Op::Load { .. } if cell != 0 => {
                    let (held, ty) = (self.read(cell - 1), self.function.ty(inst.results[0]));
                    let value =
                        convert(Emitter { function: self.function, out: &mut out, loc: inst.loc }, held, ty);
                    self.renaming.set(inst.results[0], value);
                    continue;
                }
                Op::Store { .. } if cell != 0 => {
                    let emitter = Emitter { function: self.function, out: &mut out, loc: inst.loc };
                    let value = convert(emitter, inst.args[1], self.types[cell - 1]);
                    self.write(cell - 1, value);
                    continue;
                }
                Op::If(body) => *body = self.region(std::mem::take(body)),
                Op::Block(label, body) => {
                    *body = self.region(std::mem::take(body));
                    self.receive(*label, &mut inst.results);
                }
                Op::Loop { label, params, body, .. } => {
                    self.pass(*label, &mut inst.args);
                    self.receive(*label, params);
                    *body = self.region(std::mem::take(body));
                }
                Op::Break(label) | Op::Continue(label) => self.pass(*label, &mut inst.args),
                _ => {}
            }
            out.push(inst);
        }
        while self.undo.len() > mark
            && let Some((cell, before)) = self.undo.pop()
        {
            self.current[cell] = before;
        }
        out
    }
}

/// What storing `value` and loading it as `to` gives. One of the two types is the other's [`bits_type`].
fn convert(mut emitter: Emitter, value: Value, to: Type) -> Value {
    match (emitter.function.ty(value), to) {
        (from, _) if from as u8 == to as u8 => value,
        (from, Type::Bool) => {
            let zero = emitter.constant(from, 0);
            emitter.intrinsic(Intrinsic::Ne, &[value, zero], to)
        }
        (Type::Bool | Type::Ptr, _) | (_, Type::Ptr) => emitter.intrinsic(Intrinsic::Cast, &[value], to),
        _ => emitter.intrinsic(Intrinsic::Bitcast, &[value], to),
    }
}
