//! Spreads the blocks of a launch over the cores, and stops them at the first error.

use super::Error;
use super::block::{Block, Turn};
use super::code::LANES;
use super::inputs::Inputs;
use rayon_core::{ThreadPool, ThreadPoolBuilder};
use std::ops::Range;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicPtr, AtomicU64};
use std::sync::{Mutex, OnceLock, PoisonError};

/// How many warps a core takes on while they wait for blocks that have not started: what an H100 holds.
const RESIDENT_WARPS: usize = 132 * 64;
/// After how many rounds a core takes on more blocks, if those that it has are idle, and if they seem busy.
const IDLE_ROUNDS: u32 = 16;
const BUSY_ROUNDS: u32 = 4096;
/// For how many turns of a warp the blocks below a failed one may go on. They may be waiting for it, but most
/// often they end in time, and then the launch reports the same error on every run.
const GRACE: usize = 256;

/// This process's pool, or `None` if threads cannot start. It is not rayon's global one, whose threads may all be
/// waiting for this launch.
///
/// The child of a `fork` has none of its parent's threads, so it makes a pool of its own. It takes no lock to find
/// that out, since one of those threads may have held it.
fn pool() -> Option<&'static ThreadPool> {
    struct Pool {
        process: u32,
        threads: OnceLock<Option<ThreadPool>>,
    }
    static POOL: AtomicPtr<Pool> = AtomicPtr::new(std::ptr::null_mut());
    let process = std::process::id();
    loop {
        let known = POOL.load(Acquire);
        // SAFETY: a pool is never freed.
        if let Some(pool) = unsafe { known.as_ref() }.filter(|pool| pool.process == process) {
            let start =
                || ThreadPoolBuilder::new().thread_name(|index| format!("kernel-cpu-{index}")).build();
            return pool.threads.get_or_init(|| start().ok()).as_ref();
        }
        let new = Box::leak(Box::new(Pool { process, threads: OnceLock::new() }));
        let _ = POOL.compare_exchange(known, new, AcqRel, Acquire);
    }
}

pub(super) fn run(inputs: &Inputs) -> Result<(), Error> {
    let pool = if inputs.blocks > 1 { pool() } else { None };
    let cores = pool.map_or(1, |pool| pool.current_num_threads() as u64).min(inputs.blocks);
    let grid = Grid {
        inputs,
        batch: (inputs.blocks / (16 * cores)).clamp(1, (8192 / inputs.threads).into()),
        next: AtomicU64::new(0),
        failed: AtomicU64::new(u64::MAX),
        error: Mutex::new(None),
    };
    let spread = |pool: &ThreadPool| {
        pool.in_place_scope(|scope| {
            (1..cores).for_each(|_| scope.spawn(|_| grid.work()));
            grid.work();
        })
    };
    match pool {
        // Waiting on a thread of another pool would run that pool's jobs, under whatever locks the caller holds.
        Some(pool) if rayon_core::current_thread_index().is_some() => std::thread::scope(|scope| {
            if std::thread::Builder::new().spawn_scoped(scope, || spread(pool)).is_err() {
                grid.work();
            }
        }),
        Some(pool) => spread(pool),
        None => grid.work(),
    }
    grid.error.into_inner().unwrap_or_else(PoisonError::into_inner).map_or(Ok(()), Err)
}

struct Grid<'a> {
    inputs: &'a Inputs<'a>,
    /// How many blocks a core claims at once.
    batch: u64,
    /// The lowest block that no core has claimed.
    next: AtomicU64,
    /// The lowest block that has failed, and its error.
    failed: AtomicU64,
    error: Mutex<Option<Error>>,
}

impl<'a> Grid<'a> {
    /// Runs blocks until none is left. It has one at a time, unless that one waits for others.
    fn work(&self) {
        let warps = (self.inputs.threads as usize).div_ceil(LANES);
        let (mut resident, mut spare) = (Vec::<Block>::new(), Vec::new());
        let (mut claimed, mut grace) = (0..0, GRACE);
        let (mut rounds, mut idle_rounds) = (0, 0);
        loop {
            if resident.is_empty() || idle_rounds >= IDLE_ROUNDS || rounds >= BUSY_ROUNDS {
                let room = (RESIDENT_WARPS / warps).saturating_sub(resident.len());
                for _ in 0..room.min(1 + resident.len()) {
                    resident.extend(self.admit(&mut claimed, spare.pop()));
                }
                (rounds, idle_rounds) = (0, 0);
            }
            if resident.is_empty() {
                return;
            }
            let (mut idle, mut index) = (true, 0);
            while let Some(block) = resident.get_mut(index) {
                let (rank, failed) = (block.rank(), self.failed.load(Relaxed));
                if rank > failed || grace == 0 {
                    return;
                }
                match block.run() {
                    Ok(Turn::Last) => {
                        spare.push(resident.remove(index));
                        idle = false;
                    }
                    Ok(turn) => {
                        idle &= matches!(turn, Turn::Idle);
                        grace = grace.saturating_sub(if failed == u64::MAX { 0 } else { warps });
                        index += 1;
                    }
                    Err(error) => return self.fail(rank, error),
                }
            }
            rounds += 1;
            idle_rounds = if idle { idle_rounds + 1 } else { 0 };
            if idle {
                std::thread::yield_now();
            }
        }
    }

    /// Starts the next block, if there is one.
    fn admit(&self, claimed: &mut Range<u64>, spare: Option<Block<'a>>) -> Option<Block<'a>> {
        if claimed.is_empty() {
            let first = self.next.fetch_add(self.batch, Relaxed);
            *claimed = first..self.inputs.blocks.min(first + self.batch);
        }
        let rank = claimed.next().filter(|&rank| rank < self.failed.load(Relaxed))?;
        let block = spare.map_or_else(|| Block::new(self.inputs), Ok);
        let mut block = block.map_err(|error| self.fail(rank, error)).ok()?;
        block.start(rank);
        Some(block)
    }

    fn fail(&self, rank: u64, error: Error) {
        let mut first = self.error.lock().unwrap_or_else(PoisonError::into_inner);
        if rank < self.failed.fetch_min(rank, Relaxed) {
            *first = Some(error);
        }
    }
}
