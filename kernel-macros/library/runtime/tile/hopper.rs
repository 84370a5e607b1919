//! The barriers and copies of `sm_90a`, where no step waits for the whole block.
//!
//! Each stage has two barriers. A phase of *full* ends when the copy engine has filled the buffer, and one of *empty*
//! when each warp has dropped the tile. One warp waits for *empty* and starts the next copy. It is one of the block's own,
//! or better one of a *producer*: a further warpgroup that the compiler adds, in `passes/producer.rs`. The other warpgroups
//! drift apart, so the tensor cores are busy for one while another computes.
//!
//! A panic ends only its own thread. Three things keep the rest from hanging, or from outliving the block:
//!
//! - The thread first sets its warpgroup's flag, and a wait gives up when it sees one.
//! - It then waits for the copies in flight. `kernel-ir`'s `llvm/control_block.rs` adds both, and has the offsets.
//! - `wgmma` needs all 128 threads, so they meet before each product. That wait heeds only the warpgroup's own flag, and
//!   reads it before the barrier. So either all of them pass, or none does.

use super::super::strided::View;
use super::super::tensor::{Barrier, Element};
use super::super::{hardware, ptx, sync_threads, target};
use super::layout::{self, each};
use super::shared::Swizzle;
use super::window::Window;

const GROUP_BARRIERS: u32 = 8;
const STAGES: u32 = 128;
const STAGE_BYTES: u32 = 24;

fn control(offset: u32) -> *mut u8 {
    hardware::tile_control().wrapping_add(offset as usize)
}

/// Whether this thread loads no tiles, since a producer does.
pub fn is_consumer() -> bool {
    target::exactly(90) && hardware::tile_role() == 1
}

/// The threads that load tiles.
#[derive(Clone, Copy)]
pub struct Loaders {
    is_producer: bool,
}

impl Loaders {
    /// Of all that the kernel does with threads and memory, a producer keeps only `work`.
    pub fn run(work: impl FnOnce(Loaders)) {
        hardware::tile_producing(true);
        work(Loaders { is_producer: hardware::tile_role() == 2 });
        hardware::tile_producing(false);
    }

    pub fn count(self) -> u32 {
        if self.is_producer { 128 } else { layout::threads() }
    }

    /// Whether this warp starts the copies of the site with this number. It is among the last, so that only one
    /// warpgroup waits for the others.
    pub fn is_issuer(self, number: u32) -> bool {
        let warps = self.count() / 32;
        layout::warp() == warps - 1 - number % warps.min(4)
    }

    pub fn sync(self) {
        if self.is_producer { meet(layout::threads() / 128) } else { sync_threads() }
    }
}

/// True in one lane. The running lanes of a warp call it together.
fn is_elected() -> bool {
    let elected;
    // SAFETY: it touches only its operand.
    unsafe { ptx!("elect.sync _|{}, -1;", lateout(reg) elected, requires(sm_90, ptx = 8.0)) };
    elected
}

/// The message is never the launch's first.
fn give_up_unless(has_ended: bool) {
    assert!(has_ended, "another thread of the block has left");
}

fn wait(barrier: *mut u8, parity: u32) {
    let has_ended;
    // SAFETY: the kernel's start has initialised the barrier and the flags.
    unsafe {
        ptx!(
            ".reg .pred again; .reg .b64 flags;",
            "retry: mbarrier.try_wait.parity.shared.b64 {ended}, [{}], {}; @{ended} bra done;",
            "ld.volatile.shared.b64 flags, [{}]; setp.eq.b64 again, flags, 0; @again bra retry; done:",
            in(shared) barrier, in(reg) parity, in(shared) control(0), ended = out(reg) has_ended,
            requires(sm_90, ptx = 8.0),
        )
    };
    give_up_unless(has_ended);
}

/// Returns in all 128 threads of the warpgroup, or in none.
pub fn meet(group: u32) {
    let has_ended;
    // SAFETY: as in `wait`. Each thread arrives once in a phase.
    unsafe {
        ptx!(
            ".reg .pred again; .reg .b64 phase; .reg .b32 flag; setp.eq.u32 {ended}, 0, 0; /*SKIP*/ mbarrier.arrive.shared.b64 phase, [{0}];",
            "mbarrier.try_wait.shared.b64 {ended}, [{0}], phase; @{ended} bra done;",
            "retry: ld.acquire.cta.shared.u8 flag, [{1}]; mbarrier.try_wait.shared.b64 {ended}, [{0}], phase;",
            "setp.eq.and.u32 again, flag, 0, !{ended}; @again bra retry; done:",
            in(shared) control(GROUP_BARRIERS + 8 * group), in(shared) control(group), ended = out(reg) has_ended,
            requires(sm_90, ptx = 8.0),
        )
    };
    give_up_unless(has_ended);
}

