//! Thread coarsening: a second entry in which one thread does the work of two or four that are neighbours along x.
//!
//! ```text
//! i = global_idx().x            i0 = 4 * ..; i1 = i0 + 1; ..
//! if i < n {                    if (i0 < n) != (i3 < n) || .. { run the four threads one by one }
//!   y[i] = a * x[i]             if i0 < n { load x[i0..=i3] at once; four products; store y[i0..=i3] at once }
//! }
//! ```
//!
//! The threads are *jammed*: each operation is done for all of them before the next, and only once if it does not
//! depend on x. Each thread keeps its own order, and threads that do not synchronise may interleave in any way, so no
//! result changes. Only a kernel without checks is taken, so no fault names a thread.
//!
//! A branch on x is handled in one of two ways. If it tests positions, and nothing has been stored yet, the threads
//! nearly always agree. Where they do not, they start again, one by one. Otherwise the block around the branch is copied
//! for each thread.
//!
//! [`Coarsening::launch`] says how the entry is launched.

use super::Vectors;
use super::lanes::{Copier, Run, accessed, neighbours, promise_of};
use crate::guard::Coarsening;
use crate::interface::Param;
use crate::intrinsic::Effect;
use crate::intrinsic::Intrinsic::{self, *};
use crate::ir::{Function, Inst, Label, Module, Op, Region, SlotSpace, Type, Unroll, Value, has, walk};
use crate::passes::Guarantee;
use crate::passes::edit::{Emitter, Renaming, effect, fresh, is_self_contained, size_of, walk_mut};
use crate::passes::fast::addresses::{Addresses, Promises};
use crate::passes::sweep::sweep;
use crate::varying::varying;
use std::collections::BTreeMap;

/// A thread that computes more does not wait for memory.
const MAX_SIZE: u64 = 160;

#[derive(Clone, Debug, PartialEq)]
pub struct Coarse {
    pub module: Module,
    pub guarantees: Vec<Guarantee>,
    pub coarsening: Coarsening,
}

pub fn coarsen(module: &Module, guarantees: &[Guarantee], vectors: &Vectors) -> Option<Coarse> {
    let source = &module.functions[0];
    if module.options.cluster.is_some() || has(source, |op| matches!(op, Op::Check(_))) {
        return None;
    }
    let factor = factor(source)?;
    let mut function = Function { body: Vec::new(), ..source.clone() };
    let mut guarantees = guarantees.to_vec();
    let mut body = Vec::new();
    let places = Places::new(
        &mut Emitter { function: &mut function, out: &mut body, loc: module.loc },
        factor,
        &mut guarantees,
    );
    let follows_x =
        |function| varying(function, &[], &|inst, operands| operands || inst.op == Op::Intrinsic(ThreadIdxX));
    let addresses = vectors.addresses();
    let mut jam = Jam {
        source,
        params: &module.params,
        follows_x: follows_x(source),
        followed_x: follows_x(&vectors.before.functions[0]),
        follows_data: varying(source, &[], &|inst, operands| operands || addresses.loads_data(inst)),
        addresses,
        apart: function.new_label(),
        copier: Copier { function: &mut function, guarantees: &mut guarantees },
        lanes: (0..factor).map(|_| Renaming::default()).collect(),
        places,
        targets: BTreeMap::new(),
        state: State::default(),
    };
    let together = jam.region(&source.body)?;
    let State { wide, narrow, may_part, ref promises, .. } = jam.state;
    if wide == 0 || narrow > wide {
        return None;
    }
    let coarsening = Coarsening { factor: factor as u8, multiples: promises.to_vec() };
    if may_part {
        body.push(effect(Op::Block(jam.apart, together), Vec::new(), module.loc));
        body.push(jam.one_by_one());
    } else {
        body.extend(together);
    }
    function.body = body;
    sweep(&mut function);

    let mut module = Module { functions: vec![function], ..module.clone() };
    let options = &mut module.options;
    (options.block, options.max_threads, options.min_blocks) = (None, None, None);
    Some(Coarse { module, guarantees, coarsening })
}

/// Whether a kernel looks as if it could be coarsened once its checks are gone.
pub fn may_coarsen(function: &Function) -> bool {
    has(function, |op| *op == Op::Intrinsic(ThreadIdxX)) && factor(function).is_some()
}

