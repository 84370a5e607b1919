//! A GPU as a device: opening it, keeping its compiled kernels, and launching them.

use super::engine::{Backend, Engine};
use super::fast::Fast;
use super::grid::Grid;
use super::kernel::{Kernel, Variant};
use super::launch::{Launch, Payload};
use super::link::DeviceCode;
use super::plan::{Limits, Plan};
use super::pool::Pool;
use super::schedule::Schedule;
use super::{jit, lock};
use crate::driver::{Context, Current, Driver, Function, Properties, RawStream};
use crate::error::{Error, Result};
use kernel_ir::interface::DYNAMIC_SHARED_ALIGN;
use kernel_ir::target::Target;
use std::ffi::c_void;
use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock};

/// Above this a launch must opt in, and a kernel keeps even its static shared memory in the dynamic part.
const PLAIN_SHARED_BYTES: u32 = 48 << 10;
/// For each thread, on every GPU.
const MAX_LOCAL_BYTES: u64 = 512 << 10;
/// A kernel that only strides gets at most this many times the threads that the GPU holds at once. With one
/// wave the GPU would idle while its slowest multiprocessor finished. With many, blocks balance the load, and
/// each thread of a large launch still spreads its set-up over several elements.
const STRIDE_WAVES: u64 = 32;
/// Where memory is the limit, short-lived blocks are fastest: they move through it in order.
const WIDE_STRIDE_WAVES: u64 = 1024;
/// A kernel with more parameters than this costs its launch an allocation.
const INLINE_PARAMS: usize = 64;

pub(super) struct Gpu {
    pub driver: &'static Driver,
    pub properties: Properties,
    pub context: Context,
    /// 0 for the primary context. The others on this GPU count from 1.
    context_number: usize,
    pub pool: Mutex<Pool>,
    schedule: Mutex<Schedule>,
}

/// A kernel's place for one GPU.
#[derive(Default)]
pub(super) struct Slot {
    loaded: OnceLock<Loaded>,
    fast: OnceLock<Option<Fast>>,
    /// Held during the JIT. A failure is not kept, because its cause may pass.
    compiling: Mutex<()>,
    /// For the GPU's next context.
    next: OnceLock<Box<Slot>>,
}

pub(super) struct Loaded {
    function: Function,
    pub variant: &'static Variant,
    /// What it was linked with.
    pub code: Vec<DeviceCode>,
    opted_in: AtomicBool,
    /// Launches mostly repeat their grid, and planning it is a third of what one costs us.
    last_plan: Mutex<Option<(Grid, Ready)>>,
}

impl Loaded {
    pub fn new(function: Function, variant: &'static Variant) -> Loaded {
        Loaded {
            function,
            variant,
            code: Vec::new(),
            opted_in: AtomicBool::new(false),
            last_plan: Mutex::new(None),
        }
    }
}

/// A launch that is within the GPU's limits.
#[derive(Clone, Copy)]
pub(super) struct Ready {
    pub function: &'static Function,
    pub plan: Plan,
    /// The dynamic shared memory that the driver is asked for.
    pub shared: u32,
}

/// Opens GPU `ordinal`, or finds it open.
pub(super) fn engine(ordinal: usize) -> Result<&'static Engine> {
    static OPEN: Mutex<Vec<(usize, &Engine)>> = Mutex::new(Vec::new());
    let driver = Driver::get()?;
    if ordinal >= driver.gpu_count {
        return Err(Error::no_device(format!(
            "there is no GPU {ordinal}: the driver sees {}, numbered from 0\nhelp: check that \
             `CUDA_VISIBLE_DEVICES` does not hide it",
            driver.gpu_count
        )));
    }
    let mut open = lock(&OPEN);
    if let Some(&(_, engine)) = open.iter().find(|entry| entry.0 == ordinal) {
        return engine.usable().map(|()| engine);
    }
    let engine = Gpu::open(driver, ordinal)?.into_engine().install();
    open.push((ordinal, engine));
    Ok(engine)
}

impl Gpu {
    fn open(driver: &'static Driver, ordinal: usize) -> Result<Gpu> {
        let properties = driver.properties(ordinal)?;
        log::info!("opening GPU {ordinal}: {properties}");
        let sm = properties.sm;
        if Target::plain(sm).lowest_ptx().is_none() {
            log::warn!("sm_{sm} is newer than this release's tables: the driver's JIT decides what it runs");
        }
        if driver.version.is_newer_than_tables() {
            log::warn!(
                "CUDA {} is newer than this release's tables: its JIT decides what runs",
                driver.version
            );
        }
        let context = Context::retain(driver, &properties)?;
        Gpu::new(driver, properties, context, 0)
    }

    pub fn new(
        driver: &'static Driver,
        properties: Properties,
        context: Context,
        context_number: usize,
    ) -> Result<Gpu> {
        let schedule = Mutex::new(Schedule::new(&context.enter()?)?);
        Ok(Gpu { driver, properties, context, context_number, pool: Mutex::default(), schedule })
    }

