//! Takes a kernel's instances from IR to PTX in the background, while rustc expands the rest of the crate.

use super::Problem;
use super::threads::{self, Pending};
use crate::lower::Lowered;
use crate::program::Program;
use crate::read::Sent;
use kernel_ir::invalid::InvalidIr;
use kernel_ir::ir::Module;
use kernel_ir::{Valid, llvm};
use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::rc::Rc;
use std::sync::{Mutex, PoisonError};

pub struct Compiled {
    pub valid: Valid,
    pub variants: Vec<llvm::Variant>,
    /// The front end's IR, and that after each pass, if they are to be dumped.
    pub source: Option<(String, String)>,
}

pub struct Instance {
    module: Module,
    /// For each [`kernel_ir::ir::Location::origin`], its tokens if it is in the kernel itself.
    origins: Vec<Option<RangeInclusive<usize>>>,
}

type Outcome = Result<Compiled, Vec<Problem>>;

/// The instances of one kernel, on their way.
pub struct Batch(Vec<Pending<Outcome>>);

static PARKED: Mutex<BTreeMap<u64, Batch>> = Mutex::new(BTreeMap::new());

impl Batch {
    /// Without `emit`, it stops before LLVM.
    pub fn start(instances: Vec<Instance>, emit: bool) -> Result<Batch, Vec<Problem>> {
        let started =
            instances.into_iter().map(|instance| threads::background(move || instance.compile(emit)));
        started.collect::<Result<_, _>>().map(Batch).map_err(|cause| vec![Problem::internal(&*cause)])
    }

    /// Each instance, or the problems of the first that has any.
    pub fn wait(self) -> Result<Vec<Compiled>, Vec<Problem>> {
        let crashed = |cause: threads::Cause| Err(vec![Problem::internal(&*cause)]);
        let finished: Vec<Outcome> = self.0.into_iter().map(|it| it.wait().unwrap_or_else(crashed)).collect();
        finished.into_iter().collect()
    }

    /// Keeps it for a later call of the macro, which claims it with the ticket.
    pub fn park(self) -> u64 {
        let mut parked = PARKED.lock().unwrap_or_else(PoisonError::into_inner);
        let ticket = parked.last_key_value().map_or(0, |(last, _)| last + 1);
        parked.insert(ticket, self);
        ticket
    }

    pub fn claim(ticket: u64) -> Option<Batch> {
        PARKED.lock().unwrap_or_else(PoisonError::into_inner).remove(&ticket)
    }
}

impl Instance {
    pub fn new(program: &Program, sent: &Rc<Sent>, Lowered { module, origins }: Lowered) -> Instance {
        Instance { module, origins: origins.iter().map(|&site| program.tokens(site, sent)).collect() }
    }

    fn compile(self, emit: bool) -> Outcome {
        let Instance { module, origins } = self;
        let invalid = |invalid: InvalidIr| -> Vec<Problem> {
            invalid.violations.iter().map(|violation| Problem::of_violation(violation, &origins)).collect()
        };
        let source = super::inspect::wants_stages().then(|| module.to_string());
        let passes = std::cell::RefCell::default();
        let valid = match source {
            Some(_) => kernel_ir::compile_observed(module, &kernel_ir::passes::record_in(&passes)),
            None => kernel_ir::compile(module),
        };
        let (valid, source) = (valid.map_err(invalid)?, source.zip(Some(passes.take())));
        let variants = if emit { llvm::emit(&valid).map_err(invalid)? } else { Vec::new() };
        Ok(Compiled { valid, variants, source })
    }
}