/// How many threads fill an access of 16 bytes, up to four. `None` for a kernel whose threads are not independent.
fn factor(function: &Function) -> Option<usize> {
    let is_refused = |op: &Op| match op {
        Op::Intrinsic(ThreadIdxX | ThreadIdxY | ThreadIdxZ | BlockIdxX | BlockIdxY | BlockIdxZ) => false,
        Op::Intrinsic(StrideStep | DynamicSharedBytes | GridCounter | ParamAddress) => true,
        Op::Intrinsic(op) => !matches!(op.info().effect, Effect::Pure | Effect::Partial | Effect::PerLaunch),
        Op::Loop { ends, .. } => !ends,
        Op::Table(_) | Op::Field(_) | Op::Element { .. } | Op::Load { .. } | Op::Store { .. } => false,
        Op::Block(..) | Op::If(_) | Op::Break(_) | Op::Continue(_) | Op::Return => false,
        Op::Check(_) | Op::Unreachable => false,
        _ => true,
    };
    let has_shared = function.slots.iter().any(|slot| slot.space == SlotSpace::Shared);
    if has_shared || has(function, is_refused) || size_of(&function.body) > MAX_SIZE {
        return None;
    }
    let mut widest = 0;
    walk(&function.body, &mut |inst| {
        if let Op::Store { .. } = inst.op {
            widest = widest.max(function.ty(inst.args[1]).size());
        }
    });
    match widest {
        1..=4 => Some(4),
        8 => Some(2),
        _ => None,
    }
}

/// Where the kernel's own threads are, in terms of the launch that [`Coarsening::launch`] makes.
struct Places {
    thread_x: Vec<Value>,
    others: [(Intrinsic, Value); 7],
}

impl Places {
    fn new(emitter: &mut Emitter, factor: usize, guarantees: &mut Vec<Guarantee>) -> Places {
        let [thread, threads, block, blocks, layer, layers, row, rows] =
            [ThreadIdxX, BlockDimX, BlockIdxX, GridDimX, ThreadIdxY, BlockDimY, ThreadIdxZ, BlockDimZ]
                .map(|op| emitter.intrinsic(op, &[], Type::U32));
        let numbers: Vec<Value> =
            (0..=factor).map(|number| emitter.constant(Type::U32, number as u128)).collect();
        let mut exact = |op, a, b| {
            let result = emitter.intrinsic(op, &[a, b], Type::U32);
            promise_of(guarantees, result, Guarantee::NoWrap);
            result
        };
        let first_thread = exact(Mul, thread, numbers[factor]);
        let first_block = exact(Mul, block, layers);
        Places {
            thread_x: numbers[..factor].iter().map(|&lane| exact(Add, first_thread, lane)).collect(),
            others: [
                (BlockDimX, exact(Mul, threads, numbers[factor])),
                (BlockIdxX, exact(Add, first_block, layer)),
                (GridDimX, exact(Mul, blocks, layers)),
                (ThreadIdxY, row),
                (BlockDimY, rows),
                (ThreadIdxZ, numbers[0]),
                (BlockDimZ, numbers[1]),
            ],
        }
    }

    fn other(&self, op: &Op) -> Option<Value> {
        self.others.iter().find(|(known, _)| *op == Op::Intrinsic(*known)).map(|known| known.1)
    }
}

/// What a failed attempt at a block must undo.
#[derive(Clone, Default)]
struct State {
    has_stored: bool,
    in_loop: bool,
    /// Some branch sends the threads to run one by one.
    may_part: bool,
    /// The accesses that depend on x: those that have become wide, and those that each thread makes for itself.
    wide: u32,
    narrow: u32,
    promises: Promises,
    /// For the pointers of loads that an earlier one has covered, each thread's value.
    loaded: BTreeMap<Value, Vec<Value>>,
}

struct Jam<'a> {
    source: &'a Function,
    params: &'a [Param],
    addresses: Addresses<'a>,
    follows_x: Vec<bool>,
    /// The same before narrowing, for the terms of addresses.
    followed_x: Vec<bool>,
    follows_data: Vec<bool>,
    /// The block after which the threads run one by one.
    apart: Label,
    copier: Copier<'a>,
    /// What the source's values are for each thread.
    lanes: Vec<Renaming>,
    places: Places,
    /// For each open label of the source, its new one and the values that it merges.
    targets: BTreeMap<Label, (Label, &'a [Value])>,
    state: State,
}

impl<'a> Jam<'a> {
    fn each(&self, value: Value) -> Vec<Value> {
        self.lanes.iter().map(|lane| lane.get(value)).collect()
    }

    fn set(&mut self, value: Value, each: &[Value]) {
        self.lanes.iter_mut().zip(each.iter().cycle()).for_each(|(lane, &new)| lane.set(value, new));
    }

    fn copies(&self, value: Value) -> usize {
        if self.follows_x[value.index()] { self.lanes.len() } else { 1 }
    }

    /// New values for those that a label merges.
    fn define(&mut self, merged: &[Value]) -> Vec<Value> {
        let mut all = Vec::new();
        for &value in merged {
            let each: Vec<Value> =
                (0..self.copies(value)).map(|_| fresh(self.copier.function, value)).collect();
            self.set(value, &each);
            all.extend(each);
        }
        all
    }

