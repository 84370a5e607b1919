// The twin of `saxpy`, with 16 bytes for each thread and turn, as the Rust compiler gives it.

#include "twin.cuh"

__global__ void __launch_bounds__(256) saxpy(size_t n, float a, const float* __restrict__ x, float* __restrict__ y) {
    const size_t first = size_t(blockIdx.x) * blockDim.x + threadIdx.x, step = size_t(gridDim.x) * blockDim.x;
    for (size_t i = first; i < n / 4; i += step) {
        const float4 u = reinterpret_cast<const float4*>(x)[i], v = reinterpret_cast<float4*>(y)[i];
        reinterpret_cast<float4*>(y)[i] = {v.x + a * u.x, v.y + a * u.y, v.z + a * u.z, v.w + a * u.w};
    }
    for (size_t i = n / 4 * 4 + first; i < n; i += step) y[i] += a * x[i];
}

void launch(size_t n, const Arrays& arrays) {
    saxpy<<<blocks(n, 4 * 256), 256>>>(n, 0.3f, arrays.get<float>(0), arrays.get<float>(1));
}
