//! What the warps of one block share: its place in the grid, its memory, and how it words its errors.

use super::check::{Access, BlockChecker};
use super::code::Step;
use super::inputs::{Inputs, unrank};
use super::memory::{Memory, Owner, Reason, Refusal, Region, Request, Space, region_of};
use super::storage::Storage;
use super::{DefectKind, Error};
use crate::ir::{Loc, SlotSpace};

pub(super) struct Context<'a> {
    pub inputs: &'a Inputs<'a>,
    /// The block's place in the grid, as one number and as an index.
    pub rank: u64,
    pub index: [u32; 3],
    pub memory: Memory,
    pub checker: Option<BlockChecker<'a>>,
    /// Set by what may end another thread's wait.
    pub progress: bool,
    shared: Storage,
    _locals: Storage,
}

impl<'a> Context<'a> {
    pub fn new(inputs: &'a Inputs<'a>) -> Result<Self, Error> {
        let (module, tables) = (&inputs.program.module, &inputs.program.tables);
        let slots = &module.functions[0].slots;
        let padded = |size: u64| size.saturating_add(15) & !15;
        let total = |space| {
            let slots = slots.iter().filter(|slot| slot.space == space);
            slots.fold(0u64, |sum, slot| sum.saturating_add(padded(slot.size)))
        };
        let allocate = |bytes: u64| {
            Storage::zeroed(bytes).ok_or_else(|| {
                Error::Launch(format!(
                    "the host has no memory for a block's {bytes} bytes of local or shared memory"
                ))
            })
        };
        let (dynamic, per_thread) = (u64::from(inputs.dynamic_shared_bytes), total(SlotSpace::Local));
        let shared = allocate(total(SlotSpace::Shared).saturating_add(padded(dynamic)))?;
        let locals = allocate(per_thread.saturating_mul(inputs.threads.into()))?;

        let (mut next_shared, mut next_local) = (shared.as_ptr(), locals.as_ptr());
        let mut carve = |owner, space, len| {
            let (space, next, thread_stride) = match space {
                SlotSpace::Shared => (Space::Shared, &mut next_shared, 0),
                SlotSpace::Local => (Space::Local, &mut next_local, per_thread as usize),
            };
            let host = std::mem::replace(next, next.wrapping_add(padded(len) as usize));
            Region { space, len, host, thread_stride, ..Region::empty(owner, module) }
        };
        let mut regions =
            vec![Region::empty(Owner::Null, module), carve(Owner::DynamicShared, SlotSpace::Shared, dynamic)];
        regions.extend(&inputs.regions);
        regions.extend(
            slots.iter().enumerate().map(|(index, slot)| carve(Owner::Slot(index), slot.space, slot.size)),
        );
        regions.extend(tables.iter().enumerate().map(|(index, table)| Region {
            len: table.len() as u64,
            host: table.as_ptr(),
            ..Region::empty(Owner::Table(index), module)
        }));
        let checker = inputs.checker.as_ref().map(|launch| BlockChecker::new(inputs, launch, &regions));
        // SAFETY: the caller of `Program::run` vouches for the arguments, and nothing writes a table. The rest
        // is carved from storage that only this block uses, and that lives as long as `memory`.
        let memory = unsafe { Memory::new(regions) };
        Ok(Context {
            inputs,
            rank: 0,
            index: [0; 3],
            memory,
            checker,
            progress: false,
            shared,
            _locals: locals,
        })
    }

    /// Makes this the context of another block.
    pub fn start(&mut self, rank: u64) {
        (self.rank, self.index) = (rank, unrank(rank, self.inputs.grid));
        // SAFETY: the storage has this length, and no access to it is under way.
        unsafe { self.shared.as_ptr().write_bytes(0, self.shared.len()) };
        if let Some(checker) = &mut self.checker {
            checker.start(rank);
        }
    }

    /// In checked mode, looks at an access that is about to happen.
    #[inline(always)]
    pub fn watch(&mut self, request: &Request, access: Access, step: &Step) -> Result<(), Error> {
        match &mut self.checker {
            Some(checker) => checker.access(&self.memory, request, access, step),
            None => Ok(()),
        }
    }

    pub fn defect(&self, kind: DefectKind, message: String, thread: u32, loc: Loc, help: &str) -> Error {
        let (site, module) = (self.inputs.site(self.rank, thread, loc), &self.inputs.program.module);
        site.defect(
            module,
            kind,
            message,
            &[format!("in {}", site.describe(module)), format!("help: {help}")],
        )
    }

    #[cold]
    pub fn refused(&self, refusal: Refusal, first_thread: u32, loc: Loc) -> Error {
        let Refusal { lane, address, size, writes, reason } = refusal;
        let regions = self.memory.regions();
        let region = regions.get(region_of(address)).unwrap_or(&regions[0]);
        let (name, offset) =
            (self.inputs.name(region.owner, region.space), address.wrapping_sub(region.start) as i64);
        let access = format!("a {size}-byte {}", if writes { "write" } else { "read" });
        let message = match reason {
            Reason::Outside if region.owner == Owner::Null => {
                format!("{access} at {address:#x} is outside {name}")
            }
            Reason::Outside => {
                format!("{access} at byte {offset} is outside {name}, which has {} bytes", region.len)
            }
            Reason::Misaligned(align) => {
                format!("{access} at byte {offset} of {name} is not aligned to {align} bytes")
            }
            Reason::ReadOnly => format!("{access} goes to {name}, which is read-only"),
        };
        let help = "check the raw pointers and unchecked indices in the kernel's `unsafe` code";
        self.defect(DefectKind::BadAccess, message, first_thread + lane as u32, loc, help)
    }
}