    fn pass(&self, args: &[Value], merged: &[Value]) -> Vec<Value> {
        args.iter()
            .zip(merged)
            .flat_map(|(&arg, &to)| self.each(arg).into_iter().take(self.copies(to)))
            .collect()
    }

    fn open(&mut self, label: Label, merged: &'a [Value]) -> Label {
        let new = self.copier.function.new_label();
        self.targets.insert(label, (new, merged));
        new
    }

    fn region(&mut self, region: &'a [Inst]) -> Option<Region> {
        let (mut out, loaded) = (Vec::new(), self.state.loaded.clone());
        for (at, inst) in region.iter().enumerate() {
            let follows_x = inst.args.iter().any(|arg| self.follows_x[arg.index()]);
            if let Some(place) = self.places.other(&inst.op) {
                self.set(inst.results[0], &[place]);
                continue;
            }
            match &inst.op {
                Op::Intrinsic(ThreadIdxX) => self.set(inst.results[0], &self.places.thread_x.clone()),
                Op::Load { .. } if follows_x => self.load(&region[at..], &mut out)?,
                Op::Store { .. } if follows_x => self.store(inst, &mut out)?,
                Op::If(taken) => self.branch(inst, taken, &mut out)?,
                Op::Block(label, body) => self.block(inst, *label, body, &mut out)?,
                // Four times as many threads' data would have to stay in the caches.
                Op::Loop { label, .. } if !self.addresses.is_short(*label) => return None,
                &Op::Loop { label, ref params, ref body, unroll, ends } => {
                    let args = self.pass(&inst.args, params);
                    let (label, params) = (self.open(label, params), self.define(params));
                    let outer = std::mem::replace(&mut self.state.in_loop, true);
                    let body = self.region(body)?;
                    self.state.in_loop = outer;
                    out.push(effect(Op::Loop { label, params, body, unroll, ends }, args, inst.loc));
                }
                Op::Break(label) | Op::Continue(label) => {
                    let (label, merged) = self.targets[label];
                    let op = if let Op::Break(_) = inst.op { Op::Break(label) } else { Op::Continue(label) };
                    out.push(effect(op, self.pass(&inst.args, merged), inst.loc));
                }
                _ if follows_x => self.copy_for_each(inst, &mut out),
                _ => {
                    self.state.has_stored |= matches!(inst.op, Op::Store { .. });
                    out.extend(self.copier.copy(std::slice::from_ref(inst), &mut self.lanes[0]));
                    inst.results.iter().for_each(|&result| self.set(result, &[self.lanes[0].get(result)]));
                }
            }
        }
        self.state.loaded = loaded;
        Some(out)
    }

    fn copy_for_each(&mut self, inst: &Inst, out: &mut Region) {
        for lane in 0..self.lanes.len() {
            let mut copy = self.copier.copy(std::slice::from_ref(inst), &mut self.lanes[lane]);
            self.relocate(&mut copy, self.places.thread_x[lane]);
            out.append(&mut copy);
        }
    }

    /// Makes a thread's copy ask for its own place.
    fn relocate(&mut self, copy: &mut [Inst], thread_x: Value) {
        walk_mut(copy, &mut |inst| {
            let place =
                self.places.other(&inst.op).or((inst.op == Op::Intrinsic(ThreadIdxX)).then_some(thread_x));
            if let Some(place) = place {
                (inst.op, inst.args) = (Op::Intrinsic(Cast), vec![place]);
            }
        });
    }

    /// The run of the access that `insts` starts with.
    fn run(&mut self, insts: &[Inst]) -> Option<Run> {
        let pointer = insts[0].args[0];
        let mut address = self.addresses.of(pointer);
        let is_read_only =
            matches!(self.params[usize::from(address.slice?)], Param::Slice { mutable: false, .. });
        let members = match is_read_only {
            true => neighbours(self.source, &mut self.addresses, insts),
            false => vec![(pointer, address.offset as i64)],
        };
        let mut stride = 0u64;
        address.terms.retain(|&value, factor| {
            let is_thread_x = self.addresses.is_thread_x(value);
            stride = stride.wrapping_add(if is_thread_x { *factor } else { 0 });
            !is_thread_x
        });
        if address.terms.keys().any(|value| self.followed_x[value.index()]) {
            return None;
        }
        let (ty, lanes) = (accessed(self.source, &insts[0])?, self.lanes.len() as u64);
        let run = Run::new(&mut self.addresses, &address, ty, stride, lanes, members)
            .filter(|run| run.is_aligned(lanes))?;
        self.state.promises.add(&run.promises);
        self.state.wide += 1;
        Some(run)
    }

