//! Votes, matches, reductions and scans, over warps and blocks.

use kernel_runtime::Result;
use kernel_runtime::prelude::*;
use kernel_tests::{device as test_device, devices};

/// Composes the maps `x -> f[0] * x + f[1]`. Any change of order shows.
#[device]
fn compose(f: [u32; 2], g: [u32; 2]) -> [u32; 2] {
    [f[0].wrapping_mul(g[0]), f[1].wrapping_mul(g[0]).wrapping_add(g[1])]
}

#[device]
fn map_of(rank: usize) -> [u32; 2] {
    [2 * rank as u32 + 3, (rank * rank) as u32 + 1]
}

#[device]
const FIRST: [u32; 2] = [5, 9];

fn composed(start: [u32; 2], ranks: impl Iterator<Item = usize>) -> [u32; 2] {
    ranks.map(map_of).fold(start, compose)
}

/// The reduction and both scans that `rank` gets among `ranks`.
fn expected(ranks: &[usize], rank: usize) -> [[u32; 2]; 3] {
    let all = || ranks.iter().copied();
    [
        composed([1, 0], all()),
        composed([1, 0], all().filter(|&other| other <= rank)),
        composed(FIRST, all().filter(|&other| other < rank)),
    ]
}

#[test]
fn blocks_of_any_size_and_shape_combine_in_order() -> Result<()> {
    #[kernel]
    fn combine(rounds: usize, out: &mut [[[u32; 2]; 3]], sums: &mut [u64]) {
        let (at, size) = (thread_idx(), block_dim());
        let rank = (at.z * size.y + at.y) * size.x + at.x;
        let place = block_idx().x * size.x * size.y * size.z + rank;
        for round in (0..rounds).rev() {
            let mine = map_of(rank + round);
            out[place] = [
                block::reduce(mine, compose),
                block::inclusive_scan(mine, compose),
                block::exclusive_scan(mine, FIRST, compose),
            ];
        }
        sums[place] = block::sum((rank as u64) << 30);
    }
    let shapes =
        [[1, 1, 1], [7, 1, 1], [32, 1, 1], [33, 1, 1], [5, 7, 3], [96, 1, 1], [331, 3, 1], [16, 8, 8]];
    for (dev, shape) in devices().iter().flat_map(|dev| shapes.map(|shape| (dev, shape))) {
        let threads = shape.iter().product();
        let (mut out, mut sums) = (dev.zeros(2 * threads)?, dev.zeros(2 * threads)?);
        combine::launch(dev, Grid::new(2, shape), 2, &mut out, &mut sums)?;
        let ranks: Vec<usize> = (0..threads).collect();
        let want: Vec<_> = ranks.iter().map(|&rank| expected(&ranks, rank)).collect();
        assert_eq!(out.to_vec()?, want.repeat(2), "{shape:?}");
        assert_eq!(sums.to_vec()?, vec![(ranks.iter().sum::<usize>() as u64) << 30; 2 * threads]);
    }
    Ok(())
}

#[test]
fn whole_blocks_may_return_and_a_result_may_steer_the_block() -> Result<()> {
    #[kernel]
    fn rounds(out: &mut [u32]) {
        if block_idx().x == 0 {
            if thread_idx().x > 0 {
                return;
            }
            out[0] = 99;
            return;
        }
        let (mut left, mut count) = (thread_idx().x, 0);
        while block::sum(left) > 0 {
            (left, count) = (left / 2, count + 1);
        }
        if thread_idx().x > 0 {
            return;
        }
        out[1] = count;
    }
    for dev in devices() {
        let mut out = dev.zeros(2)?;
        rounds::launch(&dev, Grid::new(2, 70), &mut out)?;
        assert_eq!(out.to_vec()?, [99, 7]);
    }
    Ok(())
}

#[test]
fn absent_lanes_add_nothing() -> Result<()> {
    #[kernel]
    fn combine(running: u32, out: &mut [[[u32; 2]; 3]], sums: &mut [f64], votes: &mut [[bool; 4]]) {
        let rank = thread_idx().x;
        if running >> warp::lane() & 1 == 0 {
            return;
        }
        let mine = map_of(rank);
        out[rank] = [
            warp::reduce(mine, compose),
            warp::inclusive_scan(mine, compose),
            warp::exclusive_scan(mine, FIRST, compose),
        ];
        sums[rank] = warp::sum(rank as f64);
        votes[rank] = [
            warp::any(rank == 4),
            warp::all(rank > 0),
            warp::match_all(rank / 32),
            warp::match_all(rank / 16),
        ];
    }
    let masks = [u32::MAX, 1, 1 << 31, 0x8000_0012, 0x5eed_b0ba, u32::MAX - 1];
    for (dev, running) in devices().iter().flat_map(|dev| masks.map(|mask| (dev, mask))) {
        let (mut out, mut sums, mut votes) = (dev.zeros(43)?, dev.zeros(43)?, dev.zeros(43)?);
        combine::launch(dev, Grid::new(1, 43), running, &mut out, &mut sums, &mut votes)?;
        let (out, sums, votes) = (out.to_vec()?, sums.to_vec()?, votes.to_vec()?);
        for warp in [0..32, 32..43] {
            let ranks: Vec<usize> = warp.filter(|rank| running >> (rank % 32) & 1 == 1).collect();
            for &rank in &ranks {
                assert_eq!(out[rank], expected(&ranks, rank), "{rank} of {running:#x}");
                assert_eq!(sums[rank], ranks.iter().sum::<usize>() as f64);
                let one_half = ranks.iter().all(|other| other / 16 == rank / 16);
                assert_eq!(votes[rank], [ranks.contains(&4), !ranks.contains(&0), true, one_half]);
            }
        }
    }
    Ok(())
}

