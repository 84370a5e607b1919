//! Evaluates the consts that a kernel names but does not use.
//!
//! As in rustc, a const that panics is an error wherever an instance names it or a function that does, even in a
//! branch that is never taken:
//!
//! ```text
//! if N > 0 { const { assert!(N > 0) } }    // an error for N = 0
//! ```
//!
//! Lowering skips such branches, so this follows each body's mentions instead.

use super::{MAX_INSTANCE_SIZE, MAX_INSTANCES, Output};
use crate::failure::{Kind, Result, Site};
use crate::program::{LIBRARY, Program};
use crate::types::{Head, Instance, Ty};
use rustc_hash::FxHashSet;

impl Output<'_, '_> {
    pub(super) fn check_required_consts(&self) -> Result<()> {
        let mut seen = FxHashSet::default();
        for request in &self.requests {
            let caller = request.caller.map(|call| call.1);
            let checked = self.program.check_mentioned(&request.instance, &mut seen);
            checked.map_err(|failure| caller.into_iter().fold(failure, |it, site| it.called_at(site)))?;
        }
        Ok(())
    }
}

impl Program<'_> {
    fn check_mentioned(&self, instance: &Ty, seen: &mut FxHashSet<Ty>) -> Result<()> {
        let Head::Fn(def) = instance.head else { return Ok(()) };
        let is_within_limits = instance.size <= MAX_INSTANCE_SIZE && seen.len() < MAX_INSTANCES;
        if def.unit == LIBRARY || !is_within_limits || !seen.insert(instance.clone()) {
            return Ok(());
        }
        let Ok(typed) = self.typed(def, None) else { return Ok(()) };
        if self.function(def).is_none() {
            panics(self.constant(def, instance.args.clone()))?;
        }
        for index in 0..typed.const_blocks.len() as u32 {
            panics(self.const_block(instance, index))?;
        }
        for (node, mention) in &typed.mentions {
            let site = Site { unit: def.unit, node: *node };
            let Head::Fn(named) = mention.head else { continue };
            let Ok(mention) = self.normal(&typed.resolve(mention).subst(&instance.args), site) else {
                continue;
            };
            if let Ok(Instance::Item(item, args)) = self.instance(named, mention.args.clone(), site) {
                self.check_mentioned(&Ty::new(Head::Fn(item), args), seen).map_err(|failure| {
                    match self.function(item) {
                        Some(_) => failure.called_at(site),
                        None => failure.used_at(site, &instance.args),
                    }
                })?;
            }
        }
        Ok(())
    }
}

/// Fails only for a const that has no value in Rust. What we cannot evaluate does no harm where it is not used.
pub fn panics<T>(evaluated: Result<T>) -> Result<()> {
    match evaluated {
        Err(failure) if matches!(*failure.kind, Kind::Unevaluable { .. }) => Err(failure),
        _ => Ok(()),
    }
}
