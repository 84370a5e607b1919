// The twin of `saxpy`, with a thread for each element.

#include "twin.cuh"

__global__ void __launch_bounds__(256) saxpy(size_t n, float a, const float* __restrict__ x, float* __restrict__ y) {
    const size_t step = size_t(gridDim.x) * blockDim.x;
    for (size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x; i < n; i += step) {
        y[i] += a * x[i];
    }
}

void launch(size_t n, const Arrays& arrays) {
    saxpy<<<blocks(n, 256), 256>>>(n, 0.3f, arrays.get<float>(0), arrays.get<float>(1));
}
