// The original of `spmv_jds.rs`.

#include "twin.cuh"

__global__ void spmv_jds(int dim, const int* __restrict__ counts, const int* __restrict__ starts,
                         const float* __restrict__ data, const int* __restrict__ index,
                         const int* __restrict__ perm, const float* __restrict__ x, float* __restrict__ y) {
    int ix = blockIdx.x * blockDim.x + threadIdx.x;
    if (ix < dim) {
        float sum = 0.0f;
        int bound = counts[ix / 32];
        for (int k = 0; k < bound; k++) {
            int j = starts[k] + ix;
            sum += data[j] * x[index[j]];
        }
        y[perm[ix]] = sum;
    }
}

void launch(size_t n, const Arrays& arrays) {
    spmv_jds<<<blocks(n, 256), 256>>>(
        n, arrays.get<int>(0), arrays.get<int>(1), arrays.get<float>(2), arrays.get<int>(3),
        arrays.get<int>(4), arrays.get<float>(5), arrays.get<float>(6));
}
