// A reduction over a block of whole warps, as CUDA C++ usually has it. Rows put it in front of their twins.

// Every thread gets the result. Each call needs `totals` of its own.
template <int WARPS, typename Op> __device__ float block_reduce(float value, float (&totals)[WARPS], Op op) {
    for (int step = 16; step > 0; step /= 2) value = op(value, __shfl_xor_sync(~0u, value, step));
    if (threadIdx.x % 32 == 0) totals[threadIdx.x / 32] = value;
    __syncthreads();
    value = totals[threadIdx.x % WARPS];
    for (int step = WARPS / 2; step > 0; step /= 2) value = op(value, __shfl_xor_sync(~0u, value, step));
    return value;
}

template <int WARPS> __device__ float block_sum(float value, float (&totals)[WARPS]) {
    return block_reduce(value, totals, [](float a, float b) { return a + b; });
}

