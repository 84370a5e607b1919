//! Software prefetching into registers: a loop makes the read-only loads of four iterations before it runs them.
//!
//! ```text
//! for i in a..b {                      loop {
//!   id = edges[i]                        id0 = edges[i] if i < b; ..; id3 = edges[i + 3] if i + 3 < b
//!   if !seen[id] {               =>      seen0 = seen[id0] if i < b; ..; seen3 = seen[id3] if i + 3 < b
//!     atomic::min(&mut cost[id], c)      the four iterations as written, with these values for their loads
//!   }                                  }
//! }
//! ```
//!
//! It is for the loops whose checks and atomics keep LLVM and ptxas from doing so. A *scout* is the part of an
//! iteration that follows from the counters and from read-only slices. Each of its loads is made only if its index is in
//! bounds, so it cannot fail and needs no proof. The iterations keep their checks, and so report the same first fault.
//!
//! A scout also follows the branches that lead to a load, so that it fetches little that the loop would not.

use super::lanes::{Copier, size_of};
use crate::interface::Param;
use crate::intrinsic::Effect;
use crate::intrinsic::Intrinsic::{Add, And, Lt, Not, StrideStep};
use crate::ir::{Function, Inst, Label, Module, Op, Region, Type, Unroll, Value, ValueKind, walk};
use crate::passes::Guarantee;
use crate::passes::edit::{Emitter, Renaming, effect, fresh, is_speculable, walk_mut};
use std::collections::{BTreeMap, BTreeSet};

const ITERATIONS: usize = 4;
/// A longer iteration has enough to do while its loads are on their way.
const MAX_SIZE: u64 = 48;
/// For each iteration. Each holds a register for longer.
const MAX_LOADS: usize = 4;

/// Leaves the `fallbacks` alone. Gives whether anything changed.
pub fn load_ahead(module: &mut Module, guarantees: &mut Vec<Guarantee>, fallbacks: &[Label]) -> bool {
    let function = &mut module.functions[0];
    let mut labels = BTreeSet::new();
    walk(&function.body, &mut |inst| {
        if let Op::Loop { label, unroll: Unroll::Auto, ref body, .. } = inst.op
            && !fallbacks.contains(&label)
            && is_held_back(label, body)
        {
            labels.insert(label);
        }
    });
    if labels.is_empty() {
        return false;
    }
    let mut body = std::mem::take(&mut function.body);
    let places = Places::new(&module.params, function, &body);
    let mut has_changed = false;
    walk_mut(&mut body, &mut |inst| {
        if matches!(inst.op, Op::Loop { label, .. } if labels.contains(&label)) {
            has_changed |= rewrite(&mut Copier { function, guarantees }, &places, inst).is_some();
        }
    });
    function.body = body;
    has_changed
}

/// Whether this is the body of a small inner loop, with something in it that no later load may pass.
fn is_held_back(label: Label, body: &[Inst]) -> bool {
    let (mut has_obstacle, mut is_plain, mut continues) = (false, true, 0);
    walk(body, &mut |inst| match inst.op {
        Op::Check(_) | Op::Fault(_) => has_obstacle = true,
        Op::Intrinsic(op) if op.info().effect == Effect::Memory => has_obstacle = true,
        Op::Intrinsic(op) => is_plain &= !matches!(op.info().effect, Effect::Warp | Effect::Block),
        Op::Loop { .. } | Op::Foreign(_) | Op::Print { .. } => is_plain = false,
        Op::Continue(to) => continues += u32::from(to == label),
        _ => {}
    });
    has_obstacle && is_plain && continues == 1 && size_of(body) <= MAX_SIZE
}

/// An address in a read-only slice: that of the element which `indices` add up to, and `offset` bytes.
#[derive(Clone)]
struct Place {
    start: Value,
    len: Value,
    stride: u64,
    indices: Vec<Value>,
    offset: u64,
}

struct Places {
    of: BTreeMap<Value, Place>,
    /// The steps of `grid_stride` loops, of which a thread seldom takes many.
    grid_steps: BTreeSet<Value>,
}

