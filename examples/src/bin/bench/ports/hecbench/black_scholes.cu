// The original of `black_scholes.rs`.

#include "twin.cuh"

__device__ float cnd(float d) {
    float k = 1.0f / (1.0f + 0.2316419f * fabsf(d));
    float polynomial = k * (0.31938154f + k * (-0.35656378f + k * (1.7814779f + k * (-1.8212559f + k * 1.3302745f))));
    float tail = 0.3989423f * expf(-0.5f * d * d) * polynomial;
    return d > 0.0f ? 1.0f - tail : tail;
}

__global__ void black_scholes(int n, float r, float v, const float* __restrict__ price,
                              const float* __restrict__ strike, const float* __restrict__ years,
                              float* __restrict__ call, float* __restrict__ put) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        float s = price[i];
        float x = strike[i];
        float t = years[i];
        float sqrt_t = sqrtf(t);
        float d1 = (logf(s / x) + (r + 0.5f * v * v) * t) / (v * sqrt_t);
        float d2 = d1 - v * sqrt_t;
        float cnd1 = cnd(d1);
        float cnd2 = cnd(d2);
        float discount = expf(-r * t);
        call[i] = s * cnd1 - x * discount * cnd2;
        put[i] = x * discount * (1.0f - cnd2) - s * (1.0f - cnd1);
    }
}

void launch(size_t n, const Arrays& arrays) {
    float* out = arrays.get<float>(3);
    black_scholes<<<blocks(n, 256), 256>>>(
        n, 0.02f, 0.3f, arrays.get<float>(0), arrays.get<float>(1), arrays.get<float>(2), out, out + n);
}
