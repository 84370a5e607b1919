//! The product on `sm_90a`. One thread of a block has tiles copied in, and two warpgroups multiply them.
//!
//! A block works on 128 by 256 elements of `c`. The two blocks of a cluster lie one above the other, so they need
//! the same part of `b`: each loads half of it for both.

use super::{CLUSTER, DEPTH, for_each_tile};
use kernel_runtime::prelude::*;
use tensor::wgmma::{self, Descriptor};
use tensor::{Accumulator, Barrier, TensorMap, TensorMapMut, Tile, cluster, tma, warpgroup};

#[device]
const STAGES: usize = 4;
/// The warps that multiply.
#[device]
const WARPS: usize = 8;

#[device]
#[repr(C)]
pub struct Stage {
    pub a: Tile<bf16, 128>,
    pub b: [Tile<bf16, 128>; CLUSTER],
}

#[device]
#[repr(C)]
pub struct Shared {
    pub stages: [Stage; STAGES],
    /// Each warp fills one of its two while the other is being stored.
    pub results: [[Tile<bf16, 16>; 2]; WARPS],
    /// A phase ends when a stage has been loaded.
    pub full: [Barrier; STAGES],
    /// A phase ends when both blocks have multiplied a stage.
    pub empty: [Barrier; STAGES],
}

/// # Safety
///
/// Every thread of a kernel with `block = 384`, `min_blocks = 1` and `cluster = 2` calls it.
#[device]
pub unsafe fn run(a: &TensorMap<bf16, 128>, b: &TensorMap<bf16, 128>, c: &mut TensorMapMut<bf16, 16>) {
    let (shared, group) = (tensor::dynamic_shared::<Shared>(), warpgroup::index());
    let steps = a.columns().div_ceil(DEPTH);
    // SAFETY: the barriers are ready before any use. The block starts with 168 registers a thread, which is the
    // average of the three warpgroups' new numbers. Both roles go through the same tiles and steps.
    unsafe {
        if thread_idx().x == 0 {
            for stage in 0..STAGES {
                shared.full[stage].init(1);
                shared.empty[stage].init(CLUSTER * WARPS);
            }
        }
        cluster::sync();
        if group == 0 {
            warpgroup::shrink_registers::<40>();
            if thread_idx().x == 0 {
                load(shared, a, b, (c.rows(), c.columns()), steps);
            }
        } else {
            warpgroup::grow_registers::<232>();
            multiply(shared, c, (group - 1) % 2, steps);
        }
    }
}

/// Calls `work` with the corner of each of this block's parts of `c`.
#[device]
fn for_each_part(size: (usize, usize), mut work: impl FnMut(usize, usize)) {
    let workers = (block_idx().x / CLUSTER, grid_dim().x / CLUSTER);
    for_each_tile(size, (128 * CLUSTER, 256), workers, |row, column| {
        work(row + 128 * cluster::rank(), column)
    });
}

/// Has each step's tiles copied into the next stage.
///
/// # Safety
///
/// One thread of each block calls it, once the cluster's barriers are ready, while the block runs `multiply`.
#[device]
unsafe fn load(
    shared: &mut Shared,
    a: &TensorMap<bf16, 128>,
    b: &TensorMap<bf16, 128>,
    size: (usize, usize),
    steps: usize,
) {
    let (rank, mut turn) = (cluster::rank() % CLUSTER, 0);
    for_each_part(size, |row, column| {
        for step in 0..steps {
            let (stage, full) = (&mut shared.stages[turn % STAGES], &shared.full[turn % STAGES]);
            // SAFETY: both blocks are done with the stage, and `full` gets all of its bytes.
            unsafe {
                shared.empty[turn % STAGES].wait(turn / STAGES + 1);
                full.arrive_expecting(size_of::<Stage>());
                tma::load(&mut stage.a, a, (row, step * DEPTH), full);
                tma::multicast(&mut stage.b[rank], b, (column + 128 * rank, step * DEPTH), full, 0b11);
            }
            turn += 1;
        }
    });
    // This keeps the block running while the other still arrives at its barriers.
    for turn in turn..turn + STAGES {
        // SAFETY: the barrier is initialised.
        unsafe { shared.empty[turn % STAGES].wait(turn / STAGES + 1) };
    }
}

/// `half` says which 64 rows are this warpgroup's.
///
/// # Safety
///
/// Two whole warpgroups of each block call it, one for each half, while the block runs `load`.
#[device]
unsafe fn multiply(shared: &mut Shared, c: &mut TensorMapMut<bf16, 16>, half: usize, steps: usize) {
    let Shared { stages, results, full, empty } = shared;
    let release = |turn: usize| {
        if warp::lane() < CLUSTER {
            // SAFETY: each warp arrives once a turn, and both blocks wait for the last turn.
            unsafe { empty[turn % STAGES].arrive_at(warp::lane()) }
        }
    };
    let (warp, mut turn) = (half * 4 + thread_idx().x / 32 % 4, 0);
    let mut sums = [Accumulator::splat(0.0); 32];
    for_each_part((c.rows(), c.columns()), |row, column| {
        // SAFETY: a stage is read from when it is full until its products have been waited for.
        unsafe {
            for step in 0..steps {
                let Stage { a, b } = &stages[turn % STAGES];
                full[turn % STAGES].wait(turn / STAGES);
                wgmma::fence(&mut sums);
                #[unroll]
                for slice in 0..DEPTH / 16 {
                    let (a, b) =
                        (Descriptor::new(a, 64 * half, 16 * slice), Descriptor::new(&b[0], 0, 16 * slice));
                    wgmma::multiply(&mut sums, a, b, step > 0 || slice > 0);
                }
                wgmma::commit();
                wgmma::wait(&mut sums, 1);
                if step > 0 {
                    release(turn - 1);
                }
                turn += 1;
            }
            wgmma::wait(&mut sums, 0);
            release(turn - 1);
            store(&sums, &mut results[warp], c, (row + 16 * warp, column));
        }
    });
    tma::wait::<0>();
}

/// Stores a warp's 16 rows, a quarter at a time.
///
/// # Safety
///
/// `tiles` are this warp's alone, and it waits for its stores before the kernel ends.
#[device]
unsafe fn store(
    sums: &[Accumulator<f32>; 32],
    tiles: &mut [Tile<bf16, 16>; 2],
    c: &mut TensorMapMut<bf16, 16>,
    (row, column): (usize, usize),
) {
    let lane = warp::lane();
    #[unroll]
    for quarter in 0..4 {
        let tile = &mut tiles[quarter % 2];
        tma::wait::<1>();
        warp::sync();
        #[unroll]
        for pair in 0..4 {
            let [upper_left, lower_left] = sums[8 * quarter + 2 * pair].to_words::<bf16>();
            let [upper_right, lower_right] = sums[8 * quarter + 2 * pair + 1].to_words::<bf16>();
            let place = tile.chunk_mut(lane % 16, 16 * pair + lane / 16 * 8);
            tensor::stmatrix(place, [upper_left, lower_left, upper_right, lower_right]);
        }
        tma::fence();
        warp::sync();
        if lane == 0 {
            // SAFETY: the tile is next written after a wait that covers this store, as is the kernel's end.
            unsafe { tma::store(c, (row, column + 64 * quarter), tile) };
            tma::commit();
        }
    }
}