#[test]
fn lanes_with_one_key_form_a_group() -> Result<()> {
    #[kernel]
    fn by_key(keys: &[u64], out: &mut [[[u32; 2]; 2]], counts: &mut [[u32; 3]]) {
        let rank = thread_idx().x;
        let (group, mine) = (warp::match_any(keys[rank]), map_of(rank));
        out[rank] = [warp::reduce_in(group, mine, compose), warp::inclusive_scan_in(group, mine, compose)];
        counts[rank] = [group, warp::sum_in(group, 1), warp::sum_in(0, 1)];
    }
    let keys: Vec<u64> = (0..50).map(|rank| (rank * rank % 3) | (rank / 20) << 40).collect();
    for dev in devices() {
        let (mut out, mut counts) = (dev.zeros(50)?, dev.zeros(50)?);
        by_key::launch(&dev, Grid::new(1, 50), &dev.upload(&keys)?, &mut out, &mut counts)?;
        for (rank, (out, counts)) in out.to_vec()?.into_iter().zip(counts.to_vec()?).enumerate() {
            let group: Vec<_> =
                (0..50).filter(|&at| at / 32 == rank / 32 && keys[at] == keys[rank]).collect();
            assert_eq!(out, expected(&group, rank)[..2]);
            assert_eq!(counts, [group.iter().map(|at| 1 << (at % 32)).sum(), group.len() as u32, 1]);
        }
    }
    Ok(())
}

#[test]
fn tuples_enums_and_local_structs_are_exchanged() -> Result<()> {
    #[kernel]
    fn best(x: &[f32], out: &mut [(u32, u32, u32)]) {
        #[derive(Clone, Copy)]
        struct Seen {
            count: u8,
            last: Option<u64>,
        }
        let rank = thread_idx().x;
        let (_, at) = block::reduce((x[rank], rank as u32), |a, b| if b.0 > a.0 { b } else { a });
        let own = Seen { count: 1, last: (x[rank] > 2.0).then_some(rank as u64) };
        let seen =
            block::inclusive_scan(own, |a, b| Seen { count: a.count + b.count, last: b.last.or(a.last) });
        let letter = warp::shuffle_xor(['a', 'b'][rank % 2], 1);
        out[rank] =
            (at, u32::from(seen.count) * 100 + seen.last.map_or(99, |last| last as u32), letter as u32);
    }
    let dev = test_device();
    let (x, mut out) = (
        Vec::from_iter((0..40).map(|i| if i == 35 { 9.0 } else { (i % 4) as f32 })),
        dev.upload(&[(0, 0, 0); 40])?,
    );
    best::launch(&dev, Grid::new(1, 40), &dev.upload(&x)?, &mut out)?;
    let wanted = (0..40).map(|i| (35, (i + 1) * 100 + if i < 3 { 99 } else { i - (i + 1) % 4 }, 98 - i % 2));
    assert_eq!(out.to_vec()?, Vec::from_iter(wanted));
    Ok(())
}

#[test]
fn a_block_sorts_stably_and_finds_its_greatest() -> Result<()> {
    const N: usize = 333;
    #[kernel]
    fn order(k: usize, x: &mut [[(u8, u16); N]]) {
        block::sort_by(&mut x[0], |a, b| a.0.cmp(&b.0));
        block::top_k_by(&mut x[1], k, |a, b| a.0.cmp(&b.0));
    }
    let mut rng = fastrand::Rng::with_seed(3);
    for (dev, threads, k) in
        [(test_device(), [64, 1], 1), (test_device(), [7, 9], 50), (Device::checked(), [96, 1], N)]
    {
        let mut x: [(u8, u16); N] = std::array::from_fn(|at| (rng.u8(..40), at as u16));
        let mut both = dev.upload(&[x; 2])?;
        order::launch(&dev, Grid::new(1, threads), k, &mut both)?;
        x.sort_by_key(|it| it.0);
        assert_eq!(both.to_vec()?[0], x);
        x.sort_by_key(|it| std::cmp::Reverse(it.0));
        assert_eq!(both.to_vec()?[1][..k], x[..k]);
    }
    Ok(())
}
