// The original of `pathfinder.rs`.

#include "twin.cuh"

constexpr int BLOCK = 256;

__global__ void pathfinder(int steps, int cols, const int* __restrict__ wall, const int* __restrict__ src,
                           int* __restrict__ results) {
    __shared__ int prev[BLOCK];
    __shared__ int result[BLOCK];
    int tx = threadIdx.x;
    int x = (BLOCK - 2 * steps) * (int)blockIdx.x + tx - steps;
    bool valid = x >= 0 && x < cols;
    int west = tx > 0 && x > 0 ? tx - 1 : tx;
    int east = tx < BLOCK - 1 && x < cols - 1 ? tx + 1 : tx;
    if (valid) prev[tx] = src[x];
    __syncthreads();
    bool computed = false;
    for (int i = 0; i < steps; i++) {
        computed = valid && tx > i && tx < BLOCK - i - 1;
        if (computed) {
            int shortest = min(min(prev[west], prev[tx]), prev[east]);
            result[tx] = shortest + wall[cols * i + x];
        }
        __syncthreads();
        if (i == steps - 1) break;
        if (computed) prev[tx] = result[tx];
        __syncthreads();
    }
    if (computed) results[x] = result[tx];
}

void launch(size_t n, const Arrays& arrays) {
    int steps = arrays.length<int>(0) / n;
    pathfinder<<<blocks(n, BLOCK - 2 * steps), BLOCK>>>(
        steps, n, arrays.get<int>(0), arrays.get<int>(1), arrays.get<int>(2));
}
