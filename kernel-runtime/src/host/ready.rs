//! Launches a kernel on a GPU: picks its module, plans its grid, and hands it to the driver.
//!
//! The driver's call takes a few microseconds, so a few hundred instructions here show. What a launch usually runs
//! is therefore inlined, and the rest is kept out of line.

use super::fast::{Fast, Working};
use super::gpu::Gpu;
use super::grid::Grid;
use super::launch::{Arg, Launch, Payload};
use super::lock;
use super::plan::Plan;
use super::slot::Loaded;
use crate::driver::{Current, Function, RawStream};
use crate::error::Result;
use kernel_ir::interface::DYNAMIC_SHARED_ALIGN;
use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::sync::atomic::Ordering;

/// Above this a launch must opt in, and a kernel keeps even its static shared memory in the dynamic part.
const PLAIN_SHARED_BYTES: u32 = 48 << 10;
/// For each thread, on every GPU.
const MAX_LOCAL_BYTES: u64 = 512 << 10;
/// A kernel with more parameters than this costs its launch an allocation.
const INLINE_PARAMS: usize = 64;

/// A launch that is within the GPU's limits.
#[derive(Clone, Copy)]
pub(super) struct Ready {
    pub function: &'static Function,
    pub plan: Plan,
    /// The dynamic shared memory that the driver is asked for.
    pub shared: u32,
}

/// What was worked out for a kernel's last launch. The next mostly has the same grid, and the same sizes.
#[derive(Default)]
pub(super) struct Memo {
    /// What the plans are for.
    grid: Option<Grid>,
    /// `None` if the kernel has no fast module, or the grid does not suit it.
    fast: Option<(&'static Fast, Ready)>,
    /// `None` until a launch needs it.
    general: Option<Ready>,
    working: Working,
}

impl Gpu {
    /// # Safety
    ///
    /// The arguments have the types that the kernel was compiled for.
    #[inline]
    pub unsafe fn launch(&self, launch: &Launch<'_>) -> Result<()> {
        let (current, ledger) = (self.context.enter()?, &launch.device.engine.ledger);
        let ready = self.prepare(&current, launch)?;
        // The lock is held until the launch is queued, so that a record is never read before its launch.
        let mut schedule = self.schedule_with_room(ledger, launch.route.lane, 1, launch.args.len() + 1)?;
        let stream = schedule.admit(&current, launch.route, launch.uses())?;
        // SAFETY: the caller vouches for the types. The slices are in this GPU's memory, which is freed only
        // after the work that is stamped on it, and the record holds no fault and is this launch's alone.
        unsafe { ready.issue(&current, launch, stream, schedule.next_record(launch.route.lane)) }?;
        schedule.launched(&current, launch)
    }

    /// Compiles the kernel and plans its grid.
    #[inline]
    pub fn prepare(&self, current: &Current<'_>, launch: &Launch<'_>) -> Result<Ready> {
        let memo = &mut *lock(&self.slot(launch.kernel).memo);
        if memo.grid != Some(launch.grid) {
            self.change_grid(current, launch, memo)?;
        }
        if let Some((fast, ready)) = &memo.fast
            && fast.accepts(&mut memo.working, launch)
        {
            return Ok(*ready);
        }
        memo.general.map_or_else(|| self.plan_general(current, launch, memo), Ok)
    }

    #[inline(never)]
    fn change_grid(&self, current: &Current<'_>, launch: &Launch<'_>, memo: &mut Memo) -> Result<()> {
        memo.fast = self.load_fast(launch.kernel)?.and_then(|fast| {
            let ready = self.plan(current, launch, &fast.loaded).ok()?;
            fast.accepts_plan(&mut memo.working, &ready.plan).then_some((fast, ready))
        });
        (memo.grid, memo.general) = (Some(launch.grid), None);
        Ok(())
    }

