// The original of `mvt.rs`.

#include "twin.cuh"

__global__ void mvt_rows(int n, const float* __restrict__ a, const float* __restrict__ y1,
                         float* __restrict__ x1) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        for (int j = 0; j < n; j++) x1[i] += a[i * n + j] * y1[j];
    }
}

__global__ void mvt_columns(int n, const float* __restrict__ a, const float* __restrict__ y2,
                            float* __restrict__ x2) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        for (int j = 0; j < n; j++) x2[i] += a[j * n + i] * y2[j];
    }
}

void launch(size_t n, const Arrays& arrays) {
    mvt_rows<<<blocks(n, 128), 128>>>(n, arrays.get<float>(0), arrays.get<float>(1), arrays.get<float>(3));
    mvt_columns<<<blocks(n, 128), 128>>>(
        n, arrays.get<float>(0), arrays.get<float>(2), arrays.get<float>(3) + n);
}
