// The twin of `matmul`. Its indices are `int`, as is usual in CUDA C++.

#include "twin.cuh"

constexpr int TILE = 16;

__global__ void __launch_bounds__(TILE * TILE)
    matmul(int n, const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ c) {
    __shared__ float tile_a[TILE][TILE], tile_b[TILE][TILE];
    const int x = threadIdx.x, y = threadIdx.y;
    const int col = blockIdx.x * TILE + x, row = blockIdx.y * TILE + y;

    float sum = 0.0f;
    for (int start = 0; start < n; start += TILE) {
        tile_a[y][x] = row < n && start + x < n ? a[row * n + start + x] : 0.0f;
        tile_b[y][x] = col < n && start + y < n ? b[(start + y) * n + col] : 0.0f;
        __syncthreads();
        for (int k = 0; k < TILE; k++) sum += tile_a[y][k] * tile_b[k][x];
        __syncthreads();
    }
    if (row < n && col < n) c[row * n + col] = sum;
}

void launch(size_t n, const Arrays& arrays) {
    matmul<<<dim3(blocks(n, TILE), blocks(n, TILE)), dim3(TILE, TILE)>>>(
        n, arrays.get<float>(0), arrays.get<float>(1), arrays.get<float>(2));
}
