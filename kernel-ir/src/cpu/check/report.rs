//! Words what the checker finds.

use super::order::Stamp;
use super::page::{Rival, Visit};
use super::{Access, BlockChecker};
use crate::cpu::code::{LANES, Step};
use crate::cpu::error::Site;
use crate::cpu::memory::{Owner, Region, Request};
use crate::cpu::{DefectKind, Error};
use crate::interface::Param;

impl BlockChecker<'_> {
    #[cold]
    pub(super) fn race(&self, region: &Region, visit: &Visit, rival: Rival) -> Error {
        let module = &self.inputs.program.module;
        let (first, second) = ((rival.access, rival.stamp), (visit.access, visit.horizon.stamp(rival.lane)));
        let line = |(access, stamp)| {
            let what = match access {
                Access::Write => "write",
                Access::Read => "read",
                Access::AtomicWrite => "atomic write",
                Access::AtomicRead => "atomic read",
            };
            format!("{what} by {}", self.site(stamp).describe(module))
        };
        let ((block, thread), (other_block, other_thread)) =
            (self.clock.ranks(first.1), self.clock.ranks(second.1));
        let help = if block != other_block {
            "`sync_threads()` does not order different blocks: give each thread its own element, use `atomic::*` for \
             both accesses, or put `grid::sync()` or a new launch between them"
        } else if thread / LANES as u32 == other_thread / LANES as u32 {
            "the lanes of a warp do not run in step: put `warp::sync()` or `sync_threads()` between the accesses, give \
             each thread its own element, or use `atomic::*` for both"
        } else {
            "put `sync_threads()` between the accesses, give each thread its own element, or use `atomic::*` for both"
        };
        let mut lines = vec![line(first), line(second), format!("help: {help}")];
        if self.handover.has_polled {
            let scope = if block == other_block { "Block" } else { "Device" };
            lines.push(format!(
                "note: a flag or a lock orders other accesses only with a fence on each side: write it with \
                 `atomic::ordered(Order::Release, Scope::{scope}, ..)`, and read it with `Order::Acquire`"
            ));
        }
        let message = format!("data race on {}", self.element(region, rival.address, visit.size));
        self.site(second.1).defect(module, DefectKind::DataRace, message, &lines)
    }

    #[cold]
    pub(super) fn unwritten_read(&self, region: &Region, visit: &Visit, lane: usize) -> Error {
        let (site, module) = (self.site(visit.horizon.stamp(lane)), &self.inputs.program.module);
        let element = self.element(region, visit.addresses[lane], visit.size);
        let message = format!("read of unwritten shared memory: {element}");
        let help =
            "help: shared memory starts unspecified, so write it and call `sync_threads()` before reading it";
        site.defect(
            module,
            DefectKind::UnwrittenRead,
            message,
            &[format!("read by {}", site.describe(module)), help.into()],
        )
    }

    #[cold]
    pub(super) fn unwritten_element(
        &self,
        region: &Region,
        request: &Request,
        lane: usize,
        step: &Step,
    ) -> Error {
        let site = self.inputs.site(self.clock.block.into(), request.first_thread + lane as u32, step.loc);
        let module = &self.inputs.program.module;
        let message = format!(
            "read of unwritten memory: {}",
            self.element(region, request.addresses[lane], request.size)
        );
        let help =
            "help: a buffer from `uninit` starts unspecified, so write it first, or make it with `zeros`";
        site.defect(
            module,
            DefectKind::UnwrittenRead,
            message,
            &[format!("read by {}", site.describe(module)), help.into()],
        )
    }

    fn site(&self, stamp: Stamp) -> Site {
        let (block, thread) = self.clock.ranks(stamp);
        self.inputs.site(block.into(), thread, stamp.loc)
    }

    /// Shared memory has no type here, so its elements are taken to be as large as the access.
    fn element(&self, region: &Region, address: u64, size: u64) -> String {
        let (offset, name) = (address - region.start, self.inputs.name(region.owner, region.space));
        if let Owner::Param(index) = region.owner
            && let Param::Slice { element_size, .. } = self.inputs.program.module.params[index]
        {
            let part = if size < element_size {
                format!("byte {} of ", offset % element_size)
            } else {
                String::new()
            };
            return format!("{part}element {} of {name}", offset / element_size);
        }
        format!("element {} (byte {offset}) of {name}", offset / size)
    }
}
