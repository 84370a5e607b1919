//! What a kernel takes of a real GPU.

use crate::{device, lacks};
use kernel_runtime::Result;
use kernel_runtime::prelude::*;

/// Keeps 96 values alive at once, with 64 registers at most.
#[kernel(block = 1024)]
fn crowded(rounds: u32, values: &mut [[u32; 96]]) {
    let mut own = values[global_idx().x];
    for _ in 0..rounds {
        #[unroll]
        for i in 0..96 {
            own[i] = own[i].wrapping_mul(own[(i + 37) % 96]);
        }
    }
    values[global_idx().x] = own;
}

#[kernel]
fn tally(keys: &[u8], out: &mut [u32]) {
    let (mut counts, best) = ([0u32; 256], shared::<[u32; 100]>());
    keys.iter().for_each(|&key| counts[key as usize] += 1);
    best[thread_idx().x] = counts[thread_idx().x];
    sync_threads();
    out[thread_idx().x] = best[99 - thread_idx().x];
}

#[test]
fn spills_are_told_from_local_arrays() -> Result<()> {
    let dev = device();
    let crowded = crowded::kernel().resources(&dev, 1024)?;
    let tally = tally::kernel().resources(&dev, Grid::new(1, 100).shared_bytes(1024))?;
    assert_eq!([crowded.is_some(), tally.is_some()], [dev.is_gpu(); 2]);
    if let (false, Some(crowded), Some(tally)) = (lacks(dev.is_gpu(), &dev, "a GPU"), crowded, tally) {
        println!("{crowded}\n{tally}");
        assert!(crowded.registers <= 64 && crowded.spill_bytes >= 32 * 4, "{crowded}");
        assert_eq!((tally.local_bytes, tally.spill_bytes, tally.block_threads), (1024, 0, 100));
        assert!((1424..=1536).contains(&tally.shared_bytes) && tally.occupancy <= 1.0, "{tally}");
    }
    Ok(())
}
