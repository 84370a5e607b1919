//! Points in a stream, to wait for and to time.

use super::engine::Engine;
use super::gpu::Gpu;
use crate::driver::RawEvent;
use crate::error::{Error, Result};
use std::fmt;
use std::time::{Duration, Instant};

/// The point that a stream had reached at [`Stream::record`](crate::Stream::record).
///
/// Waiting for an event returns no fault: those come from reads and from `synchronize` on the stream.
#[must_use]
pub struct Event {
    engine: &'static Engine,
    point: Point,
}

enum Point {
    Cpu(Instant),
    /// With its lane, and the time of the work before it.
    Gpu(&'static Gpu, RawEvent, (usize, u64)),
}

impl Event {
    pub(super) fn record(engine: &'static Engine, lane: usize) -> Result<Event> {
        let Some(gpu) = engine.gpu() else { return Ok(Event { engine, point: Point::Cpu(Instant::now()) }) };
        let current = gpu.context.enter()?;
        let raw = current.create_event(true)?;
        // Made first, so that a failure destroys the driver's event.
        let mut event = Event { engine, point: Point::Gpu(gpu, raw, (lane, 0)) };
        event.point = Point::Gpu(gpu, raw, gpu.schedule().record(&current, lane, raw)?);
        Ok(event)
    }

    /// Makes the later work of a lane wait for the event.
    pub(super) fn hold_back(&self, engine: &Engine, lane: usize) -> Result<()> {
        self.same_device(engine)?;
        let Point::Gpu(gpu, raw, point) = self.point else { return Ok(()) };
        gpu.schedule().follow_event(&gpu.context.enter()?, lane, raw, point)
    }

    fn same_device(&self, other: &Engine) -> Result<()> {
        if std::ptr::eq(self.engine, other) {
            return Ok(());
        }
        Err(Error::invalid(format!(
            "an event of {} cannot be used on another device, {}\nhelp: wait for it on the host, with `synchronize`",
            self.engine.label, other.label
        )))
    }

    /// Waits until the work before the event has ended.
    pub fn synchronize(&self) -> Result<()> {
        let Point::Gpu(gpu, raw, point) = self.point else { return Ok(()) };
        gpu.context.enter()?.wait_for(raw).map(|()| gpu.reached(point))
    }

    /// Whether the work before the event has ended. It does not wait.
    pub fn is_done(&self) -> Result<bool> {
        let Point::Gpu(gpu, raw, _) = self.point else { return Ok(true) };
        gpu.context.enter()?.has_passed(raw)
    }

    /// Waits for both events, and gives the time from `earlier` to this one on the device's clock, or zero if
    /// this one came first.
    pub fn duration_since(&self, earlier: &Event) -> Result<Duration> {
        earlier.same_device(self.engine)?;
        earlier.synchronize()?;
        self.synchronize()?;
        match (&earlier.point, &self.point) {
            (&Point::Gpu(_, start, _), &Point::Gpu(gpu, end, _)) => gpu.context.enter()?.elapsed(start, end),
            (Point::Cpu(start), Point::Cpu(end)) => Ok(end.saturating_duration_since(*start)),
            _ => unreachable!("the events are of one device"),
        }
    }
}

/// The time from before the work that `work` queues in `lane` until after it.
pub(super) fn time(
    engine: &'static Engine,
    lane: usize,
    work: impl FnOnce() -> Result<()>,
) -> Result<Duration> {
    let start = Event::record(engine, lane)?;
    work()?;
    Event::record(engine, lane)?.duration_since(&start)
}

impl Drop for Event {
    fn drop(&mut self) {
        if let Point::Gpu(gpu, raw, _) = self.point {
            // SAFETY: only `self` has the handle.
            self.engine.in_drop(|| unsafe { gpu.context.enter()?.destroy_event(raw) });
        }
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Event on {}", self.engine.label)
    }
}
