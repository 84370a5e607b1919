//! Warp operations under conditions: fine while the running lanes agree, and a fault once they wait in two places.

use crate::prelude::*;
use kernel_runtime::Kernel;

/// Before `sm_70` a GPU lets the lanes that are at an operation take it alone.
fn waits_for_all_lanes(dev: &Device, kernel: &'static Kernel) -> bool {
    kernel.variant_for(dev).unwrap().is_none_or(|variant| variant.ptx().contains("match.all"))
}

#[device]
#[inline(never)]
fn total(value: u32) -> u32 {
    warp::sum(value)
}

#[kernel]
fn parted(shape: u32, bound: usize, out: &mut [u32]) {
    let (t, mut value) = (thread_idx().x, 1);
    match shape {
        0 if t < bound => value = warp::sum(value),
        1 => value = if t < bound { warp::sum(value) } else { warp::sum(value + 1) },
        2 => value = if t < bound { total(value) } else { total(value + 1) },
        3 => (t..64 + bound).step_by(64).for_each(|_| value += warp::shuffle_xor(value, 1)),
        _ => {}
    }
    sync_threads();
    out[t] = value;
}

#[test]
fn lanes_that_wait_in_two_places_fault() -> Result<()> {
    let dev = test_device();
    let mut out = dev.zeros(64)?;
    for (shape, first, second) in [(0, 32, 1), (1, 32, 64), (2, 32, 64), (3, 4, 2)] {
        if waits_for_all_lanes(&dev, parted::kernel()) {
            parted::launch(&dev, Grid::new(1, 64), shape, 16, &mut out)?;
            let text = fault(&dev);
            assert!(text.contains("divergent") && text.contains("split_warps.rs:"), "{text}");
        }
        parted::launch(&dev, Grid::new(1, 64), shape, 32, &mut out)?;
        assert_eq!(out.to_vec()?, [[first; 32], [second; 32]].concat(), "shape {shape}");
    }
    Ok(())
}

#[test]
fn lanes_may_skip_a_call_if_they_come_to_no_other() -> Result<()> {
    #[kernel]
    fn rounds(count: usize, again: bool, out: &mut [u32]) {
        let t = thread_idx().x;
        for _ in 0..count {
            if t < 20 {
                out[t] = warp::sum(1);
            }
            if again && t < 20 {
                out[t] += warp::sum(2);
            }
        }
    }
    let dev = test_device();
    let mut out = dev.zeros(20)?;
    rounds::launch(&dev, Grid::new(1, 32), 3, true, &mut out)?;
    assert_eq!(out.to_vec()?, [60; 20]);
    Ok(())
}

#[test]
fn a_lane_may_hold_a_lock_across_a_branch_to_a_warp_operation() -> Result<()> {
    #[kernel(min_sm = 70)]
    fn in_turn(words: &mut [u32]) {
        while atomic::compare_exchange(&mut words[0], 0, 1) != 0 {}
        if atomic::add(&mut words[1], 1) < 1000 {
            atomic::store(&mut words[0], 0);
            atomic::max(&mut words[2], warp::sum(1));
        }
        warp::sync();
    }
    let dev = test_device();
    if dev.is_gpu() && in_turn::kernel().variant_for(&dev).is_err() {
        return Ok(());
    }
    let mut words = dev.zeros(3)?;
    in_turn::launch(&dev, Grid::new(1, 32), &mut words)?;
    assert_eq!(words.to_vec()?, [0, 32, 32]);
    Ok(())
}
