// The twin of `transpose`. Its indices are `int`, as is usual in CUDA C++.

#include "twin.cuh"

constexpr int TILE = 64, ROWS = 8;

__global__ void __launch_bounds__(TILE * ROWS) transpose(int n, const float* __restrict__ from, float* __restrict__ to) {
    __shared__ float tile[TILE][TILE + 1];
    const int x = threadIdx.x, top = blockIdx.x * TILE, left = blockIdx.y * TILE;

    for (int pass = 0; pass < TILE / ROWS; pass++) {
        const int y = threadIdx.y + pass * ROWS;
        if (top + y < n && left + x < n) tile[y][x] = from[(top + y) * n + left + x];
    }
    __syncthreads();
    for (int pass = 0; pass < TILE / ROWS; pass++) {
        const int y = threadIdx.y + pass * ROWS;
        if (left + y < n && top + x < n) to[(left + y) * n + top + x] = tile[x][y];
    }
}

void launch(size_t n, const Arrays& arrays) {
    transpose<<<dim3(blocks(n, TILE), blocks(n, TILE)), dim3(TILE, ROWS)>>>(n, arrays.get<float>(0), arrays.get<float>(1));
}
