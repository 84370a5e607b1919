// The original of `kmeans_sums.rs`.

#include "twin.cuh"

constexpr int FEATURES = 34, CLUSTERS = 16;

__global__ void kmeans_sums(int npoints, const float* __restrict__ features,
                            const int* __restrict__ membership, float* __restrict__ sums) {
    __shared__ float local[CLUSTERS * FEATURES];
    for (int i = threadIdx.x; i < CLUSTERS * FEATURES; i += blockDim.x) local[i] = 0.0f;
    __syncthreads();
    int point = blockIdx.x * blockDim.x + threadIdx.x;
    if (point < npoints) {
        int cluster = membership[point];
        for (int d = 0; d < FEATURES; d++) atomicAdd(&local[cluster * FEATURES + d], features[d * npoints + point]);
    }
    __syncthreads();
    for (int i = threadIdx.x; i < CLUSTERS * FEATURES; i += blockDim.x) atomicAdd(&sums[i], local[i]);
}

void launch(size_t n, const Arrays& arrays) {
    kmeans_sums<<<blocks(n, 256), 256>>>(n, arrays.get<float>(0), arrays.get<int>(1), arrays.get<float>(2));
}