/// One of the kernel's stages.
#[derive(Clone, Copy)]
pub struct Stage(pub u32);

impl Stage {
    fn full(self) -> *mut u8 {
        control(STAGES + STAGE_BYTES * self.0)
    }

    fn empty(self) -> *mut u8 {
        self.full().wrapping_add(8)
    }

    /// `parity` is that of the cursor which filled it.
    pub fn wait_until_full(self, parity: u32) {
        wait(self.full(), parity);
    }

    /// `parity` is that of the cursor which is about to fill it.
    pub fn wait_until_empty(self, parity: u32) {
        wait(self.empty(), parity ^ 1);
    }

    /// Each warp calls it once for each tile.
    pub fn release(self) {
        if is_elected() {
            // SAFETY: the barrier is initialised, for one arrival from each warp.
            unsafe { (*self.empty().cast::<Barrier>()).arrive() }
        }
    }

    /// One warp calls it for each tile. One of its lanes calls `start` to copy so many bytes, which may be none.
    pub fn fill(self, parity: u32, bytes: usize, start: impl FnOnce()) {
        if is_elected() {
            // SAFETY: the barrier is initialised for one arrival, and its last phase has ended.
            unsafe {
                ptx!("st.volatile.shared.b32 [{}+16], {};", in(shared) self.full(), in(reg) parity);
                (*self.full().cast::<Barrier>()).arrive_expecting(bytes);
            }
            start();
        }
    }
}

/// A window as the copy engine takes it: a tensor map, and a corner in that.
#[derive(Clone, Copy)]
pub struct Mapped {
    map: u64,
    column: u32,
    row: u32,
    matrix: u32,
}

impl Mapped {
    /// `None` if the block's threads must copy it.
    pub fn new<T: Element, const N: usize, const R: usize, const C: usize>(
        view: View<'_, T, N>,
        window: Window<T>,
    ) -> Option<Mapped> {
        let (data, size) = (view.data.as_ptr().cast::<u8>(), size_of::<T>() as u32);
        let (rows, columns, stride) = (view.shape[N - 2] as u64, view.shape[N - 1] as u64, window.down as u64);
        let map = hardware::tile_map(data, rows, columns, stride, size, R as u32, Swizzle::<T, R, C>::WIDTH / size);
        let offset = window.matrix.addr().wrapping_sub(hardware::tile_slice(data) as usize & !15);
        let is_aligned = (window.across == 1) & ((offset | window.left.wrapping_mul(size as usize)) & 15 == 0);
        // With 256 more, a coordinate still fits an `i32`.
        let is_near = (window.top | window.left | (offset / 32)) >> 30 == 0;
        // The map does not end where the view does, if only the kernel knows that.
        let is_masked = (hardware::tile_knows(rows) | (window.rows == R as u32))
            & (hardware::tile_knows(columns) | (window.columns == C as u32));
        let mapped = Mapped { map, column: window.left as u32, row: window.top as u32, matrix: (offset / 16) as u32 };
        ((map != 0) & is_aligned & is_near & is_masked).then_some(mapped)
    }

    /// # Safety
    ///
    /// `memory` is the stage's buffer, which nothing uses, and [`Stage::fill`] expects all of its bytes.
    pub unsafe fn start<T, const R: usize, const C: usize>(self, memory: *mut u8, stage: Stage) {
        let width = Swizzle::<T, R, C>::WIDTH;
        each(Swizzle::<T, R, C>::PANELS, |panel| {
            let corner = [self.column + panel * width / size_of::<T>() as u32, self.row, self.matrix];
            // SAFETY: the caller's contract. The map was made for these panels, and what it reads is within the view.
            unsafe {
                ptx!(
                    "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes [{}], [{}, {}], [{}];",
                    in(shared) memory.add((panel * width) as usize * R), in(reg) self.map, in(reg) corner,
                    in(shared) stage.full(), requires(sm_90, ptx = 8.0),
                )
            }
        });
    }
}
