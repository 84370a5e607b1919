// The twin of `sgemm`. Its indices are 32 bits wide, as is usual in CUDA C++.
// It takes a term's products row by row, because in our order nvcc's code is 5% slower. The sums are the same.

#include "twin.cuh"

constexpr int HEIGHT = 128, WIDTH = 128, DEPTH = 8, ROWS = 16, COLUMNS = 8, BLOCKS = 2;
constexpr int DOWN = HEIGHT / ROWS, ACROSS = WIDTH / COLUMNS, THREADS = DOWN * ACROSS;

struct alignas(16) Quad {
    float at[4];
};

struct Factors {
    Quad a[ROWS / 4], b[COLUMNS / 4];
};

struct Stage {
    Quad a[DEPTH][HEIGHT / 4 + 1], b[DEPTH][WIDTH / 4];

    __device__ Factors factors(int k, int x, int y) const {
        Factors factors;
        for (int i = 0; i < ROWS / 4; i++) factors.a[i] = a[k][y + i * DOWN];
        for (int j = 0; j < COLUMNS / 4; j++) factors.b[j] = b[k][x + j * ACROSS];
        return factors;
    }
};

// `y` is the row and `x` the column.
__device__ int2 place(int i, int width) {
    const unsigned across = width / 4;
    return make_int2(threadIdx.x % across, threadIdx.x / across + i * (THREADS / across));
}

struct Share {
    static constexpr int OF_A = HEIGHT * DEPTH / 4 / THREADS, OF_B = WIDTH * DEPTH / 4 / THREADS;
    Quad a[OF_A], b[OF_B];

    __device__ Share(const Quad* __restrict__ from_a, const Quad* __restrict__ from_b, int stride, int step) {
        const int top = blockIdx.y * HEIGHT, left = blockIdx.x * (WIDTH / 4);
        for (int i = 0; i < OF_A; i++) a[i] = from_a[(top + place(i, DEPTH).y) * stride + step * (DEPTH / 4) + place(i, DEPTH).x];
        for (int i = 0; i < OF_B; i++) b[i] = from_b[(step * DEPTH + place(i, WIDTH).y) * stride + left + place(i, WIDTH).x];
    }

    __device__ void put(Stage& stage) const {
        for (int i = 0; i < OF_A; i++) {
            const int2 to = place(i, DEPTH);
            for (int k = 0; k < 4; k++) reinterpret_cast<float*>(stage.a[4 * to.x + k])[to.y] = a[i].at[k];
        }
        for (int i = 0; i < OF_B; i++) stage.b[place(i, WIDTH).y][place(i, WIDTH).x] = b[i];
    }
};

__global__ void __launch_bounds__(THREADS, BLOCKS)
    sgemm(int n, const Quad* __restrict__ a, const Quad* __restrict__ b, Quad* __restrict__ c) {
    __shared__ Stage stages[2];
    const unsigned warp = threadIdx.x / 32, lane = threadIdx.x % 32;
    const int x = warp % (ACROSS / 8) * 8 + lane / 2 % 8, y = warp / (ACROSS / 8) * 4 + lane / 16 * 2 + lane % 2;
    const int stride = n / 4, steps = n / DEPTH;

    Share(a, b, stride, 0).put(stages[0]);
    __syncthreads();
    Factors factors = stages[0].factors(0, x, y);
    float sums[ROWS][COLUMNS] = {};
    for (int step = 0; step < steps; step++) {
        const Share share(a, b, stride, min(step + 1, steps - 1));
#pragma unroll
        for (int k = 1; k <= DEPTH; k++) {
            if (k == DEPTH) {
                share.put(stages[(step + 1) & 1]);
                __syncthreads();
            }
            const Factors next = stages[(step + k / DEPTH) & 1].factors(k % DEPTH, x, y);
#pragma unroll
            for (int i = 0; i < ROWS; i++) {
                for (int j = 0; j < COLUMNS; j++) sums[i][j] += factors.a[i / 4].at[i % 4] * factors.b[j / 4].at[j % 4];
            }
            factors = next;
        }
    }

#pragma unroll
    for (int i = 0; i < ROWS; i++) {
        const int row = blockIdx.y * HEIGHT + (y + i / 4 * DOWN) * 4 + i % 4;
        for (int j = 0; j < COLUMNS / 4; j++) {
            const float* four = &sums[i][4 * j];
            c[row * stride + blockIdx.x * (WIDTH / 4) + x + j * ACROSS] = {four[0], four[1], four[2], four[3]};
        }
    }
}

void launch(size_t n, const Arrays& arrays) {
    sgemm<<<dim3(n / WIDTH, n / HEIGHT), THREADS>>>(n, arrays.get<Quad>(0), arrays.get<Quad>(1), arrays.get<Quad>(2));
}
