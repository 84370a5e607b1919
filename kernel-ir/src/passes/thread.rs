//! Jump threading: where a block's result is only made to be tested, each break goes straight to its side.
//!
//! This is what dissolves `Option`, `&&` and `||`. No code with an effect is copied, and the threads that take one
//! side still meet before they run it:
//!
//! ```text
//! tag = block a { .. break a(true) .. break a(false) }      block a { block b { .. break b .. break a }; X }
//! if tag { X }                                          =>  Y
//! Y
//! ```

use super::edit::{Renaming, each, effect, fresh, is_speculable, walk_mut};
use crate::intrinsic::{Intrinsic, meaning};
use crate::ir::{Function, Inst, Label, Op, Region, Type, Value, ValueKind, walk};
use std::collections::VecDeque;

/// How many operations and block headers may stand between a block and the test.
const WINDOW: usize = 10;
/// Threading nests blocks and walks them again, so it stops at this height.
const MAX_HEIGHT: u32 = 48;

/// Gives whether anything changed.
pub fn thread(function: &mut Function) -> bool {
    let mut body = std::mem::take(&mut function.body);
    let heights = vec![0; function.labels as usize];
    let mut threader = Threader { function, heights, renaming: Renaming::default(), changed: false };
    threader.region(&mut body);
    threader.function.body = body;
    threader.changed
}

struct Threader<'a> {
    function: &'a mut Function,
    /// How deeply each block's body nests, or 0 if it is yet to be threaded.
    heights: Vec<u32>,
    renaming: Renaming,
    changed: bool,
}

