//! Loads, stores, closures and reductions.

use super::{LAYOUTS, Layout, Matrix, Number};
use kernel_runtime::Result;
use kernel_runtime::prelude::*;
use nd::{View, ViewMut};
use tensor::Element;
use tile::Tile;

/// Each block copies a tile: through registers alone, and through shared memory into the transpose.
#[kernel(block = 64, T = [u8, bf16, f32, f64])]
fn copy<T: Element>(x: View<'_, T, 2>, mut same: ViewMut<'_, T, 2>, mut transposed: ViewMut<'_, T, 2>) {
    for [top, left] in tile::corners(x.shape(), [32, 48]) {
        same.store([top, left], x.load::<32, 48>([top, left]));
        let through = x.load_shared::<32, 48>([top, left]).to_tile().to_shared();
        transposed.store([left, top], through.t().to_tile());
    }
}

#[test]
fn edges_are_masked_in_every_layout() -> Result<()> {
    fn check<T: Number>() -> Result<()>
    where
        copy<T>: Instance,
    {
        let dev = kernel_tests::device();
        let shapes = [[64, 96], [70, 56], [33, 51], [1, 1], [0, 5]];
        for case @ (shape, layout) in shapes.into_iter().flat_map(|shape| LAYOUTS.map(|it| (shape, it))) {
            let (x, mut same) =
                (Matrix::<T>::new(&dev, shape, layout, 1), Matrix::new(&dev, shape, layout, 2));
            let mut transposed = Matrix::new(&dev, [shape[1], shape[0]], layout, 3);
            copy::<T>::launch(&dev, Grid::new(3, 64), x.view(), same.view_mut(), transposed.view_mut())?;
            same.assert_is(case, |i, j| x.at(i, j));
            transposed.assert_is(case, |i, j| x.at(j, i));
        }
        Ok(())
    }
    check::<u8>()?;
    check::<bf16>()?;
    check::<f32>()?;
    check::<f64>()
}

#[kernel(block = 64, R = [16, 48, 64])]
fn statistics<const R: usize>(
    x: View<'_, i32, 2>,
    mut y: ViewMut<'_, i32, 2>,
    mut best: ViewMut<'_, i32, 2>,
    visits: &mut [u32],
) {
    let tile = x.load::<R, 32>([0, 0]);
    let (rows, columns) = (tile.row_sums(), tile.column_sums());
    let mut mixed = -tile * 3 + rows - columns * rows.column_sums();
    mixed += x.load::<1, 32>([1, 0]);
    y.store([0, 0], mixed.map_at(|[r, c], value| if c > r { value } else { value + 1000 }));

    let first_largest = tile.map_at(|[_, c], value| (value, -(c as i32))).reduce_rows(Ord::max);
    best.store([0, 0], first_largest.map(|(_, column)| -column));
    Tile::<usize, R, 32>::from_fn(|[r, c]| r * 32 + c).for_each(|_, place| visits[place] += 1);
    rows.for_each(|[r, _], _| visits[2048 + r] += 1);
    columns.for_each(|[_, c], _| visits[2112 + c] += 1);
}

#[test]
fn reductions_broadcast_and_closures_see_each_place_once() -> Result<()> {
    fn check<const R: usize>() -> Result<()>
    where
        statistics<R>: Instance,
    {
        let dev = kernel_tests::device();
        let [x, mut y, mut best] =
            [32, 32, 1].map(|columns| Matrix::<i32>::new(&dev, [R, columns], Layout::Aligned, 1));
        let mut visits = dev.zeros(2144)?;
        statistics::<R>::launch(&dev, 64, x.view(), y.view_mut(), best.view_mut(), &mut visits)?;
        let (row, column) =
            (|i| (0..32).map(|j| x.at(i, j)).sum::<i32>(), |j| (0..R).map(|i| x.at(i, j)).sum::<i32>());
        let all: i32 = (0..R).map(row).sum();
        y.assert_is(R, |i, j| {
            -3 * x.at(i, j) + row(i) - column(j) * all + x.at(1, j) + 1000 * i32::from(j <= i)
        });
        best.assert_is(R, |i, _| (0..32).min_by_key(|&j| -x.at(i, j)).unwrap() as i32);
        let once = (0..2144).map(|at| u32::from(at < R * 32 || (2048..2048 + R).contains(&at) || at >= 2112));
        assert_eq!(visits.to_vec()?, Vec::from_iter(once));
        Ok(())
    }
    check::<16>()?;
    check::<48>()?;
    check::<64>()
}

#[kernel(block = 32)]
fn deal(shape: [usize; 3], by_corner: &mut [u32], by_index: &mut [u32]) {
    if thread_idx().x == 0 {
        for [top, left] in tile::corners([shape[1], shape[2]], [2, 3]) {
            by_corner[top * shape[2] + left] += 1;
        }
        tile::indices(shape).for_each(|[a, b, c]| by_index[(a * shape[1] + b) * shape[2] + c] += 1);
    }
}

#[test]
fn each_piece_of_work_goes_to_one_block() -> Result<()> {
    let dev = kernel_tests::device();
    for (shape, blocks) in
        [([2, 37, 10], 7), ([1, 1, 1], 3), ([3, 0, 4], 2), ([1, 70, 5], 1), ([2, 3, 4], 12)]
    {
        let (mut by_corner, mut by_index) =
            (dev.zeros(shape[1] * shape[2])?, dev.zeros(shape.iter().product())?);
        deal::launch(&dev, Grid::new(blocks, 32), shape, &mut by_corner, &mut by_index)?;
        let corners =
            (0..by_corner.len()).map(|at| u32::from(at / shape[2] % 2 == 0 && at % shape[2] % 3 == 0));
        assert_eq!(by_corner.to_vec()?, Vec::from_iter(corners));
        assert_eq!(by_index.to_vec()?, vec![1; by_index.len()]);
    }
    Ok(())
}
