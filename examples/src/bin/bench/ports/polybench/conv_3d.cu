// The original of `conv_3d.rs`.

#include "twin.cuh"

__global__ void conv_3d(int nj, int nk, int i, const float* __restrict__ a, float* __restrict__ b) {
    int k = blockIdx.x * blockDim.x + threadIdx.x;
    int j = blockIdx.y * blockDim.y + threadIdx.y;
    if (j > 0 && j < nj - 1 && k > 0 && k < nk - 1) {
        b[i * nj * nk + j * nk + k] = 2.0f * a[(i - 1) * nj * nk + (j - 1) * nk + (k - 1)]
            + 4.0f * a[(i + 1) * nj * nk + (j - 1) * nk + (k - 1)]
            - 3.0f * a[i * nj * nk + (j - 1) * nk + k]
            + 6.0f * a[i * nj * nk + j * nk + k]
            - 9.0f * a[i * nj * nk + (j + 1) * nk + k]
            + 5.0f * a[(i - 1) * nj * nk + (j - 1) * nk + (k + 1)]
            + 7.0f * a[(i + 1) * nj * nk + (j - 1) * nk + (k + 1)]
            - 8.0f * a[(i - 1) * nj * nk + j * nk + (k + 1)]
            + 10.0f * a[(i + 1) * nj * nk + j * nk + (k + 1)]
            + 3.0f * a[(i - 1) * nj * nk + (j + 1) * nk + (k + 1)]
            - 2.0f * a[(i + 1) * nj * nk + (j + 1) * nk + (k + 1)];
    }
}

void launch(size_t n, const Arrays& arrays) {
    int planes = arrays.length<float>(0) / (n * n);
    for (int i = 1; i < planes - 1; i++) {
        conv_3d<<<dim3(blocks(n, 32), blocks(n, 8)), dim3(32, 8)>>>(
            n, n, i, arrays.get<float>(0), arrays.get<float>(1));
    }
}
