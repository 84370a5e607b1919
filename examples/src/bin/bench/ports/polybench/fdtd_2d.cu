// The original of `fdtd_2d.rs`.

#include "twin.cuh"

__global__ void step_ey(int nx, int ny, int t, const float* __restrict__ source,
                        const float* __restrict__ hz, float* __restrict__ ey) {
    int j = blockIdx.x * blockDim.x + threadIdx.x;
    int i = blockIdx.y * blockDim.y + threadIdx.y;
    if (i < nx && j < ny) {
        if (i == 0) ey[i * ny + j] = source[t];
        else ey[i * ny + j] -= 0.5f * (hz[i * ny + j] - hz[(i - 1) * ny + j]);
    }
}

__global__ void step_ex(int nx, int ny, const float* __restrict__ hz, float* __restrict__ ex) {
    int j = blockIdx.x * blockDim.x + threadIdx.x;
    int i = blockIdx.y * blockDim.y + threadIdx.y;
    if (i < nx && j < ny && j > 0) ex[i * ny + j] -= 0.5f * (hz[i * ny + j] - hz[i * ny + (j - 1)]);
}

__global__ void step_hz(int nx, int ny, const float* __restrict__ ex, const float* __restrict__ ey,
                        float* __restrict__ hz) {
    int j = blockIdx.x * blockDim.x + threadIdx.x;
    int i = blockIdx.y * blockDim.y + threadIdx.y;
    if (i < nx - 1 && j < ny - 1) {
        hz[i * ny + j] -= 0.7f * (ex[i * ny + (j + 1)] - ex[i * ny + j] + ey[(i + 1) * ny + j] - ey[i * ny + j]);
    }
}

void launch(size_t n, const Arrays& arrays) {
    float *ex = arrays.get<float>(1), *ey = ex + n * n, *hz = ey + n * n;
    dim3 grid(blocks(n, 32), blocks(n, 8)), block(32, 8);
    step_ey<<<grid, block>>>(n, n, 3, arrays.get<float>(0), hz, ey);
    step_ex<<<grid, block>>>(n, n, hz, ex);
    step_hz<<<grid, block>>>(n, n, ex, ey, hz);
}
