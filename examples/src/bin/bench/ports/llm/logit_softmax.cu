// The original of `logit_softmax.rs`.

#include "twin.cuh"

__global__ void logit_softmax(int channels, const float* __restrict__ inp, float* __restrict__ out) {
    __shared__ float partial[256];
    int tid = threadIdx.x;
    int size = blockDim.x;
    int first = blockIdx.x * channels;
    float largest = -INFINITY;
    for (int i = tid; i < channels; i += size) largest = fmaxf(largest, inp[first + i]);
    partial[tid] = largest;
    for (int stride = size / 2; stride > 0; stride /= 2) {
        __syncthreads();
        if (tid < stride) partial[tid] = fmaxf(partial[tid], partial[tid + stride]);
    }
    __syncthreads();
    float offset = partial[0];
    __syncthreads();

    float sum = 0.0f;
    for (int i = tid; i < channels; i += size) {
        float e = expf(inp[first + i] - offset);
        out[first + i] = e;
        sum += e;
    }
    partial[tid] = sum;
    for (int stride = size / 2; stride > 0; stride /= 2) {
        __syncthreads();
        if (tid < stride) partial[tid] += partial[tid + stride];
    }
    __syncthreads();
    float total = partial[0];
    for (int i = tid; i < channels; i += size) out[first + i] /= total;
}

void launch(size_t n, const Arrays& arrays) {
    logit_softmax<<<arrays.length<float>(0) / n, 256>>>(n, arrays.get<float>(0), arrays.get<float>(1));
}
