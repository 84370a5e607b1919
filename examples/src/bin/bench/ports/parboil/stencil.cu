// The original of `stencil.rs`.

#include "twin.cuh"

__device__ int index_3d(int nx, int ny, int i, int j, int k) { return i + nx * (j + ny * k); }

__global__ void stencil(float c0, float c1, int nx, int ny, int nz, const float* __restrict__ a,
                        float* __restrict__ next) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    int j = blockIdx.y * blockDim.y + threadIdx.y;
    if (i > 0 && j > 0 && i < nx - 1 && j < ny - 1) {
        for (int k = 1; k < nz - 1; k++) {
            float around = a[index_3d(nx, ny, i, j, k + 1)] + a[index_3d(nx, ny, i, j, k - 1)]
                + a[index_3d(nx, ny, i, j + 1, k)] + a[index_3d(nx, ny, i, j - 1, k)]
                + a[index_3d(nx, ny, i + 1, j, k)] + a[index_3d(nx, ny, i - 1, j, k)];
            next[index_3d(nx, ny, i, j, k)] = around * c1 - a[index_3d(nx, ny, i, j, k)] * c0;
        }
    }
}

void launch(size_t n, const Arrays& arrays) {
    stencil<<<dim3(blocks(n, 32), blocks(n, 4)), dim3(32, 4)>>>(
        0.5f, 0.125f, n, n, n / 4, arrays.get<float>(0), arrays.get<float>(1));
}
