// The original of `gesummv.rs`.

#include "twin.cuh"

__global__ void gesummv(int m, int n, float alpha, float beta, const float* __restrict__ a,
                        const float* __restrict__ b, const float* __restrict__ x, float* __restrict__ y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < m) {
        float sum_a = 0.0f;
        float sum_b = 0.0f;
        for (int j = 0; j < n; j++) {
            sum_a += a[i * n + j] * x[j];
            sum_b += b[i * n + j] * x[j];
        }
        y[i] = alpha * sum_a + beta * sum_b;
    }
}

void launch(size_t n, const Arrays& arrays) {
    int m = arrays.length<float>(3);
    gesummv<<<blocks(m, 256), 256>>>(
        m, n, 1.5f, 0.5f, arrays.get<float>(0), arrays.get<float>(1), arrays.get<float>(2), arrays.get<float>(3));
}
