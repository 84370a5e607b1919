// The original of `spmv_csr.rs`.

#include "twin.cuh"

__global__ void spmv_csr(int rows, const int* __restrict__ starts, const int* __restrict__ columns,
                         const float* __restrict__ values, const float* __restrict__ x,
                         float* __restrict__ y) {
    int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
    int lane = threadIdx.x % 32;
    if (row < rows) {
        float sum = 0.0f;
        for (int j = starts[row] + lane; j < starts[row + 1]; j += 32) sum += values[j] * x[columns[j]];
        for (int offset = 16; offset > 0; offset /= 2) sum += __shfl_down_sync(~0u, sum, offset);
        if (lane == 0) y[row] = sum;
    }
}

void launch(size_t n, const Arrays& arrays) {
    spmv_csr<<<blocks(n, 8), 256>>>(
        n, arrays.get<int>(0), arrays.get<int>(1), arrays.get<float>(2), arrays.get<float>(3),
        arrays.get<float>(4));
}
