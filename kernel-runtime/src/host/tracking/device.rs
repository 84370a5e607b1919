//! The state of one device, which all its handles and buffers share and which lasts as long as the process.

use super::exit;
use super::faults::{Faults, Flow, Id, Reach};
use super::history::{Access, History, Timelines, Use};
use super::schedule::DEFAULT_TIMELINE;
use super::scheduler::Scheduler;
use crate::driver::Driver;
use crate::error::{Error, Fault, Result};
use crate::host::backend::Description;
use crate::host::backend::cpu::Cpu;
use crate::host::backend::gpu::Gpu;
use crate::host::{lock, tell_user};
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError, RwLock, RwLockReadGuard};

pub(crate) enum Executor {
    /// Work has run when its call returns, so its fault is known at once.
    Cpu {
        cpu: Box<Cpu>,
        faults: Mutex<Faults>,
    },
    Gpu(Box<Scheduler>),
}

pub(crate) struct DeviceState {
    pub executor: Executor,
    /// A replay uses its buffers without borrowing them, so it holds this instead.
    pub replays: RwLock<()>,
    /// How many `Device`s there are for it.
    pub handles: AtomicUsize,
    /// How many allocations and events it has.
    pub resources: AtomicUsize,
    /// How many panicking threads are waiting for it in a drop.
    pub unwinding: AtomicUsize,
}

