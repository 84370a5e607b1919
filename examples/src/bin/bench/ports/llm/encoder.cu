// The original of `encoder.rs`.

#include "twin.cuh"

__global__ void encoder(int batch, int time, int channels, const int* __restrict__ tokens,
                        const float* __restrict__ wte, const float* __restrict__ wpe,
                        float* __restrict__ out) {
    int idx = blockIdx.x * blockDim.x + threadIdx.x;
    if (idx < batch * time * channels) {
        int bt = idx / channels;
        int b = bt / time;
        int t = bt % time;
        int c = idx % channels;
        int token = tokens[b * time + t];
        out[b * time * channels + t * channels + c] = wte[token * channels + c] + wpe[t * channels + c];
    }
}

void launch(size_t n, const Arrays& arrays) {
    int batch = arrays.length<int>(0) / n;
    int channels = arrays.length<float>(2) / n;
    encoder<<<blocks(batch * n * channels, 256), 256>>>(
        batch, n, channels, arrays.get<int>(0), arrays.get<float>(1), arrays.get<float>(2), arrays.get<float>(3));
}
