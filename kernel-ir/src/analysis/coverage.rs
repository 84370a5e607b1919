//! Finds the shared memory that a wide enough block writes in full before it reads any.
//!
//! ```text
//! tile = shared::<[f32; 270]>()
//! tile[t + 7] = ..                                 // elements 7 to 7 + threads
//! if t < 7 { tile[t] = ..; tile[t + 263] = .. }    // 0 to 7, and 263 to 270
//! ```
//!
//! So 256 threads along x cover that tile. Only the stores count that a thread is sure to make, unless it panics, before
//! its first loop, meeting or read of shared memory. A read that does not wait for them races with them.

use super::roots::{Root, Roots};
use crate::intrinsic::Intrinsic::{Add, Cast, DynamicShared, InlinePtx, Le, Lt, ThreadIdxX};
use crate::ir::{Function, Inst, Label, Op, SlotId, SlotSpace, Value, walk};
use std::collections::BTreeMap;

/// No block has more along x, and no constant that matters is larger.
const MAX_THREADS: u64 = 1024;
const MAX_CONSTANT: u128 = 1 << 20;

/// `offset + stride * thread_idx().x`, as a number or as a place in an allocation.
#[derive(Clone, Copy)]
struct Line {
    root: Option<Root>,
    offset: u64,
    stride: u64,
}

/// Each of the first `threads` along x writes all the bytes up to the next one's.
struct Run {
    start: Line,
    threads: u64,
}

pub struct Coverage<'a> {
    function: &'a Function,
    roots: Roots,
    lines: BTreeMap<Value, Line>,
    /// The conditions that tell the first so many threads from the rest, and what they are for those.
    splits: BTreeMap<Value, (u64, bool)>,
    runs: Vec<Run>,
    has_ended: bool,
}

impl<'a> Coverage<'a> {
    pub fn new(function: &'a Function) -> Self {
        let (lines, splits) = (BTreeMap::new(), BTreeMap::new());
        let mut coverage = Coverage {
            function,
            roots: Roots::new(function),
            lines,
            splits,
            runs: Vec::new(),
            has_ended: false,
        };
        coverage.region(&function.body, MAX_THREADS);
        coverage.runs.sort_by_key(|run| run.start.offset);
        coverage
    }

    /// The fewest threads along x that cover the slot.
    pub fn threads_for(&self, slot: SlotId) -> Option<u64> {
        let runs = || self.runs.iter().filter(|run| run.start.root == Some(Root::Slot(slot)));
        let size = self.function.slots[slot.index()].size;
        let covers = |threads: &u64| {
            let extend = |end: u64, run: &Run| match run.start.offset <= end {
                true => end.max(run.start.offset + run.start.stride * run.threads.min(*threads)),
                false => end,
            };
            runs().fold(0, extend) >= size
        };
        let counts: Vec<u64> = (1..=MAX_THREADS).collect();
        counts.get(counts.partition_point(|threads| !covers(threads))).copied()
    }

    /// How many bytes at the start of dynamic shared memory are covered for each thread along x.
    pub fn dynamic_stride(&self) -> u64 {
        let is_first = |run: &&Run| {
            run.start.root == Some(Root::DynamicShared) && run.start.offset == 0 && run.threads == MAX_THREADS
        };
        self.runs.iter().filter(is_first).map(|run| run.start.stride).max().unwrap_or(0)
    }