impl Places {
    fn new(params: &[Param], function: &Function, body: &[Inst]) -> Places {
        let mut of = BTreeMap::new();
        for (start, len, param) in Param::slices(params, &function.params) {
            if let Param::Slice { mutable: false, optional: false, element_size: stride, .. } = *param {
                of.insert(start, Place { start, len, stride, indices: Vec::new(), offset: 0 });
            }
        }
        let mut grid_steps = BTreeSet::new();
        walk(body, &mut |inst| {
            let base = inst.args.first().and_then(|base| of.get(base));
            let place = match (&inst.op, base) {
                (&Op::Field(by), Some(base)) => {
                    Place { offset: base.offset.saturating_add(by), ..base.clone() }
                }
                (&Op::Element { stride }, Some(base)) if stride == base.stride => {
                    Place { indices: [&base.indices[..], &inst.args[1..]].concat(), ..base.clone() }
                }
                (Op::Intrinsic(op), _) => {
                    if *op == StrideStep || inst.args.iter().any(|arg| grid_steps.contains(arg)) {
                        grid_steps.extend(&inst.results);
                    }
                    return;
                }
                _ => return,
            };
            of.insert(inst.results[0], place);
        });
        Places { of, grid_steps }
    }
}

/// A value as a scout has it.
#[derive(Clone, Copy)]
struct Known {
    value: Value,
    /// How many of the scout's loads it waits for, one after another.
    depth: usize,
    /// It follows from the loop's parameters.
    moves: bool,
    /// It follows from something outside the loop that is no constant.
    is_open: bool,
}

struct Scouts<'a> {
    function: &'a mut Function,
    places: &'a Places,
    label: Label,
    /// The values that the loop defines.
    inside: BTreeSet<Value>,
    /// Those of them that the scout at hand has.
    known: BTreeMap<Value, Known>,
    /// The code of all scouts by its depth, so that each round of loads is in flight together.
    stages: Vec<Region>,
    /// What the scout at hand has for the results of the iteration's loads.
    loaded: BTreeMap<Value, Value>,
    /// Whether the next iteration is reached, and with which parameters.
    next: Option<(Known, Vec<Option<Known>>)>,
}

/// `None`, with the loop as it was, if there is nothing to gain.
fn rewrite(copier: &mut Copier, places: &Places, inst: &mut Inst) -> Option<()> {
    let Op::Loop { label, params, body, unroll, .. } = &mut inst.op else { return None };
    let (mut code, loads) = scout(copier.function, places, *label, params, body)?;
    let mut state = params.clone();
    for loaded in loads {
        let (done, mut names) = (copier.function.new_label(), Renaming::default());
        params.iter().zip(&state).for_each(|(&param, &value)| names.set(param, value));
        loaded.iter().for_each(|(&result, &value)| names.set(result, value));
        let mut iteration = body.clone();
        remove_loads(&mut iteration, &loaded);
        let mut iteration = copier.copy(&iteration, &mut names);
        walk_mut(&mut iteration, &mut |inst| {
            if inst.op == Op::Continue(*label) {
                inst.op = Op::Break(done);
            }
        });
        state = params.iter().map(|&param| fresh(copier.function, param)).collect();
        code.push(Inst {
            op: Op::Block(done, iteration),
            args: Vec::new(),
            results: state.clone(),
            loc: inst.loc,
        });
    }
    code.push(effect(Op::Continue(*label), state, inst.loc));
    (*body, *unroll) = (code, Unroll::By(1));
    Some(())
}

fn remove_loads(region: &mut Region, loaded: &BTreeMap<Value, Value>) {
    region.retain(|inst| inst.results.first().is_none_or(|result| !loaded.contains_key(result)));
    region.iter_mut().filter_map(|inst| inst.op.region_mut()).for_each(|inner| remove_loads(inner, loaded));
}

/// The scouts' code, and for each iteration the values that stand for its loads.
fn scout(
    function: &mut Function,
    places: &Places,
    label: Label,
    params: &[Value],
    body: &[Inst],
) -> Option<(Region, Vec<BTreeMap<Value, Value>>)> {
    let mut inside: BTreeSet<Value> = params.iter().copied().collect();
    let mut is_grid_stride = false;
    walk(body, &mut |inst| {
        inside.extend(&inst.results);
        is_grid_stride |= inst.op == Op::Intrinsic(Add) && places.grid_steps.contains(&inst.results[0]);
    });
    if is_grid_stride {
        return None;
    }
    let always = function.new_value(Type::Bool, ValueKind::Const(1));
    let mut reached = Known { value: always, depth: 0, moves: false, is_open: false };
    let mut state: Vec<_> =
        params.iter().map(|&value| Some(Known { value, moves: true, ..reached })).collect();
    let (known, loaded) = (BTreeMap::new(), BTreeMap::new());
    let mut scouts =
        Scouts { function, places, label, inside, known, stages: Vec::new(), loaded, next: None };
    let mut loads = Vec::new();
    for _ in 0..ITERATIONS {
        scouts.known = params.iter().zip(state).filter_map(|(&param, known)| Some((param, known?))).collect();
        scouts.region(body, Some(reached));
        loads.push(std::mem::take(&mut scouts.loaded));
        (reached, state) = scouts.next.take()?;
    }
    // LLVM spells out a loop with a constant end, and nothing is gained if each iteration waits for the last.
    let pays = reached.is_open && reached.depth == 0 && !loads[ITERATIONS - 1].is_empty();
    pays.then(|| (scouts.stages.concat(), loads))
}

