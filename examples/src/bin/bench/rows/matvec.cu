// The twin of `matvec`. Its indices are `int`, as is usual in CUDA C++.

#include "twin.cuh"
#include <cuda_fp16.h>

constexpr int ROWS = 4;

struct alignas(16) Inputs {
    float at[8];
};

__global__ void __launch_bounds__(128) matvec(int rows, int words, const unsigned* __restrict__ weights,
    const __half* __restrict__ scales, const Inputs* __restrict__ x, float* __restrict__ y) {
    const int top = (blockIdx.x * blockDim.x + threadIdx.x) / 32 * ROWS, lane = threadIdx.x % 32;
    if (top + ROWS > rows) return;

    float sums[ROWS] = {};
    for (int word = lane; word < words; word += 32) {
        const Inputs inputs = x[word];
        for (int row = 0; row < ROWS; row++) {
            const int at = (top + row) * words + word;
            const unsigned packed = weights[at];
            float dot = 0.0f;
            for (int k = 0; k < 8; k++) {
                dot += (__uint_as_float(0x4b000000 | (packed >> 4 * k & 15)) - 8388616.0f) * inputs.at[k];
            }
            sums[row] += __half2float(scales[at >> 2]) * dot;
        }
    }
    for (int row = 0; row < ROWS; row++) {
        float sum = sums[row];
        for (int mask = 1; mask < 32; mask *= 2) sum += __shfl_xor_sync(~0u, sum, mask);
        if (lane == 0) y[top + row] = sum;
    }
}

void launch(size_t n, const Arrays& arrays) {
    matvec<<<blocks(n / ROWS * 32, 128), 128>>>(
        n, n / 8, arrays.get<unsigned>(0), arrays.get<__half>(1), arrays.get<Inputs>(2), arrays.get<float>(3));
}
