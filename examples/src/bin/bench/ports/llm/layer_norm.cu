// The original of `layer_norm.rs`.

#include "twin.cuh"

__device__ float warp_sum(float value) {
    for (int offset = 16; offset > 0; offset /= 2) value += __shfl_xor_sync(~0u, value, offset);
    return value;
}

__global__ void layer_norm(int rows, int channels, const float* __restrict__ inp,
                           const float* __restrict__ weight, const float* __restrict__ bias,
                           float* __restrict__ out, float* __restrict__ mean, float* __restrict__ rstd) {
    int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
    int lane = threadIdx.x % 32;
    if (row >= rows) return;
    const float* x = inp + row * channels;
    float sum = 0.0f;
    for (int c = lane; c < channels; c += 32) sum += x[c];
    float m = warp_sum(sum) / channels;
    sum = 0.0f;
    for (int c = lane; c < channels; c += 32) {
        float diff = x[c] - m;
        sum += diff * diff;
    }
    float s = rsqrtf(warp_sum(sum) / channels + 1e-5f);
    if (lane == 0) {
        mean[row] = m;
        rstd[row] = s;
    }
    for (int c = lane; c < channels; c += 32) out[row * channels + c] = s * (x[c] - m) * weight[c] + bias[c];
}

void launch(size_t n, const Arrays& arrays) {
    int channels = arrays.length<float>(1);
    float *out = arrays.get<float>(3), *mean = out + n * channels;
    layer_norm<<<blocks(n, 8), 256>>>(
        n, channels, arrays.get<float>(0), arrays.get<float>(1), arrays.get<float>(2), out, mean, mean + n);
}
