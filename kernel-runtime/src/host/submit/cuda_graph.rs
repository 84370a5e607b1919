//! A graph's steps as one CUDA graph.
//!
//! The driver fixes each launch's parameters, and so its fault record. Each replay therefore starts by clearing
//! the graph's own records, and is followed by a copy of them to its timeline's, as if it had been single launches.

use super::Place;
use super::args::operands;
use super::recorder::Step;
use crate::driver::{Copying, Function, RawGraph};
use crate::error::{Error, Result};
use crate::host::backend::Launch;
use crate::host::backend::gpu::{self, Gpu, OnPanic, RECORD_BYTES};
use crate::host::memory::{Allocation, Operand, Storage};
use crate::host::tracking::{Access, DeviceState, Origin, Schedule, Scheduler, Use};
use kernel_ir::message::FaultRecord;
use std::alloc::Layout;
use std::sync::Arc;

pub(crate) struct CudaGraph {
    scheduler: &'static Scheduler,
    raw: RawGraph,
    /// One for each launch. A replay writes them, so replays on two streams take turns.
    records: Arc<Allocation>,
    launches: usize,
    /// Of all the steps together.
    uses: usize,
    /// The launch with the most local memory.
    greediest: Option<(Launch, &'static Function)>,
}

impl CudaGraph {
    pub fn new(
        device: &'static DeviceState,
        scheduler: &'static Scheduler,
        steps: &[Step],
    ) -> Result<CudaGraph> {
        let gpu = &scheduler.gpu;
        let launches = steps.iter().filter_map(Step::launch).count();
        let records = Allocation::new(device, Storage::Device, launches, Layout::new::<FaultRecord>())?;
        let mut greediest: Option<(Launch, &Function)> = None;
        let current = gpu.context.enter()?;
        // SAFETY: nothing runs until `replay`, which vouches for the memory.
        let raw = current.capture(|stream| unsafe {
            let mut record = records.address;
            current.queue_copy(stream, Copying::Zeros { to: record }, records.bytes)?;
            for step in steps {
                match step {
                    Step::Launch(kept) => {
                        let prepared = gpu::prepare(gpu, &kept.launch, kept.args(), OnPanic::EndThread)?;
                        prepared.issue(&current, kept.args(), stream, record)?;
                        record += RECORD_BYTES as u64;
                        if greediest.is_none_or(|(_, most)| most.local_bytes < prepared.function.local_bytes)
                        {
                            greediest = Some((kept.launch, prepared.function));
                        }
                    }
                    Step::Transfer(transfer) => transfer.issue(&current, stream)?,
                }
            }
            Ok(())
        })?;
        let uses = steps.iter().flat_map(Step::operands).count();
        Ok(CudaGraph { scheduler, raw, records, launches, uses, greediest })
    }

    /// # Safety
    ///
    /// `steps` are those of `new`, `uses` is all their memory, and no other replay is under way.
    pub unsafe fn replay<'a>(
        &'a self,
        place: &Place<'_>,
        steps: &[Step],
        uses: impl Iterator<Item = Use<'a>> + Clone,
    ) -> Result<()> {
        let gpu = &self.scheduler.gpu;
        let route = place.route;
        let uses = uses.chain([self.records.used(Access::Overwrite)]);
        let current = gpu.context.enter()?;
        let mut schedule = self.scheduler.schedule_with_room(route.timeline, self.launches, self.uses)?;
        let stream = schedule.admit(&current, route, uses.clone())?;
        // SAFETY: the work was admitted, and is stamped on the allocations, which wait for it before they go.
        unsafe { current.launch_graph(self.raw, stream) }.map_err(|error| self.explain(gpu, error))?;
        schedule.add_step(route.timeline, std::iter::empty());
        let added =
            schedule.shadow(&current, route).and_then(|()| self.add_steps(&mut schedule, place, steps));
        schedule.stamp(route.timeline, uses);
        added.and_then(|()| schedule.mark_if_due(&current, route.timeline))
    }

    /// Tells the schedule of each step of a replay, so that a fault follows only the steps that came after it.
    fn add_steps(&self, schedule: &mut Schedule, place: &Place<'_>, steps: &[Step]) -> Result<()> {
        let timeline = place.route.timeline;
        let mut copied = 0;
        let mut added = 0;
        for step in steps {
            match step {
                Step::Launch(kept) => {
                    if added == copied {
                        let from = self.records.address + (copied * RECORD_BYTES) as u64;
                        let left = self.launches - copied;
                        // SAFETY: the records are stamped after this, so the next replay waits for the copy.
                        copied +=
                            unsafe { schedule.copy_records(&self.scheduler.gpu, timeline, from, left) }?;
                    }
                    let uses = operands(kept.args()).map(Operand::tracked);
                    schedule.add_launch(timeline, Origin::Kernel(kept.launch.kernel), place.handle, uses);
                    added += 1;
                }
                Step::Transfer(transfer) => schedule.add_step(timeline, transfer.uses()),
            }
        }
        Ok(())
    }

    fn explain(&self, gpu: &Gpu, error: Error) -> Error {
        match &self.greediest {
            Some((launch, function)) => gpu::explain_failure(gpu, launch, function, error),
            None => error,
        }
    }
}

impl Drop for CudaGraph {
    fn drop(&mut self) {
        // SAFETY: only `self` has the handle.
        self.records
            .device
            .in_drop(|| unsafe { self.scheduler.gpu.context.enter()?.destroy_graph(self.raw) });
    }
}
