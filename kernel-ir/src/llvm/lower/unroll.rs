//! Tells LLVM which loops to unroll: those that the source names, and short ones over local arrays, consts and tiles.
//!
//! An array stays in registers only if each of its indices becomes a constant, and only then do a const
//! table's entries become operands. LLVM does not count the first gain, and underrates the second.
//! Nor does it count that of loading from shared memory at constant offsets, well ahead of each use.
//!
//! What the source asks for is cut to a budget, from the inside out. LLVM's time is quadratic in the number of branches
//! in a row, and the counts of nested loops multiply: three of `#[unroll(32)]` around a check become 1, 4 and 32.

use super::Writer;
use crate::analysis::counted::counted;
use crate::intrinsic::{Effect, Intrinsic};
use crate::ir::{Function, Inst, Label, Op, SlotSpace, Table, Unroll, Value, has};
use crate::llvm::late;
use std::collections::BTreeMap;

/// A thread has fewer registers than a larger array needs.
pub(super) const MAX_ARRAY_BYTES: u64 = 1024;
/// The most operations that a loop may grow to unasked.
const MAX_SIZE: u64 = 6000;
/// The most operations, and the most branches among them, that it may grow to when asked.
const MAX_ASKED_SIZE: u64 = 16_000;
const MAX_ASKED_BRANCHES: u64 = 256;
/// The most turns of a loop that only computes on a tile of shared memory.
const MAX_TILE_TURNS: u64 = 32;

impl Writer<'_> {
    /// What follows the branch that closes the IR's loop `inst`.
    pub(super) fn loop_hint(
        &mut self,
        inst: &Inst,
        label: Label,
        unroll: Unroll,
        holds_late: bool,
    ) -> String {
        match self.unrolling.get(&label).copied().unwrap_or(unroll) {
            Unroll::Auto if holds_late => self.with_properties(late::AROUND),
            Unroll::Auto => late_factor(self.function, inst).map_or_else(String::new, |factor| {
                self.late_loops += 1;
                self.with_properties(&late::hint(factor))
            }),
            unroll => self.unroll_hint(unroll),
        }
    }

    /// What follows the branch that closes a loop.
    pub(super) fn unroll_hint(&mut self, unroll: Unroll) -> String {
        let hint = match unroll {
            Unroll::Auto => return String::new(),
            // Unlike `full`, this has a limit on the code's size.
            Unroll::Fully => r#"!"llvm.loop.unroll.enable""#.to_owned(),
            Unroll::By(1) => r#"!"llvm.loop.unroll.disable""#.to_owned(),
            Unroll::By(count) => format!(r#"!"llvm.loop.unroll.count", i32 {count}"#),
        };
        self.with_properties(&format!("!{{{hint}}}"))
    }

    fn with_properties(&mut self, properties: &str) -> String {
        let id = self.fresh();
        self.common.metadata += &format!("!{id} = distinct !{{!{id}, {properties}}}\n");
        format!(", !llvm.loop !{id}")
    }
}

/// For a loop that is so small that it gains from having the loads of several iterations in flight, how many.
fn late_factor(function: &Function, inst: &Inst) -> Option<u32> {
    let fits = |size| counted(function, inst, size).is_some_and(|it| it.checks == 0 && it.loads > 0);
    late::FACTORS.into_iter().find(|&(_, size)| fits(size)).map(|(factor, _)| factor)
}

/// What unrolling would make of a value.
#[derive(Clone, Copy, Default)]
struct Known {
    /// It becomes a constant, or a constant place in a small local array or table.
    is_fixed: bool,
    /// A bit for the depth of each loop that has to be unrolled for that.
    loops: u64,
    /// About the largest that it gets, or the size of the array.
    most: u64,
    /// It points into shared memory.
    is_shared: bool,
}

struct Survey<'a> {
    function: &'a Function,
    tables: &'a [Table],
    tiles: bool,
    known: Vec<Known>,
    /// The loop parameters that some turn gives a value that is not fixed.
    varies: Vec<bool>,
    params: Vec<&'a [Value]>,
    /// For each block, its results and how many loops are around it.
    blocks: Vec<(&'a [Value], usize)>,
    /// For each enclosing loop, its label and about how many turns it takes.
    open: Vec<(Label, Option<u64>)>,
    /// A bit for the depth of each enclosing loop whose counter indexes an array.
    wanted: u64,
    /// The same for shared arrays that it loads from.
    over_tiles: u64,
    /// How many operations so far do more than compute and load.
    effects: u64,
    /// How many branches so far remain once loops are unrolled.
    branches: u64,
    found: BTreeMap<Label, Unroll>,
}