impl Scouts<'_> {
    fn get(&self, value: Value) -> Option<Known> {
        if self.inside.contains(&value) {
            return self.known.get(&value).copied();
        }
        Some(Known { value, depth: 0, moves: false, is_open: self.function.constant(value).is_none() })
    }

    /// `reached` holds if the iteration gets here. It is `None` behind a branch that the scout cannot follow.
    fn region(&mut self, region: &[Inst], mut reached: Option<Known>) {
        for inst in region {
            match &inst.op {
                Op::Block(_, body) => self.region(body, reached),
                Op::If(taken) if matches!(taken[taken.len() - 1].op, Op::Fault(_) | Op::Unreachable) => {}
                Op::If(taken) => {
                    let sides = reached.zip(self.get(inst.args[0])).map(|(before, holds)| {
                        let fails = self.emit(Op::Intrinsic(Not), &[holds], Type::Bool, inst);
                        [holds, fails]
                            .map(|side| self.emit(Op::Intrinsic(And), &[before, side], Type::Bool, inst))
                    });
                    self.region(taken, sides.map(|[inside, _]| inside));
                    reached = sides.map(|[_, after]| after);
                }
                Op::Continue(label) if *label == self.label => {
                    let next = |&arg: &Value| self.get(arg).filter(|known| known.depth == 0);
                    self.next = reached.map(|reached| (reached, inst.args.iter().map(next).collect()));
                }
                Op::Load { .. } => {
                    if let Some(known) = reached.and_then(|reached| self.load(inst, reached)) {
                        self.known.insert(inst.results[0], known);
                        self.loaded.insert(inst.results[0], known.value);
                    }
                }
                op if is_speculable(op) && inst.results.len() == 1 => {
                    if let Some(args) = inst.args.iter().map(|&arg| self.get(arg)).collect::<Option<Vec<_>>>()
                    {
                        let known = self.emit(op.clone(), &args, self.function.ty(inst.results[0]), inst);
                        self.known.insert(inst.results[0], known);
                    }
                }
                _ => {}
            }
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
        let (place, ty) = (self.places.of.get(&load.args[0])?, self.function.ty(load.results[0]));
        let indices: Vec<Known> =
            place.indices.iter().map(|&index| self.get(index)).collect::<Option<_>>()?;
        let is_in_element = place.offset.saturating_add(ty.size().into()) <= place.stride;
        // One with more alignment is there to merge with its neighbours.
        let is_alone = load.op == Op::Load { align: ty.size() };
        if !is_in_element
            || !is_alone
            || !indices.iter().any(|index| index.moves)
            || self.loaded.len() == MAX_LOADS
        {
            return None;
        }
        let index =
            indices.into_iter().reduce(|a, b| self.emit(Op::Intrinsic(Add), &[a, b], Type::U64, load))?;
        let is_inside = self.emit(Op::Intrinsic(Lt), &[index, self.get(place.len)?], Type::Bool, load);
        let is_wanted = self.emit(Op::Intrinsic(And), &[reached, is_inside], Type::Bool, load);

        let (done, mut fetch) = (self.function.new_label(), Vec::new());
        let mut emitter = Emitter { function: self.function, out: &mut fetch, loc: load.loc };
        let element =
            emitter.value(Op::Element { stride: place.stride }, &[place.start, index.value], Type::Ptr);
        let address = emitter.value(Op::Field(place.offset), &[element], Type::Ptr);
        let fetched = emitter.value(load.op.clone(), &[address], ty);
        let zero = emitter.constant(ty, 0);
        fetch.push(effect(Op::Break(done), vec![fetched], load.loc));
        let choice = vec![
            effect(Op::If(fetch), vec![is_wanted.value], load.loc),
            effect(Op::Break(done), vec![zero], load.loc),
        ];
        let value = fresh(self.function, fetched);
        let block =
            Inst { op: Op::Block(done, choice), args: Vec::new(), results: vec![value], loc: load.loc };
        self.stages[is_wanted.depth].push(block);
        Some(Known { value, depth: is_wanted.depth + 1, ..is_wanted })
    }
}