    pub fn into_engine(self) -> Engine {
        let gpu = &self.properties;
        let context = if self.context_number == 0 {
            String::new()
        } else {
            format!(", context {}", self.context_number)
        };
        let resident = u64::from(gpu.multiprocessors) * u64::from(gpu.threads_per_multiprocessor);
        Engine {
            name: gpu.name.clone(),
            label: format!("GPU {} ({}{context})", gpu.ordinal, gpu.name),
            line: gpu.to_string(),
            memory: gpu.memory,
            limits: Limits {
                threads: gpu.max_threads,
                block: gpu.max_block,
                grid: gpu.max_grid,
                shared_bytes: gpu.max_shared_bytes,
                stride_threads: resident * STRIDE_WAVES,
                wide_stride_threads: [resident, resident * WIDE_STRIDE_WAVES],
            },
            ledger: Mutex::default(),
            replays: Default::default(),
            handles: 0.into(),
            backend: Backend::Gpu(Box::new(self)),
        }
    }

    /// `None` while another thread has it.
    pub fn try_schedule(&self) -> Option<MutexGuard<'_, Schedule>> {
        self.schedule.try_lock().ok()
    }

    /// It is locked before the ledger.
    pub fn schedule(&self) -> MutexGuard<'_, Schedule> {
        lock(&self.schedule)
    }

    /// The GPU and its driver, for a message.
    pub fn machine(&self) -> String {
        let Properties { name, sm, .. } = &self.properties;
        format!("{name} (sm_{sm}) with a driver for CUDA {}", self.driver.version)
    }

    fn slot<'k>(&self, kernel: &'k Kernel) -> Result<&'k Slot> {
        self.context.usable()?;
        let slots =
            kernel.slots.get_or_init(|| (0..self.driver.gpu_count).map(|_| Slot::default()).collect());
        let first = &slots[self.properties.ordinal];
        Ok((0..self.context_number).fold(first, |slot, _| slot.next.get_or_init(Box::default)))
    }

    /// As `load`, for the kernel's fast module.
    pub fn load_fast<'k>(&self, kernel: &'k Kernel) -> Result<Option<&'k Fast>> {
        let slot = self.slot(kernel)?;
        if slot.fast.get().is_none() {
            let _compiling = lock(&slot.compiling);
            if slot.fast.get().is_none() {
                let _ = slot.fast.set(Fast::compile(kernel, self)?);
            }
        }
        Ok(slot.fast.get().and_then(Option::as_ref))
    }

    /// Compiles `kernel` for this GPU, once however many threads ask.
    pub fn load<'k>(&self, kernel: &'k Kernel) -> Result<&'k Loaded> {
        self.load_with(kernel, &[])
    }

    /// The same, with `code` for its foreign functions, unless it is loaded already.
    pub fn load_with<'k>(&self, kernel: &'k Kernel, code: &[DeviceCode]) -> Result<&'k Loaded> {
        let slot = self.slot(kernel)?;
        if let Some(loaded) = slot.loaded.get() {
            return Ok(loaded);
        }
        let _compiling = lock(&slot.compiling);
        if let Some(loaded) = slot.loaded.get() {
            return Ok(loaded);
        }
        kernel.interface()?;
        let (function, variant) = jit::compile(kernel, self, code)?;
        Ok(slot.loaded.get_or_init(|| Loaded { code: code.to_vec(), ..Loaded::new(function, variant) }))
    }

    /// # Safety
    ///
    /// The arguments have the types that the kernel was compiled for.
    pub unsafe fn launch(&self, launch: &Launch<'_>) -> Result<()> {
        let (current, ledger) = (self.context.enter()?, &launch.device.engine.ledger);
        let ready = self.prepare(&current, launch)?;
        // The lock is held until the launch is queued, so that a record is never read before its launch.
        let mut schedule = self.schedule_with_room(ledger, launch.route.lane, 1, launch.args.len() + 1)?;
        let stream = schedule.admit(&current, launch.route, launch.uses())?;
        // SAFETY: the caller vouches for the types. The slices are in this GPU's memory, which is freed only
        // after the work that is stamped on it, and the record holds no fault and is this launch's alone.
        unsafe { ready.issue(&current, launch, stream, schedule.next_record(launch.route.lane)) }?;
        schedule.launched(&current, launch)
    }

    /// Compiles the kernel and plans its grid.
    pub fn prepare(&self, current: &Current<'_>, launch: &Launch<'_>) -> Result<Ready> {
        if let Some(fast) = self.load_fast(launch.kernel)?
            && let Ok(ready) = self.plan(current, launch, &fast.loaded)
            && fast.accepts(launch, &ready.plan)
        {
            return Ok(ready);
        }
        self.plan(current, launch, self.load(launch.kernel)?)
    }

    /// The same for one of the kernel's modules.
    pub fn plan(&self, current: &Current<'_>, launch: &Launch<'_>, loaded: &'static Loaded) -> Result<Ready> {
        // Rather than wait for another thread, this one plans for itself.
        match loaded.last_plan.try_lock().as_deref_mut() {
            Ok(Some((grid, ready))) if *grid == launch.grid => Ok(*ready),
            Ok(last) => {
                self.plan_anew(current, launch, loaded).inspect(|&ready| *last = Some((launch.grid, ready)))
            }
            Err(_) => self.plan_anew(current, launch, loaded),
        }
    }

    #[inline(never)]
    fn plan_anew(
        &self,
        current: &Current<'_>,
        launch: &Launch<'_>,
        loaded: &'static Loaded,
    ) -> Result<Ready> {
        let function = &loaded.function;
        let planner = launch.planner(function.max_threads);
        let mut plan = planner.plan(&launch.grid)?;
        let (local, help) = (function.local_bytes.into(), "keep large arrays in a buffer");
        planner.within(local, MAX_LOCAL_BYTES, format_args!("bytes of local memory for a thread"), help)?;

        let shared =
            dynamic_shared_bytes(launch.interface.static_shared_bytes as u32, plan.dynamic_shared_bytes);
        let total = function.static_shared_bytes.next_multiple_of(DYNAMIC_SHARED_ALIGN) + shared;
        if total > PLAIN_SHARED_BYTES && !loaded.opted_in.load(Ordering::Acquire) {
            // Always the most, so that no thread lowers what another needs. Only a launch's own size counts
            // for occupancy.
            current.allow_shared(function, self.properties.max_shared_bytes)?;
            log::debug!("kernel `{}`: opted into shared memory above 48 KiB", launch.kernel.name());
            loaded.opted_in.store(true, Ordering::Release);
        }
        if launch.interface.cooperative {
            let each = current.occupancy(function, plan.block.iter().product(), shared)?;
            planner.fit_at_once(&mut plan, &launch.grid, each * self.properties.multiprocessors)?;
        }
        Ok(Ready { function, plan, shared })
    }
}

