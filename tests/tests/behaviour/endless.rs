//! Loops that never end, or would take years: nothing after them runs, and a panic ends the launch all the same.

use crate::prelude::*;

/// Panics in the first block, once the others have had time to go wrong.
#[device]
fn sound_alarm(word: &u32) {
    if block_idx().x == 0 {
        panic!("alarm {}", (0..2000).fold(0, |sum, _| sum ^ atomic::load(word)));
    }
}

#[test]
fn what_an_endless_loop_would_prove_is_never_used() -> Result<()> {
    #[kernel]
    fn ring(i: usize, out: &mut [u32]) {
        sound_alarm(&out[0]);
        let (row, mut k) = (&mut out[..16], 0);
        while k != i {
            k = (k + 1) % 16;
        }
        row[k] = 666;
    }
    let dev = test_device();
    let mut all = dev.zeros::<u32>(64)?;
    ring::launch(&dev, Grid::new(2, 1), 40, &mut all.slice_mut(..16))?;
    assert!(fault(&dev).contains("alarm"));
    assert_eq!(all.to_vec()?, [0; 64]);
    Ok(())
}

#[test]
fn a_panic_ends_the_threads_that_go_round_without_it() -> Result<()> {
    #[kernel(block = 64)]
    fn halve(x: &[u32], out: &mut [u32]) {
        let (left, t) = (shared::<u32>(), thread_idx().x);
        if t == 0 {
            *left = 100;
        }
        sync_threads();
        while *left != 0 {
            sync_threads();
            if t == 0 {
                *left /= x[7];
            }
            sync_threads();
        }
        out[t] = 1;
    }
    let dev = test_device();
    let mut out = dev.zeros(64)?;
    halve::launch(&dev, 64, &dev.upload(&[2; 7])?, &mut out)?;
    assert!(fault(&dev).contains("the len is 7 but the index is 7"));
    halve::launch(&dev, 64, &dev.upload(&[2; 8])?, &mut out)?;
    assert_eq!(out.to_vec()?, [1; 64]);
    Ok(())
}

#[test]
fn a_lane_that_never_ends_keeps_no_other_from_its_panic() -> Result<()> {
    #[kernel(min_sm = 70)]
    fn stuck(end: u32, out: &mut [u32]) {
        let mut k = 0;
        if warp::lane() < 16 {
            while k != end {
                k = (k + 1) % 16;
            }
        }
        out[warp::lane()] = k;
    }
    let dev = test_device();
    if stuck::kernel().variant_for(&dev).is_ok() {
        stuck::launch(&dev, Grid::new(1, 32), 40, &mut dev.zeros(20)?)?;
        assert!(fault(&dev).contains("the len is 20"));
    }
    Ok(())
}

#[test]
fn a_failed_gather_does_not_wait_for_the_end_of_its_loop() -> Result<()> {
    #[kernel]
    fn gather(shape: u32, count: usize, ring: [u32; 4], x: &[u32], out: &mut [u32]) {
        let at = |i: usize| x[ring[i % 4] as usize];
        out[0] = match shape {
            0 => (0..count).map(at).sum(),
            1 => (0..=count).map(at).sum(),
            2 => (0..count).rev().map(at).sum(),
            _ => (0..count).step_by(3).map(at).sum(),
        };
    }
    for dev in [test_device(), kernel_tests::optimized::device()] {
        let (x, mut out) = (dev.upload(&[1, 2])?, dev.zeros(1)?);
        for (shape, sum) in [(0, 9), (1, 10), (2, 9), (3, 3)] {
            gather::launch(&dev, Grid::new(1, 1), shape, usize::MAX, [0, 1, 99, 0], &x, &mut out)?;
            assert!(fault(&dev).contains("the index is 99"));
            gather::launch(&dev, Grid::new(1, 1), shape, 6, [0, 1, 0, 1], &x, &mut out)?;
            assert_eq!(out.to_vec()?, [sum]);
        }
    }
    Ok(())
}
