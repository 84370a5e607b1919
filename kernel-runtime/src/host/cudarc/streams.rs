//! cudarc's streams as queues.

use super::captured::Captured;
use crate::driver::{Context, Driver, RawStream};
use crate::error::{Error, Result};
use crate::host::device::Device;
use crate::host::engine::Engine;
use crate::host::gpu::{self, Gpu};
use crate::host::lock;
use crate::host::queue::sealed::Sealed;
use crate::host::queue::{Place, Queue};
use crate::host::schedule::{DEFAULT_LANE, Lanes, Role, Route};
use cudarc::driver::{CudaContext, CudaStream};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::thread::ThreadId;

/// What is kept for one of cudarc's streams. cudarc does not say when one goes, so this stays, and serves the
/// next stream to which the driver gives that handle.
pub(super) struct Adopted {
    pub device: Device,
    pub gpu: &'static Gpu,
    lane: usize,
    pub captured: Mutex<Captured>,
}

pub(super) fn adopt(stream: &CudaStream) -> Result<&'static Adopted> {
    type Threads = Vec<(Option<ThreadId>, &'static Adopted)>;
    static ADOPTED: Mutex<BTreeMap<(usize, usize), Threads>> = Mutex::new(BTreeMap::new());
    let (context, raw) = (stream.context(), RawStream::of(stream));
    let thread = raw.is_per_thread().then(|| std::thread::current().id());
    let mut adopted = lock(&ADOPTED);
    let threads = adopted.entry((context.cu_ctx().addr(), stream.cu_stream().addr())).or_default();
    if let Some(&(_, known)) = threads.iter().rfind(|entry| entry.0 == thread) {
        return Ok(known);
    }
    let driver = Driver::get()?;
    let new = Context::adopt(driver, context).enter()?.beside_capture(|| {
        let engine = engine(driver, context)?;
        let gpu = engine.gpu().expect("a context is a GPU's");
        let lane = match raw {
            RawStream::DEFAULT => DEFAULT_LANE,
            _ => gpu.schedule().take_lane(&gpu.context.enter()?, Role::Shadow)?,
        };
        Ok::<_, Error>(Adopted { device: Device::new(engine), gpu, lane, captured: Mutex::default() })
    })?;
    let new = &*Box::leak(Box::new(new));
    threads.push((thread, new));
    Ok(new)
}

/// A context other than the primary one is a device of its own.
fn engine(driver: &'static Driver, context: &Arc<CudaContext>) -> Result<&'static Engine> {
    static OTHERS: Mutex<Vec<&Engine>> = Mutex::new(Vec::new());
    if context.is_primary() {
        return gpu::engine(context.ordinal());
    }
    let mut others = lock(&OTHERS);
    if let Some(known) = others.iter().find(|engine| engine.gpu().is_some_and(|gpu| gpu.context.is(context)))
    {
        return Ok(known);
    }
    let (properties, number) = (driver.properties(context.ordinal())?, others.len() + 1);
    let engine =
        Gpu::new(driver, properties, Context::adopt(driver, context), number)?.into_engine().install();
    others.push(engine);
    Ok(engine)
}

impl Sealed for CudaStream {
    fn place(&self) -> Result<Place<'_>> {
        let Adopted { device, lane, .. } = adopt(self)?;
        let via = (*lane != DEFAULT_LANE).then(|| RawStream::of(self));
        Ok(Place { cudarc: Some(self), ..Place::new(device, Route { lane: *lane, via }) })
    }
}

impl Queue for CudaStream {
    /// The device of the stream's context, whose buffers can be used on the stream.
    ///
    /// # Panics
    ///
    /// If the device cannot be opened. A launch gives that as an error.
    fn device(&self) -> &Device {
        &adopt(self).unwrap_or_else(|error| panic!("{error}")).device
    }
}

/// Waits for the stream's work, and returns the oldest uncollected fault of the launches on it.
///
/// This is the only way to learn of a panic in a kernel that wrote nothing but cudarc's memory. The fault of a
/// launch in a graph that cudarc has captured comes back from the stream that it was captured on.
pub fn synchronize(stream: &CudaStream) -> Result<()> {
    refuse_capture(stream.place()?, "synchronize")?;
    let Adopted { device, gpu, lane, captured } = adopt(stream)?;
    gpu.context.enter()?.synchronize(RawStream::of(stream))?;
    gpu.settle(&device.engine.ledger, Lanes::only(*lane), u64::MAX)?;
    lock(captured).read(gpu, device, RawStream::of(stream))?;
    device.engine.collect(device.owner)
}

pub(super) fn is_capturing(place: Place<'_>) -> Result<bool> {
    let (Some(gpu), Some(via)) = (place.device.engine.gpu(), place.route.via) else { return Ok(false) };
    gpu.context.enter()?.is_capturing(via)
}

/// Fails if cudarc is making a graph of the place's stream, whose replays could not be put in order.
pub(in crate::host) fn refuse_capture(place: Place<'_>, action: &str) -> Result<()> {
    if !is_capturing(place)? {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "cannot {action} on a stream that cudarc is capturing\nhelp: its graphs can hold only plain launches on its \
         own slices; for more, use `Device::capture`"
    )))
}
