//! The product with `mma`, in safe code. All warps copy later steps' tiles in while they multiply this one's.
//!
//! A block works on 192 by 128 elements of `c`, and each of its twelve warps on 64 by 32.

use super::{DEPTH, THREADS, for_each_tile};
use kernel_runtime::prelude::*;
use tensor::{Accumulator, Chunk, MatrixA, MatrixB, TensorMap, TensorMapMut, Tile, copy};

#[device]
#[repr(C)]
pub struct Stage {
    pub a: Tile<bf16, 192>,
    pub b: Tile<bf16, 128>,
}

/// For four stages if `limit` allows that. Two fit in the 99 KiB that the smaller GPUs give a block.
#[device]
pub fn shared_bytes(limit: usize) -> usize {
    let four = tensor::dynamic_shared_bytes::<[Stage; 4]>();
    if four <= limit { four } else { tensor::dynamic_shared_bytes::<[Stage; 2]>() }
}

#[device]
pub fn run(a: &TensorMap<bf16, 128>, b: &TensorMap<bf16, 128>, c: &mut TensorMapMut<bf16, 16>) {
    let is_deep = shared_slice::<u8>().len() >= shared_bytes(usize::MAX);
    let stages: &mut [Stage] =
        if is_deep { tensor::dynamic_shared::<[Stage; 4]>() } else { tensor::dynamic_shared::<[Stage; 2]>() };
    let (ahead, warp) = (stages.len() - 1, thread_idx().x / 32);
    let (top, left, steps) = (warp / 4 % 3 * 64, warp % 4 * 32, a.columns().div_ceil(DEPTH));
    for_each_tile((c.rows(), c.columns()), (192, 128), (block_idx().x, grid_dim().x), |row, column| {
        let mut sums = [[Accumulator::splat(0.0); 4]; 4];
        let (a_rows, b_rows) = (own_rows(a, row), own_rows(b, column));
        // Each turn loads one step, and multiplies the one that is `ahead` before it.
        for step in 0..steps + ahead {
            if is_deep {
                copy::wait::<2>()
            } else {
                copy::wait::<0>()
            }
            sync_threads();
            if step < steps {
                let stage = &mut stages[step & ahead];
                load(&mut stage.a, &a_rows, step);
                load(&mut stage.b, &b_rows, step);
            }
            copy::commit();
            if step >= ahead && row + top < c.rows() && column + left < c.columns() {
                let stage = &stages[(step - ahead) & ahead];
                multiply(&mut sums, (&stage.a, top), (&stage.b, left));
            }
        }
        store(&sums, c, (row + top, column + left));
    });
}

/// Eight threads copy a row of a tile, so the block takes up to four passes.
#[device]
fn row_in_pass(pass: usize) -> usize {
    pass * (THREADS / 8) + thread_idx().x / 8
}

/// The rows that this thread copies from. Those beyond the matrix repeat the last, and their sums are never stored.
#[device]
fn own_rows<'m>(matrix: &'m TensorMap<bf16, 128>, top: usize) -> [&'m [Chunk]; 4] {
    let data = matrix.as_slice();
    let chunks = access::cast_slice::<bf16, Chunk>(&data[..data.len() / 8 * 8]);
    core::array::from_fn(|pass| {
        let row = (top + row_in_pass(pass)).min(matrix.rows() - 1);
        &chunks[row * (matrix.stride() / 8)..][..matrix.columns() / 8]
    })
}

/// Columns beyond the matrix are zero.
#[device]
fn load<const ROWS: usize>(tile: &mut Tile<bf16, ROWS>, rows: &[&[Chunk]; 4], step: usize) {
    let (column, chunk) = (thread_idx().x % 8 * 8, step * (DEPTH / 8) + thread_idx().x % 8);
    if chunk >= rows[0].len() {
        let rows = (0..4).map(row_in_pass).filter(|&row| row < ROWS);
        return rows.for_each(|row| *tile.chunk_mut(row, column) = Chunk::default());
    }
    #[unroll]
    for (pass, source) in rows.iter().enumerate() {
        if row_in_pass(pass) < ROWS {
            copy::begin(tile.chunk_mut(row_in_pass(pass), column), &source[chunk]);
        }
    }
}

#[device]
fn multiply(
    sums: &mut [[Accumulator<f32>; 4]; 4],
    (a, top): (&Tile<bf16, 192>, usize),
    (b, left): (&Tile<bf16, 128>, usize),
) {
    #[unroll]
    for slice in 0..DEPTH / 16 {
        let [b0, b1] = MatrixB::from_transposed_tile(b, left, 16 * slice);
        let [b2, b3] = MatrixB::from_transposed_tile(b, left + 16, 16 * slice);
        #[unroll]
        for (down, sums) in sums.iter_mut().enumerate() {
            let a = MatrixA::from_tile(a, top + 16 * down, 16 * slice);
            #[unroll]
            for (sum, b) in sums.iter_mut().zip([b0, b1, b2, b3]) {
                *sum = tensor::mma(a, b, *sum);
            }
        }
    }
}

#[device]
fn store(sums: &[[Accumulator<f32>; 4]; 4], c: &mut TensorMapMut<bf16, 16>, (top, left): (usize, usize)) {
    let (rows, columns, stride, data) = (c.rows(), c.columns(), c.stride(), c.as_mut_slice());
    let even = data.len() / 2 * 2;
    let pairs = access::cast_slice_mut::<bf16, u32>(&mut data[..even]);
    #[unroll]
    for (index, sum) in sums.as_flattened().iter().enumerate() {
        #[unroll]
        for (half, pair) in sum.to_words::<bf16>().into_iter().enumerate() {
            let (row, column) = sum.position(2 * half);
            let (row, column) = (top + index / 4 * 16 + row, left + index % 4 * 8 + column);
            if row < rows && column < columns {
                pairs[(row * stride + column) / 2] = pair;
            }
        }
    }
}
