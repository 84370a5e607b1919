//! The barrier for a whole grid.

use kernel_runtime::prelude::*;
use kernel_runtime::{Error, Result};
use kernel_tests::{device as test_device, fault};

/// Each round moves every value a third of the way around, and adds one. Index `poisoned` panics in round 1.
#[kernel]
fn rotate(rounds: usize, poisoned: usize, values: &mut [usize], spare: &mut [usize]) {
    let n = values.len();
    for round in 0..rounds {
        for i in grid_stride(n) {
            assert!(i != poisoned || round != 1, "poisoned");
            spare[i] = values[(i + n / 3) % n];
        }
        grid::sync();
        for i in grid_stride(n) {
            values[i] = spare[i] + 1;
        }
        grid::sync();
    }
}

fn rotates(dev: &Device, grid: impl Into<Grid>, n: usize, rounds: usize) -> Result<()> {
    let mut values = dev.upload(&(0..n).collect::<Vec<_>>())?;
    rotate::launch(dev, grid, rounds, n, &mut values, &mut dev.zeros(n)?)?;
    assert_eq!(values.to_vec()?, (0..n).map(|i| (i + rounds * (n / 3)) % n + rounds).collect::<Vec<_>>());
    Ok(())
}

#[test]
fn every_block_sees_what_the_others_wrote() -> Result<()> {
    for dev in kernel_tests::devices() {
        rotates(&dev, Grid::new(1, 1), 10, 2)?;
        rotates(&dev, Grid::new([3, 2, 2], [5, 9]), 1000, 4)?;
        rotates(&dev, 5000, 5000, 2)?;
    }
    Ok(())
}

#[test]
fn a_launch_is_cut_down_to_what_runs_at_once_or_refused() -> Result<()> {
    let dev = test_device();
    rotates(&dev, 1 << 30, if dev.is_gpu() { 1 << 22 } else { 1000 }, if dev.is_gpu() { 101 } else { 1 })?;
    let error = rotates(&dev, Grid::new(60_000, 32), 10, 1).unwrap_err();
    assert!(matches!(error, Error::Limit(_)) && error.to_string().contains("`grid::sync`"), "{error}");
    Ok(())
}

#[test]
fn a_panic_releases_the_blocks_that_wait() -> Result<()> {
    let dev = test_device();
    // The first thread of a block, which is the one that waits for it, and another.
    for poisoned in [128, 333] {
        rotate::launch(&dev, Grid::new(8, 64), 5, poisoned, &mut dev.zeros(512)?, &mut dev.zeros(512)?)?;
        assert!(fault(&dev).contains("poisoned"));
        rotates(&dev, Grid::new(8, 64), 512, 3)?;
    }
    Ok(())
}
