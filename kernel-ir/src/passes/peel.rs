//! Unrolls a loop that is a state machine over small local arrays, as `flatten` and `chain` are.
//!
//! An array stays in registers only if each index becomes a constant, and LLVM unrolls only loops with a counter.
//! This one has a flag and two indices, all of which follow from constants:
//!
//! ```text
//! loop again(in_a = true, i = 0, j = 0) {
//!   if in_a { if lt(i, 8) { use(a[i]); continue again(true, add(i, 1), j) } }
//!   if le(8, j) { break done }
//!   use(b[j]); continue again(false, i, add(j, 1))
//! }
//! ```
//!
//! So the loop is run on what is constant, down both sides of each other branch. If it ends with its flag still known,
//! that many iterations are peeled off, and the simplifier folds them. The loop stays behind the copies until it is
//! found dead, so no result depends on that count.

use super::edit::{Renaming, duplicate_with, fresh, walk_mut};
use super::overlay::MAX_REGISTER_BYTES;
use crate::analysis::roots::{Root, Roots};
use crate::intrinsic::{Intrinsic, meaning};
use crate::ir::{Function, Inst, Label, Op, Region, SlotSpace, Type, Unroll, Value, ValueKind, walk};
use std::collections::BTreeMap;

const MAX_ITERATIONS: u32 = 320;
/// The most operations that a loop's copies may have, before and after they are simplified.
const MAX_COPIED: u64 = 60_000;
const MAX_LEFT: u64 = 3000;
/// A loop with fewer parameters that start as constants only counts, and LLVM unrolls it.
const MIN_STATE: usize = 3;
/// What a branch that stays counts as.
const BRANCH: u64 = 16;

/// For each loop to unroll, its most iterations.
pub type Plan = BTreeMap<Label, u32>;

pub fn plan(function: &Function) -> Plan {
    let mut plan = Plan::new();
    if function.slots.iter().any(|slot| slot.space == SlotSpace::Local) {
        find(function, &function.body, &mut None, &mut plan);
    }
    plan
}

fn find(function: &Function, region: &[Inst], roots: &mut Option<Roots>, plan: &mut Plan) {
    for inst in region {
        let Some(inner) = inst.op.region() else { continue };
        let mut run =
            Run { function, facts: BTreeMap::new(), jumps: BTreeMap::new(), found: Found::default() };
        if inst.args.iter().filter(|&&first| run.fact(first) != Fact::Unknown).count() >= MIN_STATE
            && run.exactly(inst)
            && copied_size(std::slice::from_ref(inst), &run.found.iterations) <= MAX_COPIED
            && let roots = roots.get_or_insert_with(|| Roots::new(function))
            && run.found.arrays.iter().flat_map(|&array| roots.of(array)).any(|root| is_small(function, root))
        {
            plan.append(&mut run.found.iterations);
        } else {
            find(function, inner, roots, plan);
        }
    }
}

fn is_small(function: &Function, root: &Root) -> bool {
    let Root::Slot(slot) = root else { return false };
    let slot = function.slots[slot.index()];
    slot.space == SlotSpace::Local && slot.size <= MAX_REGISTER_BYTES
}

fn copied_size(region: &[Inst], plan: &Plan) -> u64 {
    let size = |inst: &Inst| {
        let copies = if let Op::Loop { label, .. } = inst.op { plan.get(&label).copied() } else { None };
        let inside = inst.op.region().map_or(0, |inner| copied_size(inner, plan));
        inside.saturating_mul(1 + u64::from(copies.unwrap_or(0))).saturating_add(1)
    };
    region.iter().map(size).fold(0, u64::saturating_add)
}

#[derive(Clone, Copy, PartialEq)]
enum Fact {
    Any,
    Bits(u128),
    Unknown,
}

#[derive(Default)]
struct Found {
    iterations: Plan,
    /// The pointers that got a constant index.
    arrays: Vec<Value>,
    steps: u64,
    /// About how many operations do not fold.
    left: u64,
}

struct Run<'a> {
    function: &'a Function,
    facts: BTreeMap<Value, Fact>,
    /// What the jumps to each open label have in common.
    jumps: BTreeMap<Label, Vec<Fact>>,
    found: Found,
}

