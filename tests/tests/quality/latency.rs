//! What hides or avoids waiting: reciprocals, loads made ahead, pooled constants, and shared memory that needs no clearing.

use crate::ptx::Flow;
use kernel_runtime::prelude::*;
use kernel_runtime::{Kernel, Result};
use kernel_tests::{device, optimized};

fn fast_ptx(kernel: &'static Kernel) -> &'static str {
    kernel.variants().last().unwrap().fast_ptx().unwrap()
}

const OFFSETS: [i8; 3] = [-1, 0, 1];

#[kernel]
fn periodic(width: usize, height: usize, x: &[u32], y: &mut [u32]) {
    let i = global_idx().x;
    if i < width * height {
        let (row, column) = (i / width, i % width);
        for &offset in &OFFSETS {
            let above = ((row + height) as i32 + i32::from(offset)) as usize % height;
            y[i] += x[above * width + (column + width - 1) % width];
        }
    }
}

#[test]
fn dividing_by_an_argument_takes_no_division() -> Result<()> {
    assert!(!["div.", "rem."].iter().any(|slow| fast_ptx(periodic::kernel()).contains(slow)));
    for dev in [optimized::device(), device()] {
        for (width, height) in [(1, 1), (1, 9), (7, 3), (64, 5), (65, 2), (641, 1)] {
            let x: Vec<u32> = (0..(width * height) as u32).map(|i| i * i).collect();
            let mut y = dev.zeros(x.len())?;
            periodic::launch(&dev, x.len(), width, height, &dev.upload(&x)?, &mut y)?;
            let from = |i: usize, up: usize| x[(i / width + up) % height * width + (i + width - 1) % width];
            let want = (0..x.len()).map(|i| from(i, height - 1) + from(i, 0) + from(i, 1));
            assert_eq!(y.to_vec()?, want.collect::<Vec<_>>());
            assert!(optimized::was_fast());
        }
    }
    Ok(())
}

#[kernel]
fn visit(starts: &[u32], edges: &[u32], weights: &[u32], counts: &mut [u32]) {
    let node = global_idx().x;
    for i in starts[node] as usize..starts[node + 1] as usize {
        let id = edges[i] as usize;
        atomic::add(&mut counts[id], weights[id]);
    }
}

#[test]
fn a_loop_with_atomics_loads_ahead_and_keeps_its_fault() -> Result<()> {
    let ptx = fast_or_general(visit::kernel());
    let loads_in_a_row = ptx.split("atom.global.add").map(|stretch| stretch.matches("ld.global.nc").count());
    assert!(loads_in_a_row.max() >= Some(8), "{ptx}");
    for dev in [optimized::device(), device()] {
        let (starts, weights) = (dev.upload(&[0, 0, 1, 7])?, dev.upload(&[1, 10, 100])?);
        let mut counts = dev.zeros(3)?;
        // The last edge is no node's, so its bad index must go unseen.
        let edges = dev.upload(&[2, 0, 1, 1, 2, 2, 2, 9])?;
        visit::launch(&dev, Grid::new(1, 3), &starts, &edges, &weights, &mut counts)?;
        assert_eq!(counts.to_vec()?, [1, 20, 400]);
        let edges = dev.upload(&[2, 0, 1, 5, 6, 2, 2])?;
        visit::launch(&dev, Grid::new(1, 3), &starts, &edges, &weights, &mut counts)?;
        assert!(kernel_tests::fault(&dev).contains("the len is 3 but the index is 5"));
    }
    Ok(())
}

#[kernel]
fn strided_sum(n: usize, x: &[f32], y: &mut [f32]) {
    let mut sum = 0.0;
    for i in (thread_idx().x..n).step_by(32) {
        sum += x[i];
    }
    y[thread_idx().x] = warp::sum(sum);
}

/// ptxas would not unroll it.
#[test]
fn no_negated_branch_closes_a_loop() {
    let ptx = fast_ptx(strided_sum::kernel());
    for (at, _) in ptx.match_indices("\t@!%p") {
        let target = ptx[at..].split(['\t', ';']).nth(2).unwrap();
        assert!(!ptx[..at].contains(&format!("{target}:")), "{ptx}");
    }
}

#[kernel]
fn exponential(x: &mut [f64]) {
    x[0] = x[0].exp();
}

#[test]
fn a_polynomial_takes_its_doubles_from_constant_memory() {
    let ptx = Flow::of(exponential::kernel()).text;
    assert!(ptx.matches("ld.const.f64").count() >= 10, "{ptx}");
}

#[kernel(THREADS = [64, 63], block = THREADS)]
fn halo<const THREADS: usize>(x: &[u32], y: &mut [u32]) {
    let (tile, t) = (shared::<[u32; 68]>(), thread_idx().x);
    tile[t + 2] = x[t + 2];
    if t < 2 {
        tile[t] = x[t];
        tile[t + 66] = x[t + 66];
    }
    sync_threads();
    y[t] = tile[t..t + 5].iter().sum();
}

#[test]
fn a_tile_is_cleared_only_if_the_block_leaves_a_gap() -> Result<()> {
    let barriers = |kernel| fast_or_general(kernel).matches("bar.sync").count();
    assert_eq!([barriers(halo::<64>::kernel()), barriers(halo::<63>::kernel())], [1, 2]);
    let dev = device();
    let (x, mut y) = (dev.upload(&[1; 68])?, dev.zeros(64)?);
    halo::<64>::launch(&dev, 64, &x, &mut y)?;
    assert_eq!(y.to_vec()?[60..], [5; 4]);
    halo::<63>::launch(&dev, 63, &x, &mut y)?;
    assert_eq!(y.to_vec()?[60..63], [5, 4, 4]);
    Ok(())
}

fn fast_or_general(kernel: &'static Kernel) -> &'static str {
    let variant = kernel.variants().last().unwrap();
    variant.fast_ptx().unwrap_or(variant.ptx())
}
