//! Lanes, shuffles and votes.

use crate::prelude::*;

#[test]
fn lanes_count_along_x_then_y() -> Result<()> {
    #[kernel]
    fn lanes(out: &mut [usize]) {
        out[thread_idx().y * block_dim().x + thread_idx().x] = warp::lane();
    }
    let dev = test_device();
    let mut out = dev.zeros(70)?;
    lanes::launch(&dev, Grid::new(1, [10, 7]), &mut out)?;
    assert_eq!(out.to_vec()?, (0..70).map(|i| i % 32).collect::<Vec<_>>());
    Ok(())
}

#[test]
fn each_shuffle_reads_the_lane_that_it_names() -> Result<()> {
    #[kernel]
    fn shuffles(out: &mut [[usize; 4]]) {
        let i = thread_idx().x;
        out[i] = [
            warp::shuffle(i, 31 - warp::lane()),
            warp::shuffle_xor(i, 5),
            warp::shuffle_up(i, 3),
            warp::shuffle_down(i, 3),
        ];
    }
    let dev = test_device();
    let mut out = dev.zeros(64)?;
    shuffles::launch(&dev, Grid::new(1, 64), &mut out)?;
    let want = |i| [i ^ 31, i ^ 5, if i % 32 < 3 { i } else { i - 3 }, if i % 32 > 28 { i } else { i + 3 }];
    assert_eq!(out.to_vec()?, (0..64).map(want).collect::<Vec<_>>());
    Ok(())
}

#[test]
fn any_plain_value_can_be_shuffled() -> Result<()> {
    #[device]
    #[derive(Clone, Copy, Debug, PartialEq)]
    #[repr(C)]
    struct Sample {
        flag: bool,
        value: f64,
        bytes: [i8; 3],
    }
    #[kernel]
    fn swap(samples: &mut [Sample]) {
        let mine = &mut samples[thread_idx().x];
        *mine = warp::shuffle_xor(*mine, 1);
        mine.bytes = warp::shuffle_xor(mine.bytes, 2);
        mine.flag = warp::shuffle(mine.flag, 0);
    }
    let sample = |i: i8| Sample { flag: i == 1, value: 0.1 * f64::from(i), bytes: [i, -i, 7] };
    let dev = test_device();
    let mut samples = dev.upload(&(0..32).map(sample).collect::<Vec<_>>())?;
    swap::launch(&dev, Grid::new(1, 32), &mut samples)?;
    let want = |i: i8| Sample { flag: true, bytes: sample(i ^ 3).bytes, ..sample(i ^ 1) };
    assert_eq!(samples.to_vec()?, (0..32).map(want).collect::<Vec<_>>());
    Ok(())
}

#[test]
fn absent_lanes_do_not_vote() -> Result<()> {
    #[kernel]
    fn vote(out: &mut [[u32; 2]]) {
        let i = thread_idx().x;
        if i % 4 == 3 {
            return;
        }
        out[i] = [warp::ballot(true), warp::ballot(i % 2 == 1)];
    }
    let dev = test_device();
    let mut out = dev.zeros(40)?;
    vote::launch(&dev, Grid::new(1, 40), &mut out)?;
    let out = out.to_vec()?;
    assert_eq!([out[0], out[3], out[38]], [[0x7777_7777, 0x2222_2222], [0, 0], [0x77, 0x22]]);
    Ok(())
}

#[test]
fn lanes_meet_again_after_parting() -> Result<()> {
    #[kernel]
    fn scan(out: &mut [u32]) {
        let lane = warp::lane();
        let mut value = 0;
        for i in 0..lane as u32 {
            value += if i % 3 == 1 { out[32] } else { 1 };
        }
        for step in [1, 2, 4, 8, 16] {
            let below = warp::shuffle_up(value, step);
            if lane >= step {
                value += below;
            }
        }
        out[lane] = value;
    }
    let dev = test_device();
    let mut out = dev.upload(&[1; 33])?;
    scan::launch(&dev, Grid::new(1, 32), &mut out)?;
    assert_eq!(out.to_vec()?[..32], (0..32).map(|n| n * (n + 1) / 2).collect::<Vec<_>>());
    Ok(())
}

#[test]
fn a_shuffle_from_an_absent_lane_gives_zero() -> Result<()> {
    #[kernel]
    fn shuffles(by: usize, out: &mut [[u64; 4]]) {
        let i = thread_idx().x;
        let own = !(i as u64);
        if i % 5 == 3 {
            return;
        }
        out[i] = [
            warp::shuffle(own, i + by),
            warp::shuffle_xor(own, by),
            warp::shuffle_up(own, by),
            warp::shuffle_down(own, by),
        ];
    }
    let dev = test_device();
    let is_running = |i: usize| i < 50 && i % 5 != 3;
    for by in [0, 1, 7, 16, 31, 34] {
        let mut out = dev.zeros(50)?;
        shuffles::launch(&dev, Grid::new(1, 50), by, &mut out)?;
        for (i, got) in out.to_vec()?.into_iter().enumerate().filter(|&(i, _)| is_running(i)) {
            let (lane, by) = (i % 32, by % 32);
            let above = if lane + by < 32 { lane + by } else { lane };
            let sources = [(lane + by) % 32, lane ^ by, lane.checked_sub(by).unwrap_or(lane), above];
            let want =
                sources.map(|source| i - lane + source).map(|j| if is_running(j) { !(j as u64) } else { 0 });
            assert_eq!(got, want, "thread {i}, by {by}");
        }
    }
    Ok(())
}
