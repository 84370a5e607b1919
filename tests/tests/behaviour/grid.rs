//! Thread indices, grid shapes and `grid_stride`.

use crate::prelude::*;

#[test]
fn indices_in_three_dimensions() -> Result<()> {
    #[kernel]
    fn locate(out: &mut [[[usize; 3]; 4]]) {
        let at = global_idx();
        let (width, height) = (grid_dim().x * block_dim().x, grid_dim().y * block_dim().y);
        out[(at.z * height + at.y) * width + at.x] =
            [thread_idx(), block_idx(), block_dim(), grid_dim()].map(|d| [d.x, d.y, d.z]);
    }
    let dev = test_device();
    let (blocks, threads) = ([2, 3, 4], [5, 3, 7]);
    let mut out = dev.zeros(10 * 9 * 28)?;
    locate::launch(&dev, Grid::new(blocks, threads), &mut out)?;
    for (i, got) in out.to_vec()?.into_iter().enumerate() {
        let [x, y, z] = [i % 10, i / 10 % 9, i / 90];
        assert_eq!(got, [[x % 5, y % 3, z % 7], [x / 5, y / 3, z / 7], threads, blocks]);
    }
    Ok(())
}

#[test]
fn a_size_gives_at_least_that_many_threads() -> Result<()> {
    #[kernel]
    fn mark(size: [usize; 3], out: &mut [u32]) {
        let at = global_idx();
        if at.x < size[0] && at.y < size[1] && at.z < size[2] {
            out[(at.z * size[1] + at.y) * size[0] + at.x] += 1;
        }
    }
    let dev = test_device();
    let mut out = dev.zeros(1155)?;
    mark::launch(&dev, 1155, [1155, 1, 1], &mut out)?;
    mark::launch(&dev, [33, 35], [33, 35, 1], &mut out)?;
    mark::launch(&dev, [3, 5, 77], [3, 5, 77], &mut out)?;
    mark::launch(&dev, 0, [1155, 1, 1], &mut out)?;
    assert_eq!(out.to_vec()?, [3; 1155]);
    Ok(())
}

#[test]
fn the_block_option_fixes_the_shape() -> Result<()> {
    #[kernel(block = [8, 4])]
    fn shape(out: &mut [[usize; 4]]) {
        if global_idx().x == 0 && global_idx().y == 0 {
            out[0] = [block_dim().x, block_dim().y, grid_dim().x, grid_dim().y];
        }
    }
    let dev = test_device();
    let mut out = dev.zeros(1)?;
    shape::launch(&dev, [17, 4], &mut out)?;
    assert_eq!(out.to_vec()?, [[8, 4, 3, 1]]);
    Ok(())
}

#[test]
fn grid_stride_visits_each_index_once_and_in_the_same_thread() -> Result<()> {
    #[kernel]
    fn visit(n: usize, counts: &mut [u32]) {
        for i in grid_stride(n) {
            counts[i] += 1;
        }
        // With no barrier between the loops, another thread's turn would be a race.
        grid_stride(n).filter(|i| i % 2 == 1).for_each(|i| counts[i] *= 10);
    }
    let dev = test_device();
    for n in [0, 1, 31, 1000] {
        for grid in [Grid::new(1, 1), Grid::new(3, 33), Grid::new([2, 3, 2], [4, 2, 3]), 5000.into()] {
            let mut counts = dev.zeros(n + 1)?;
            visit::launch(&dev, grid, n, &mut counts)?;
            let want: Vec<_> = (0..n).map(|i| [1, 10][i % 2]).chain([0]).collect();
            assert_eq!(counts.to_vec()?, want);
        }
    }
    Ok(())
}

#[test]
fn the_global_index_is_right_beyond_32_bits() -> Result<()> {
    #[kernel(block = 1024)]
    fn last(out: &mut [usize]) {
        if block_idx().x + 1 == grid_dim().x && thread_idx().x == 1023 {
            out[0] = global_idx().x;
        }
    }
    let dev = test_device();
    if !dev.is_gpu() {
        kernel_tests::skip("2^32 threads take too long without a GPU");
        return Ok(());
    }
    let (threads, mut out) = ((1 << 32) + 2048, dev.zeros(1)?);
    last::launch(&dev, threads, &mut out)?;
    assert_eq!(out.to_vec()?, [threads - 1]);
    Ok(())
}