impl Threader<'_> {
    /// Gives the region's height.
    fn region(&mut self, region: &mut Region) -> u32 {
        let (mut height, mut merges) = (0, false);
        each!(inst in &*region => merges |= matches!(inst.op, Op::Block(..)) && !inst.results.is_empty());
        if !merges {
            each!(inst in &mut *region => height = self.inside(inst, height));
            return height + 1;
        }
        let mut rest = VecDeque::from(std::mem::take(region));
        while let Some(mut inst) = rest.pop_front() {
            height = self.inside(&mut inst, height);
            self.decide_selects(&mut inst, &mut rest);
            if let Op::Block(label, _) = inst.op
                && self.heights[label.index()] < MAX_HEIGHT
                && self.pays(&inst, label, &rest)
                && let Some(next) = rest.pop_front()
            {
                self.changed = true;
                rest.push_front(match next.op {
                    Op::Block(..) => self.sink(inst, next),
                    Op::If(_) | Op::Check(_) => self.split(inst, label, next),
                    _ if next.args.iter().any(|arg| inst.results.contains(arg)) => {
                        self.absorb(inst, label, next)
                    }
                    _ => {
                        region.push(next);
                        inst
                    }
                });
            } else {
                region.push(inst);
            }
        }
        height + 1
    }

    /// Threads the region of `inst`, and gives the greater of its height and `height`.
    fn inside(&mut self, inst: &mut Inst, height: u32) -> u32 {
        match &mut inst.op {
            Op::Block(label, body) => {
                if self.heights[label.index()] == 0 {
                    self.heights[label.index()] = self.region(body);
                }
                height.max(self.heights[label.index()])
            }
            Op::If(body) | Op::Loop { body, .. } => height.max(self.region(body)),
            _ => height,
        }
    }

    /// Where each break decides a `select` that follows the block, the breaks pass the chosen value instead.
    fn decide_selects(&mut self, block: &mut Inst, rest: &mut VecDeque<Inst>) {
        let Op::Block(label, _) = block.op else { return };
        let (mut at, mut skipped) = (0, Vec::new());
        while let Some(next) = rest.get(at).filter(|next| at < WINDOW && is_speculable(&next.op)) {
            let flag = matches!(next.op, Op::Intrinsic(Intrinsic::Select))
                .then(|| block.results.iter().position(|&result| result == next.args[0]))
                .flatten()
                .filter(|_| next.args.iter().all(|arg| !skipped.contains(arg)));
            let Some(flag) = flag.filter(|&flag| self.is_decided(block, label, flag)) else {
                skipped.extend(&next.results);
                at += 1;
                continue;
            };
            let (results, select) = (block.results.clone(), rest.remove(at).expect("it was just seen"));
            at_breaks(block, label, &mut |mut jump, out| {
                let chosen =
                    select.args[if self.function.constant(jump.args[flag]) == Some(1) { 1 } else { 2 }];
                let own = results.iter().position(|&result| result == chosen);
                jump.args.push(own.map_or(chosen, |own| jump.args[own]));
                out.push(jump);
            });
            block.results.extend(select.results);
            self.changed = true;
        }
    }

    /// Whether each break gives the block's result `index` a constant.
    fn is_decided(&self, block: &Inst, label: Label, index: usize) -> bool {
        let mut decided = true;
        walk(std::slice::from_ref(block), &mut |inst| {
            if matches!(inst.op, Op::Break(to) if to.0 == label.0) {
                decided &= self.function.constant(inst.args[index]).is_some();
            }
        });
        decided
    }

    /// Whether a test of the block's results comes next, which all its breaks but one decide.
    fn pays(&self, block: &Inst, label: Label, rest: &VecDeque<Inst>) -> bool {
        let Some((window, condition)) = next_test(&block.results, rest) else { return false };
        let (mut decided, mut open) = (0, 0);
        walk(std::slice::from_ref(block), &mut |inst| {
            if !matches!(inst.op, Op::Break(to) if to.0 == label.0) {
                return;
            }
            let given = block.results.iter().zip(&inst.args);
            let mut known: Vec<_> =
                given.filter_map(|(&result, &arg)| Some((result, self.function.constant(arg)?))).collect();
            for step in &window {
                let bits = |arg| known.iter().find(|known| known.0 == arg).map(|known| known.1);
                known.extend(self.evaluate(step, &bits).map(|bits| (step.results[0], bits)));
            }
            *if known.iter().any(|known| known.0 == condition) { &mut decided } else { &mut open } += 1;
        });
        decided > 0 && open <= 1
    }

    fn evaluate(&self, inst: &Inst, known: &dyn Fn(Value) -> Option<u128>) -> Option<u128> {
        let Op::Intrinsic(intrinsic) = inst.op else { return None };
        let function = &*self.function;
        let args = inst
            .args
            .iter()
            .map(|&arg| Some((function.ty(arg), function.constant(arg).or_else(|| known(arg))?)));
        meaning::eval(intrinsic, &args.collect::<Option<Vec<_>>>()?, function.ty(inst.results[0]))
    }

    /// Computes `next` before each break, as one more result.
    fn absorb(&mut self, mut block: Inst, label: Label, next: Inst) -> Inst {
        let (results, result) = (block.results.clone(), next.results[0]);
        at_breaks(&mut block, label, &mut |mut jump, out| {
            let mut copy = next.clone();
            self.renaming.substitute(std::slice::from_mut(&mut copy), &results, &jump.args);
            let bits = self.evaluate(&copy, &|_| None);
            let value = self
                .function
                .new_value(self.function.ty(result), bits.map_or(ValueKind::Computed, ValueKind::Const));
            if bits.is_none() {
                out.push(Inst { results: vec![value], ..copy });
            }
            jump.args.push(value);
            out.push(jump);
        });
        block.results.push(result);
        block
    }

    /// Moves `block` to the start of `outer`, which passes its results on.
    fn sink(&mut self, mut block: Inst, mut outer: Inst) -> Inst {
        let inner: Vec<Value> = block.results.iter().map(|&result| fresh(self.function, result)).collect();
        let results = std::mem::replace(&mut block.results, inner.clone());
        if let Op::Block(label, body) = &mut outer.op {
            self.renaming.substitute(body, &results, &inner);
            walk_mut(body, &mut |inst| {
                if matches!(inst.op, Op::Break(to) if to.0 == label.0) {
                    inst.args.extend(&inner);
                }
            });
            body.insert(0, block);
            self.heights[label.index()] = 0;
        }
        outer.results.extend(results);
        outer
    }

    /// Sends the breaks that pass `test` to a new block, which the test's region follows.
    fn split(&mut self, mut block: Inst, label: Label, mut test: Inst) -> Inst {
        let at =
            block.results.iter().position(|&result| result == test.args[0]).expect("the test is of a result");
        let (mut taken, taken_if) = match test.op {
            Op::If(taken) => (taken, true),
            Op::Check(message) => (vec![effect(Op::Fault(message), test.args.split_off(1), test.loc)], false),
            _ => unreachable!("a test is a branch or a check"),
        };
        let inner = self.function.new_label();
        let height = std::mem::take(&mut self.heights[label.index()]);
        self.heights.push(height);
        let side = |holds: bool, jump: &Inst, function: &mut Function| {
            let mut args = jump.args.clone();
            args[at] = function.new_value(Type::Bool, ValueKind::Const(holds.into()));
            effect(Op::Break(if holds == taken_if { inner } else { label }), args, jump.loc)
        };
        at_breaks(&mut block, label, &mut |jump, out| {
            let decided = self.function.constant(jump.args[at]);
            if decided.is_none() {
                out.push(effect(
                    Op::If(vec![side(true, &jump, self.function)]),
                    vec![jump.args[at]],
                    test.loc,
                ));
            }
            out.push(side(decided == Some(1), &jump, self.function));
        });
        let results: Vec<Value> = block.results.iter().map(|&result| fresh(self.function, result)).collect();
        self.renaming.substitute(&mut taken, &block.results, &results);
        let body = block.op.region_mut().map(std::mem::take).unwrap_or_default();
        taken.insert(0, Inst { op: Op::Block(inner, body), args: Vec::new(), results, loc: block.loc });
        Inst { op: Op::Block(label, taken), ..block }
    }
}

/// The condition of the first test in `rest` if it depends on `results`, and the operations that lead to it.
fn next_test<'a>(results: &[Value], rest: &'a VecDeque<Inst>) -> Option<(Vec<&'a Inst>, Value)> {
    if results.is_empty() {
        return None;
    }
    let (front, back) = rest.as_slices();
    let (mut insts, mut window) = (front.iter().chain(back), Vec::<&Inst>::new());
    for _ in 0..WINDOW {
        let inst = insts.next()?;
        let depends =
            |arg: &Value| results.contains(arg) || window.iter().any(|step| step.results[0] == *arg);
        match &inst.op {
            Op::If(_) | Op::Check(_) => return depends(&inst.args[0]).then_some((window, inst.args[0])),
            Op::Block(_, body) => insts = body.iter().chain(&[]),
            op if !is_speculable(op) => return None,
            _ if inst.args.iter().any(depends) => window.push(inst),
            _ => {}
        }
    }
    None
}

/// Takes each break to `label` out of its region, for `rewrite` to end that region again.
fn at_breaks(inst: &mut Inst, label: Label, rewrite: &mut dyn FnMut(Inst, &mut Region)) {
    let Some(region) = inst.op.region_mut() else { return };
    each!(inner in &mut *region => at_breaks(inner, label, rewrite));
    if let Some(jump) = region.pop_if(|last| matches!(last.op, Op::Break(to) if to.0 == label.0)) {
        rewrite(jump, region);
    }
}
