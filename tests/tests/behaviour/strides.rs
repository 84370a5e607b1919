//! Accesses that a GPU widens, mostly in `grid_stride` loops: odd lengths, unaligned views, early exits and faults.

use crate::prelude::*;
use kernel_runtime::Error;

/// Few enough threads that each takes many chunks.
fn few() -> Grid {
    Grid::new(3, [8, 5])
}

#[test]
fn any_length_and_alignment_with_mixed_sizes() -> Result<()> {
    #[kernel]
    fn mix(x: &[u8], bias: Option<&[i16]>, y: &mut [f32], mut copy: Option<&mut [u16]>) {
        for i in grid_stride(y.len()) {
            y[i] += f32::from(x[i]) + bias.map_or(0.5, |bias| f32::from(bias[i]));
            if let Some(copy) = &mut copy {
                copy[i] = u16::from(x[i]) * 3;
            }
        }
    }
    let (dev, total) = (test_device(), 1100);
    let (x, bias): (Vec<u8>, Vec<i16>) = (0..total).map(|i| ((i * 7) as u8, 300 - i as i16)).unzip();
    let (x_dev, bias_dev) = (dev.upload(&x)?, dev.upload(&bias)?);
    for (len, from, to) in [(1024, 0, 0), (1023, 16, 4), (1001, 1, 0), (1001, 0, 3), (241, 4, 8), (3, 0, 0)] {
        for given in [true, false] {
            let (mut y, mut copy) = (dev.upload(&vec![1.0; total])?, dev.zeros(total)?);
            let (x_view, bias_view) = (x_dev.slice(from..from + len), bias_dev.slice(..len));
            let (mut y_view, mut copy_view) = (y.slice_mut(to..to + len), copy.slice_mut(..len));
            mix::launch(
                &dev,
                few(),
                &x_view,
                given.then_some(&bias_view),
                &mut y_view,
                given.then_some(&mut copy_view),
            )?;
            let (mut want, mut want_copy) = (vec![1.0; total], vec![0; total]);
            for i in 0..len {
                want[to + i] += f32::from(x[from + i]) + if given { f32::from(bias[i]) } else { 0.5 };
                want_copy[i] = if given { u16::from(x[from + i]) * 3 } else { 0 };
            }
            assert_eq!((y.to_vec()?, copy.to_vec()?), (want, want_copy), "{len} from {from} to {to}");
        }
    }
    Ok(())
}

#[test]
fn loops_over_equally_many_indices_agree_on_the_thread() -> Result<()> {
    #[kernel(block = 64)]
    fn owners(count: &[usize], first: &mut [u32], second: &mut [u16], bins: &mut [u32]) {
        for i in grid_stride(first.len()) {
            first[i] = global_idx().x as u32;
        }
        for i in grid_stride(count[0]) {
            second[i] = global_idx().x as u16;
        }
        for i in grid_stride(first.len()) {
            atomic::add(&mut bins[usize::from(first[i] == global_idx().x as u32)], 1);
        }
    }
    let dev = test_device();
    for (len, skipped) in [(4099, 0), (4099, 1), (300, 0), (100, 0)] {
        let (mut first, mut second, mut bins) = (dev.zeros(len)?, dev.zeros(skipped + len)?, dev.zeros(2)?);
        let count = dev.upload(&[len])?;
        owners::launch(
            &dev,
            Grid::new(2, 64),
            &count,
            &mut first,
            &mut second.slice_mut(skipped..),
            &mut bins,
        )?;
        assert!(
            first.to_vec()?.into_iter().eq(second.to_vec()?[skipped..].iter().map(|&owner| u32::from(owner)))
        );
        assert_eq!(bins.to_vec()?, [0, len as u32]);
    }
    Ok(())
}

#[test]
fn a_thread_that_leaves_keeps_what_it_stored() -> Result<()> {
    #[kernel]
    fn until_zero(x: &[u16], y: &mut [u16], total: &mut [u32]) {
        let mut sum = 0;
        for i in grid_stride(x.len()) {
            if x[i] == 0 {
                break;
            }
            y[i] = x[i] + 1;
            if x[i] == 1 {
                return;
            }
            sum += u32::from(x[i]);
        }
        total[0] = sum;
    }
    let dev = test_device();
    for (at, stop) in [(0, 0), (21, 0), (21, 1), (47, 1), (98, 0)] {
        let x: Vec<u16> = (0..99).map(|i| if i == at { stop } else { 2 + i }).collect();
        let (mut y, mut total) = (dev.upload(&[7; 99])?, dev.zeros(1)?);
        until_zero::launch(&dev, Grid::new(1, 1), &dev.upload(&x)?, &mut y, &mut total)?;
        let want: Vec<u16> = (0..99).map(|i| if i < at + stop { x[usize::from(i)] + 1 } else { 7 }).collect();
        let sum = if stop == 0 { (0..u32::from(at)).map(|i| 2 + i).sum() } else { 0 };
        assert_eq!((y.to_vec()?, total.to_vec()?), (want, vec![sum]));
    }
    Ok(())
}

