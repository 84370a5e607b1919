// The twin of `sum`. Its loads are widened by hand, which our compiler does for `grid_stride`.

#include "twin.cuh"

constexpr int THREADS = 256, SHARE = 32;

__global__ void __launch_bounds__(THREADS) sum(size_t n, const float* __restrict__ x, float* __restrict__ total) {
    __shared__ float totals[THREADS / 32];
    const size_t first = size_t(blockIdx.x) * THREADS + threadIdx.x, step = size_t(gridDim.x) * THREADS;
    float own = first < n % 4 ? x[n / 4 * 4 + first] : 0.0f;
    for (size_t i = first; i < n / 4; i += step) {
        const float4 quad = reinterpret_cast<const float4*>(x)[i];
        own += (quad.x + quad.y) + (quad.z + quad.w);
    }
    own = block_sum(own, totals);
    if (threadIdx.x == 0) atomicAdd(total, own);
}

void launch(size_t n, const Arrays& arrays) {
    check(cudaMemsetAsync(arrays.get<float>(1), 0, sizeof(float)));
    sum<<<blocks(n, THREADS * SHARE), THREADS>>>(n, arrays.get<float>(0), arrays.get<float>(1));
}
