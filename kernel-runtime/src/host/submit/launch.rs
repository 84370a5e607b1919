//! Runs a launch in its turn, on any device.

use super::Place;
use super::args::{self, Arg, operands};
use crate::error::{Error, Result};
use crate::host::backend::gpu::{self, OnPanic};
use crate::host::backend::{Grid, Kernel, Launch, print};
use crate::host::memory::{Operand, pool};
use crate::host::tracking::{Access, Executor, Origin, Scheduler, Use};

/// Queues or records `kernel`. This is not generic, so that it is compiled once.
///
/// # Safety
///
/// `kernel` is as `#[kernel]` made it, and `args` have the types that it was compiled for.
pub(crate) unsafe fn launch(
    place: &Place<'_>,
    kernel: &'static Kernel,
    grid: Grid,
    args: &mut [Arg<'_>],
) -> Result<()> {
    place.device.usable()?;
    let launch = Launch::new(kernel, grid)?;
    args::check(place.device, &launch, args)?;
    // SAFETY: the arguments fit the interface, and are not used after this call.
    let _copies = unsafe { args::repair(launch.interface, args) }?;
    #[cfg(feature = "cudarc-0_19")]
    if place.cudarc.is_some() || args.iter().any(|arg| arg.guest.is_some()) {
        // SAFETY: the contract is the same.
        return unsafe { super::guest::launch(*place, &launch, args) };
    }
    if grid.is_empty() {
        return Ok(());
    }
    if let Some(recorder) = place.recorder {
        return recorder.launch(place, &launch, args);
    }
    let submission = Submission::new(place, &launch, args);
    // A GPU's schedule puts launches and replays in order.
    let _no_replay = place.device.gpu().is_none().then(|| place.device.hold_off_replays(submission.uses()));
    // SAFETY: the caller vouches for the types.
    unsafe { submission.run() }
}

/// A launch whose arguments fit its kernel and its device, and whose grid is not empty.
#[derive(Clone, Copy)]
pub(super) struct Submission<'a> {
    pub place: &'a Place<'a>,
    pub launch: &'a Launch,
    pub args: &'a [Arg<'a>],
    pub on_panic: OnPanic,
    /// What it does to another library's memory, as far as faults go.
    pub foreign: Option<Access>,
}

impl<'a> Submission<'a> {
    #[inline]
    pub fn new(place: &'a Place<'a>, launch: &'a Launch, args: &'a [Arg<'a>]) -> Self {
        Submission { place, launch, args, on_panic: OnPanic::EndThread, foreign: None }
    }

    #[inline]
    pub fn uses(&self) -> impl Iterator<Item = Use<'a>> + Clone + use<'a> {
        operands(self.args).map(Operand::tracked)
    }

    /// # Safety
    ///
    /// The arguments have the types that the kernel was compiled for. Any slices of another library have their
    /// addresses, and are ready for the route's stream.
    #[inline]
    pub unsafe fn run(&self) -> Result<()> {
        // SAFETY: the contract is the same.
        unsafe { if self.launch.interface.prints { self.run_printing() } else { self.start() } }
    }

    /// Adds the two arguments through which a kernel prints.
    unsafe fn run_printing(&self) -> Result<()> {
        let kernel = self.launch.kernel;
        let start = |address: u64, number: u64| {
            let args = [self.args, &[Arg::value(&address), Arg::value(&number)]].concat();
            // SAFETY: the buffer is whole and has a place for that number, and the caller vouches for the rest.
            unsafe { Submission { args: &args, ..*self }.start() }
        };
        let words = print::words()?;
        let Some(scheduler) = self.place.device.scheduler() else {
            let mut buffer = print::empty(words)?;
            start(buffer.as_mut_ptr().expose_provenance() as u64, 0)?;
            return print::show(&buffer, &[kernel]);
        };
        // The JIT is slow, so it runs before the buffers are locked.
        gpu::load(&scheduler.gpu, kernel, self.on_panic)?;
        let outputs = self.uses().filter(|used| used.access.writes()).map(|used| used.history.id);
        let owners: Vec<_> = std::iter::once(self.place.handle).chain(outputs).collect();
        scheduler.output.launch(scheduler, kernel, self.place.route.timeline, &owners, start)
    }

    /// # Safety
    ///
    /// As for `run`, and a kernel that prints has its last two arguments too.
    #[inline]
    unsafe fn start(&self) -> Result<()> {
        let Place { device, handle, rewrite, .. } = *self.place;
        // SAFETY: the contract is the same, and the slices are borrowed until the CPU's run has ended.
        unsafe {
            match &device.executor {
                Executor::Cpu { cpu, .. } => {
                    let fault = cpu.run(self.launch, self.args, Arg::written, rewrite)?;
                    device.ran_on_cpu(self.uses(), fault.map(|fault| (fault, handle)));
                    Ok(())
                }
                Executor::Gpu(scheduler) => loop {
                    match self.queue(scheduler) {
                        // The pool may hold the memory that the kernel's local arrays need.
                        Err(Error::OutOfMemory(_)) if pool::release(scheduler)? > 0 => {}
                        result => return result,
                    }
                },
            }
        }
    }

    #[inline]
    unsafe fn queue(&self, scheduler: &Scheduler) -> Result<()> {
        let Submission { place, launch, args, on_panic, foreign } = *self;
        let gpu = &scheduler.gpu;
        let route = place.route;
        let current = gpu.context.enter()?;
        let prepared = gpu::prepare(gpu, launch, args, on_panic)?;
        // The lock is held until the launch is queued, so that a record is never read before its launch.
        let mut schedule = scheduler.schedule_with_room(route.timeline, 1, args.len() + 1)?;
        let stream = schedule.admit(&current, route, self.uses())?;
        let record = prepared.shared_record.unwrap_or(schedule.next_record(route.timeline));
        // SAFETY: the caller vouches for the types. The slices are in this GPU's memory, which is freed only
        // after the work that is stamped on it, and the record holds no fault.
        unsafe { prepared.issue(&current, args, stream, record) }
            .map_err(|error| gpu::explain_failure(gpu, launch, prepared.function, error))?;

        let origin = Origin::Kernel(launch.kernel);
        let Some(access) = foreign else {
            return schedule.launched(&current, route, origin, place.handle, self.uses());
        };
        let uses = self.uses().chain([Use { history: &scheduler.foreign, access }]);
        match prepared.shared_record {
            Some(_) => schedule.queued(&current, route, uses),
            None => schedule.launched(&current, route, origin, place.handle, uses),
        }
    }
}
