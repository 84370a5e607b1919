//! `#[unroll]` and launch bounds, which change no result.

use crate::prelude::*;

#[device]
mod powers {
    const STEP: usize = 2;

    pub fn sum<const N: usize>(x: u32, turns: u32) -> u32 {
        macro_rules! twice {
            ($count:expr, $step:expr) => {
                #[unroll($count)]
                for _ in 0..2 {
                    $step;
                }
            };
        }
        let (mut table, mut total, mut turn) = ([1u32; N], 0, 0);
        #[unroll]
        for i in 1..N {
            table[i] = table[i - 1] * x;
        }
        #[unroll(N / STEP)]
        'turns: while turn < turns % 23 {
            turn += 1;
            #[cfg_attr(test, unroll)]
            for entry in table {
                if entry % 7 == 3 {
                    continue 'turns;
                }
                twice!(1, total += entry ^ turn);
            }
        }
        #[unroll(3)]
        loop {
            total /= 3;
            if total < 1000 {
                break total;
            }
        }
    }
}

#[test]
fn unrolled_loops_give_what_the_host_does() -> Result<()> {
    #[kernel]
    fn sums(a: &[u32], b: &[u32], out: &mut [u32]) {
        #[unroll(2)]
        for i in grid_stride(out.len()) {
            out[i] = powers::sum::<6>(a[i], b[i]);
        }
    }
    kernel_tests::compare::same_as_host(powers::sum::<6>, |dev, a, b, out| {
        sums::launch(dev, out.len(), a, b, out)
    })
}

#[test]
fn a_block_keeps_within_max_threads() -> Result<()> {
    #[kernel(N = [96], max_threads = N, min_blocks = 4)]
    fn sizes<const N: usize>(out: &mut [usize]) {
        atomic::max(&mut out[0], block_dim().x * block_dim().y);
    }
    let dev = test_device();
    let mut out = dev.zeros(1)?;
    sizes::<96>::launch(&dev, 10_000, &mut out)?;
    assert_eq!(out.to_vec()?, [64]);
    sizes::<96>::launch(&dev, Grid::new(2, [8, 12]), &mut out)?;
    assert_eq!(out.to_vec()?, [96]);
    let error = sizes::<96>::launch(&dev, Grid::new(2, [7, 14]), &mut out).unwrap_err().to_string();
    assert!(error.contains("`max_threads = 96`, but was launched with a block of 98 threads"), "{error}");
    let ptx = sizes::<96>::kernel().variants()[0].ptx();
    assert!(ptx.contains(".maxntid 96") && ptx.contains(".minnctapersm 4"), "{ptx}");
    Ok(())
}
