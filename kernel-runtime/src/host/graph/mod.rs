//! Launches and copies that are recorded once and replayed many times.

mod native;
mod recorder;

pub(super) use recorder::{Recorder, Step};

use super::allocation::Allocation;
use super::device::Device;
use super::engine::Engine;
use super::queue::sealed::Sealed;
use super::queue::{Place, Queue};
use super::schedule::Use;
use super::stream::Stream;
use crate::error::{Error, Result};
use native::Native;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::atomic::Ordering;
use std::sync::{Arc, PoisonError};

/// Launches and copies that [`Device::capture`] has recorded. On a GPU they start as one CUDA graph, which
/// costs the host much less than starting each.
///
/// A graph keeps the values that its launches were given, and keeps their buffers alive. It borrows nothing, so
/// between replays you can refill and read the buffers as ever.
///
/// ```
/// # fn main() -> kernel_runtime::Result<()> {
/// let dev = kernel_runtime::Device::best()?;
/// let (mut x, mut y) = (dev.zeros::<u32>(2)?, dev.zeros(2)?);
/// let graph = dev.capture(|stream| stream.copy(&x, &mut y))?;
/// for round in 1..4 {
///     x.fill(round)?;
///     graph.replay(&dev)?;
///     assert_eq!(y.to_vec()?, [round; 2]);
/// }
/// # Ok(())
/// # }
/// ```
#[must_use = "a graph's work does not run until it is replayed"]
pub struct Graph {
    engine: &'static Engine,
    /// Without one, a replay queues each step.
    native: Option<Native>,
    steps: Vec<Step>,
    /// Each allocation once, with whether a step writes it.
    memory: Vec<(Arc<Allocation>, bool)>,
}

impl Graph {
    pub(super) fn capture(device: &Device, work: impl FnOnce(&Stream) -> Result<()>) -> Result<Graph> {
        let (engine, place) = (device.engine, device.place()?);
        engine.usable()?;
        let steps = Stream::capture(device, Recorder::default(), work)?;
        let mut memory = BTreeMap::new();
        let mut add = |Use { allocation, writes }: Use<'_>| {
            memory.entry(Arc::as_ptr(allocation)).or_insert_with(|| (Arc::clone(allocation), false)).1 |=
                writes;
        };
        for step in &steps {
            match step {
                Step::Launch(launch) => launch.at(place).uses().for_each(&mut add),
                Step::Transfer(transfer) => transfer.uses().for_each(&mut add),
            }
        }
        // A CUDA graph would fix the buffer that a kernel prints to.
        let prints = |step: &Step| matches!(step, Step::Launch(launch) if launch.at(place).interface.prints);
        let native = match engine
            .gpu()
            .filter(|_| !steps.iter().any(prints))
            .map(|gpu| Native::new(gpu, place, &steps))
            .transpose()
        {
            Err(Error::Driver(error)) => {
                log::warn!(
                    "no CUDA graph could be made, so each replay queues its steps one by one: {error}"
                );
                None
            }
            native => native?,
        };
        Ok(Graph { engine, native, steps, memory: memory.into_values().collect() })
    }

    /// Queues the graph's work on a device or a stream, just as if each call were made again.
    ///
    /// So the fault of a launch comes back from a read of what it could write, or from `synchronize` on `queue`.
    /// It fails while a [`PinnedRef`](crate::PinnedRef) or [`PinnedMut`](crate::PinnedMut) of memory that the
    /// graph copies is alive.
    pub fn replay(&self, queue: &(impl Queue + ?Sized)) -> Result<()> {
        self.replay_at(queue.place()?)
    }

    fn replay_at(&self, place: Place<'_>) -> Result<()> {
        let (engine, other) = (self.engine, place.device.engine);
        engine.usable()?;
        if !std::ptr::eq(engine, other) {
            return Err(Error::invalid(format!(
                "a graph of {} cannot be replayed on another device, {}\nhelp: capture one for each device",
                engine.label, other.label
            )));
        }
        #[cfg(feature = "cudarc-0_19")]
        super::cudarc::refuse_capture(place, "replay a graph")?;
        if let Some(recorder) = place.recorder {
            self.steps.iter().for_each(|step| recorder.push(step.clone()));
            return Ok(());
        }
        let _alone = engine.replays.write().unwrap_or_else(PoisonError::into_inner);
        if self.memory.iter().any(|(allocation, _)| allocation.is_lent()) {
            return Err(Error::invalid(
                "cannot replay a graph while memory that it uses is lent out\nhelp: first drop what `read` or \
                 `write` gave for its pinned memory"
                    .to_owned(),
            ));
        }
        let uses = self.memory.iter().map(|(allocation, writes)| Use { allocation, writes: *writes });
        // Even a replay that fails halfway may have written them.
        uses.clone()
            .filter(|used| used.writes)
            .for_each(|used| used.allocation.raw.store(true, Ordering::Relaxed));
        match &self.native {
            // SAFETY: those are its steps and their memory, and the lock keeps other replays away.
            Some(native) => unsafe { native.replay(place, &self.steps, uses) },
            None => self.steps.iter().try_for_each(|step| step.run(place)),
        }
    }

    /// Whether the graph is a CUDA graph. It is not on the CPU, with a driver before CUDA 11.4, or if a kernel
    /// in it prints.
    pub fn is_native(&self) -> bool {
        self.native.is_some()
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Graph of {} steps on {}", self.steps.len(), self.engine.label)
    }
}
