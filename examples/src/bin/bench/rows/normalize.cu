// The twin of `softmax` if SOFTMAX is defined, and of `rms_norm` if not.

#include "twin.cuh"

constexpr int WIDTH = 4096, THREADS = 512, QUADS = WIDTH / 4 / THREADS;

__device__ void load(const float4* __restrict__ matrix, int row, float (&own)[QUADS * 4]) {
    for (int i = 0; i < QUADS; i++) {
        const float4 quad = matrix[(row * QUADS + i) * THREADS + threadIdx.x];
        own[4 * i] = quad.x, own[4 * i + 1] = quad.y, own[4 * i + 2] = quad.z, own[4 * i + 3] = quad.w;
    }
}

template <typename Value> __device__ void store(float4* __restrict__ matrix, int row, Value value) {
    for (int i = 0; i < QUADS; i++) {
        matrix[(row * QUADS + i) * THREADS + threadIdx.x] = {value(4 * i), value(4 * i + 1), value(4 * i + 2), value(4 * i + 3)};
    }
}

#ifdef SOFTMAX

__global__ void __launch_bounds__(THREADS) softmax(const float4* __restrict__ x, float4* __restrict__ y) {
    __shared__ float largests[THREADS / 32], sums[THREADS / 32];
    float own[QUADS * 4], largest = -INFINITY, sum = 0.0f;
    load(x, blockIdx.x, own);
    for (const float value : own) largest = fmaxf(largest, value);
    largest = block_reduce(largest, largests, [](float a, float b) { return fmaxf(a, b); });
    for (float& value : own) sum += value = expf(value - largest);
    const float scale = 1.0f / block_sum(sum, sums);
    store(y, blockIdx.x, [&](int i) { return own[i] * scale; });
}

void launch(size_t rows, const Arrays& arrays) { softmax<<<rows, THREADS>>>(arrays.get<float4>(0), arrays.get<float4>(1)); }

#else

__global__ void __launch_bounds__(THREADS)
    rms_norm(const float4* __restrict__ x, const float4* __restrict__ weight, float4* __restrict__ y) {
    __shared__ float sums[THREADS / 32];
    float own[QUADS * 4], weights[QUADS * 4], squares = 0.0f;
    load(x, blockIdx.x, own);
    for (const float value : own) squares += value * value;
    const float scale = rsqrtf(block_sum(squares, sums) / WIDTH + 1e-5f);
    load(weight, 0, weights);
    store(y, blockIdx.x, [&](int i) { return own[i] * scale * weights[i]; });
}

void launch(size_t rows, const Arrays& arrays) {
    rms_norm<<<rows, THREADS>>>(arrays.get<float4>(0), arrays.get<float4>(1), arrays.get<float4>(2));
}

#endif
