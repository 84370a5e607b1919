// The twin of the kernels in `math.rs`, which defines FUNCTION.

#include "twin.cuh"

constexpr int CALLS = 512;

__global__ void __launch_bounds__(256) sum_of_squares(size_t n, const float* __restrict__ start, float* __restrict__ sums) {
    const size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (i < n) {
        float x = start[i], sum = 0.0f;
        for (int call = 0; call < CALLS; call++) {
            x += 2.0f / CALLS;
            const float value = FUNCTION(x);
            sum = fmaf(value, value, sum);
        }
        sums[i] = sum;
    }
}

void launch(size_t n, const Arrays& arrays) {
    sum_of_squares<<<blocks(n, 256), 256>>>(n, arrays.get<float>(0), arrays.get<float>(1));
}
