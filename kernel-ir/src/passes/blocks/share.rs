//! Value numbering of pure blocks: one that repeats an earlier one takes that one's results.
//!
//! ```text
//! x = load(p);  a = block { .. x .. }          x = load(p);  a = block { .. x .. }
//! y = load(p);  b = block { .. y .. }    =>    y = load(p)
//! add(a, b)                                    add(a, a)
//! ```
//!
//! An operation's *key* spells it out, with its own values and labels by position, and each operand as the first value
//! that is known to equal it. Single operations get keys too, so that `y` counts as `x`, but they stay.

use super::Purity;
use crate::intrinsic::Intrinsic;
use crate::ir::{Function, Inst, Op, Region, Type, Value, ValueData, ValueKind, walk};
use crate::passes::edit::Renaming;
use std::collections::HashMap;
use std::mem::{Discriminant, discriminant};

#[derive(Clone, PartialEq, Eq, Hash)]
enum Word {
    /// With its offset, stride or id, or the length of its region.
    Op(Discriminant<Op>, u64),
    Intrinsic(Intrinsic),
    Defines(Type),
    Inner(usize),
    Outer(Value),
    Constant(ValueData),
}

pub(super) fn share(function: &mut Function, purity: &Purity) {
    let mut body = std::mem::take(&mut function.body);
    let (equal, replaced) = Default::default();
    Numbering { function, purity, known: HashMap::new(), equal, replaced }.region(&mut body);
    function.body = body;
}

struct Numbering<'a> {
    function: &'a Function,
    purity: &'a Purity,
    /// The results of each pure operation in the enclosing regions.
    known: HashMap<Vec<Word>, Vec<Value>>,
    equal: Renaming,
    /// The results of the blocks that are gone.
    replaced: Renaming,
}

impl Numbering<'_> {
    fn region(&mut self, region: &mut Region) {
        let mut added = Vec::new();
        region.retain_mut(|inst| {
            self.replaced.rename(&mut inst.args);
            let key = self.purity.size(inst).map(|_| self.key(inst));
            if let Some(earlier) = key.as_ref().and_then(|key| self.known.get(key)) {
                let is_block = matches!(inst.op, Op::Block(..));
                for (&result, &first) in inst.results.iter().zip(earlier) {
                    self.equal.set(result, first);
                    if is_block {
                        self.replaced.set(result, first);
                    }
                }
                return !is_block;
            }
            if let Some(inner) = inst.op.region_mut() {
                self.region(inner);
            }
            if let Some(key) = key {
                self.known.insert(key.clone(), inst.results.clone());
                added.push(key);
            }
            true
        });
        added.iter().for_each(|key| _ = self.known.remove(key));
    }

    fn key(&self, inst: &Inst) -> Vec<Word> {
        let (mut key, mut inner, mut labels) = (Vec::new(), HashMap::new(), Vec::new());
        walk(std::slice::from_ref(inst), &mut |inst| {
            let detail = match &inst.op {
                Op::Block(label, body) | Op::Loop { label, body, .. } => {
                    labels.push(*label);
                    body.len()
                }
                Op::If(body) => body.len(),
                Op::Break(label) | Op::Continue(label) => {
                    labels.iter().rposition(|open| open == label).expect("a pure block is closed")
                }
                Op::Slot(slot) => slot.index(),
                Op::Table(table) => table.index(),
                Op::Field(bytes) | Op::Element { stride: bytes } => *bytes as usize,
                _ => 0,
            };
            key.push(match inst.op {
                Op::Intrinsic(intrinsic) => Word::Intrinsic(intrinsic),
                _ => Word::Op(discriminant(&inst.op), detail as u64),
            });
            key.extend(inst.args.iter().map(|arg| {
                match (inner.get(arg), self.function.values[arg.index()]) {
                    (Some(&position), _) => Word::Inner(position),
                    (None, ValueData { kind: ValueKind::Computed, .. }) => Word::Outer(self.equal.get(*arg)),
                    (None, constant) => Word::Constant(constant),
                }
            }));
            let defined = if let Op::Loop { params, .. } = &inst.op { params } else { &inst.results };
            for &value in defined {
                inner.insert(value, inner.len());
                key.push(Word::Defines(self.function.ty(value)));
            }
        });
        key
    }
}
