// The twin of `naive_matmul`. Its indices are `int`, as is usual in CUDA C++.

#include "twin.cuh"

__global__ void __launch_bounds__(256)
    naive_matmul(int n, const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ c) {
    const int col = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    if (row < n && col < n) {
        float sum = 0.0f;
        for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + col];
        c[row * n + col] = sum;
    }
}

void launch(size_t n, const Arrays& arrays) {
    naive_matmul<<<dim3(blocks(n, 16), blocks(n, 16)), dim3(16, 16)>>>(
        n, arrays.get<float>(0), arrays.get<float>(1), arrays.get<float>(2));
}
