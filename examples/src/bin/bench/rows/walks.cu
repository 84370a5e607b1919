// The twin of the kernel in `walks.rs`. It needs cuRAND's headers, but not its library.

#include "twin.cuh"
#include <curand_kernel.h>

constexpr int WALKS = 16;

__device__ float distance(const float4* __restrict__ edges, int count, float x, float y) {
    float least = INFINITY;
    for (int k = 0; k < count; k++) {
        const auto [x0, y0, dx, dy] = edges[k];
        const float px = x - x0, py = y - y0;
        const float ratio = (px * dx + py * dy) / (dx * dx + dy * dy);
        const float along = ratio < 0 ? 0 : ratio > 1 ? 1 : ratio;
        const float ex = px - along * dx, ey = py - along * dy;
        least = fminf(least, ex * ex + ey * ey);
    }
    return sqrtf(least);
}

__device__ float2 direction(curandStatePhilox4_32_10_t& rng) {
    for (;;) {
        const float u = 2 * curand_uniform(&rng) - 1, v = 2 * curand_uniform(&rng) - 1;
        const float squared = u * u + v * v;
        if (squared > 1e-6f && squared < 1) return {(u * u - v * v) / squared, 2 * u * v / squared};
    }
}

__global__ void __launch_bounds__(128) walks(int n, unsigned long long seed, const float4* __restrict__ edges, int count,
                                             const float2* __restrict__ starts, float* __restrict__ out) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    curandStatePhilox4_32_10_t rng;
    curand_init(seed, i, 0, &rng);
    const float2 start = starts[i];
    float sum = 0;
    for (int walk = 0; walk < WALKS; walk++) {
        auto [x, y] = start;
        for (float radius; !((radius = distance(edges, count, x, y)) < 1e-3f);) {
            const float2 step = direction(rng);
            x += radius * step.x;
            y += radius * step.y;
        }
        sum += x * x - y * y;
    }
    out[i] = sum / WALKS;
}

void launch(size_t n, const Arrays& arrays) {
    walks<<<blocks(n, 128), 128>>>(n, n, arrays.get<float4>(0), arrays.length<float4>(0), arrays.get<float2>(1),
                                   arrays.get<float>(2));
}
