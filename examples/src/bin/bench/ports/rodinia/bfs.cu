// The original of `bfs.rs`.

#include "twin.cuh"

__global__ void bfs(int n, const int* __restrict__ starts, const int* __restrict__ edges,
                    const bool* __restrict__ frontier, const bool* __restrict__ visited,
                    int* __restrict__ cost) {
    int tid = blockIdx.x * blockDim.x + threadIdx.x;
    if (tid < n && frontier[tid]) {
        for (int i = starts[tid]; i < starts[tid + 1]; i++) {
            int id = edges[i];
            if (!visited[id]) atomicMin(&cost[id], cost[tid] + 1);
        }
    }
}

void launch(size_t n, const Arrays& arrays) {
    bfs<<<blocks(n, 512), 512>>>(
        n, arrays.get<int>(0), arrays.get<int>(1), arrays.get<bool>(2), arrays.get<bool>(3), arrays.get<int>(4));
}
