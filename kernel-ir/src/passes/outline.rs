//! Splits a kernel at the functions that stay out of line, for a GPU. Validation and the CPU device see it inlined.
//!
//! What differs between the calls of such a function follows its arguments:
//!
//! - the address of each slot that is shared or may outlive the call, so that each call has its own;
//! - the *shift*, which turns the location of a panic into one with this call's chain;
//! - the two parameters of a kernel that prints.

use super::edit::{Emitter, walk_mut};
use super::{Observer, Pipeline, inline, strip};
use crate::analysis::roots::{Root, Roots};
use crate::foreign::{Foreign, Own};
use crate::interface::Param;
use crate::intrinsic::{Effect, Intrinsic};
use crate::ir::*;
use std::collections::BTreeMap;
use std::ops::Range;

#[derive(Clone, Debug, PartialEq)]
pub struct Callee {
    pub function: Function,
    /// The position of the shift among its parameters.
    pub shift: usize,
    /// It holds an atomic, or something that threads do together.
    pub meets: bool,
    /// What a caller sets aside for it.
    slots: Vec<Slot>,
    /// The locations of its panics, with those in its own callees.
    faults: Range<u32>,
}

pub struct Outlined {
    pub entry: Function,
    pub callees: Vec<Callee>,
    pub prints: bool,
}

impl Outlined {
    /// The entry, and then the callees.
    pub fn functions(&self) -> impl Iterator<Item = &Function> {
        std::iter::once(&self.entry).chain(self.callees.iter().map(|callee| &callee.function))
    }
}

struct Splitter<'a> {
    module: &'a mut Module,
    observer: Observer<'a>,
    source: Vec<Function>,
    prints: bool,
    /// Where each function of `source` is in `callees`.
    done: BTreeMap<usize, usize>,
    callees: Vec<Callee>,
}

/// `module` is the kernel that `source` gives when inlined. This only adds locations to it, and the parts go on using
/// its tables. `None` if no call is left.
pub fn outline(module: &mut Module, source: &[Function], observer: Observer) -> Option<Outlined> {
    if !source[1..].iter().any(|function| function.out_of_line) {
        return None;
    }
    let prints = source.iter().any(|function| has(function, |op| matches!(op, Op::Print { .. })));
    let mut cut = source.to_vec();
    for function in &mut cut {
        cut_calls(&mut function.body, source);
    }
    let whole = std::mem::take(&mut module.functions);
    let mut splitter =
        Splitter { module, observer, source: cut, prints, done: BTreeMap::new(), callees: Vec::new() };
    let entry = splitter.part(0).function;
    let callees = splitter.callees;
    module.functions = whole;
    (!callees.is_empty()).then_some(Outlined { entry, callees, prints })
}

/// Hides from the inliner each call of one of `functions` that stays out of line.
pub(super) fn cut_calls(body: &mut Region, functions: &[Function]) {
    walk_mut(body, &mut |inst| {
        if let Op::Call(callee) = inst.op
            && functions[callee.index()].out_of_line
        {
            let (symbol, own) = (String::new(), Some(Own { index: callee.index(), meets: true }));
            inst.op = Op::Foreign(Box::new(Foreign { symbol, params: Vec::new(), result: None, own }));
        }
    });
}

/// The function at `index`, inlined and simplified in the place of the module's own.
pub(super) fn alone(module: &mut Module, source: &[Function], index: usize, observer: Observer) -> Function {
    module.functions = vec![inline::inlined(source, index, &mut module.locations, module.loc)];
    Pipeline { module, observer }.simplify_inlined();
    module.functions.remove(0)
}

fn own(op: &mut Op) -> Option<&mut Own> {
    if let Op::Foreign(foreign) = op { foreign.own.as_mut() } else { None }
}