/// The loops to unroll otherwise than the IR says: those with few turns whose counters index a small local array or
/// table, and those that would grow too large. A wrong guess only costs speed.
///
/// Only a fast module has registers to spare for `tiles`.
pub(super) fn plan(function: &Function, tables: &[Table], tiles: bool) -> BTreeMap<Label, Unroll> {
    let has_arrays = function.slots.iter().any(|slot| tiles || slot.space == SlotSpace::Local);
    let asks = |op: &Op| matches!(op, Op::Loop { unroll: Unroll::Fully | Unroll::By(2..), .. });
    if tables.is_empty() && !has_arrays && !has(function, asks) {
        return BTreeMap::new();
    }
    let mut survey = Survey {
        function,
        tables,
        tiles,
        known: vec![Known::default(); function.values.len()],
        varies: vec![false; function.values.len()],
        params: vec![&[]; function.labels as usize],
        blocks: vec![(&[], 0); function.labels as usize],
        open: Vec::new(),
        wanted: 0,
        over_tiles: 0,
        effects: 0,
        branches: 0,
        found: BTreeMap::new(),
    };
    // The first walk only tells the counters from the other parameters.
    survey.region(&function.body);
    survey.found.clear();
    survey.region(&function.body);
    survey.found
}

impl<'a> Survey<'a> {
    fn of(&self, value: Value) -> Known {
        match self.function.constant(value) {
            Some(bits) => {
                let most = self.function.ty(value).sign_extend(bits).unsigned_abs();
                Known { is_fixed: true, most: most.min(MAX_SIZE.into()) as u64, ..Known::default() }
            }
            None => self.known[value.index()],
        }
    }

    fn all(&self, values: &[Value]) -> Known {
        values.iter().map(|&value| self.of(value)).fold(
            Known { is_fixed: true, ..Known::default() },
            |a, b| Known {
                is_fixed: a.is_fixed && b.is_fixed,
                loops: a.loops | b.loops,
                most: a.most.max(b.most),
                is_shared: a.is_shared || b.is_shared,
            },
        )
    }

    /// Gives the region's size once the loops in it are unrolled.
    fn region(&mut self, region: &'a [Inst]) -> u64 {
        let mut size = 0;
        for inst in region {
            size += match &inst.op {
                Op::Loop { .. } => self.repeat(inst),
                Op::Block(label, body) => {
                    self.blocks[label.index()] = (&inst.results, self.open.len());
                    for result in &inst.results {
                        self.known[result.index()] = Known { is_fixed: true, ..Known::default() };
                    }
                    self.region(body)
                }
                Op::If(body) => {
                    let condition = self.of(inst.args[0]);
                    self.exit(condition);
                    self.branches += u64::from(!condition.is_fixed);
                    self.region(body)
                }
                _ => self.operation(inst),
            };
        }
        size
    }

