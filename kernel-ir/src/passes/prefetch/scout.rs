//! Copies the part of some code that follows from what is known at its start and from read-only slices: its *scout*.
//!
//! ```text
//! if i < n {                         wanted = i < n && i < x.len
//!   check(i < x.len)         =>      early = if wanted { x[i] } else { 0 }
//!   .. x[i] ..
//! }
//! ```
//!
//! A scout's load is made only if its index is in bounds, so it cannot fail and needs no proof. Wherever the code gets
//! to that load, the scout's value can stand for it. A scout follows the branches that lead to a load, so that it fetches
//! little that the code would not.

use crate::interface::Param;
use crate::intrinsic::Intrinsic::{Add, And, Lt, Not};
use crate::ir::{Function, Inst, Label, Op, Region, Type, Value, ValueKind, walk};
use crate::passes::edit::{Emitter, effect, fresh, is_self_contained, is_speculable};
use std::collections::{BTreeMap, BTreeSet};

/// In one scout. Each holds a register for longer.
const MAX_LOADS: usize = 4;

/// An address in a read-only slice: that of the element which `indices` add up to, and `offset` bytes.
#[derive(Clone)]
struct Place {
    start: Value,
    len: Value,
    stride: u64,
    indices: Vec<Value>,
    offset: u64,
}

/// The pointers that a scout may load from.
pub struct Places {
    in_slices: BTreeMap<Value, Place>,
    /// Those to a fixed part of an argument.
    in_arguments: BTreeSet<Value>,
}

impl Places {
    pub fn new(params: &[Param], function: &Function) -> Places {
        let mut in_slices = BTreeMap::new();
        for (start, len, param) in Param::slices(params, &function.params) {
            if let Param::Slice { mutable: false, optional: false, element_size: stride, .. } = *param {
                in_slices.insert(start, Place { start, len, stride, indices: Vec::new(), offset: 0 });
            }
        }
        let declared = function.params.iter().zip(Param::of_each_value(params));
        let by_value = declared.filter(|(_, param)| matches!(param, Param::Bytes { .. }));
        let mut in_arguments: BTreeSet<Value> = by_value.map(|(&value, _)| value).collect();
        walk(&function.body, &mut |inst| {
            let place = match (&inst.op, inst.args.first().and_then(|base| in_slices.get(base))) {
                (&Op::Field(by), Some(base)) => {
                    Place { offset: base.offset.saturating_add(by), ..base.clone() }
                }
                (&Op::Element { stride }, Some(base)) if stride == base.stride => {
                    Place { indices: [&base.indices[..], &inst.args[1..]].concat(), ..base.clone() }
                }
                (Op::Field(_), None) if in_arguments.contains(&inst.args[0]) => {
                    return in_arguments.extend(&inst.results);
                }
                _ => return,
            };
            in_slices.insert(inst.results[0], place);
        });
        Places { in_slices, in_arguments }
    }
}

/// A value as a scout has it.
#[derive(Clone, Copy)]
pub struct Known {
    pub value: Value,
    /// How many of the scout's loads it waits for, one after another.
    pub depth: usize,
    /// It follows from the parameters of the loop that is scouted.
    pub moves: bool,
    /// It follows from something outside the code that is no constant.
    pub is_open: bool,
}

/// Where the scouted loop goes on: whether it does, and with which parameters.
pub struct Next {
    pub is_reached: Known,
    pub params: Vec<Option<Known>>,
}

/// The scouts of one piece of code, one for each time that it runs.
pub struct Scouts<'a> {
    function: &'a mut Function,
    places: &'a Places,
    code: &'a [Inst],
    /// The loop whose body that is. Without one, a scout ends at a loop or a meeting, and makes one round of loads.
    label: Option<Label>,
    /// The values that the code defines.
    inside: BTreeSet<Value>,
    /// Those of them that the scout at hand has.
    known: BTreeMap<Value, Known>,
    /// The code of all scouts by its depth, so that each round of loads is in flight together.
    stages: Vec<Region>,
    /// What the scout at hand has for the results of the code's loads.
    loaded: BTreeMap<Value, Value>,
    /// Nothing so far can stop the code but the branches that were followed. So its loads need no test of their bounds.
    is_exact: bool,
    has_ended: bool,
    next: Option<Next>,
}