    /// The first `threads` are sure to get here.
    fn region(&mut self, region: &[Inst], mut threads: u64) {
        for inst in region {
            match &inst.op {
                _ if self.has_ended => return,
                Op::Block(_, body) => {
                    self.region(body, threads);
                    self.has_ended |= may_leave(inst);
                }
                Op::If(taken) if matches!(taken[taken.len() - 1].op, Op::Fault(_) | Op::Unreachable) => {}
                Op::If(taken) => {
                    let (first, take_it) = self.splits.get(&inst.args[0]).copied().unwrap_or((0, false));
                    self.region(taken, if take_it { threads.min(first) } else { 0 });
                    threads = if take_it { 0 } else { threads.min(first) };
                }
                Op::Store { .. } => {
                    let size = u64::from(self.function.ty(inst.args[1]).size());
                    let start = self.lines.get(&inst.args[0]).filter(|line| line.stride == size);
                    self.runs.extend(start.map(|&start| Run { start, threads }));
                }
                Op::Loop { .. } | Op::Foreign(_) => self.has_ended = true,
                Op::Intrinsic(op) if op.is_meeting() => self.has_ended = true,
                Op::Load { .. } | Op::Copy { .. } | Op::Intrinsic(_) if self.may_read(inst) => {
                    self.has_ended = true
                }
                _ => self.note(inst),
            }
        }
    }

    fn may_read(&self, inst: &Inst) -> bool {
        inst.args.iter().flat_map(|&arg| self.roots.of(arg)).any(|root| match root {
            Root::Slot(slot) => self.function.slots[slot.index()].space == SlotSpace::Shared,
            root => matches!(root, Root::DynamicShared | Root::Unknown),
        }) || inst.op == Op::Intrinsic(InlinePtx)
    }

    fn line(&self, value: Value) -> Option<Line> {
        let constant = self.function.constant(value).filter(|&bits| bits < MAX_CONSTANT);
        let is_wide = self.function.ty(value).size() >= 4 && !self.function.ty(value).is_float();
        let line = constant.map(|bits| Line { root: None, offset: bits as u64, stride: 0 });
        line.or_else(|| self.lines.get(&value).copied()).filter(|_| is_wide)
    }

    fn note(&mut self, inst: &Inst) {
        let start = |root| Some(Line { root: Some(root), offset: 0, stride: 0 });
        let [a, b] = [0, 1].map(|at| inst.args.get(at).and_then(|&arg| self.line(arg)));
        let is_thread = |line: Line| line.root.is_none() && (line.offset, line.stride) == (0, 1);
        let plus = |a: Line, b: Line, times: u64| {
            let sum = |a: u64, b: u64| {
                b.checked_mul(times)?.checked_add(a).filter(|&sum| u128::from(sum) < MAX_CONSTANT)
            };
            Some(Line { root: a.root, offset: sum(a.offset, b.offset)?, stride: sum(a.stride, b.stride)? })
        };
        let line = match (&inst.op, a, b) {
            (&Op::Slot(slot), ..) => start(Root::Slot(slot)),
            (Op::Intrinsic(DynamicShared), ..) => start(Root::DynamicShared),
            (Op::Intrinsic(ThreadIdxX), ..) => Some(Line { root: None, offset: 0, stride: 1 }),
            (Op::Intrinsic(Cast), Some(a), _) if a.root.is_none() => Some(a),
            (Op::Intrinsic(Add), Some(a), Some(b)) => plus(a, b, 1),
            (&Op::Field(offset), Some(a), _) => plus(a, Line { root: None, offset, stride: 0 }, 1),
            (&Op::Element { stride }, Some(a), Some(b)) => plus(a, b, stride),
            (Op::Intrinsic(op @ (Lt | Le)), Some(a), Some(b)) => {
                if is_thread(a) && b.stride == 0 {
                    self.splits.insert(inst.results[0], (b.offset + u64::from(*op == Le), true));
                } else if is_thread(b) && a.stride == 0 {
                    self.splits.insert(inst.results[0], (a.offset + u64::from(*op == Lt), false));
                }
                None
            }
            _ => None,
        };
        self.lines.extend(line.map(|line| (inst.results[0], line)));
    }
}

/// Whether a thread may get out of the block other than at its end or by a panic.
fn may_leave(block: &Inst) -> bool {
    let (mut labels, mut leaves): (Vec<Label>, bool) = (Vec::new(), false);
    walk(std::slice::from_ref(block), &mut |inst| match inst.op {
        Op::Block(label, _) => labels.push(label),
        Op::Break(label) => leaves |= !labels.contains(&label),
        Op::Return => leaves = true,
        _ => {}
    });
    leaves
}
