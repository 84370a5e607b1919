//! Keeps launches and copies, with all that they refer to, so that they can run later.

use super::Place;
use super::args::{Arg, operands};
use super::launch::Submission;
use crate::error::Result;
use crate::host::backend::gpu::{self, OnPanic};
use crate::host::backend::{Launch, Value};
use crate::host::lock;
use crate::host::memory::{Allocation, Operand, Transfer};
use crate::host::tracking::Executor;
use std::mem::MaybeUninit;
use std::sync::{Arc, Mutex};

#[derive(Default)]
pub(crate) struct Recorder {
    steps: Mutex<Vec<Step>>,
    /// The steps may never run, so their kernels are not compiled yet.
    tentative: bool,
}

#[derive(Clone)]
pub(crate) enum Step {
    Launch(Arc<KeptLaunch>),
    Transfer(Transfer),
}

/// A launch whose arguments have the types that its kernel was compiled for.
pub(crate) struct KeptLaunch {
    pub launch: Launch,
    /// They point into the two vectors below, whose elements never move.
    args: Vec<Arg<'static>>,
    _values: Vec<Vec<MaybeUninit<u8>>>,
    _allocations: Vec<Arc<Allocation>>,
}

// SAFETY: the pointers lead to what the value owns, which is never changed.
unsafe impl Send for KeptLaunch {}
// SAFETY: as for `Send`.
unsafe impl Sync for KeptLaunch {}

impl Step {
    /// No replay is under way, unless this is part of it.
    pub fn run(&self, place: &Place<'_>) -> Result<()> {
        match self {
            // SAFETY: a kept launch has the right types.
            Step::Launch(kept) => unsafe { Submission::new(place, &kept.launch, kept.args()).run() },
            Step::Transfer(transfer) => transfer.run(place.route),
        }
    }

    pub fn operands(&self) -> impl Iterator<Item = Operand<'_>> + Clone {
        let (args, transfer) = match self {
            Step::Launch(kept) => (kept.args(), None),
            Step::Transfer(transfer) => (&[][..], Some(transfer)),
        };
        operands(args).chain(transfer.into_iter().flat_map(Transfer::operands))
    }

    pub fn launch(&self) -> Option<&KeptLaunch> {
        if let Step::Launch(kept) = self { Some(kept) } else { None }
    }
}

impl Recorder {
    pub fn tentative() -> Recorder {
        Recorder { tentative: true, ..Recorder::default() }
    }

    pub fn into_steps(self) -> Vec<Step> {
        std::mem::take(&mut lock(&self.steps))
    }

    /// Fails now if the launch would.
    pub(super) fn launch(&self, place: &Place<'_>, launch: &Launch, args: &[Arg<'_>]) -> Result<()> {
        match &place.device.executor {
            _ if self.tentative => {}
            Executor::Gpu(scheduler) => _ = gpu::prepare(&scheduler.gpu, launch, args, OnPanic::EndThread)?,
            Executor::Cpu { cpu, .. } => _ = cpu.plan(launch)?,
        }
        self.push(Step::Launch(Arc::new(KeptLaunch::new(*launch, args))));
        Ok(())
    }

    pub fn push(&self, step: Step) {
        step.operands().for_each(|operand| operand.allocation.history.capture());
        lock(&self.steps).push(step);
    }
}

impl KeptLaunch {
    fn new(launch: Launch, args: &[Arg<'_>]) -> KeptLaunch {
        let allocations: Vec<_> = args.iter().filter_map(|arg| arg.allocation.cloned()).collect();
        let mut kept = allocations.iter();
        let mut values = Vec::new();
        let keep = |arg: &Arg<'_>| {
            let mut value = arg.value;
            if let Value::Bytes { data, size } = &mut value {
                // SAFETY: the argument has that many bytes, of which padding may be uninitialised.
                let bytes =
                    unsafe { std::slice::from_raw_parts(data.cast::<MaybeUninit<u8>>(), *size) }.to_vec();
                *data = bytes.as_ptr().cast();
                values.push(bytes);
            }
            // SAFETY: `args` lends the reference for no longer than `allocations` is kept.
            let allocation =
                arg.allocation.and_then(|_| kept.next()).map(|kept| unsafe { &*std::ptr::from_ref(kept) });
            Arg { value, allocation, guest: None }
        };
        let args = args.iter().map(keep).collect();
        KeptLaunch { launch, args, _values: values, _allocations: allocations }
    }

    pub fn args(&self) -> &[Arg<'_>] {
        &self.args
    }
}
