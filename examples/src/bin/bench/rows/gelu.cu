// The twin of `gelu`, with 16 bytes for each thread and turn, as the Rust compiler gives it.

#include "twin.cuh"
#include <cuda_bf16.h>

struct alignas(16) Chunk {
    __nv_bfloat16 values[8];
};

__device__ __nv_bfloat16 activate(float x) {
    const float half = 0.5f * x;
    return half + half * tanhf(x * (0.7978846f + 0.03567741f * (x * x)));
}

__global__ void __launch_bounds__(256) gelu(size_t n, const __nv_bfloat16* __restrict__ x, __nv_bfloat16* __restrict__ y) {
    const size_t first = size_t(blockIdx.x) * blockDim.x + threadIdx.x, step = size_t(gridDim.x) * blockDim.x;
    for (size_t i = first; i < n / 8; i += step) {
        Chunk chunk = reinterpret_cast<const Chunk*>(x)[i];
        for (auto& value : chunk.values) value = activate(value);
        reinterpret_cast<Chunk*>(y)[i] = chunk;
    }
    for (size_t i = n / 8 * 8 + first; i < n; i += step) y[i] = activate(x[i]);
}

void launch(size_t n, const Arrays& arrays) {
    gelu<<<blocks(n, 8 * 256), 256>>>(n, arrays.get<__nv_bfloat16>(0), arrays.get<__nv_bfloat16>(1));
}
