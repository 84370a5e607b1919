//! Gives a loop that walks along a row accesses of 16 bytes, and keeps the order of all that it computes.
//!
//! ```text
//! for k in 0..n {                    if `a` is aligned and 4 divides `n` {
//!   sum += a[row * n + k] * x[k]       for each 8 iterations { load 8 of `a` and 8 of `x`; add 8 products in turn }
//! }                                  }
//!                                    the loop as it was, for the iterations that are left
//! ```
//!
//! The loop must count in ones, and have no check or other exit, so that each iteration of a chunk is sure to run. The
//! test for alignment is the same for all threads, and a launch that fails it loses nothing else.

use super::Vectors;
use super::lanes::{ACCESS_BYTES, Copier, Run, accessed, neighbours};
use crate::analysis::roots::{Root, Roots};
use crate::guard::Input;
use crate::interface::Param;
use crate::intrinsic::Effect;
use crate::intrinsic::Intrinsic::{And, BlockDimX, Cast, Div, Eq, Le, Lt, Select, Sub};
use crate::ir::{Function, Inst, Label, Module, Op, Region, Type, Unroll, Value, walk};
use crate::passes::Guarantee;
use crate::passes::edit::{Emitter, Renaming, effect, fresh, is_self_contained, is_speculable, size_of};
use crate::passes::fast::addresses::{Address, Addresses, Promises};
use crate::varying::varying;
use std::collections::BTreeMap;

/// The most operations in a chunk, and the most accesses of each row. More of them in flight hide more waiting.
const MAX_CHUNK_SIZE: u64 = 320;
const MAX_ACCESSES: u64 = 4;
const MAX_LANES: u64 = 16;

/// A loop that goes on while its counter is below an end.
struct Counted<'a> {
    /// What comes before the test, which only computes.
    head: &'a [Inst],
    counter: Value,
    end: Value,
    /// The rest of an iteration, and what it passes to the next.
    work: &'a [Inst],
    nexts: &'a [Value],
}

impl<'a> Counted<'a> {
    fn new(label: Label, body: &'a [Inst]) -> Option<Counted<'a>> {
        let (head, rest) = body.split_at(body.iter().position(|inst| !is_speculable(&inst.op))?);
        let (test, taken) = (&rest[0], rest[0].op.region().filter(|_| matches!(rest[0].op, Op::If(_)))?);
        let comparison = head.iter().find(|inst| inst.results == test.args)?;
        let (counter, end, iteration) = match (&comparison.op, &comparison.args[..]) {
            (Op::Intrinsic(Le), &[end, counter]) => (counter, end, &rest[1..]),
            (Op::Intrinsic(Lt), &[counter, end]) => (counter, end, &taken[..]),
            _ => return None,
        };
        let (last, work) = iteration.split_last().filter(|(last, _)| last.op == Op::Continue(label))?;
        Some(Counted { head, counter, end, work, nexts: &last.args })
    }
}

struct Plan {
    lanes: usize,
    loads: Vec<Run>,
    stores: Vec<Run>,
    promises: Promises,
}

pub fn widen(module: &mut Module, guarantees: &mut Vec<Guarantee>, vectors: &Vectors) {
    let before = &vectors.before;
    let mut loops = Vec::new();
    walk(&before.functions[0].body, &mut |inst| {
        if let Op::Loop { label, ref body, unroll: Unroll::Auto, .. } = inst.op {
            loops.extend(Counted::new(label, body).filter(is_plain).map(|this| (label, inst, this)));
        }
    });
    if loops.is_empty() {
        return;
    }
    let is_place = |op: &Op| matches!(op, Op::Intrinsic(op) if matches!(op.info().effect, Effect::PerThread | Effect::PerBlock));
    let mut planner = Planner {
        module: before,
        addresses: vectors.addresses(),
        roots: Roots::new(&before.functions[0]),
        follows_thread: varying(&before.functions[0], &[], &|inst, operands| operands || is_place(&inst.op)),
    };
    let plans =
        loops.iter().filter_map(|(label, inst, this)| Some((*label, planner.plan(inst, this)?))).collect();
    let function = &mut module.functions[0];
    let mut body = std::mem::take(&mut function.body);
    Widener { params: &module.params, copier: Copier { function, guarantees }, plans }.region(&mut body);
    function.body = body;
}

/// Whether an iteration only computes and accesses memory, and then always goes on to the next.
fn is_plain(this: &Counted) -> bool {
    let mut is_plain = this.work.iter().all(is_self_contained);
    walk(this.work, &mut |inst| {
        is_plain &= match inst.op {
            Op::Intrinsic(op) => !matches!(op.info().effect, Effect::Memory | Effect::Warp | Effect::Block),
            Op::Loop { .. } | Op::Foreign(_) | Op::Print { .. } => false,
            _ => true,
        }
    });
    is_plain
}

struct Planner<'a> {
    module: &'a Module,
    addresses: Addresses<'a>,
    roots: Roots,
    /// For each value, whether it depends on the thread's place in the grid.
    follows_thread: Vec<bool>,
}

