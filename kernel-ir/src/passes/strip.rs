//! Drops the entries of a module's tables that nothing uses, and numbers the rest in the order of their first use.

use super::edit::{each, walk_mut};
use crate::ir::{Function, Loc, Location, Locations, Module, Op, Value};
use crate::message::{ArgKind, Piece};

/// New ids for the entries of one table.
struct Ids {
    /// The new id plus one, or 0.
    new: Box<[u32]>,
    old: Vec<u32>,
}

impl Ids {
    fn new(count: usize) -> Ids {
        Ids { new: vec![0; count].into(), old: Vec::new() }
    }

    fn renumber(&mut self, id: &mut u32) {
        let new = &mut self.new[*id as usize];
        if *new == 0 {
            self.old.push(*id);
            *new = self.old.len() as u32;
        }
        *id = *new - 1;
    }

    fn values(&mut self, values: &mut [Value]) {
        each!(value in &mut *values => self.renumber(&mut value.0));
    }

    fn apply<T: Clone>(&self, entries: &mut Vec<T>) {
        let mut kept = Vec::with_capacity(self.old.len());
        each!(old in &self.old => kept.push(entries[*old as usize].clone()));
        *entries = kept;
    }
}

/// Strips values, labels and, if asked, slots.
pub fn strip_function(function: &mut Function, strip_slots: bool) {
    let (mut values, mut labels) = (Ids::new(function.values.len()), Ids::new(function.labels as usize));
    let mut slots = Ids::new(function.slots.len());
    values.values(&mut function.params);
    walk_mut(&mut function.body, &mut |inst| {
        values.values(&mut inst.args);
        values.values(&mut inst.results);
        match &mut inst.op {
            Op::Slot(slot) if strip_slots => slots.renumber(&mut slot.0),
            Op::Block(label, _) | Op::Break(label) | Op::Continue(label) => labels.renumber(&mut label.0),
            Op::Loop { label, params, .. } => {
                labels.renumber(&mut label.0);
                values.values(params);
            }
            _ => {}
        }
    });
    values.apply(&mut function.values);
    function.labels = labels.old.len() as u32;
    if strip_slots {
        slots.apply(&mut function.slots);
    }
}

/// Strips the tables, messages, strings and locations of an inlined module.
pub fn strip_module(module: &mut Module) {
    let (mut tables, mut messages) = (Ids::new(module.tables.len()), Ids::new(module.messages.len()));
    let old = std::mem::take(&mut module.locations);
    let mut places = Places { old: &old, new: &mut module.locations, locs: Vec::new(), names: Vec::new() };
    module.loc = places.keep(module.loc);
    if let Some((_, loc)) = &mut module.options.min_sm {
        *loc = places.keep(*loc);
    }
    walk_mut(&mut module.functions[0].body, &mut |inst| {
        inst.loc = places.keep(inst.loc);
        match &mut inst.op {
            Op::Table(table) => tables.renumber(&mut table.0),
            Op::Check(message) | Op::Fault(message) | Op::Print { message, .. } => {
                messages.renumber(&mut message.0)
            }
            _ => {}
        }
    });
    tables.apply(&mut module.tables);
    messages.apply(&mut module.messages);
    // A string's index is an ordinary number by now, so either all strings stay or none does.
    if !module
        .messages
        .iter()
        .flat_map(|message| &message.0)
        .any(|piece| matches!(piece, Piece::Arg(ArgKind::Str, _)))
    {
        module.strings.clear();
    }
}

struct Places<'a> {
    old: &'a Locations,
    new: &'a mut Locations,
    locs: Vec<Option<Loc>>,
    names: Vec<Option<u32>>,
}

fn entry<T: Clone>(entries: &mut Vec<Option<T>>, id: u32) -> &mut Option<T> {
    if entries.len() <= id as usize {
        entries.resize(id as usize + 1, None);
    }
    &mut entries[id as usize]
}

impl Places<'_> {
    fn keep(&mut self, loc: Loc) -> Loc {
        if let Some(kept) = *entry(&mut self.locs, loc.0) {
            return kept;
        }
        let Some(&place) = self.old.get(loc) else { return Loc::CALLER };
        let caller = place.caller.map(|caller| self.keep(caller));
        let (file, function) = (self.name(place.file), self.name(place.function));
        *entry(&mut self.locs, loc.0).insert(self.new.add(Location { file, function, caller, ..place }))
    }

    fn name(&mut self, name: u32) -> u32 {
        *entry(&mut self.names, name).get_or_insert_with(|| self.new.intern(self.old.name(name)))
    }
}
