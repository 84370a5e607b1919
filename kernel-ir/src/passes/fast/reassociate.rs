//! Adds up the address of an access behind a branch in a loop from the outside in, so that its steady part leaves the loop.
//!
//! ```text
//! for dx in 0..3 {
//!   if inside { a[(y * n + dx) + x - 1] }      =>      if inside { a[y * n + x..][dx..][-1] }
//! }
//! ```
//!
//! LLVM does as much for an access that every iteration makes. Behind a branch it does not trust that the sum cannot
//! wrap, and each unrolled copy computes its whole address. Every part of a small sum is small, so no part wraps.

use super::narrow::Size;
use crate::intrinsic::Intrinsic::{Add, Cast, Neg, Sub};
use crate::ir::{Function, Inst, Op, Value};
use crate::passes::checks::{Def, Defs};
use crate::passes::edit::{each, is_speculable};
use std::collections::BTreeMap;

/// How many operations are followed back from one index.
const FUEL: u32 = 32;

#[derive(Clone, Copy)]
pub struct Term {
    pub value: Value,
    pub is_negated: bool,
}

/// For the address of each such access, the terms of its index in groups, in the order in which they are to be added.
pub type Sums = BTreeMap<Value, Vec<Vec<Term>>>;

pub fn plan(function: &Function, defs: &Defs, sizes: &[Size]) -> Sums {
    let depths = vec![0; function.values.len()];
    let mut planner = Planner { function, defs, sizes, depths, sums: Sums::new() };
    planner.region(&function.body, 0, false);
    planner.sums
}

struct Planner<'a> {
    function: &'a Function,
    defs: &'a Defs,
    sizes: &'a [Size],
    /// For each value, how many of the loops around it change it.
    depths: Vec<u32>,
    sums: Sums,
}

impl Planner<'_> {
    fn region(&mut self, region: &[Inst], loops: u32, mut is_conditional: bool) {
        // The first branch of a loop's body is its own test.
        let mut has_tested = false;
        each!(inst in &*region => {
            let mut depth = if is_speculable(&inst.op) { 0 } else { loops };
            each!(arg in &inst.args => depth = depth.max(self.depths[arg.index()]));
            each!(result in &inst.results => self.depths[result.index()] = depth);
            match &inst.op {
                Op::Loop { params, body, .. } => {
                    params.iter().for_each(|param| self.depths[param.index()] = loops + 1);
                    self.region(body, loops + 1, false);
                }
                Op::Block(_, body) => self.block(body, loops, is_conditional),
                Op::If(taken) => {
                    self.block(taken, loops, is_conditional || has_tested);
                    is_conditional |= std::mem::replace(&mut has_tested, true);
                }
                Op::Element { .. } if is_conditional && loops > 0 => self.address(inst, loops),
                _ => {}
            }
        });
    }

    fn block(&mut self, region: &[Inst], loops: u32, is_conditional: bool) {
        let first_branch =
            region.iter().position(|inst| matches!(inst.op, Op::If(_))).unwrap_or(region.len());
        self.region(&region[..first_branch], loops, is_conditional);
        self.region(&region[first_branch..], loops, true);
    }

    fn address(&mut self, element: &Inst, loops: u32) {
        let (index, mut terms) = (element.args[1], Vec::new());
        if self.sizes[index.index()] == Size::Any || self.depths[element.args[0].index()] == loops {
            return;
        }
        self.split(Term { value: index, is_negated: false }, &mut terms, &mut { FUEL });
        let mut groups: BTreeMap<u32, Vec<Term>> = BTreeMap::new();
        for term in terms {
            let is_constant = self.function.constant(term.value).is_some();
            groups
                .entry(if is_constant { u32::MAX } else { self.depths[term.value.index()] })
                .or_default()
                .push(term);
        }
        if groups.len() > 1 && groups.contains_key(&loops) {
            self.sums.insert(element.results[0], groups.into_values().collect());
        }
    }

    fn split(&self, term: Term, terms: &mut Vec<Term>, fuel: &mut u32) {
        let is_small = |value: Value| self.sizes[value.index()] != Size::Any;
        match self.defs.of(term.value) {
            Def::Pure(op @ (Add | Sub | Neg | Cast), [a, b, _])
                if *fuel > 0 && is_small(a) && is_small(b) =>
            {
                *fuel -= 1;
                self.split(Term { value: a, is_negated: term.is_negated != (op == Neg) }, terms, fuel);
                if matches!(op, Add | Sub) {
                    self.split(Term { value: b, is_negated: term.is_negated != (op == Sub) }, terms, fuel);
                }
            }
            _ => terms.push(term),
        }
    }
}