impl Planner<'_> {
    fn plan(&mut self, inst: &Inst, this: &Counted) -> Option<Plan> {
        let (Op::Loop { label, params, body, .. }, function) = (&inst.op, &self.module.functions[0]) else {
            return None;
        };
        let first = inst.args[params.iter().position(|&param| param == this.counter)?];
        let moving = moving_values(&self.addresses, params, body);
        let counts = self.addresses.step(this.counter).and_then(|step| function.constant(step)) == Some(1);
        if !counts || moving.contains(&this.end) || self.addresses.is_short(*label) {
            return None;
        }
        let mut rows = Vec::new();
        for (at, access) in this.work.iter().enumerate() {
            let Some(ty) = accessed(function, access) else { continue };
            let mut address = self.addresses.of(access.args[0]);
            let (Some(slice), Some(stride)) = (address.slice, address.terms.remove(&this.counter)) else {
                continue;
            };
            if address.terms.keys().all(|value| !moving.contains(value))
                && self.may_reorder(slice, access, this.work)
            {
                rows.push((at, ty, stride, address));
            }
        }
        // Little is saved on a row that all threads share, and ptxas does better with the other loads as they stand.
        let is_shared = |start: &Address| start.terms.keys().all(|value| !self.follows_thread[value.index()]);
        let walks_apart = |access: &Inst| {
            let pointer = access.args.first().filter(|_| matches!(access.op, Op::Load { .. }));
            pointer.is_some_and(|pointer| moving.contains(pointer) && self.follows_thread[pointer.index()])
        };
        if rows.iter().all(|(.., start)| is_shared(start)) && this.work.iter().any(walks_apart) {
            return None;
        }
        let narrowest = rows.iter().map(|(_, ty, ..)| u64::from(ty.size())).min()?;
        let affordable = MAX_CHUNK_SIZE.checked_div(size_of(body))?.checked_ilog2()?;
        let lanes = MAX_LANES.min(MAX_ACCESSES * ACCESS_BYTES / narrowest).min(1 << affordable);

        let mut plan = Plan {
            lanes: lanes as usize,
            loads: Vec::new(),
            stores: Vec::new(),
            promises: Promises::default(),
        };
        for (at, ty, stride, mut start) in rows {
            let (access, offset) = (&this.work[at], start.offset);
            let is_load = !access.results.is_empty();
            let members = match is_load {
                true if plan.loads.iter().any(|run| run.covers(function, access)) => continue,
                true => neighbours(function, &mut self.addresses, &this.work[at..]),
                false => vec![(access.args[0], offset as i64)],
            };
            self.addresses.extend(&mut start, first, stride);
            let skipped = start.offset.wrapping_sub(offset) as i64;
            let members = members
                .into_iter()
                .map(|(pointer, offset)| (pointer, offset.wrapping_add(skipped)))
                .collect();
            if let Some(run) = Run::new(&mut self.addresses, &start, ty, stride, lanes, members) {
                plan.promises.add(&run.promises);
                if is_load { &mut plan.loads } else { &mut plan.stores }.push(run);
            }
        }
        (plan.promises.len() > 0).then_some(plan)
    }

    /// Whether a chunk's loads of `slice` may come first, and its stores last. Different slices never overlap.
    fn may_reorder(&self, slice: u16, access: &Inst, work: &[Inst]) -> bool {
        let position = Param::of_each_value(&self.module.params[..slice.into()]).count();
        let reaches = |pointer: &Value| self.roots.reach(*pointer).any(|root| root == Root::Param(position));
        let (mut loads, mut stores, mut is_one_place) = (0, 0, true);
        walk(work, &mut |inst| match inst.op {
            Op::Load { .. } | Op::Store { .. } if reaches(&inst.args[0]) => {
                is_one_place &= inst.args[0] == access.args[0] && stores == 0;
                *if inst.results.is_empty() { &mut stores } else { &mut loads } += 1;
            }
            Op::Copy { .. } if inst.args.iter().any(reaches) => (stores, is_one_place) = (stores + 1, false),
            _ => {}
        });
        stores == 0 || is_one_place && loads <= 1
    }
}

