//! A graph's steps as one CUDA graph.
//!
//! The driver fixes each launch's parameters, and so its fault record. Each replay therefore starts by clearing
//! the graph's own records, and is followed by a copy of them to its lane's, as if it had been single launches.

use super::recorder::Step;
use crate::driver::{Copying, RawGraph};
use crate::error::Result;
use crate::host::allocation::{Allocation, Kind};
use crate::host::gpu::Gpu;
use crate::host::queue::Place;
use crate::host::schedule::{RECORD_BYTES, Use};
use kernel_ir::message::FaultRecord;
use std::alloc::Layout;
use std::sync::Arc;

pub(super) struct Native {
    gpu: &'static Gpu,
    raw: RawGraph,
    /// One for each launch. A replay writes them, so replays on two streams take turns.
    records: Arc<Allocation>,
    launches: usize,
    /// Of all the launches' faults together.
    owners: usize,
}

impl Native {
    pub fn new(gpu: &'static Gpu, place: Place<'_>, steps: &[Step]) -> Result<Native> {
        let launches = || {
            steps.iter().filter_map(|step| match step {
                Step::Launch(launch) => Some(launch.at(place)),
                Step::Transfer(_) => None,
            })
        };
        let (count, owners) = (launches().count(), launches().map(|launch| launch.owners().count()).sum());
        let records = Allocation::new(place.device.engine, Kind::Plain, count, Layout::new::<FaultRecord>())?;
        let current = gpu.context.enter()?;
        // SAFETY: nothing runs until `replay`, which vouches for the memory.
        let raw = current.capture(|stream| unsafe {
            let mut record = records.address;
            current.queue_copy(stream, Copying::Zeros { to: record }, count * RECORD_BYTES)?;
            for step in steps {
                match step {
                    Step::Launch(launch) => {
                        let launch = launch.at(place);
                        gpu.prepare(&current, &launch)?.issue(&current, &launch, stream, record)?;
                        record += RECORD_BYTES as u64;
                    }
                    Step::Transfer(transfer) => transfer.issue(&current, stream)?,
                }
            }
            Ok(())
        })?;
        Ok(Native { gpu, raw, records, launches: count, owners })
    }

    /// # Safety
    ///
    /// `steps` are those of `new`, `uses` is all their memory, and no other replay is under way.
    pub unsafe fn replay<'a>(
        &'a self,
        place: Place<'_>,
        steps: &[Step],
        uses: impl Iterator<Item = Use<'a>> + Clone,
    ) -> Result<()> {
        let (gpu, engine, route) = (self.gpu, place.device.engine, place.route);
        let uses = uses.chain([Use::write(&self.records)]);
        let current = gpu.context.enter()?;
        let mut schedule = gpu.schedule_with_room(&engine.ledger, route.lane, self.launches, self.owners)?;
        let stream = schedule.admit(&current, route, uses.clone())?;
        // SAFETY: the work was admitted, and is stamped on the allocations, which wait for it before they go.
        unsafe { current.launch_graph(self.raw, stream) }?;
        schedule.stamp(&current, route, uses.clone())?;

        let (mut copied, mut added) = (0, 0);
        let booked = steps.iter().try_for_each(|step| {
            match step {
                Step::Launch(launch) => {
                    if added == copied {
                        let (from, left) =
                            (self.records.address + (copied * RECORD_BYTES) as u64, self.launches - copied);
                        // SAFETY: the records are stamped again below, so the next replay waits for the copy.
                        copied += unsafe {
                            schedule.copy_records(&current, &engine.ledger, route.lane, from, left)
                        }?;
                    }
                    let time = schedule.tick(route.lane);
                    schedule.add_pending(&launch.at(place), time);
                    added += 1;
                }
                Step::Transfer(transfer) => transfer.pass_on_faults(Some(&mut schedule)),
            }
            Ok(())
        });
        // A read looks for the faults of launches up to the time of its buffer's stamp.
        schedule.stamp_lane(route.lane, uses);
        booked.and_then(|()| schedule.mark_if_due(&current, route.lane))?;
        drop(schedule);
        gpu.bound_journal(&engine.ledger)
    }
}

impl Drop for Native {
    fn drop(&mut self) {
        // SAFETY: only `self` has the handle.
        self.records.engine.in_drop(|| unsafe { self.gpu.context.enter()?.destroy_graph(self.raw) });
    }
}