impl<'a> Scouts<'a> {
    pub fn new(
        function: &'a mut Function,
        places: &'a Places,
        code: &'a [Inst],
        label: Option<Label>,
    ) -> Self {
        let mut inside = BTreeSet::new();
        walk(code, &mut |inst| {
            inside.extend(&inst.results);
            if let Op::Loop { params, .. } = &inst.op {
                inside.extend(params);
            }
        });
        Scouts {
            function,
            places,
            code,
            label,
            inside,
            known: BTreeMap::new(),
            stages: Vec::new(),
            loaded: BTreeMap::new(),
            is_exact: true,
            has_ended: false,
            next: None,
        }
    }

    /// How the code starts, if it is sure to run and has these parameters.
    pub fn first(&mut self, params: &[Value]) -> Next {
        self.inside.extend(params);
        let value = self.function.new_value(Type::Bool, ValueKind::Const(1));
        let is_reached = Known { value, depth: 0, moves: false, is_open: false };
        let params = params.iter().map(|&value| Some(Known { value, moves: true, ..is_reached })).collect();
        Next { is_reached, params }
    }

    /// Adds a scout. Gives the values that stand for the code's loads, and where the loop goes on if that is known.
    pub fn add(&mut self, params: &[Value], start: Next) -> (BTreeMap<Value, Value>, Option<Next>) {
        self.known =
            params.iter().zip(start.params).filter_map(|(&param, known)| Some((param, known?))).collect();
        self.region(self.code, Some(start.is_reached));
        (std::mem::take(&mut self.loaded), self.next.take())
    }

    pub fn finish(self) -> Region {
        self.stages.concat()
    }

    fn get(&self, value: Value) -> Option<Known> {
        if self.inside.contains(&value) {
            return self.known.get(&value).copied();
        }
        Some(Known { value, depth: 0, moves: false, is_open: self.function.constant(value).is_none() })
    }

    /// `reached` holds if the code gets here. It is `None` behind a branch that the scout cannot follow.
    fn region(&mut self, region: &[Inst], mut reached: Option<Known>) {
        for inst in region {
            match &inst.op {
                _ if self.has_ended => return,
                Op::Block(_, body) => {
                    self.region(body, reached);
                    self.is_exact &= is_self_contained(inst);
                }
                Op::If(taken) if matches!(taken[taken.len() - 1].op, Op::Fault(_) | Op::Unreachable) => {
                    self.is_exact = false;
                }
                Op::If(taken) => {
                    let sides = reached.zip(self.get(inst.args[0])).map(|(before, holds)| {
                        let fails = self.emit(Op::Intrinsic(Not), &[holds], Type::Bool, inst);
                        [holds, fails]
                            .map(|side| self.emit(Op::Intrinsic(And), &[before, side], Type::Bool, inst))
                    });
                    self.region(taken, sides.map(|[inside, _]| inside));
                    reached = sides.map(|[_, after]| after);
                }
                Op::Continue(label) if Some(*label) == self.label => {
                    let next = |&arg: &Value| self.get(arg).filter(|known| known.depth == 0);
                    let params = inst.args.iter().map(next).collect();
                    self.next = reached.map(|is_reached| Next { is_reached, params });
                }
                Op::Load { .. } if self.places.in_arguments.contains(&inst.args[0]) => self.copy(inst),
                Op::Load { .. } => {
                    if let Some(known) = reached.and_then(|reached| self.load(inst, reached)) {
                        self.known.insert(inst.results[0], known);
                        self.loaded.insert(inst.results[0], known.value);
                    }
                }
                Op::Loop { .. } | Op::Foreign(_) => self.has_ended = true,
                Op::Intrinsic(op) if op.is_meeting() => self.has_ended = true,
                op if is_speculable(op) && inst.results.len() == 1 => self.copy(inst),
                Op::Store { .. } | Op::Copy { .. } | Op::Break(_) | Op::Return => {}
                _ => self.is_exact = false,
            }
        }
    }

