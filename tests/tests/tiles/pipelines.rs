//! Pipelines whose corners, views and lifetimes are out of the ordinary. Each kernel adds up tiles of 64 by 16 with a
//! product, so that on Hopper it has a producer if it can.

use super::{Layout, Matrix};
use kernel_runtime::prelude::*;
use kernel_runtime::{Kernel, Result};
use nd::{View, ViewMut};
use tile::{Shared, Tile};

pub type Sums = Tile<f32, 64, 16>;

pub fn identity() -> Shared<'static, f16, 16, 16> {
    Tile::<f32, 16, 16>::from_fn(|[r, c]| f32::from(u8::from(r == c))).cast().to_shared()
}

fn has_producer(kernel: &Kernel) -> bool {
    let hopper = kernel.variants().iter().find(|variant| variant.target() == "sm_90a").unwrap();
    hopper.ptx().contains(".reqntid 256")
}

/// Adds the tiles at the first `used[n]` tops of each list, through a pipeline that is made anew for each.
#[kernel(block = 128, cluster = 2)]
fn lists(x: View<'_, f16, 2>, tops: View<'_, u32, 3>, used: View<'_, u32, 2>, mut out: ViewMut<'_, f32, 2>) {
    let (one, own, mut sums) = (identity(), block_idx().x, Sums::splat(0.0));
    for list in 0..used.columns() {
        let tops = tops.index_axis(0, own).row(list);
        let mut tiles = x.common_tiles::<64, 16, 3>(tops.iter().map(|&top| [top as usize, 0]));
        for _ in 0..used[[own, list]] {
            sums.add_dot(&tiles.next(), &one);
        }
    }
    out.store([64 * own, 0], sums);
}

#[test]
fn neighbours_may_differ_and_a_pipeline_may_end_early() -> Result<()> {
    assert!(has_producer(lists::kernel()));
    let (dev, mut rng) = (kernel_tests::device(), fastrand::Rng::with_seed(1));
    let (blocks, rounds) = if dev.is_gpu() { (600, 10) } else { (2, 1) };
    for layout in [Layout::Aligned, Layout::Unaligned].repeat(rounds) {
        // Half of the tops are equal, and some lie beyond the matrix.
        let tops = Vec::from_iter((0..blocks * 4 * 6).map(|_| if rng.bool() { 8 } else { rng.u32(0..220) }));
        let used = Vec::from_iter((0..blocks * 4).map(|_| rng.u32(0..=6)));
        let x = Matrix::<f16>::new(&dev, [200, 16], layout, 1);
        let mut out = Matrix::new(&dev, [64 * blocks, 16], Layout::Aligned, 2);
        let (all_tops, counts) = (
            nd::Array::from_shape([blocks, 4, 6], dev.upload(&tops)?),
            nd::Array::from_shape([blocks, 4], dev.upload(&used)?),
        );
        lists::launch(
            &dev,
            Grid::new(blocks, 128),
            x.view(),
            all_tops.view(),
            counts.view(),
            out.view_mut(),
        )?;
        let taken = |block: usize| {
            (4 * block..4 * block + 4).flat_map(|list| &tops[6 * list..][..used[list] as usize])
        };
        out.assert_is(layout, |i, j| taken(i / 64).map(|&top| x.at(top as usize + i % 64, j)).sum());
    }
    Ok(())
}

/// Each block adds up a range of rows that only the kernel knows, from a flat slice.
#[kernel(block = 128)]
fn ragged(x: &[f16], stride: u32, starts: &[u32], mut out: ViewMut<'_, f32, 2>) {
    let own = block_idx().x;
    let rows = (starts[own + 1] - starts[own]) as usize;
    let part = View::from_strides([rows, 16], [2 * stride as usize, 1], &x[32 * starts[own] as usize * 2..]);
    let (one, mut sums, tops) = (identity(), Sums::splat(0.0), (0..rows).step_by(64));
    let mut tiles = part.tiles::<64, 16, 2>(tops.clone().map(|top| [top, 0]));
    tops.for_each(|_| add(&mut sums, &tiles.next(), &one));
    out.store([64 * own, 0], sums);
}

#[inline(never)]
fn add(sums: &mut Sums, tile: &Shared<'_, f16, 64, 16>, one: &Shared<'_, f16, 16, 16>) {
    sums.add_dot(tile, one);
}

#[test]
fn a_view_that_the_kernel_makes_ends_where_it_says() -> Result<()> {
    assert!(ragged::kernel().ir().contains("map_address"));
    let (dev, starts) = (kernel_tests::device(), [0, 130, 130, 131, 259]);
    let (x, mut out) = (
        Matrix::<f16>::new(&dev, [260, 48], Layout::Aligned, 1),
        Matrix::new(&dev, [256, 16], Layout::Aligned, 2),
    );
    let starts_there = dev.upload(&starts)?;
    let graph = dev.capture(|stream| {
        ragged::launch(stream, Grid::new(4, 128), &x.buffer, 32, &starts_there, out.view_mut())
    })?;
    graph.replay(&dev)?;
    out.assert_is((), |i, j| {
        (starts[i / 64] as usize + i % 64..starts[i / 64 + 1] as usize)
            .step_by(64)
            .map(|row| x.at(row, j))
            .sum()
    });
    Ok(())
}

/// Blocks take tiles from a queue, and one thread tells the others which. Its large array leaves room for one stage.
#[kernel(block = 128, BY_VOTE = [false, true])]
fn queued<const BY_VOTE: bool>(x: View<'_, f16, 2>, next: &mut [u32], mut out: ViewMut<'_, f32, 2>) {
    let (one, told) = (identity(), &mut shared::<[u32; 57_000]>()[56_999]);
    loop {
        if thread_idx().x == 0 {
            *told = atomic::add(&mut next[0], 1);
        }
        sync_threads();
        let top = 64 * if BY_VOTE { assume_uniform(warp::shuffle(*told, 0)) } else { *told } as usize;
        sync_threads();
        if top >= x.rows() {
            break;
        }
        let (mut tiles, mut sums) = (x.tiles::<64, 16, 4>((0..3).map(|n| [top, 16 * n])), Sums::splat(0.0));
        (0..3).for_each(|_| sums.add_dot(&tiles.next(), &one));
        out.store([top, 0], sums);
    }
}

#[test]
fn corners_may_come_from_the_threads() -> Result<()> {
    // Only the block's own threads can shuffle.
    assert!(has_producer(queued::<false>::kernel()) && !has_producer(queued::<true>::kernel()));
    let dev = kernel_tests::device();
    let rows = if dev.is_gpu() { 50_000 } else { 200 };
    for case @ (by_vote, layout) in
        [(false, Layout::Aligned), (true, Layout::Aligned), (true, Layout::Unaligned)]
    {
        let (x, mut out) =
            (Matrix::<f16>::new(&dev, [rows, 48], layout, 1), Matrix::new(&dev, [rows, 16], layout, 2));
        let (grid, next) = (Grid::new(3, 128), &mut dev.zeros(1)?);
        match by_vote {
            true => queued::<true>::launch(&dev, grid, x.view(), next, out.view_mut())?,
            false => queued::<false>::launch(&dev, grid, x.view(), next, out.view_mut())?,
        }
        out.assert_is(case, |i, j| (0..3).map(|n| x.at(i, 16 * n + j)).sum());
    }
    Ok(())
}