    #[inline(never)]
    fn plan_general(&self, current: &Current<'_>, launch: &Launch<'_>, memo: &mut Memo) -> Result<Ready> {
        let ready = self.plan(current, launch, self.load(launch.kernel)?)?;
        if let Some(fast) = self.load_fast(launch.kernel)? {
            fast.note_refusal(launch.kernel);
        }
        Ok(*memo.general.insert(ready))
    }

    /// Plans the grid for one of the kernel's modules.
    pub fn plan(&self, current: &Current<'_>, launch: &Launch<'_>, loaded: &'static Loaded) -> Result<Ready> {
        let function = &loaded.function;
        let planner = launch.planner(function.max_threads);
        let mut plan = planner.plan(&launch.grid)?;
        let (local, help) = (function.local_bytes.into(), "keep large arrays in a buffer");
        planner.within(local, MAX_LOCAL_BYTES, format_args!("bytes of local memory for a thread"), help)?;

        let shared =
            dynamic_shared_bytes(launch.interface.static_shared_bytes as u32, plan.dynamic_shared_bytes);
        let total = function.static_shared_bytes.next_multiple_of(DYNAMIC_SHARED_ALIGN) + shared;
        if total > PLAIN_SHARED_BYTES && !loaded.opted_in.load(Ordering::Acquire) {
            // Always the most, so that no thread lowers what another needs. Only a launch's own size counts
            // for occupancy.
            current.allow_shared(function, self.properties.max_shared_bytes)?;
            log::debug!("kernel `{}`: opted into shared memory above 48 KiB", launch.kernel.name());
            loaded.opted_in.store(true, Ordering::Release);
        }
        if launch.interface.cooperative {
            let each = current.occupancy(function, plan.block.iter().product(), shared)?;
            planner.fit_at_once(&mut plan, &launch.grid, each * self.properties.multiprocessors)?;
        }
        Ok(Ready { function, plan, shared })
    }
}

impl Ready {
    /// Hands the launch to the driver.
    ///
    /// # Safety
    ///
    /// `launch` is the one that was prepared, and its arguments have the types that the kernel was compiled
    /// for. Its slices and the fault record at `record` last until it has run, and no rival work uses them.
    #[inline(always)]
    pub unsafe fn issue(
        &self,
        current: &Current<'_>,
        launch: &Launch<'_>,
        stream: RawStream,
        record: u64,
    ) -> Result<()> {
        let (mut inline, mut spilled) = ([MaybeUninit::uninit(); INLINE_PARAMS], Vec::new());
        let most = 2 * launch.args.len() + 1;
        let room = inline.get_mut(..most).unwrap_or_else(|| {
            spilled.reserve(most);
            spilled.spare_capacity_mut()
        });
        point_at_parameters(launch.args, &record, room);
        let (Ready { function, plan, shared }, cooperative) = (self, launch.interface.cooperative);
        let params = room.as_mut_ptr().cast();
        // SAFETY: the contract is the same, and `params` starts with a pointer for each parameter.
        unsafe { current.launch(stream, function, plan.grid, plan.block, *shared, cooperative, params) }
    }
}

/// What the driver is asked for, which includes static memory that is too large for PTX to declare.
pub(super) fn dynamic_shared_bytes(static_bytes: u32, wanted: u32) -> u32 {
    let moved = if static_bytes > PLAIN_SHARED_BYTES { static_bytes } else { 0 };
    moved.next_multiple_of(DYNAMIC_SHARED_ALIGN) + wanted
}

/// Fills the start of `room` with a pointer to each value that the PTX entry takes.
#[inline]
fn point_at_parameters(args: &[Arg<'_>], record: &u64, room: &mut [MaybeUninit<*const c_void>]) {
    let (mut count, word) = (0, |word: &u64| std::ptr::from_ref(word).cast());
    let mut push = |pointer| {
        room[count].write(pointer);
        count += 1;
    };
    for Arg(payload, _) in args {
        match payload {
            Payload::Slice { address, len, .. } => {
                push(word(address));
                push(word(len));
            }
            Payload::Value { size: 0, .. } => {}
            Payload::Value { data, .. } => push(data.cast()),
        }
    }
    push(word(record));
}
