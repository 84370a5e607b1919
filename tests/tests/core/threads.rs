//! The functions that have no host to compare with: shuffles, atomics and shared memory.

use kernel_runtime::Result;
use kernel_runtime::prelude::*;
use kernel_tests::device as best;

#[test]
fn a_loop_over_an_array_stays_in_registers_and_may_hold_a_barrier() -> Result<()> {
    #[kernel]
    fn total(first: usize, out: &mut [usize]) {
        let mut sum = warp::lane();
        for mask in [first, 8, 4, 2, 1] {
            sum += warp::shuffle_xor(sum, mask);
            sync_threads();
        }
        out[warp::lane()] = sum;
    }

    let dev = best();
    let mut out = dev.zeros(32)?;
    total::launch(&dev, Grid::new(1, 32), 16, &mut out)?;
    assert_eq!(out.to_vec()?, [496; 32]);
    for variant in total::kernel().variants() {
        assert!(!variant.ptx().contains(".local"), "{}", variant.ptx());
    }
    Ok(())
}

#[kernel(T = [u8, f32, f64, [u8; 7], [i128; 2]])]
fn shuffles<T: kernel_runtime::Plain + Copy>(by: usize, values: &[T], out: &mut [[T; 4]]) {
    let v = values[warp::lane()];
    out[warp::lane()] =
        [warp::shuffle(v, by), warp::shuffle_xor(v, by), warp::shuffle_up(v, by), warp::shuffle_down(v, by)];
}

fn check_shuffles<T: kernel_runtime::Plain + Copy + PartialEq + std::fmt::Debug>(
    value: fn(u8) -> T,
) -> Result<()>
where
    shuffles<T>: kernel_runtime::Instance,
{
    let dev = best();
    let (values, mut out) = (dev.upload(&(0..32).map(value).collect::<Vec<_>>())?, dev.zeros(32)?);
    for by in [0, 5, 31, 35] {
        shuffles::<T>::launch(&dev, Grid::new(1, 32), by.into(), &values, &mut out)?;
        let by: u8 = by % 32;
        for (lane, got) in (0u8..).zip(out.to_vec()?) {
            let (up, down) =
                (lane.checked_sub(by).unwrap_or(lane), if lane + by < 32 { lane + by } else { lane });
            assert_eq!(got, [by, lane ^ by, up, down].map(value), "lane {lane} by {by}");
        }
    }
    Ok(())
}

#[test]
fn shuffles_move_values_of_any_size() -> Result<()> {
    check_shuffles(|lane| lane + 200)?;
    check_shuffles(|lane| f32::from(lane) / 3.0)?;
    check_shuffles(|lane| f64::from(lane) / 3.0)?;
    check_shuffles(|lane| [1, 2, 3, 4, 5, 6, 7].map(|k| k * lane))?;
    check_shuffles(|lane| [i128::MAX / 77, -3].map(|k| k * i128::from(lane)))
}

#[test]
fn atomics_votes_and_shared_memory() -> Result<()> {
    #[kernel]
    fn gather(out: &mut [i64]) {
        let (i, total, dynamic) = (thread_idx().x, shared::<i64>(), shared_slice::<[u16; 3]>());
        if i == 0 {
            atomic::store(total, 100);
        }
        sync_threads();
        atomic::add(total, i as i64);
        atomic::min(&mut out[0], 3 - i as i64);
        atomic::max(&mut out[1], i as i64);
        let odd = warp::ballot(i % 2 == 1);
        sync_threads();
        if i == 0 {
            out[2] = atomic::exchange(total, 7);
            out[3] = atomic::compare_exchange(total, 8, 1) + atomic::compare_exchange(total, 7, 2);
            out[4] = atomic::load(total);
            out[5] = odd.into();
            out[6] = assume_uniform(dynamic.len()) as i64;
        }
    }

    let dev = best();
    let mut out = dev.zeros(7)?;
    gather::launch(&dev, Grid::new(1, 64).shared_bytes(64), &mut out)?;
    assert_eq!(out.to_vec()?, [-60, 63, 2116, 14, 2, 0xaaaa_aaaa, 10]);
    Ok(())
}
