//! cudarc's streams as queues, and its contexts as devices.

use crate::driver::{Context, Driver, RawStream};
use crate::error::{Error, Result};
use crate::host::backend::gpu::Gpu;
use crate::host::handles::queue::sealed::Sealed;
use crate::host::handles::{Device, Queue};
use crate::host::lock;
use crate::host::submit::Place;
use crate::host::submit::guest::refuse_capture;
use crate::host::tracking::{DEFAULT_TIMELINE, DeviceState, Role, Route, Timelines};
use cudarc::driver::{CudaContext, CudaStream};
use std::collections::btree_map::{BTreeMap, Entry};
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};

/// What is kept for one of cudarc's streams. cudarc does not say when one goes, so this stays as long as the
/// context, and serves the next stream to which the driver gives that handle.
struct AdoptedStream {
    device: Device,
    timeline: usize,
}

struct AdoptedContext {
    context: Arc<CudaContext>,
    /// Whether another `CudaContext` has named the same context.
    is_shared: bool,
    state: &'static DeviceState,
    /// By their handle, and by their thread if the handle means another stream on each.
    streams: BTreeMap<(usize, Option<usize>), Arc<AdoptedStream>>,
}

impl AdoptedContext {
    /// A context other than the primary one is a device of its own, with the number given.
    fn new(context: &Arc<CudaContext>, number: usize) -> Result<AdoptedContext> {
        let driver = Driver::get()?;
        let open = || {
            if context.is_primary() {
                return DeviceState::of_gpu(context.ordinal());
            }
            let properties = driver.properties(context.ordinal())?;
            DeviceState::of_context(Gpu::new(driver, properties, Context::adopt(driver, context), number)?)
        };
        let state = Context::adopt(driver, context).enter()?.beside_capture(open)?;
        Ok(AdoptedContext { context: Arc::clone(context), is_shared: false, state, streams: BTreeMap::new() })
    }

    /// Whether nothing but this keeps the context alive, or could use it.
    fn is_abandoned(&self) -> bool {
        !self.context.is_primary()
            && !self.is_shared
            && Arc::strong_count(&self.context) == 1
            && self.state.handles.load(Ordering::Acquire) == self.streams.len()
            && self.state.resources.load(Ordering::Acquire) == 0
    }

    /// Prints the faults that are left, and lets cudarc destroy the context.
    fn close(mut self) {
        let scheduler = self.state.scheduler().expect("a context is a GPU's");
        self.state.in_drop(|| scheduler.gpu.context.enter()?.synchronize_all());
        self.state.in_drop(|| lock(&scheduler.captured).reclaim(scheduler));
        self.streams.clear();
        scheduler.gpu.context.close(self.context);
        scheduler.schedule().close();
    }
}

fn adopt(stream: &CudaStream) -> Result<&AdoptedStream> {
    struct Contexts {
        open: Vec<AdoptedContext>,
        /// How many that are not primary there have been.
        others: usize,
    }
    static CONTEXTS: Mutex<Contexts> = Mutex::new(Contexts { open: Vec::new(), others: 0 });
    let context = stream.context();
    let is_this = |adopted: &AdoptedContext| adopted.context.cu_ctx() == context.cu_ctx();
    let Contexts { open, others } = &mut *lock(&CONTEXTS);
    if !open.iter().any(is_this) {
        open.extract_if(.., |adopted| adopted.is_abandoned()).for_each(AdoptedContext::close);
        *others += usize::from(!context.is_primary());
        open.push(AdoptedContext::new(context, *others)?);
    }
    let adopted = open.iter_mut().find(|adopted| is_this(adopted)).expect("it is open");
    // A second `CudaContext` for one context would escape the count.
    adopted.is_shared |= !Arc::ptr_eq(&adopted.context, context);
    let AdoptedContext { state, streams, .. } = adopted;

    let raw = RawStream::of(stream);
    let adopted = match streams.entry((stream.cu_stream().addr(), raw.is_per_thread().then(thread_number))) {
        Entry::Occupied(known) => known.into_mut(),
        Entry::Vacant(place) => {
            let scheduler = state.scheduler().expect("a context is a GPU's");
            let take = || scheduler.schedule().take_timeline(&scheduler.gpu, Role::Shadow);
            let timeline = match raw {
                RawStream::DEFAULT => DEFAULT_TIMELINE,
                _ => scheduler.gpu.context.enter()?.beside_capture(take)?,
            };
            place.insert(Arc::new(AdoptedStream { device: Device::new(state), timeline }))
        }
    };
    // SAFETY: it stays until its context is abandoned, which `stream` keeps from happening.
    Ok(unsafe { &*Arc::as_ptr(adopted) })
}

/// A number that no other living thread has. Unlike a `ThreadId`, it serves a later thread.
fn thread_number() -> usize {
    static TOKENS: Mutex<Vec<Arc<usize>>> = Mutex::new(Vec::new());
    thread_local!(static TOKEN: Arc<usize> = {
        let mut tokens = lock(&TOKENS);
        let number = tokens.iter().position(|token| Arc::strong_count(token) == 1).unwrap_or(tokens.len());
        if number == tokens.len() {
            tokens.push(Arc::new(number));
        }
        Arc::clone(&tokens[number])
    });
    // A thread that is ending may have given its number back.
    TOKEN.try_with(|token| **token).unwrap_or(usize::MAX)
}

impl Sealed for CudaStream {
    fn place(&self) -> Result<Place<'_>> {
        let &AdoptedStream { ref device, timeline } = adopt(self)?;
        let via = (timeline != DEFAULT_TIMELINE).then(|| RawStream::of(self));
        Ok(Place { cudarc: Some(self), ..device.place_at(Route { timeline, via }) })
    }
}

impl Queue for CudaStream {
    /// The device of the stream's context, whose buffers can be used on the stream.
    ///
    /// # Panics
    ///
    /// If the device cannot be opened. A launch gives that as an error.
    fn device(&self) -> &Device {
        &adopt(self).unwrap_or_else(|error: Error| panic!("{error}")).device
    }
}

/// Waits for the stream's work, and returns the oldest uncollected fault of the launches on it.
///
/// The fault of a launch in a graph that cudarc has captured comes back from the stream that it was captured on. A
/// panic that has ended the context comes back as [`Error::ContextLost`], with its message.
pub fn synchronize(stream: &CudaStream) -> Result<()> {
    let place = stream.place()?;
    refuse_capture(&place, "synchronize")?;
    let scheduler = place.device.scheduler().expect("a context is a GPU's");
    let raw = RawStream::of(stream);
    scheduler.gpu.context.enter()?.synchronize(raw)?;
    lock(&scheduler.captured).read(scheduler, place.handle, raw)?;
    place.device.collect_handle(place.handle, Timelines::only(place.route.timeline))
}
