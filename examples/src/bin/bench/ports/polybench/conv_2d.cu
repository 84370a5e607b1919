// The original of `conv_2d.rs`.

#include "twin.cuh"

__global__ void conv_2d(int ni, int nj, const float* __restrict__ a, float* __restrict__ b) {
    int j = blockIdx.x * blockDim.x + threadIdx.x;
    int i = blockIdx.y * blockDim.y + threadIdx.y;
    if (i > 0 && i < ni - 1 && j > 0 && j < nj - 1) {
        b[i * nj + j] =
            0.2f * a[(i - 1) * nj + (j - 1)] + 0.5f * a[(i - 1) * nj + j] - 0.8f * a[(i - 1) * nj + (j + 1)]
            - 0.3f * a[i * nj + (j - 1)] + 0.6f * a[i * nj + j] - 0.9f * a[i * nj + (j + 1)]
            + 0.4f * a[(i + 1) * nj + (j - 1)] + 0.7f * a[(i + 1) * nj + j] + 0.1f * a[(i + 1) * nj + (j + 1)];
    }
}

void launch(size_t n, const Arrays& arrays) {
    conv_2d<<<dim3(blocks(n, 32), blocks(n, 8)), dim3(32, 8)>>>(
        n, n, arrays.get<float>(0), arrays.get<float>(1));
}
