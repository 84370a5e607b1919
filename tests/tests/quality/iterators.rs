//! An iterator chain becomes the loop that one would write.

use crate::ptx::Flow;
use kernel_runtime::prelude::*;

/// Each chain comes with how many branches its loop needs.
macro_rules! chains {
    ($($name:ident($x:ident, $y:ident) -> $branches:literal = $chain:expr;)*) => {
        $(
            #[kernel]
            fn $name($x: &[u32], $y: &[u32], out: &mut [u32]) {
                out[0] = $chain;
            }
        )*

        #[test]
        fn a_chain_is_one_loop_with_no_memory_and_no_tags() {
            for (kernel, branches) in [$(($name::kernel(), $branches)),*] {
                let ir = kernel.ir();
                let lines = || ir.lines().map(|line| line.split("//").next().unwrap());
                let count = |text: &str| lines().filter(|line| line.contains(text)).count();
                let inside = lines().skip_while(|line| !line.contains(" loop "));
                let found = inside.filter(|line| line.contains(" if ") || line.contains(" block ")).count();
                assert_eq!([count(" loop "), count(" slot "), count("any("), found], [1, 0, 0, branches], "{ir}");
            }
        }
    };
}

chains! {
    dot(x, y) -> 1 = x.iter().zip(y).map(|(a, b)| a * b).sum();
    weighted(x, y) -> 1 = x.iter().copied().enumerate().rev().fold(y[0], |sum, (i, v)| sum * 3 + v * i as u32);
    window(x, y) -> 2 = x.iter().skip(2).take(y.len()).step_by(3).fold(0, |a, b| a ^ b);
    share(x, y) -> 1 = x.iter().zip(y).enumerate().skip(warp::lane()).step_by(32).map(|(i, (a, b))| a * b + i as u32).sum();
    odd(x, y) -> 4 = x.iter().filter(|v| **v % 2 == 1).map(|v| v + y.len() as u32).filter(|v| *v > 9).sum();
    pairs(x, y) -> 1 = x.chunks_exact(2).zip(y.windows(2)).map(|(a, b)| a[0] * b[1] + a[1] * b[0]).sum();
    counted(x, y) -> 1 = (1..=x.len()).map(|i| i as u32 * y.len() as u32).product();
    found(x, y) -> 2 = x.iter().position(|v| *v as usize == y.len()).map_or(0, |at| at as u32);
    every(x, y) -> 2 = x.iter().zip(y).all(|(a, b)| a <= b) as u32;
    prefix(x, y) -> 2 = x.iter().take_while(|v| **v < y.len() as u32).count() as u32;
    checked(x, y) -> 3 = x.iter().filter_map(|v| v.checked_sub(y.len() as u32)).sum();
}

#[kernel]
fn fir(taps: [f32; 5], signal: &[f32], out: &mut [f32]) {
    for i in grid_stride(out.len()) {
        out[i] = signal[i..i + 5].iter().zip(taps).map(|(s, t)| s * t).sum();
    }
}

#[kernel]
fn rotate(points: &mut [[f32; 3]], by: [[f32; 3]; 3]) {
    let point = &mut points[global_idx().x];
    let mut turned = [0.0; 3];
    for (row, weights) in by.into_iter().enumerate() {
        for col in 0..3 {
            turned[row] += weights[col] * point[col];
        }
    }
    *point = turned.map(f32::abs);
}

#[kernel]
fn nested(x: &[[[f32; 8]; 2]], out: &mut [f32]) {
    let rows = x[global_idx().x].map(|row| row.map(f32::abs));
    let squares: f32 = rows.iter().flatten().map(|v| v * v).sum();
    let most = rows.into_iter().flat_map(|row| row.into_iter().filter(|v| *v < 9.0)).fold(0.0, f32::max);
    let both = rows[0].iter().chain(&rows[1]).enumerate();
    both.for_each(|(at, v)| out[at] = v * most / squares);
}

#[test]
fn small_arrays_stay_in_registers() {
    for kernel in [fir::kernel(), rotate::kernel(), nested::kernel()] {
        let text = Flow::of(kernel).text;
        assert!(text.contains("mul.rn.f32") && !text.contains(".local"), "{text}");
    }
}

/// Each is a `for` loop over parts of a local array.
macro_rules! walks {
    ($($name:ident($rows:ident) $items:expr;)*) => {$(
        #[test]
        fn $name() -> kernel_runtime::Result<()> {
            fn walk(rows: [[u32; 4]; 3]) -> u32 {
                let ($rows, mut hash) = (rows.map(|row| row.map(|v| v ^ 1)), 7);
                for v in $items {
                    if hash % 16 == 3 {
                        break;
                    }
                    hash = hash * 31 + v;
                }
                hash
            }

            #[kernel]
            fn each(x: &[[[u32; 4]; 3]], out: &mut [u32]) {
                for i in grid_stride(out.len()) {
                    out[i] = walk(x[i]);
                }
            }

            for variant in each::kernel().variants() {
                assert!(!variant.ptx().contains(".local"), "{}", variant.ptx());
                assert!(!variant.fast_ptx().is_some_and(|ptx| ptx.contains(".local")));
            }
            let mut rng = fastrand::Rng::with_seed(1);
            let x = [(); 50].map(|()| [(); 3].map(|()| [(); 4].map(|()| rng.u32(..))));
            for dev in [kernel_tests::device(), kernel_tests::optimized::device()] {
                let mut out = dev.zeros(x.len())?;
                each::launch(&dev, x.len(), &dev.upload(&x)?, &mut out)?;
                assert_eq!(out.to_vec()?, x.map(walk));
            }
            Ok(())
        }
    )*};
}

walks! {
    flattened(rows) rows.iter().flatten();
    flattened_by_value(rows) rows.into_iter().flatten();
    flattened_backwards(rows) rows.iter().flatten().rev().enumerate().map(|(i, v)| i as u32 + v);
    flattened_and_filtered(rows) rows.iter().flatten().filter(|v| **v % 3 != 0);
    flat_mapped(rows) rows.iter().flat_map(|row| row[1..].iter().map(|v| v * 2));
    flat_mapped_to_arrays(rows) rows[0].iter().flat_map(|&v| [v, !v]);
    chained(rows) rows[0].iter().chain(&rows[2]).chain(&rows[1]);
    chained_by_value(rows) core::iter::once(5).chain(rows[0]).chain(rows[1]);
    chained_and_zipped(rows) rows.iter().flatten().zip(rows[2].iter().chain(&rows[1])).map(|(a, b)| a * b);
}

#[kernel]
fn padded(points: &[[f32; 4]], out: &mut [[f32; 4]]) {
    let i = global_idx().x;
    out[i] = points.get(i).copied().unwrap_or([0.0; 4]);
}

#[test]
fn an_optional_array_moves_as_its_elements() {
    let ir = padded::kernel().ir();
    assert!(!ir.contains(" slot ") && !ir.contains("load.u8"), "{ir}");
}

/// The iterator's counter shares a struct with values that depend on the thread.
#[kernel]
fn take_turns(out: &mut [usize]) {
    for value in [thread_idx().x, block_idx().x] {
        out[global_idx().x] += value;
        sync_threads();
    }
}

#[test]
fn a_loop_over_an_array_may_hold_a_barrier() {
    let dev = Device::best().unwrap();
    let mut out = dev.zeros(6).unwrap();
    take_turns::launch(&dev, Grid::new(2, 3), &mut out).unwrap();
    assert_eq!(out.to_vec().unwrap(), [0, 1, 2, 1, 2, 3]);
}
