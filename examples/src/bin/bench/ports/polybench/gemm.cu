// The original of `gemm.rs`.

#include "twin.cuh"

__global__ void gemm(int ni, int nj, int nk, float alpha, float beta, const float* __restrict__ a,
                     const float* __restrict__ b, float* __restrict__ c) {
    int j = blockIdx.x * blockDim.x + threadIdx.x;
    int i = blockIdx.y * blockDim.y + threadIdx.y;
    if (i < ni && j < nj) {
        c[i * nj + j] *= beta;
        for (int k = 0; k < nk; k++) c[i * nj + j] += alpha * a[i * nk + k] * b[k * nj + j];
    }
}

void launch(size_t n, const Arrays& arrays) {
    gemm<<<dim3(blocks(n, 32), blocks(n, 8)), dim3(32, 8)>>>(
        n, n, n, 1.5f, 0.5f, arrays.get<float>(0), arrays.get<float>(1), arrays.get<float>(2));
}
