//! Takes a kernel's instances from IR to PTX in the background, while rustc expands the rest of the crate.

use super::Problem;
use super::threads::{self, Pending};
use crate::lower::Lowered;
use kernel_ir::invalid::InvalidIr;
use kernel_ir::{Valid, llvm};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::sync::atomic::{AtomicU64, Ordering};

pub struct Compiled {
    pub valid: Valid,
    pub variants: Vec<llvm::Variant>,
    /// The front end's IR, if it is to be dumped.
    pub source: Option<String>,
}

type Instance = Result<Compiled, Vec<Problem>>;

/// The instances of one kernel, on their way.
pub struct Batch(Vec<Pending<Instance>>);

thread_local! {
    static PARKED: RefCell<FxHashMap<u64, Batch>> = RefCell::default();
}

impl Batch {
    /// Without `emit`, it stops before LLVM.
    pub fn start(instances: Vec<Lowered>, emit: bool) -> syn::Result<Batch> {
        let started =
            instances.into_iter().map(|lowered| threads::background(move || instance(lowered, emit)));
        started.collect::<Result<_, _>>().map(Batch).map_err(|cause| crate::internal_error(&*cause))
    }

    /// Each instance, or the problems of the first that has any.
    pub fn wait(self) -> Result<Vec<Compiled>, Vec<Problem>> {
        let crashed = |cause: threads::Cause| Err(vec![Problem::internal(&crate::internal_error(&*cause))]);
        let finished: Vec<Instance> =
            self.0.into_iter().map(|it| it.wait().unwrap_or_else(crashed)).collect();
        finished.into_iter().collect()
    }

    /// Keeps it for a later call of the macro, which claims it with the ticket.
    pub fn park(self) -> u64 {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let ticket = NEXT.fetch_add(1, Ordering::Relaxed);
        PARKED.with_borrow_mut(|parked| parked.insert(ticket, self));
        ticket
    }

    /// `None` if the macro's host has not kept its thread between the calls, which it does not promise.
    pub fn claim(ticket: u64) -> Option<Batch> {
        PARKED.with_borrow_mut(|parked| parked.remove(&ticket))
    }
}

fn instance(Lowered { module, origins }: Lowered, emit: bool) -> Instance {
    let invalid = |invalid: InvalidIr| -> Vec<Problem> {
        invalid.violations.iter().map(|violation| Problem::of_violation(violation, &origins)).collect()
    };
    let source = super::inspect::wants_stages().then(|| module.to_string());
    let valid = kernel_ir::compile(module).map_err(invalid)?;
    let variants = if emit { llvm::emit(&valid).map_err(invalid)? } else { Vec::new() };
    Ok(Compiled { valid, variants, source })
}
