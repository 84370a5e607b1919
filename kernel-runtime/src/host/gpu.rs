//! A GPU as a device: its context, its schedule and its pool, and how it is opened.

use super::engine::{Backend, Engine};
use super::lock;
use super::plan::Limits;
use super::pool::Pool;
use super::schedule::Schedule;
use crate::driver::{Context, Driver, Properties};
use crate::error::{Error, Result};
use kernel_ir::target::Target;
use std::sync::{Mutex, MutexGuard};

/// A kernel that only strides gets at most this many times the threads that the GPU holds at once. With one
/// wave the GPU would idle while its slowest multiprocessor finished. With many, blocks balance the load, and
/// each thread of a large launch still spreads its set-up over several elements.
const STRIDE_WAVES: u64 = 32;
/// Where memory is the limit, short-lived blocks are fastest: they move through it in order.
const WIDE_STRIDE_WAVES: u64 = 1024;

pub(super) struct Gpu {
    pub driver: &'static Driver,
    pub properties: Properties,
    pub context: Context,
    /// 0 for the primary context. The others on this GPU count from 1.
    pub context_number: usize,
    pub pool: Mutex<Pool>,
    schedule: Mutex<Schedule>,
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
    #[inline]
    pub fn schedule(&self) -> MutexGuard<'_, Schedule> {
        lock(&self.schedule)
    }

    /// The GPU and its driver, for a message.
    pub fn machine(&self) -> String {
        let Properties { name, sm, .. } = &self.properties;
        format!("{name} (sm_{sm}) with a driver for CUDA {}", self.driver.version)
    }
}
