//! A warp's reduction has code for absent lanes only where some can be absent.

use crate::ptx::Flow;
use kernel_runtime::prelude::*;

#[kernel(THREADS = [64, 48], block = THREADS)]
fn everyone<const THREADS: usize>(out: &mut [u32]) {
    out[thread_idx().x] = warp::sum(1) + 100 * warp::inclusive_scan(1, |a, b| a + b);
}

#[kernel(block = 64)]
fn after_a_return(out: &mut [u32]) {
    if thread_idx().x % 4 == 1 {
        return;
    }
    out[thread_idx().x] = warp::sum(1);
}

#[kernel(block = 64)]
fn in_an_uneven_loop(out: &mut [u32]) {
    for i in grid_stride(out.len()) {
        out[i] = warp::sum(1);
    }
}

#[test]
fn only_a_warp_that_must_be_whole_takes_no_vote() {
    let votes = |kernel| Flow::of(kernel).text.contains("vote.");
    assert!(!votes(everyone::<64>::kernel()));
    assert!(votes(everyone::<48>::kernel()));
    assert!(votes(after_a_return::kernel()));
    assert!(votes(in_an_uneven_loop::kernel()));
}

#[test]
fn the_sums_count_the_lanes_that_run() -> kernel_runtime::Result<()> {
    let dev = Device::best()?;
    let mut out = dev.zeros(64)?;
    everyone::<64>::launch(&dev, 64, &mut out)?;
    assert_eq!(out.to_vec()?[47], 1632);
    everyone::<48>::launch(&dev, 48, &mut out)?;
    assert_eq!(out.to_vec()?[47], 1616);
    after_a_return::launch(&dev, 64, &mut out)?;
    assert_eq!(out.to_vec()?[47], 24);
    in_an_uneven_loop::launch(&dev, 64, &mut out.slice_mut(..50))?;
    assert_eq!(out.to_vec()?[47], 18);
    Ok(())
}