    /// Gives 0 for what unrolling folds away.
    fn operation(&mut self, inst: &Inst) -> u64 {
        let mut known = self.all(&inst.args);
        match inst.op {
            Op::Slot(slot) => {
                let slot = self.function.slots[slot.index()];
                known.is_fixed = slot.space == SlotSpace::Local && slot.size <= MAX_ARRAY_BYTES;
                known.is_shared = self.tiles && slot.space == SlotSpace::Shared;
            }
            Op::Table(table) => {
                known.is_fixed = self.tables[table.index()].bytes.len() as u64 <= MAX_ARRAY_BYTES
            }
            Op::Element { .. } if known.is_fixed => self.wanted |= known.loops,
            Op::Element { .. } if known.is_shared => {}
            Op::Field(_) => {}
            Op::Intrinsic(op) if matches!(op.info().effect, Effect::Pure | Effect::Partial) => {
                if op == Intrinsic::Cast {
                    self.known[inst.results[0].index()] = known;
                    return 0;
                }
                if op == Intrinsic::Mul {
                    known.most = (self.of(inst.args[0]).most * self.of(inst.args[1]).most).min(MAX_SIZE);
                }
            }
            Op::Load { .. } | Op::Store { .. } | Op::Check(_) => {
                let place = self.of(inst.args[0]);
                match inst.op {
                    Op::Load { .. } if place.is_shared => self.over_tiles |= place.loops,
                    Op::Store { .. } if !place.is_fixed => self.effects += 1,
                    Op::Check(_) if !place.is_fixed => self.branches += 1,
                    _ => {}
                }
                return (!place.is_fixed).into();
            }
            Op::Continue(label) => {
                for (param, &next) in self.params[label.index()].iter().zip(&inst.args) {
                    self.varies[param.index()] |= !self.of(next).is_fixed;
                }
                return 0;
            }
            Op::Break(label) => {
                let (results, depth) = self.blocks[label.index()];
                for (&result, &given) in results.iter().zip(&inst.args) {
                    let mut known = self.all(&[result, given]);
                    // Which turn leaves an inner loop is not known.
                    known.is_fixed &= known.loops.checked_shr(depth as u32).unwrap_or(0) == 0;
                    self.known[result.index()] = known;
                }
                return 0;
            }
            Op::Element { .. } => return 1,
            _ => {
                self.effects += 1;
                return 1;
            }
        }
        self.known[inst.results[0].index()] = known;
        (!known.is_fixed).into()
    }

    /// Takes the first test of a loop's counters against constants for the one that ends it.
    fn exit(&mut self, condition: Known) {
        let depth = self.open.len().wrapping_sub(1);
        if let Some((label, turns @ None)) = self.open.last_mut()
            && condition.is_fixed
            && depth < 64
            && condition.loops >> depth & 1 == 1
        {
            *turns = Some(condition.most.max(1));
            for counter in self.params[label.index()] {
                self.known[counter.index()].most = condition.most;
            }
        }
    }

    fn repeat(&mut self, inst: &'a Inst) -> u64 {
        let Op::Loop { label, params, body, unroll, .. } = &inst.op else { return 0 };
        let bit = 1u64.checked_shl(self.open.len() as u32).unwrap_or(0);
        for (param, &first) in params.iter().zip(&inst.args) {
            let first = self.of(first);
            let is_fixed = first.is_fixed && !self.varies[param.index()];
            self.known[param.index()] = Known { is_fixed, loops: first.loops | bit, ..first };
        }
        self.params[label.index()] = params;
        self.open.push((*label, None));
        let (effects, before, size) = (self.effects, self.branches, self.region(body).max(1));
        let turns = self.open.pop().and_then(|open| open.1);
        let is_short = turns.is_some_and(|turns| turns <= MAX_TILE_TURNS);
        let is_wanted =
            self.wanted & bit != 0 || (self.over_tiles & bit != 0 && is_short && self.effects == effects);
        self.wanted &= !bit;
        self.over_tiles &= !bit;
        let branches = self.branches - before;
        // An array in registers is worth the time.
        let by_branches = MAX_ASKED_BRANCHES.checked_div(branches).filter(|_| !is_wanted);
        // LLVM has a limit of its own on the size of a loop that it spells out.
        let by_size = (*unroll != Unroll::Fully).then_some(MAX_ASKED_SIZE / size);
        let most = by_branches.into_iter().chain(by_size).min().unwrap_or(u64::MAX).max(1);
        let asked = match (turns, *unroll) {
            (Some(turns), Unroll::Auto)
                if is_wanted && turns <= MAX_ARRAY_BYTES && turns * size <= MAX_SIZE =>
            {
                self.found.insert(*label, Unroll::Fully);
                turns
            }
            (Some(turns), Unroll::Fully) => turns,
            (turns, Unroll::By(count)) => turns.unwrap_or(u64::MAX).min(count.into()),
            _ => 1,
        };
        let copies = if asked <= most { asked } else { 1 << most.ilog2() };
        if copies < asked {
            self.found.insert(*label, Unroll::By(copies as _));
        }
        self.branches = before + (copies * branches).min(MAX_ASKED_BRANCHES);
        (copies * size).min(MAX_ASKED_SIZE)
    }
}