impl DeviceState {
    fn install(executor: Executor) -> &'static DeviceState {
        let [handles, resources, unwinding] = Default::default();
        let device = DeviceState { executor, replays: RwLock::default(), handles, resources, unwinding };
        let device = Box::leak(Box::new(device));
        exit::register(device);
        device
    }

    pub fn of_cpu(checked: bool) -> &'static DeviceState {
        static CPUS: [OnceLock<&DeviceState>; 2] = [OnceLock::new(), OnceLock::new()];
        CPUS[usize::from(checked)].get_or_init(|| {
            DeviceState::install(Executor::Cpu { cpu: Box::new(Cpu::new(checked)), faults: Mutex::default() })
        })
    }

    pub fn of_context(gpu: Gpu) -> Result<&'static DeviceState> {
        Ok(DeviceState::install(Executor::Gpu(Box::new(Scheduler::new(gpu)?))))
    }

    /// Opens GPU `ordinal`, or finds it open.
    pub fn of_gpu(ordinal: usize) -> Result<&'static DeviceState> {
        static OPEN: Mutex<Vec<(usize, &DeviceState)>> = Mutex::new(Vec::new());
        let driver = Driver::get()?;
        if ordinal >= driver.gpu_count {
            return Err(Error::no_device(format!(
                "there is no GPU {ordinal}: the driver sees {}, numbered from 0\nhelp: check that \
                 `CUDA_VISIBLE_DEVICES` does not hide it",
                driver.gpu_count
            )));
        }
        let mut open = lock(&OPEN);
        if let Some(&(_, device)) = open.iter().find(|(number, _)| *number == ordinal) {
            return device.usable().map(|()| device);
        }
        let device = DeviceState::of_context(Gpu::open(driver, ordinal)?)?;
        open.push((ordinal, device));
        Ok(device)
    }

    pub fn description(&self) -> &Description {
        match &self.executor {
            Executor::Cpu { cpu, .. } => &cpu.description,
            Executor::Gpu(scheduler) => &scheduler.gpu.description,
        }
    }

    /// How messages refer to it.
    pub fn label(&self) -> &str {
        &self.description().label
    }

    #[inline]
    pub fn scheduler(&self) -> Option<&Scheduler> {
        match &self.executor {
            Executor::Cpu { .. } => None,
            Executor::Gpu(scheduler) => Some(scheduler),
        }
    }

    #[inline]
    pub fn gpu(&self) -> Option<&Gpu> {
        self.scheduler().map(|scheduler| &scheduler.gpu)
    }

    /// Fails once an error has ended the device's context.
    #[inline]
    pub fn usable(&self) -> Result<()> {
        self.gpu().map_or(Ok(()), |gpu| gpu.context.usable())
    }

    pub fn with_faults<R>(&self, work: impl FnOnce(&mut Faults) -> R) -> R {
        match &self.executor {
            Executor::Cpu { faults, .. } => work(&mut lock(faults)),
            Executor::Gpu(scheduler) => work(&mut scheduler.schedule().faults),
        }
    }

    /// Keeps graphs from being replayed, if one could touch these buffers.
    pub fn hold_off_replays<'a>(
        &self,
        mut uses: impl Iterator<Item = Use<'a>>,
    ) -> Option<RwLockReadGuard<'_, ()>> {
        let captured = uses.any(|used| used.history.is_captured());
        captured.then(|| self.replays.read().unwrap_or_else(PoisonError::into_inner))
    }

    /// Notes work that has run on a CPU device, with the fault of a launch and the handle that it went through.
    pub fn ran_on_cpu<'a>(&self, uses: impl Iterator<Item = Use<'a>> + Clone, fault: Option<(Fault, Id)>) {
        static CLOCK: AtomicU64 = AtomicU64::new(0);
        if fault.is_some() {
            exit::watch_signals();
        }
        self.with_faults(|faults| {
            faults.follow(uses.clone().map(Use::flow));
            let Some((fault, handle)) = fault else { return };
            let time = CLOCK.fetch_add(1, Ordering::Relaxed);
            let outputs = uses.filter(|used| used.access.writes());
            faults.add(time, Error::Fault(fault), handle);
            faults.extend(&[time], outputs.map(|used| (used.history.id, vec![time])).collect::<Reach>());
        });
    }

    /// Waits for the launches that a buffer's contents came from, and learns their faults.
    pub fn resolve_buffer(&self, history: &History) -> Result<()> {
        let Some(scheduler) = self.scheduler() else { return Ok(()) };
        scheduler.gpu.context.usable()?;
        history
            .sources()
            .into_iter()
            .try_for_each(|sources| scheduler.resolve(sources.timelines, sources.time))
    }

    /// What comes before a read: prints the lines that are due, and fails with the buffer's oldest fault.
    pub fn collect_buffer(&self, history: &History) -> Result<()> {
        self.resolve_buffer(history)?;
        self.print_lines(history.id)?;
        self.with_faults(|faults| faults.take_from_buffer(history.id))
    }

    /// For a buffer that is being dropped.
    pub fn forget_buffer(&self, history: &History) {
        let flow = std::iter::once(Flow { buffer: history.id, access: Access::Overwrite });
        let Some(scheduler) = self.scheduler() else { return self.with_faults(|faults| faults.follow(flow)) };
        self.in_drop(|| scheduler.schedule_with_room(DEFAULT_TIMELINE, 0, 1).map(drop));
        scheduler.schedule().pass_faults(flow);
    }

    pub fn open_handle(&self) -> Id {
        let handle = Id::new();
        self.handles.fetch_add(1, Ordering::Relaxed);
        self.with_faults(|faults| faults.open_handle(handle));
        handle
    }

    /// Waits for the work of `timelines`, prints the lines that are due, and fails with the handle's oldest fault.
    pub fn collect_handle(&self, handle: Id, timelines: Timelines) -> Result<()> {
        self.finish(timelines)?;
        self.print_lines(handle)?;
        self.with_faults(|faults| faults.take_from_handle(handle))
    }

    /// Prints the handle's lines, and each fault that only it could have returned.
    pub fn close_handle(&self, handle: Id) {
        let is_last = self.handles.fetch_sub(1, Ordering::Relaxed) == 1;
        if let Some(scheduler) = self.scheduler() {
            if is_last
                || scheduler.schedule().timelines.iter().any(|timeline| timeline.records.depend_on(handle))
            {
                self.in_drop(|| self.finish(Timelines::ALL));
            }
            self.in_drop(|| scheduler.output.flush_handle(scheduler, handle));
        }
        self.with_faults(|faults| faults.close_handle(handle));
    }

    /// Waits for our work on `timelines`, and learns its faults.
    fn finish(&self, timelines: Timelines) -> Result<()> {
        let Some(scheduler) = self.scheduler() else { return Ok(()) };
        scheduler.gpu.context.usable()?;
        scheduler.wait(timelines, u64::MAX)?;
        scheduler.resolve(timelines, u64::MAX)
    }

    fn print_lines(&self, owner: Id) -> Result<()> {
        self.scheduler().map_or(Ok(()), |scheduler| scheduler.output.flush_due(scheduler, owner))
    }

    /// Does work whose error has no caller to go to, and prints the error if it is news.
    pub fn in_drop(&self, work: impl FnOnce() -> Result<()>) {
        if self.usable().is_err() {
            return;
        }
        let unwinding = usize::from(std::thread::panicking());
        self.unwinding.fetch_add(unwinding, Ordering::Relaxed);
        let result = work();
        self.unwinding.fetch_sub(unwinding, Ordering::Relaxed);
        if let Err(error) = result
            && !self.gpu().is_some_and(Gpu::report_abort)
        {
            tell_user(format_args!("error: on {}: {error}", self.label()));
        }
    }
}
