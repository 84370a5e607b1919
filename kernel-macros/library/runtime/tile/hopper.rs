//! The barriers and copies of `sm_90a`, where no step waits for the whole block.
//!
//! Each stage has two barriers. A phase of *full* ends when the copy engine has filled the buffer, and one of *empty*
//! when each warp has dropped the tile. One warp waits for *empty* and starts the next copy. It is one of the block's own,
//! or better one of a *producer*: a further warpgroup that the compiler adds, in `passes/producer.rs`. The other warpgroups
//! drift apart, so the tensor cores are busy for one while another computes.
//!
//! A panic ends only its own thread. Three things keep the rest from hanging, or from outliving the block. Their PTX is in
//! `kernel-ir`'s `llvm/control_block.rs`.
//!
//! - The thread first sets a flag. A wait that sees one gives up: a loader ends, and the others go on with stale tiles.
//! - It then waits for the copies in flight.
//! - `wgmma` needs all 128 threads, so they meet before a product, and there either all of them end or none.

use super::super::strided::View;
use super::super::tensor::{Barrier, Element, cluster};
use super::super::{hardware, ptx, sync_threads, target, warp};
use super::layout::{self, each};
use super::shared::Swizzle;
use super::window::Window;

const STAGES: u32 = 128;
const STAGE_BYTES: u32 = 24;

pub fn control(offset: u32) -> *mut u8 {
    hardware::tile_control().wrapping_add(offset as usize)
}

/// Whether this warp takes part in loading the tiles of a site.
pub fn loads(site: u32) -> bool {
    !target::exactly(90) || hardware::tile_loads(site)
}

/// The threads that load a site's tiles: a producer's warp, or else the whole block.
#[derive(Clone, Copy)]
pub struct Loaders {
    pub is_producer: bool,
}

impl Loaders {
    /// Of all that the kernel does with threads and memory, a producer keeps only `work`.
    pub fn run(work: impl FnOnce(Loaders)) {
        hardware::tile_producing(true);
        work(Loaders { is_producer: hardware::tile_role() == 2 });
        hardware::tile_producing(false);
    }

    pub fn count(self) -> u32 {
        if self.is_producer { 32 } else { layout::threads() }
    }

    /// Whether this warp starts the copies of a site. In a block, it is among the last, so that only one warpgroup
    /// waits for the others.
    pub fn is_issuer(self, site: u32) -> bool {
        let warps = layout::threads() / 32;
        self.is_producer || layout::warp() == warps - 1 - site % warps.min(4)
    }

    pub fn sync(self) {
        if self.is_producer { warp::sync() } else { sync_threads() }
    }
}

/// True in one lane. The running lanes of a warp call it together.
fn is_elected() -> bool {
    let elected;
    // SAFETY: it touches only its operand.
    unsafe { ptx!("elect.sync _|{}, -1;", lateout(reg) elected, requires(sm_90, ptx = 8.0)) };
    elected
}

fn wait(barrier: *mut u8, parity: u32) {
    // SAFETY: the kernel's start has initialised the barrier and the flags.
    unsafe {
        ptx!(
            ".reg .pred ended, again; .reg .b64 flags;",
            "retry: mbarrier.try_wait.parity.shared.b64 ended, [{}], {}; @ended bra done;",
            "ld.volatile.shared.b64 flags, [{}]; setp.eq.b64 again, flags, 0; @again bra retry; done:",
            in(shared) barrier, in(reg) parity, in(shared) control(0), requires(sm_90, ptx = 8.0),
        )
    }
}

/// Zero in a launch without a panic, but ptxas cannot know that.
///
/// Before CUDA 13.3 it gives all products the same registers for their left factors, and may fill those for one product
/// ahead of a loop in which another uses them. Adding this to each word keeps the copy where it belongs.
pub fn fresh_zero() -> u32 {
    let zero;
    // SAFETY: the kernel's start has initialised the flags.
    unsafe {
        ptx!(
            ".reg .b32 flags, zero; mov.b32 flags, {}; ld.volatile.shared.u8 zero, [flags+7]; mov.b32 {}, zero;",
            in(shared) control(0), lateout(reg) zero, options(readonly),
        )
    };
    zero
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
        let flags: u64;
        // SAFETY: as in `wait`.
        unsafe { ptx!("ld.volatile.shared.b64 {}, [{}];", lateout(reg) flags, in(shared) control(0)) };
        // A warp that gave up may have released a tile that is still loading. The message is never the launch's first.
        assert!(flags == 0, "another thread of the block has left");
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
    pub column: u32,
    pub row: u32,
    pub matrix: u32,
}

impl Mapped {
    /// `None` if threads must copy it. One copy moves `down` rows.
    pub fn new<T: Element, const N: usize, const R: usize, const C: usize>(
        view: View<'_, T, N>,
        window: Window<T>,
        down: u32,
    ) -> Option<Mapped> {
        let (data, size) = (view.data.as_ptr().cast::<u8>(), size_of::<T>() as u32);
        let (rows, columns, stride) =
            (view.shape[N - 2] as u64, view.shape[N - 1] as u64, window.down as u64);
        let map =
            hardware::tile_map(data, rows, columns, stride, size, down, Swizzle::<T, R, C>::WIDTH / size);
        let offset = window.matrix.addr().wrapping_sub(hardware::tile_slice(data) as usize & !15);
        let is_aligned =
            (window.across == 1) & ((offset | window.left.wrapping_mul(size as usize)) & 15 == 0);
        // With 256 more, a coordinate still fits an `i32`.
        let is_near = (window.top | window.left | (offset / 32)) >> 30 == 0;
        // The map does not end where the view does, if only the kernel knows that.
        let is_masked = (hardware::tile_knows(rows) | (window.rows() == R as u32))
            & (hardware::tile_knows(columns) | (window.columns() == C as u32));
        let mapped =
            Mapped { map, column: window.left as u32, row: window.top as u32, matrix: (offset / 16) as u32 };
        ((map != 0) & is_aligned & is_near & is_masked).then_some(mapped)
    }

    /// Starts to copy the map's number of rows from `top` on, into this block or also `for_pair`.
    ///
    /// # Safety
    ///
    /// `memory` is the stage's buffer, which nothing uses in those blocks, and their [`Stage::fill`] expects all of its bytes.
    pub unsafe fn start<T, const R: usize, const C: usize>(
        self,
        memory: *mut u8,
        stage: Stage,
        top: u32,
        for_pair: bool,
    ) {
        let width = Swizzle::<T, R, C>::WIDTH;
        each(Swizzle::<T, R, C>::PANELS, |panel| {
            let corner = [self.column + panel * width / size_of::<T>() as u32, self.row + top, self.matrix];
            let to = memory.wrapping_add(Swizzle::<T, R, C>::straight(top, panel * width) as usize);
            // SAFETY: the caller's contract. The map was made for these panels, and what it reads is within the view.
            unsafe {
                if for_pair {
                    ptx!(
                        "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster",
                        "[{}], [{}, {}], [{}], {};",
                        in(shared) to, in(reg) self.map, in(reg) corner, in(shared) stage.full(),
                        in(reg) 3_u16 << (cluster::rank() & 6), requires(sm_90, ptx = 8.0),
                    )
                } else {
                    ptx!(
                        "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes [{}], [{}, {}], [{}];",
                        in(shared) to, in(reg) self.map, in(reg) corner, in(shared) stage.full(), requires(sm_90, ptx = 8.0),
                    )
                }
            }
        });
    }
}