    fn load(&mut self, insts: &[Inst], out: &mut Region) -> Option<()> {
        let (inst, pointer) = (&insts[0], insts[0].args[0]);
        let has_its_type =
            |each: &&Vec<Value>| self.copier.function.ty(each[0]) == self.source.ty(inst.results[0]);
        let mut values = self.state.loaded.get(&pointer).filter(has_its_type).cloned();
        if values.is_none()
            && let Some(run) = self.run(insts)
        {
            let first = self.lanes[0].get(pointer);
            let mut loaded = run.load(&mut self.copier.emitter(out, inst), first, self.lanes.len());
            values = loaded.remove(&pointer);
            self.state.loaded.append(&mut loaded);
        }
        match values {
            Some(values) => self.set(inst.results[0], &values),
            None if self.state.in_loop => return None,
            None => {
                self.state.narrow += 1;
                self.copy_for_each(inst, out);
            }
        }
        Some(())
    }

    fn store(&mut self, inst: &Inst, out: &mut Region) -> Option<()> {
        let run = self.run(std::slice::from_ref(inst))?;
        let (first, values) = (self.lanes[0].get(inst.args[0]), self.each(inst.args[1]));
        run.store(&mut self.copier.emitter(out, inst), first, &values);
        self.state.has_stored = true;
        Some(())
    }

    fn branch(&mut self, inst: &Inst, taken: &'a [Inst], out: &mut Region) -> Option<()> {
        let (condition, has_stored) = (inst.args[0], self.state.has_stored);
        let each = self.each(condition);
        if self.follows_x[condition.index()] {
            if has_stored || self.state.in_loop || self.follows_data[condition.index()] {
                return None;
            }
            let mut emitter = self.copier.emitter(out, inst);
            let differences: Vec<Value> =
                each[1..].iter().map(|&own| emitter.intrinsic(Xor, &[each[0], own], Type::Bool)).collect();
            let differ = differences.into_iter().reduce(|a, b| emitter.intrinsic(Or, &[a, b], Type::Bool))?;
            out.push(effect(
                Op::If(vec![effect(Op::Break(self.apart), Vec::new(), inst.loc)]),
                vec![differ],
                inst.loc,
            ));
            self.state.may_part = true;
        }
        out.push(effect(Op::If(self.region(taken)?), vec![each[0]], inst.loc));
        self.state.has_stored = has_stored;
        Some(())
    }

    fn block(&mut self, inst: &'a Inst, label: Label, body: &'a [Inst], out: &mut Region) -> Option<()> {
        let (mut accesses, mut stores, mut forks, mut loops) = (0, false, false, false);
        walk(body, &mut |inst| match inst.op {
            Op::Load { .. } | Op::Store { .. } => {
                accesses += u32::from(self.follows_x[inst.args[0].index()]);
                stores |= inst.results.is_empty();
            }
            Op::If(_) => forks |= self.follows_x[inst.args[0].index()],
            Op::Loop { .. } => loops = true,
            _ => {}
        });
        let can_copy = forks && is_self_contained(inst);
        let before = self.state.clone();
        let new = self.open(label, &inst.results);
        match (accesses > 0 || !can_copy).then(|| self.region(body)).flatten() {
            Some(body) => {
                let results = self.define(&inst.results);
                out.push(Inst { op: Op::Block(new, body), args: Vec::new(), results, loc: inst.loc });
            }
            None if can_copy && !loops && (accesses == 0 || !before.in_loop) => {
                self.state = State { narrow: before.narrow + accesses, ..before };
                self.copy_for_each(inst, out);
            }
            None => return None,
        }
        self.state.has_stored |= stores;
        Some(())
    }

    /// A loop that runs the source for each thread.
    fn one_by_one(&mut self) -> Inst {
        let (function, loc) = (&mut *self.copier.function, self.source.body[0].loc);
        let (label, done) = (function.new_label(), function.new_label());
        let thread_x = fresh(function, self.places.thread_x[0]);
        let mut thread = self.copier.copy(&self.source.body, &mut Renaming::default());
        self.relocate(&mut thread, thread_x);
        walk_mut(&mut thread, &mut |inst| {
            if inst.op == Op::Return {
                inst.op = Op::Break(done);
            }
        });
        let mut body = vec![effect(Op::Block(done, thread), Vec::new(), loc)];
        let mut emitter = Emitter { function: self.copier.function, out: &mut body, loc };
        let last = self.places.thread_x[self.lanes.len() - 1];
        let is_last = emitter.intrinsic(Eq, &[thread_x, last], Type::Bool);
        let one = emitter.constant(Type::U32, 1);
        let next = emitter.intrinsic(Add, &[thread_x, one], Type::U32);
        body.push(effect(Op::If(vec![effect(Op::Return, Vec::new(), loc)]), vec![is_last], loc));
        body.push(effect(Op::Continue(label), vec![next], loc));
        let repeat = Op::Loop { label, params: vec![thread_x], body, unroll: Unroll::By(1), ends: true };
        effect(repeat, vec![self.places.thread_x[0]], loc)
    }
}
