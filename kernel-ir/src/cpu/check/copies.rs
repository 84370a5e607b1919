//! Follows asynchronous copies, which this device does at once, as a GPU may do them: at any time until their `wait`.
//!
//! A copy's read and write are recorded twice, when it begins and when its thread waits for it, so the usual check
//! finds what races with either. In between, any access to its destination is a defect, and so is its own thread's
//! write to its source.

use super::{Access, BlockChecker};
use crate::cpu::code::{LANES, Step, for_lanes};
use crate::cpu::fiber::Fiber;
use crate::cpu::memory::{Memory, Request};
use crate::cpu::{DefectKind, Error};
use crate::intrinsic::Intrinsic;
use crate::ir::Loc;
use std::collections::{BTreeMap, VecDeque};

#[derive(Clone, Copy)]
struct InFlight {
    to: u64,
    from: u64,
    bytes: u32,
    thread: u32,
    loc: Loc,
    /// How many groups its thread had committed before it.
    group: u64,
}

#[derive(Default)]
struct Queue {
    copies: VecDeque<InFlight>,
    groups: u64,
}

#[derive(Default)]
pub(super) struct Copies {
    by_destination: BTreeMap<u64, InFlight>,
    by_thread: BTreeMap<u32, Queue>,
}

impl Copies {
    #[inline(always)]
    pub fn any_in_flight(&self) -> bool {
        !self.by_destination.is_empty()
    }
}

impl BlockChecker<'_> {
    /// `note` is one of the intrinsics that tell of a copy.
    pub fn note_copy(
        &mut self,
        memory: &Memory,
        fiber: &Fiber,
        note: Intrinsic,
        step: &Step,
    ) -> Result<(), Error> {
        let registers = &fiber.registers;
        for_lanes!(lane in fiber.active, {
            let thread = fiber.first_thread + lane as u32;
            let queue = self.copies.by_thread.entry(thread).or_default();
            match note {
                Intrinsic::CopyBegun => {
                    let [to, from] = [0, 1].map(|at| registers.lanes::<u64>(step.args[at])[lane]);
                    let bytes = registers.lanes::<u32>(step.args[2])[lane];
                    let copy = InFlight { to, from, bytes, thread, loc: step.loc, group: queue.groups };
                    queue.copies.push_back(copy);
                    self.copies.by_destination.insert(to, copy);
                }
                Intrinsic::CopiesCommitted => queue.groups += 1,
                _ => {
                    let pending = u64::from(registers.lanes::<u32>(step.args[0])[lane]);
                    let done = queue.copies.partition_point(|copy| copy.group + pending < queue.groups);
                    for copy in queue.copies.drain(..done).collect::<Vec<_>>() {
                        self.complete(memory, copy, step)?;
                    }
                }
            }
        });
        Ok(())
    }

    fn complete(&mut self, memory: &Memory, copy: InFlight, wait: &Step) -> Result<(), Error> {
        self.copies.by_destination.remove(&copy.to);
        let lane = copy.thread % LANES as u32;
        for (address, access) in [(copy.from, Access::Read), (copy.to, Access::Write)] {
            let request = Request {
                addresses: &[address; LANES],
                mask: 1 << lane,
                first_thread: copy.thread - lane,
                size: copy.bytes.into(),
                align: copy.bytes,
                writes: access == Access::Write,
            };
            self.access(memory, &request, access, wait)?;
        }
        Ok(())
    }

    /// Comes before each access while a copy is in flight.
    pub(super) fn avoid_copies(&self, request: &Request, step: &Step) -> Result<(), Error> {
        for_lanes!(lane in request.mask, {
            let (start, thread) = (request.addresses[lane], request.first_thread + lane as u32);
            let end = start.saturating_add(request.size);
            let overlaps = |first: u64, bytes: u32| first < end && start < first + u64::from(bytes);
            let nearest = self.copies.by_destination.range(..end).next_back().map(|(_, copy)| copy);
            let own = self.copies.by_thread.get(&thread).filter(|_| request.writes);
            let mut sources = own.into_iter().flat_map(|queue| &queue.copies);
            let hit = nearest.filter(|copy| overlaps(copy.to, copy.bytes));
            if let Some(copy) = hit.or_else(|| sources.find(|copy| overlaps(copy.from, copy.bytes))) {
                return Err(self.too_early(copy, request.writes, thread, step.loc));
            }
        });
        Ok(())
    }

    #[cold]
    fn too_early(&self, copy: &InFlight, writes: bool, thread: u32, loc: Loc) -> Error {
        let module = &self.inputs.program.module;
        let site = |thread, loc| self.inputs.site(self.clock.block.into(), thread, loc);
        let what = if writes { "write" } else { "read" };
        let lines = [
            format!("copy begun by {}", site(copy.thread, copy.loc).describe(module)),
            format!("{what} by {}", site(thread, loc).describe(module)),
            "help: the thread that began the copy must `copy::commit()` and `copy::wait` for it first, and other \
             threads need a `sync_threads()` after that"
                .to_owned(),
        ];
        let message = format!("{what} during an asynchronous copy that nobody has waited for");
        site(thread, loc).defect(module, DefectKind::DataRace, message, &lines)
    }
}
