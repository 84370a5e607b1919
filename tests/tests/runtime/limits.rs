//! Launches at and beyond a device's limits.

use crate::child::assert_has;
use crate::{device, lacks};
use kernel_runtime::prelude::*;
use kernel_runtime::{Error, Result};

/// Each thread fills its share of the dynamic shared memory, and one sums all of it.
#[kernel]
fn sum_dynamic(out: &mut [u32]) {
    let (first, rest) = (shared::<[u32; 25]>(), shared_slice::<u32>());
    for i in (thread_idx().x..rest.len()).step_by(block_dim().x) {
        rest[i] = 1;
    }
    if thread_idx().x == 0 {
        first[24] = 1_000_000;
    }
    sync_threads();
    if global_idx().x == 0 {
        out[0] = first[24] + rest.iter().sum::<u32>();
    }
}

#[kernel(block = 256)]
fn large_static(out: &mut [u32]) {
    let (tile, rest) = (shared::<[u32; 15_001]>(), shared_slice::<u32>());
    for i in (thread_idx().x..tile.len()).step_by(256) {
        tile[i] = 1;
    }
    for i in (thread_idx().x..rest.len()).step_by(256) {
        rest[i] = 100_000;
    }
    sync_threads();
    if thread_idx().x == 0 {
        out[0] = tile.iter().sum::<u32>() + rest.iter().sum::<u32>();
    }
}

#[track_caller]
fn refusal(result: Result<()>, what: &str) -> (u64, u64) {
    let Err(Error::Limit(error)) = result else { panic!("expected a limit, got {result:?}") };
    assert_has(&error, &[what, &format!(" is {}\nhelp: ", error.limit())]);
    (error.requested(), error.limit())
}

#[test]
fn too_large_a_block_or_grid_is_refused() -> Result<()> {
    let dev = device();
    let mut out = dev.zeros(1)?;
    let mut launch = |grid| sum_dynamic::launch(&dev, grid, &mut out);
    assert_eq!(refusal(launch(Grid::new(1, 1025)), "1025 threads in a block"), (1025, 1024));
    assert_eq!(refusal(launch(Grid::new(1, [32, 33])), "`sum_dynamic`"), (1056, 1024));
    assert_eq!(refusal(launch(Grid::new(1, [1, 1, 65])), "block's z"), (65, 64));
    assert_eq!(refusal(launch(Grid::new(1, (1 << 32) + 1)), "in a block"), ((1 << 32) + 1, 1024));
    assert_eq!(refusal(launch(Grid::new([1, 65_536], 1)), "65536 blocks along y"), (65_536, 65_535));
    assert_eq!(refusal(launch(Grid::new([1, 1, 65_536], 1)), "along z"), (65_536, 65_535));
    assert_eq!(refusal(launch(Grid::new(1 << 31, 1)), "along x").0, 1 << 31);
    refusal(launch(Grid::from(usize::MAX)), "along x");
    refusal(launch(Grid::new([i32::MAX as usize, 65_535, 65_535], 1)), "cannot launch");
    launch(Grid::new(1, 1024))?;
    assert_eq!(out.to_vec()?, [1_000_000]);
    Ok(())
}

#[test]
fn shared_memory_works_up_to_the_limit_and_is_refused_beyond() -> Result<()> {
    let dev = device();
    let (mut out, limit) = (dev.zeros(1)?, dev.max_shared_bytes());
    // The static part's 100 bytes are padded to 128.
    for total in [132, 48 << 10, (48 << 10) + 4, limit, 1 << 10].into_iter().filter(|&total| total <= limit) {
        sum_dynamic::launch(&dev, Grid::new(2, 128).shared_bytes(total - 128), &mut out)?;
        assert_eq!(out.to_vec()?, [1_000_000 + (total as u32 - 128) / 4]);
    }
    let mut launch = |bytes| sum_dynamic::launch(&dev, Grid::from(1).shared_bytes(bytes), &mut out);
    assert_eq!(refusal(launch(limit - 127), "shared memory"), (limit as u64 + 1, limit as u64));
    assert_eq!(refusal(launch(usize::MAX), "shared memory"), (u64::MAX, limit as u64));
    Ok(())
}

#[test]
fn static_shared_memory_above_48_kib_needs_no_opting_in() -> Result<()> {
    let dev = device();
    if lacks(dev.max_shared_bytes() >= 64 << 10, &dev, "64 KiB of shared memory") {
        return Ok(());
    }
    let mut out = dev.zeros(1)?;
    for words in [0, 3] {
        large_static::launch(&dev, Grid::from(256).shared_bytes(4 * words), &mut out)?;
        assert_eq!(out.to_vec()?, [15_001 + 100_000 * words as u32]);
    }
    Ok(())
}

#[test]
fn the_largest_block_suits_a_kernel_that_would_like_more_registers() -> Result<()> {
    #[kernel]
    fn reverse(rows: &mut [[u32; 96]]) {
        let mut row = rows[thread_idx().x];
        sync_threads();
        row.reverse();
        rows[block_dim().x - 1 - thread_idx().x] = row.map(|value| value + 1);
    }
    let dev = device();
    let mut rows =
        dev.upload(&Vec::from_iter((0..1024).map(|i| std::array::from_fn(|j| 96 * i + j as u32))))?;
    reverse::launch(&dev, Grid::new(1, 1024), &mut rows)?;
    assert!(rows.to_vec()?.into_iter().flatten().eq((1..=96 * 1024).rev()));
    Ok(())
}