/// The values that may differ between a loop's iterations.
fn moving_values(addresses: &Addresses, params: &[Value], body: &[Inst]) -> Vec<Value> {
    let mut moving = params.to_vec();
    walk(body, &mut |inst| {
        let is_opaque = addresses.loads_data(inst) || matches!(inst.op, Op::Block(..));
        if is_opaque || inst.args.iter().any(|arg| moving.contains(arg)) {
            moving.extend(&inst.results);
        }
    });
    moving
}

struct Widener<'a> {
    params: &'a [Param],
    copier: Copier<'a>,
    plans: BTreeMap<Label, Plan>,
}

impl Widener<'_> {
    fn region(&mut self, region: &mut Region) {
        region.iter_mut().filter_map(|inst| inst.op.region_mut()).for_each(|inner| self.region(inner));
        let Some(&Inst { op: Op::Loop { label, .. }, .. }) = region.last() else { return };
        let Some(plan) = self.plans.remove(&label) else { return };
        let mut rest = region.pop().expect("it ends in the loop");
        if let Some(results) = self.chunks(&rest, &plan, region) {
            rest.args = results;
        }
        region.push(rest);
    }

    /// Writes the loop over whole chunks, and gives its parameters' last values.
    fn chunks(&mut self, inst: &Inst, plan: &Plan, out: &mut Region) -> Option<Vec<Value>> {
        let Op::Loop { label, params, body, .. } = &inst.op else { return None };
        let this = Counted::new(*label, body)?;
        let count = self.count(inst, params, &this, plan, out);

        let function = &mut *self.copier.function;
        let (exit, label, left) = (function.new_label(), function.new_label(), fresh(function, count));
        let [state, results] =
            [(); 2].map(|()| Vec::from_iter(params.iter().map(|&like| fresh(function, like))));
        let mut body = Vec::new();
        let mut emitter = self.copier.emitter(&mut body, inst);
        let ty = emitter.function.ty(count);
        let [zero, one] = [0, 1].map(|number| emitter.constant(ty, number));
        let is_done = emitter.intrinsic(Eq, &[left, zero], Type::Bool);
        let fewer = emitter.intrinsic(Sub, &[left, one], ty);
        body.push(effect(
            Op::If(vec![effect(Op::Break(exit), state.clone(), inst.loc)]),
            vec![is_done],
            inst.loc,
        ));
        let nexts = self.chunk(params, &this, plan, state.clone(), &mut body);
        body.push(effect(Op::Continue(label), [&[fewer], &nexts[..]].concat(), inst.loc));

        let params = [&[left], &state[..]].concat();
        let repeat = Op::Loop { label, params, body, unroll: Unroll::By(1), ends: true };
        let repeat = effect(repeat, [&[count], &inst.args[..]].concat(), inst.loc);
        out.push(Inst {
            op: Op::Block(exit, vec![repeat]),
            args: Vec::new(),
            results: results.clone(),
            loc: inst.loc,
        });
        Some(results)
    }

    /// The number of chunks, which is 0 unless the promises hold.
    fn count(
        &mut self,
        inst: &Inst,
        params: &[Value],
        this: &Counted,
        plan: &Plan,
        out: &mut Region,
    ) -> Value {
        let mut entry = Renaming::default();
        params.iter().zip(&inst.args).for_each(|(&param, &first)| entry.set(param, first));
        out.extend(self.copier.copy(this.head, &mut entry));
        let [counter, end] = [this.counter, this.end].map(|value| entry.get(value));
        let mut emitter = self.copier.emitter(out, inst);
        let ty = emitter.function.ty(end);
        let unsigned = if ty.size() == 8 { Type::U64 } else { Type::U32 };
        let mut is_wide = emitter.intrinsic(Lt, &[counter, end], Type::Bool);
        for (input, of) in plan.promises.to_vec() {
            let value = read(&mut emitter, self.params, input);
            let value = emitter.intrinsic(Cast, &[value], Type::U64);
            let [mask, zero] = [u128::from(of) - 1, 0].map(|number| emitter.constant(Type::U64, number));
            let excess = emitter.intrinsic(And, &[value, mask], Type::U64);
            let holds = emitter.intrinsic(Eq, &[excess, zero], Type::Bool);
            is_wide = emitter.intrinsic(And, &[is_wide, holds], Type::Bool);
        }
        let distance = emitter.intrinsic(Sub, &[end, counter], ty);
        let distance = emitter.intrinsic(Cast, &[distance], unsigned);
        let [lanes, none] = [plan.lanes as u128, 0].map(|number| emitter.constant(unsigned, number));
        let chunks = emitter.intrinsic(Div, &[distance, lanes], unsigned);
        emitter.intrinsic(Select, &[is_wide, chunks, none], unsigned)
    }

    /// Writes a chunk's iterations, and gives what the last passes on.
    fn chunk(
        &mut self,
        params: &[Value],
        this: &Counted,
        plan: &Plan,
        mut state: Vec<Value>,
        out: &mut Region,
    ) -> Vec<Value> {
        let mut loaded: Vec<Option<BTreeMap<Value, Vec<Value>>>> = vec![None; plan.loads.len()];
        // For each stored pointer, the first iteration's, and then each iteration's value.
        let mut stored: BTreeMap<Value, (Value, Vec<Value>)> = BTreeMap::new();
        for lane in 0..plan.lanes {
            let mut names = Renaming::default();
            params.iter().zip(&state).for_each(|(&param, &value)| names.set(param, value));
            out.extend(self.copier.copy(this.head, &mut names));
            for inst in this.work {
                let find = |runs: &[Run]| runs.iter().position(|run| run.covers(self.copier.function, inst));
                match (&inst.op, find(&plan.loads), find(&plan.stores)) {
                    (Op::Load { .. }, Some(run), _) => {
                        let (first, mut emitter) = (names.get(inst.args[0]), self.copier.emitter(out, inst));
                        let all = loaded[run]
                            .get_or_insert_with(|| plan.loads[run].load(&mut emitter, first, plan.lanes));
                        names.set(inst.results[0], all[&inst.args[0]][lane]);
                    }
                    (Op::Store { .. }, _, Some(run)) => {
                        let (first, values) =
                            stored.entry(inst.args[0]).or_insert((names.get(inst.args[0]), Vec::new()));
                        values.push(names.get(inst.args[1]));
                        if values.len() == plan.lanes {
                            plan.stores[run].store(&mut self.copier.emitter(out, inst), *first, values);
                        }
                    }
                    _ => out.extend(self.copier.copy(std::slice::from_ref(inst), &mut names)),
                }
            }
            state = this.nexts.iter().map(|&next| names.get(next)).collect();
        }
        state
    }
}

/// What a guard would read as `input`.
fn read(emitter: &mut Emitter, params: &[Param], input: Input) -> Value {
    let value = |function: &Function, param: u16| {
        function.params[Param::of_each_value(&params[..param.into()]).count()]
    };
    match input {
        Input::Argument { param, offset, ty }
            if matches!(params[usize::from(param)], Param::Bytes { .. }) =>
        {
            let member =
                emitter.value(Op::Field(offset.into()), &[value(emitter.function, param)], Type::Ptr);
            emitter.value(Op::Load { align: ty.size() }, &[member], ty)
        }
        Input::Argument { param, .. } | Input::Address(param) => value(emitter.function, param),
        _ => emitter.intrinsic(BlockDimX, &[], Type::U32),
    }
}