#[test]
fn a_fault_has_its_line_and_index() -> Result<()> {
    const LINE: u32 = line!();
    #[kernel]
    fn count(n: usize, x: &[u8], bins: &mut [u32]) {
        for i in grid_stride(n) {
            let bin = x[i] as usize;
            atomic::add(&mut bins[bin], 1);
        }
    }
    let dev = test_device();
    let x: Vec<u8> = (0..10_007).map(|i| if i == 5001 { 200 } else { (i % 10) as u8 }).collect();
    let (x, mut bins) = (dev.upload(&x)?, dev.zeros::<u32>(201)?);
    count::launch(&dev, few(), 10_007, &x, &mut bins)?;
    assert_eq!(bins.to_vec()?[..10], [1001, 1000, 1001, 1001, 1001, 1001, 1001, 1000, 1000, 1000]);
    for (n, len, line, words) in
        [(10_008, 201, 4, "10007 but the index is 10007"), (10_007, 10, 5, "10 but the index is 200")]
    {
        count::launch(&dev, few(), n, &x, &mut bins.slice_mut(..len))?;
        let Err(Error::Fault(fault)) = dev.synchronize() else { panic!("expected a fault") };
        assert!(fault.line() == LINE + line && fault.message().ends_with(words), "{fault}");
    }
    Ok(())
}

#[test]
fn adjacent_accesses_take_unaligned_views_and_odd_rows() -> Result<()> {
    #[kernel]
    fn quads(width: u32, x: &[u32], y: &mut [[u32; 4]]) {
        let (row, quad) = (block_idx().x, thread_idx().x);
        let first = row * width as usize + 4 * quad;
        y[2 * row + quad] = core::array::from_fn(|j| x[first + j] * 3);
    }
    for dev in [test_device(), kernel_tests::optimized::device()] {
        let x = dev.upload(&Vec::from_iter(0..100))?;
        for (width, skipped) in [(8, 0), (12, 4), (8, 1), (8, 2), (9, 0), (10, 0)] {
            let mut y = dev.zeros(10)?;
            quads::launch(&dev, Grid::new(5, 2), width, &x.slice(skipped as usize..), &mut y)?;
            let want =
                (0..10).map(|at| [0, 1, 2, 3].map(|j| 3 * (skipped + at / 2 * width + at % 2 * 4 + j)));
            assert_eq!(y.to_vec()?, Vec::from_iter(want), "rows of {width} from {skipped}");
        }
    }
    Ok(())
}

#[test]
fn only_an_aligned_launch_gets_merged_accesses() -> Result<()> {
    #[kernel]
    fn pairs(width: usize, x: &[u32], y: &mut [u32]) {
        let row = global_idx().x;
        y[row] = x[row * width] + x[row * width + 1];
    }
    let dev = kernel_tests::optimized::device();
    let (x, mut y) = (dev.zeros(40)?, dev.zeros(4)?);
    for (width, skipped, merges) in [(2, 0, true), (6, 2, true), (3, 0, false), (2, 1, false)] {
        pairs::launch(&dev, Grid::new(1, 4), width, &x.slice(skipped..), &mut y)?;
        assert_eq!(kernel_tests::optimized::was_fast(), merges, "rows of {width} from {skipped}");
    }
    Ok(())
}

#[test]
fn a_kernel_that_may_leave_its_indices_gets_a_thread_for_each() -> Result<()> {
    #[kernel(HOW = [0, 1, 2, 3, 4, 5, 6])]
    fn after_header<const HOW: u32>(n: usize, count: &mut [u32]) {
        let mut visit = |i: usize| (i >= 256).then(|| atomic::add(&mut count[0], 1));
        match HOW {
            0 => {
                for i in grid_stride(n) {
                    let Some(_) = visit(i) else { return };
                }
            }
            1 => {
                for i in grid_stride(n) {
                    let Some(_) = visit(i) else { break };
                }
            }
            2 => _ = grid_stride(n).try_for_each(|i| visit(i).map(drop)),
            3 => _ = grid_stride(n).next().map(visit),
            4 => grid_stride(n).take(1).for_each(|i| _ = visit(i)),
            5 => _ = grid_stride(n).any(|i| visit(i).is_some()),
            // A loop that does run out makes no amends for the first.
            _ => {
                _ = grid_stride(n).all(|i| visit(i).is_some());
                grid_stride(n).for_each(|i| assert!(i != n + count.len()));
            }
        }
    }
    let (dev, n) = (test_device(), if test_device().is_gpu() { 1 << 24 } else { 70_000 });
    macro_rules! check {
        ($($how:literal)*) => {$(
            let mut count = dev.zeros(1)?;
            after_header::<$how>::launch(&dev, n, n, &mut count)?;
            assert_eq!(count.to_vec()?, [n as u32 - 256], "form {}", $how);
        )*};
    }
    check!(0 1 2 3 4 5 6);
    Ok(())
}

#[test]
fn a_kernel_that_takes_all_its_indices_gets_fewer_threads() -> Result<()> {
    #[kernel(HOW = [0, 1, 2, 3, 4])]
    fn threads<const HOW: u32>(x: &[u32], count: &mut [u32]) {
        let indices = || grid_stride(x.len());
        let found = match HOW {
            0 => indices().map(|i| x[i]).sum(),
            1 => indices().filter(|&i| x[i] > 1).count() as u32,
            2 => indices().map(|i| x[i]).max().unwrap_or(0),
            3 => indices().min_by_key(|&i| x[i]).unwrap_or(0) as u32,
            _ => (0..x[0] + 2).map(|round| indices().map(|i| x[i] * round).sum::<u32>()).sum(),
        };
        atomic::add(&mut count[0], 1);
        atomic::max(&mut count[1], found);
    }
    let dev = Device::cpu();
    let x = dev.zeros(10)?;
    macro_rules! check {
        ($($how:literal)*) => {$(
            let mut count = dev.zeros(2)?;
            threads::<$how>::launch(&dev, 70_000, &x, &mut count)?;
            assert!(count.to_vec()?[0] <= 65_536, "form {}", $how);
        )*};
    }
    check!(0 1 2 3 4);
    Ok(())
}