impl Ready {
    /// Hands the launch to the driver.
    ///
    /// # Safety
    ///
    /// `launch` is the one that was prepared, and its arguments have the types that the kernel was compiled
    /// for. Its slices and the fault record at `record` last until it has run, and no rival work uses them.
    pub unsafe fn issue(
        &self,
        current: &Current<'_>,
        launch: &Launch<'_>,
        stream: RawStream,
        record: u64,
    ) -> Result<()> {
        let (mut inline, mut spilled) = ([std::ptr::null(); INLINE_PARAMS], Vec::new());
        let most = 2 * launch.args.len() + 1;
        let params = inline.get_mut(..most).unwrap_or_else(|| {
            spilled.resize(most, std::ptr::null());
            &mut spilled
        });
        let count = point_at_arguments(launch, params);
        params[count] = (&raw const record).cast();
        let (Ready { function, plan, shared }, cooperative) = (self, launch.interface.cooperative);
        // SAFETY: the contract is the same.
        unsafe {
            current.launch(
                stream,
                function,
                plan.grid,
                plan.block,
                *shared,
                cooperative,
                &mut params[..=count],
            )
        }
    }
}

/// What the driver is asked for, which includes static memory that is too large for PTX to declare.
pub(super) fn dynamic_shared_bytes(static_bytes: u32, wanted: u32) -> u32 {
    let moved = if static_bytes > PLAIN_SHARED_BYTES { static_bytes } else { 0 };
    moved.next_multiple_of(DYNAMIC_SHARED_ALIGN) + wanted
}

/// Fills the start of `params` with a pointer to each value that the PTX entry takes, and counts them.
fn point_at_arguments(launch: &Launch<'_>, params: &mut [*const c_void]) -> usize {
    let mut count = 0;
    let mut push = |pointer: *const c_void| {
        params[count] = pointer;
        count += 1;
    };
    for payload in launch.payloads() {
        match payload {
            Payload::Value { data, .. } => push(data.cast()),
            Payload::Slice { address, len, .. } => {
                push(std::ptr::from_ref(address).cast());
                push(std::ptr::from_ref(len).cast());
            }
        }
    }
    count
}

impl Properties {
    /// The peak rate of `f32` operations, with a fused multiply-add as two. 0 if the clock is unknown.
    pub(super) fn gflops(&self) -> u64 {
        let lanes = match self.sm {
            ..=20 => 32,
            21..=29 => 48,
            30..=39 => 192,
            60 | 70..=80 => 64,
            _ => 128,
        };
        2 * lanes * u64::from(self.multiprocessors) * u64::from(self.clock_khz) / 1_000_000
    }
}

/// The device line.
impl fmt::Display for Properties {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let gib = self.memory as f64 / f64::from(1 << 30);
        write!(f, "{} (sm_{}, {gib:.1} GiB, {} SMs", self.name, self.sm, self.multiprocessors)?;
        match self.gflops() {
            0 => write!(f, ")"),
            gflops => write!(f, ", ~{gflops} GFLOP/s)"),
        }
    }
}