    fn copy(&mut self, inst: &Inst) {
        if let Some(args) = inst.args.iter().map(|&arg| self.get(arg)).collect::<Option<Vec<_>>>() {
            let known = self.emit(inst.op.clone(), &args, self.function.ty(inst.results[0]), inst);
            self.known.insert(inst.results[0], known);
        }
    }

    /// The copy has no guarantee, since it also runs where the original would not.
    fn emit(&mut self, op: Op, args: &[Known], ty: Type, at: &Inst) -> Known {
        let depth = args.iter().map(|arg| arg.depth).max().unwrap_or(0);
        self.stages.resize_with(self.stages.len().max(depth + 1), Vec::new);
        let values: Vec<Value> = args.iter().map(|arg| arg.value).collect();
        let mut emitter = Emitter { function: self.function, out: &mut self.stages[depth], loc: at.loc };
        Known {
            value: emitter.value(op, &values, ty),
            depth,
            moves: args.iter().any(|arg| arg.moves),
            is_open: args.iter().any(|arg| arg.is_open),
        }
    }

    fn load(&mut self, load: &Inst, reached: Known) -> Option<Known> {
        let (place, ty) = (self.places.in_slices.get(&load.args[0])?, self.function.ty(load.results[0]));
        let indices: Vec<Known> =
            place.indices.iter().map(|&index| self.get(index)).collect::<Option<_>>()?;
        let is_in_element = place.offset.saturating_add(ty.size().into()) <= place.stride;
        // One with more alignment is there to merge with its neighbours.
        let is_alone = load.op == Op::Load { align: ty.size() };
        let is_wanted = match self.label {
            Some(_) => indices.iter().any(|index| index.moves),
            None => indices.iter().chain([&reached]).all(|known| known.depth == 0),
        };
        if !(is_in_element && is_alone && is_wanted) || self.loaded.len() == MAX_LOADS {
            return None;
        }
        let index =
            indices.into_iter().reduce(|a, b| self.emit(Op::Intrinsic(Add), &[a, b], Type::U64, load))?;
        let mut condition = Known { depth: reached.depth.max(index.depth), moves: index.moves, ..reached };
        if !self.is_exact {
            let is_inside = self.emit(Op::Intrinsic(Lt), &[index, self.get(place.len)?], Type::Bool, load);
            condition = self.emit(Op::Intrinsic(And), &[reached, is_inside], Type::Bool, load);
        }

        let (done, mut fetch) = (self.function.new_label(), Vec::new());
        let mut emitter = Emitter { function: self.function, out: &mut fetch, loc: load.loc };
        let element =
            emitter.value(Op::Element { stride: place.stride }, &[place.start, index.value], Type::Ptr);
        let address = emitter.value(Op::Field(place.offset), &[element], Type::Ptr);
        let fetched = emitter.value(load.op.clone(), &[address], ty);
        let zero = emitter.constant(ty, 0);
        fetch.push(effect(Op::Break(done), vec![fetched], load.loc));
        let choice = vec![
            effect(Op::If(fetch), vec![condition.value], load.loc),
            effect(Op::Break(done), vec![zero], load.loc),
        ];
        let value = fresh(self.function, fetched);
        self.stages.resize_with(self.stages.len().max(condition.depth + 1), Vec::new);
        let block =
            Inst { op: Op::Block(done, choice), args: Vec::new(), results: vec![value], loc: load.loc };
        self.stages[condition.depth].push(block);
        Some(Known { value, depth: condition.depth + 1, ..condition })
    }
}

/// Takes out the loads that scouts have made.
pub fn remove_loads(region: &mut Region, loaded: &BTreeMap<Value, Value>) {
    region.retain(|inst| inst.results.first().is_none_or(|result| !loaded.contains_key(result)));
    region.iter_mut().filter_map(|inst| inst.op.region_mut()).for_each(|inner| remove_loads(inner, loaded));
}