impl Run<'_> {
    fn fact(&self, value: Value) -> Fact {
        match self.function.values[value.index()].kind {
            ValueKind::Const(bits) => Fact::Bits(bits),
            ValueKind::Any => Fact::Any,
            ValueKind::Computed => self.facts.get(&value).copied().unwrap_or(Fact::Unknown),
        }
    }

    fn is_spent(&self) -> bool {
        self.found.steps > MAX_COPIED || self.found.left > MAX_LEFT
    }

    /// Runs a loop iteration by iteration. Gives whether it ended with a flag still known.
    fn exactly(&mut self, inst: &Inst) -> bool {
        let Op::Loop { label, params, body, unroll: Unroll::Auto | Unroll::Fully, .. } = &inst.op else {
            return false;
        };
        let mut state: Vec<Fact> = inst.args.iter().map(|&arg| self.fact(arg)).collect();
        let is_flag = |&at: &usize| matches!(self.function.ty(params[at]), Type::Bool | Type::U8);
        let mut flags: Vec<usize> = (0..params.len()).filter(is_flag).collect();
        for count in 1..=MAX_ITERATIONS {
            flags.retain(|&at| state[at] != Fact::Unknown);
            if flags.is_empty() || self.is_spent() {
                break;
            }
            self.facts.extend(params.iter().copied().zip(state.iter().copied()));
            self.region(body);
            match self.jumps.remove(label) {
                Some(next) if next == state => break,
                Some(next) => state = next,
                None => {
                    let most = self.found.iterations.entry(*label).or_default();
                    *most = count.max(*most);
                    return !self.is_spent();
                }
            }
        }
        false
    }

    fn region(&mut self, region: &[Inst]) {
        for inst in region {
            self.found.steps += 1;
            match &inst.op {
                _ if self.is_spent() => return,
                Op::If(body) => match self.fact(inst.args[0]) {
                    Fact::Bits(0) | Fact::Any => {}
                    Fact::Bits(_) => return self.region(body),
                    Fact::Unknown => {
                        self.found.left += BRANCH;
                        self.region(body);
                    }
                },
                Op::Check(_) if self.fact(inst.args[0]) == Fact::Unknown => self.found.left += BRANCH,
                Op::Block(label, body) => {
                    self.region(body);
                    let Some(results) = self.jumps.remove(label) else { return };
                    self.facts.extend(inst.results.iter().copied().zip(results));
                }
                Op::Loop { label, params, body, .. } => {
                    if !self.exactly(inst) {
                        params.iter().for_each(|param| _ = self.facts.remove(param));
                        self.region(body);
                        self.jumps.remove(label);
                    }
                }
                Op::Break(label) | Op::Continue(label) => self.jump(*label, &inst.args),
                Op::Element { .. } if self.fact(inst.args[1]) != Fact::Unknown => {
                    self.found.arrays.push(inst.args[0])
                }
                Op::Check(_) | Op::Field(_) => {}
                _ => {
                    let fact = self.compute(inst).unwrap_or(Fact::Unknown);
                    self.found.left += u64::from(fact == Fact::Unknown);
                    self.facts.extend(inst.results.iter().map(|&result| (result, fact)));
                }
            }
        }
    }

    fn jump(&mut self, label: Label, args: &[Value]) {
        let mut facts: Vec<Fact> = args.iter().map(|&arg| self.fact(arg)).collect();
        for (fact, &other) in facts.iter_mut().zip(self.jumps.get(&label).into_iter().flatten()) {
            if *fact == Fact::Any {
                *fact = other;
            } else if other != Fact::Any && other != *fact {
                *fact = Fact::Unknown;
            }
        }
        self.jumps.insert(label, facts);
    }

    fn compute(&self, inst: &Inst) -> Option<Fact> {
        let Op::Intrinsic(intrinsic) = inst.op else { return None };
        let bits = |arg: &Value| match self.fact(*arg) {
            Fact::Bits(bits) => Some((self.function.ty(*arg), bits)),
            Fact::Any | Fact::Unknown => None,
        };
        if intrinsic == Intrinsic::Select {
            return Some(self.fact(inst.args[if bits(&inst.args[0])?.1 != 0 { 1 } else { 2 }]));
        }
        let args = inst.args.iter().map(bits).collect::<Option<Vec<_>>>()?;
        meaning::eval(intrinsic, &args, self.function.ty(*inst.results.first()?)).map(Fact::Bits)
    }
}

/// Puts copies of each planned loop's body before it.
pub fn peel(function: &mut Function, plan: &Plan) {
    let mut body = std::mem::take(&mut function.body);
    within(function, &mut body, plan);
    function.body = body;
}

fn within(function: &mut Function, region: &mut Region, plan: &Plan) {
    for inner in region.iter_mut().filter_map(|inst| inst.op.region_mut()) {
        within(function, inner, plan);
    }
    let Some(mut last) = region.pop() else { return };
    if let Op::Loop { label, params, body, .. } = &last.op {
        let mut renaming = Renaming::default();
        for _ in 0..plan.get(label).copied().unwrap_or(0) {
            params.iter().zip(&last.args).for_each(|(&param, &value)| renaming.set(param, value));
            let mut copy = duplicate_with(function, body, &mut renaming, &mut |_, _| {});
            let next = function.new_label();
            walk_mut(&mut copy, &mut |inst| {
                if matches!(inst.op, Op::Continue(to) if to == *label) {
                    inst.op = Op::Break(next);
                }
            });
            last.args = params.iter().map(|&param| fresh(function, param)).collect();
            let results = last.args.clone();
            region.push(Inst { op: Op::Block(next, copy), args: Vec::new(), results, loc: last.loc });
        }
    }
    region.push(last);
}

/// Whether the simplifier has found each planned loop dead.
pub fn is_done(function: &Function, plan: &Plan) -> bool {
    let mut is_left = false;
    walk(&function.body, &mut |inst| {
        is_left |= matches!(inst.op, Op::Loop { label, .. } if plan.contains_key(&label));
    });
    !is_left
}
