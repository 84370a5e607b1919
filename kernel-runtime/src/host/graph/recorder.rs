//! Keeps launches and copies, with all that they refer to, so that they can run later.

use crate::error::Result;
use crate::host::allocation::Allocation;
use crate::host::grid::Grid;
use crate::host::kernel::Kernel;
use crate::host::launch::{Arg, Launch, Payload};
use crate::host::queue::Place;
use crate::host::transfer::Transfer;
use crate::host::{cpu, lock};
use kernel_ir::interface::Interface;
use std::mem::MaybeUninit;
use std::sync::{Arc, Mutex};

#[derive(Default)]
pub(in crate::host) struct Recorder {
    steps: Mutex<Vec<Step>>,
    /// The steps may never run, so their kernels are not compiled yet.
    tentative: bool,
}

#[derive(Clone)]
pub(in crate::host) enum Step {
    Launch(Arc<KeptLaunch>),
    Transfer(Transfer),
}

/// A launch whose arguments have the types that its kernel was compiled for.
pub(in crate::host) struct KeptLaunch {
    pub kernel: &'static Kernel,
    interface: &'static Interface,
    grid: Grid,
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
    pub fn run(&self, place: Place<'_>) -> Result<()> {
        match self {
            // SAFETY: a kept launch has the right types.
            Step::Launch(launch) => unsafe { launch.at(place).run() },
            Step::Transfer(transfer) => transfer.run(place.device.engine, place.route),
        }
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
    pub fn launch(&self, launch: &Launch<'_>) -> Result<()> {
        match launch.device.engine.gpu() {
            _ if self.tentative => {}
            Some(gpu) => _ = gpu.prepare(&gpu.context.enter()?, launch)?,
            None => drop(cpu::plan(launch)?),
        }
        launch.uses().for_each(|used| used.allocation.capture());
        self.push(Step::Launch(Arc::new(KeptLaunch::new(launch)?)));
        Ok(())
    }

    pub fn transfer(&self, transfer: Transfer) {
        transfer.uses().for_each(|used| used.allocation.capture());
        self.push(Step::Transfer(transfer));
    }

    pub(super) fn push(&self, step: Step) {
        lock(&self.steps).push(step);
    }
}

impl KeptLaunch {
    fn new(launch: &Launch<'_>) -> Result<KeptLaunch> {
        let allocations: Vec<_> = launch.uses().map(|used| Arc::clone(used.allocation)).collect();
        let (mut kept, mut values) = (allocations.iter(), Vec::new());
        let mut keep = |payload: Payload<'_>| match payload {
            Payload::Value { data, size } => {
                // SAFETY: the argument has that many bytes, of which padding may be uninitialised.
                let bytes =
                    unsafe { std::slice::from_raw_parts(data.cast::<MaybeUninit<u8>>(), size) }.to_vec();
                let data = bytes.as_ptr().cast();
                values.push(bytes);
                Payload::Value { data, size }
            }
            Payload::Slice { address, len, element_size, allocation, mutable } => {
                // SAFETY: `at` lends the reference for no longer than `allocations` is kept.
                let allocation =
                    allocation.and_then(|_| kept.next()).map(|kept| unsafe { &*std::ptr::from_ref(kept) });
                Payload::Slice { address, len, element_size, allocation, mutable }
            }
        };
        let args = launch.args.iter().map(|arg| Arg::new(keep(arg.0))).collect();
        let Launch { kernel, grid, .. } = *launch;
        Ok(KeptLaunch {
            kernel,
            interface: kernel.interface()?,
            grid,
            args,
            _values: values,
            _allocations: allocations,
        })
    }

    pub fn at<'a>(&'a self, Place { device, route, .. }: Place<'a>) -> Launch<'a> {
        Launch {
            device,
            route,
            kernel: self.kernel,
            interface: self.interface,
            grid: self.grid,
            args: &self.args,
        }
    }
}
