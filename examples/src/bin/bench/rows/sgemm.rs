//! A product of `f32` matrices without tensor cores, beside cuBLAS's.

use crate::harness::{Array, Bench, Case, Peer, Row, Source, Tolerance, random};
use anyhow::Result;
use kernel_examples::matmul::element;
use kernel_runtime::prelude::*;

#[device]
mod tiles {
    use kernel_runtime::prelude::*;

    /// A block computes `HEIGHT` by `WIDTH` elements of `c`, and takes in `DEPTH` terms of each at a time.
    pub const HEIGHT: usize = 128;
    pub const WIDTH: usize = 128;
    pub const DEPTH: usize = 8;
    /// A thread computes `ROWS` by `COLUMNS` of them, in squares of 4 by 4 that are spread over the tile.
    pub const ROWS: usize = 16;
    pub const COLUMNS: usize = 8;
    pub const DOWN: usize = HEIGHT / ROWS;
    pub const ACROSS: usize = WIDTH / COLUMNS;
    pub const THREADS: usize = DOWN * ACROSS;
    pub const BLOCKS: usize = 2;

    pub type Quad = access::Wide<[f32; 4]>;

    /// `DEPTH` columns of `a`, transposed, and as many rows of `b`. The spare quad spreads `a` over the banks.
    #[repr(C)]
    pub struct Stage {
        pub a: [[Quad; HEIGHT / 4 + 1]; DEPTH],
        pub b: [[Quad; WIDTH / 4]; DEPTH],
    }

    /// A thread's share of a stage, on its way from global to shared memory.
    pub struct Share {
        a: [Quad; HEIGHT * DEPTH / 4 / THREADS],
        b: [Quad; WIDTH * DEPTH / 4 / THREADS],
    }

    /// The row and the column of this thread's `i`th quad, in a tile that is `width` values wide.
    fn place(i: usize, width: usize) -> (usize, usize) {
        let across = width / 4;
        (thread_idx().x / across + i * (THREADS / across), thread_idx().x % across)
    }

    impl Share {
        /// The terms from `start` on. A row of a matrix has `stride` quads.
        pub fn fetch(a: &[Quad], b: &[Quad], stride: usize, start: usize) -> Share {
            let (top, left) = (block_idx().y * HEIGHT, block_idx().x * WIDTH);
            let quad = |matrix: &[Quad], top: usize, left: usize, (row, column): (usize, usize)| {
                matrix[(top + row) * stride + left / 4 + column]
            };
            Share {
                a: core::array::from_fn(|i| quad(a, top, start, place(i, DEPTH))),
                b: core::array::from_fn(|i| quad(b, start, left, place(i, WIDTH))),
            }
        }

        pub fn put(&self, stage: &mut Stage) {
            for i in 0..self.a.len() {
                let (row, column) = place(i, DEPTH);
                for k in 0..4 {
                    stage.a[4 * column + k][row / 4].0[row % 4] = self.a[i].0[k];
                }
            }
            for i in 0..self.b.len() {
                let (row, column) = place(i, WIDTH);
                stage.b[row][column] = self.b[i];
            }
        }
    }

    /// What a thread multiplies for one term: its rows of `a` and its columns of `b`.
    pub struct Factors {
        pub a: [Quad; ROWS / 4],
        pub b: [Quad; COLUMNS / 4],
    }

    impl Stage {
        pub fn factors(&self, k: usize, x: usize, y: usize) -> Factors {
            Factors {
                a: core::array::from_fn(|i| self.a[k][y + i * DOWN]),
                b: core::array::from_fn(|j| self.b[k][x + j * ACROSS]),
            }
        }
    }

    /// Sets `c` to `a * b`. All are `n` by `n` and stored row by row, and `n` is a multiple of the tile's sides.
    ///
    /// While it multiplies one term, it reads the next from shared memory, and the next stage from global memory.
    #[allow(clippy::needless_range_loop, reason = "the counters place the factors too")]
    #[kernel(block = THREADS, min_blocks = BLOCKS, fma)]
    pub fn sgemm(n: usize, a: &[f32], b: &[f32], c: &mut [f32]) {
        let (a, b): (&[Quad], &[Quad]) = (access::cast_slice(a), access::cast_slice(b));
        let c: &mut [Quad] = access::cast_slice_mut(c);
        let stages = shared::<[Stage; 2]>();
        // A warp covers 8 by 4 squares. Neighbouring lanes read the same quads, which halves the cost of a read.
        let (warp, lane) = (thread_idx().x / 32, thread_idx().x % 32);
        let x = warp % (ACROSS / 8) * 8 + lane / 2 % 8;
        let y = warp / (ACROSS / 8) * 4 + lane / 16 * 2 + lane % 2;
        let (stride, steps) = (n / 4, n / DEPTH);

        Share::fetch(a, b, stride, 0).put(&mut stages[0]);
        sync_threads();
        let mut factors = stages[0].factors(0, x, y);
        let mut sums = [[0.0f32; COLUMNS]; ROWS];
        for step in 0..steps {
            // The last step fetches its own stage again, which is cheaper than a branch.
            let share = Share::fetch(a, b, stride, (step + 1).min(steps - 1) * DEPTH);
            #[unroll]
            for k in 1..DEPTH + 1 {
                if k == DEPTH {
                    share.put(&mut stages[(step + 1) % 2]);
                    sync_threads();
                }
                let next = stages[(step + k / DEPTH) % 2].factors(k % DEPTH, x, y);
                for j in 0..COLUMNS {
                    for i in 0..ROWS {
                        // Down one column and up the next, so that each product shares a factor with the last.
                        let i = if j % 2 == 0 { i } else { ROWS - 1 - i };
                        sums[i][j] += factors.a[i / 4].0[i % 4] * factors.b[j / 4].0[j % 4];
                    }
                }
                factors = next;
            }
        }

        #[unroll]
        for i in 0..ROWS {
            let row = block_idx().y * HEIGHT + (y + i / 4 * DOWN) * 4 + i % 4;
            for j in 0..COLUMNS / 4 {
                let column = block_idx().x * (WIDTH / 4) + x + j * ACROSS;
                c[row * stride + column] = access::Wide(core::array::from_fn(|k| sums[i][4 * j + k]));
            }
        }
    }
}

pub const ROW: Row = Row {
    name: "sgemm",
    size: 4096,
    data: "4096³ f32",
    small: 128,
    run,
    twin: Source::fused(include_str!("sgemm.cu")),
    peers: &[Peer::Cuda {
        name: "cuBLAS",
        source: Source {
            text: include_str!("../peers/cublas.cu"),
            flags: &["-DINPUT=CUDA_R_32F", "-DOUTPUT=CUDA_R_32F", "-lcublas"],
        },
    }],
    work: |n| 2.0 * n * n * n,
    unit: "GFLOP/s",
    ..Row::DEFAULT
};

fn run(bench: &mut Bench) -> Result<()> {
    let (dev, n) = (bench.dev, bench.size);
    let (a, b) = (random(n * n, 1), random(n * n, 2));
    let (a_dev, b_dev) = (dev.upload(&a)?, dev.upload(&b)?);
    let grid = Grid::new([n / tiles::WIDTH, n / tiles::HEIGHT], tiles::THREADS);
    bench.measure(Case {
        inputs: &[Array::of(&a_dev), Array::of(&b_dev)],
        output: bench.filled(n * n, f32::NAN)?,
        launch: &mut |c| tiles::sgemm::launch(dev, grid, n, &a_dev, &b_dev, c),
        expected: &|i| element(n, &a, &b, i),
        tolerance: Tolerance::relative(1e-5),
    })
}