impl Splitter<'_> {
    fn part(&mut self, index: usize) -> Callee {
        let mut function = alone(self.module, &self.source, index, self.observer);
        let mut meets = false;
        walk_mut(&mut function.body, &mut |inst| {
            if let Some(own) = own(&mut inst.op) {
                own.index = self.callee(own.index);
                own.meets = self.callees[own.index].meets;
            }
            meets |= match &inst.op {
                Op::Intrinsic(op) => {
                    matches!(op.info().effect, Effect::Memory | Effect::Warp | Effect::Block)
                }
                Op::Foreign(foreign) => foreign.may_meet(),
                _ => false,
            };
        });

        let is_entry = index == 0;
        let faults = self.place_faults(&mut function.body, is_entry);
        let shift =
            function.new_value(Type::U32, if is_entry { ValueKind::Const(0) } else { ValueKind::Computed });
        let output =
            (0..2).filter(|_| self.prints).map(|_| function.new_value(Type::U64, ValueKind::Computed));
        let passed_on: Vec<Value> = std::iter::once(shift).chain(output).collect();
        let body = std::mem::take(&mut function.body);
        function.body = self.complete_calls(&mut function, body, &passed_on, &mut faults.calls.into_iter());
        let slots = if is_entry { Vec::new() } else { take_slots(&mut function) };
        let shift = function.params.len();
        function.params.extend(&passed_on[usize::from(is_entry)..]);
        strip::strip_function(&mut function, true);
        Callee { function, shift, meets, slots, faults: faults.all }
    }

    fn callee(&mut self, index: usize) -> usize {
        if !self.done.contains_key(&index) {
            let callee = self.part(index);
            self.done.insert(index, self.callees.len());
            self.callees.push(callee);
        }
        self.done[&index]
    }

    /// Gives each place where a thread can panic, here or in a call, the next of a run of new locations.
    fn place_faults(&mut self, body: &mut Region, is_entry: bool) -> Faults {
        let (locations, mut run, mut calls) = (&mut self.module.locations, Vec::new(), Vec::new());
        walk_mut(body, &mut |inst| {
            if let Some(own) = own(&mut inst.op) {
                let faults = self.callees[own.index].faults.clone();
                calls.push((run.len() as u32).wrapping_sub(faults.start));
                run.extend(faults.map(|loc| called_at(locations, Loc(loc), inst.loc)));
            }
        });
        let first = locations.next().0;
        run.into_iter().for_each(|location| _ = locations.add(location));
        walk_mut(body, &mut |inst| {
            // A warp that is split panics at a meeting.
            let meets = matches!(inst.op, Op::Intrinsic(op) if op.is_meeting());
            if !is_entry && (meets || matches!(inst.op, Op::Check(_) | Op::Fault(_))) {
                let place = locations.get(inst.loc).or(locations.get(self.module.loc));
                inst.loc = locations.add(*place.expect("a kernel with calls has a location"));
            }
        });
        calls.iter_mut().for_each(|shift| *shift = shift.wrapping_add(first));
        Faults { all: first..locations.next().0, calls }
    }

    /// `passed_on` is the function's own shift, and then what it prints with.
    fn complete_calls(
        &self,
        function: &mut Function,
        region: Region,
        passed_on: &[Value],
        shifts: &mut dyn Iterator<Item = u32>,
    ) -> Region {
        let mut out = Vec::with_capacity(region.len());
        for mut inst in region {
            if let Some(inner) = inst.op.region_mut() {
                *inner = self.complete_calls(function, std::mem::take(inner), passed_on, shifts);
            } else if let Some(own) = own(&mut inst.op) {
                let mut emitter = Emitter { function, out: &mut out, loc: inst.loc };
                for &slot in &self.callees[own.index].slots {
                    let id = SlotId(emitter.function.slots.len() as u32);
                    emitter.function.slots.push(slot);
                    inst.args.push(emitter.value(Op::Slot(id), &[], Type::Ptr));
                }
                let further =
                    emitter.constant(Type::U32, shifts.next().expect("each call has a shift").into());
                inst.args.push(emitter.intrinsic(Intrinsic::Add, &[passed_on[0], further], Type::U32));
                inst.args.extend(&passed_on[1..]);
            }
            out.push(inst);
        }
        out
    }
}

struct Faults {
    all: Range<u32>,
    /// For each call, what it adds to the locations of its callee's.
    calls: Vec<u32>,
}

/// `loc`, with `call` at the far end of its chain.
fn called_at(locations: &mut Locations, loc: Loc, call: Loc) -> Location {
    let location = *locations.get(loc).expect("`place_faults` added it");
    let caller = location.caller.map_or(call, |caller| {
        let caller = called_at(locations, caller, call);
        locations.add(caller)
    });
    Location { caller: Some(caller), ..location }
}

/// Makes a parameter of each slot that cannot be in the function's own frame, and gives those slots.
fn take_slots(function: &mut Function) -> Vec<Slot> {
    let roots = Roots::new(function);
    let mut leaving = roots.escaped().to_vec();
    walk(&function.body, &mut |inst| {
        if inst.op == Op::Return {
            leaving.extend(inst.args.iter().flat_map(|&result| roots.of(result)));
        }
    });
    let (mut taken, mut params) = (Vec::new(), vec![None; function.slots.len()]);
    for (index, slot) in function.slots.clone().into_iter().enumerate() {
        if slot.space == SlotSpace::Shared || leaving.contains(&Root::Slot(SlotId(index as u32))) {
            let param = function.new_value(Type::Ptr, ValueKind::Computed);
            function.params.push(*params[index].insert(param));
            taken.push(slot);
        }
    }
    walk_mut(&mut function.body, &mut |inst| {
        if let Op::Slot(slot) = inst.op
            && let Some(param) = params[slot.index()]
        {
            (inst.op, inst.args) = (Op::Field(0), vec![param]);
        }
    });
    taken
}

impl Callee {
    /// Its parameters, as a kernel's are described. A pointer may be into any memory.
    pub fn params(&self) -> Vec<Param> {
        self.function.params.iter().map(|&param| Param::Scalar(self.function.ty(param))).collect()
    }

    /// It borrows the entry's place in the pipeline's module.
    pub fn optimize_for_gpu(&mut self, pipeline: &mut Pipeline, has_new_constants: bool) {
        std::mem::swap(&mut pipeline.module.functions[0], &mut self.function);
        pipeline.callee_for_gpu(has_new_constants, self.meets);
        std::mem::swap(&mut pipeline.module.functions[0], &mut self.function);
    }
}
