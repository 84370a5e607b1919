// The original of `tpacf.rs`.

#include "twin.cuh"

constexpr int BINS = 20, BLOCK = 128;

struct Binning {
    float edges[BINS];
};

__global__ void tpacf(int n, Binning binning, const float* __restrict__ x, const float* __restrict__ y,
                      const float* __restrict__ z, unsigned* __restrict__ histogram) {
    __shared__ unsigned counts[BINS][BLOCK / 32];
    int tid = threadIdx.x;
    if (tid < BINS * (BLOCK / 32)) counts[tid / (BLOCK / 32)][tid % (BLOCK / 32)] = 0;
    __syncthreads();
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    int first = blockIdx.y * BLOCK;
    if (i < n) {
        for (int j = first; j < min(n, first + BLOCK); j++) {
            float dot = x[i] * x[j] + y[i] * y[j] + z[i] * z[j];
            int low = 0;
            int high = BINS;
            while (high > low + 1) {
                int middle = (low + high) / 2;
                if (dot > binning.edges[middle]) high = middle;
                else low = middle;
            }
            atomicAdd(&counts[low][tid / 32], 1u);
        }
    }
    __syncthreads();
    if (tid < BINS) {
        unsigned sum = 0;
        for (int w = 0; w < BLOCK / 32; w++) sum += counts[tid][w];
        atomicAdd(&histogram[tid], sum);
    }
}

void launch(size_t n, const Arrays& arrays) {
    Binning binning;
    for (int k = 0; k < BINS; k++) binning.edges[k] = 1.0f - k * k / 256.0f;
    tpacf<<<dim3(blocks(n, BLOCK), blocks(n, BLOCK)), BLOCK>>>(
        n, binning, arrays.get<float>(0), arrays.get<float>(1), arrays.get<float>(2), arrays.get<unsigned>(3));
}
