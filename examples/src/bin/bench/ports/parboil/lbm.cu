// The original of `lbm.rs`.

#include "twin.cuh"

__constant__ const int CX[19] = {0, 0, 0, 0, 0, 1, -1, 0, 0, 0, 0, 1, 1, 1, 1, -1, -1, -1, -1};
__constant__ const int CY[19] = {0, 0, 0, 1, -1, 0, 0, 1, 1, -1, -1, 0, 0, 1, -1, 0, 0, 1, -1};
__constant__ const int CZ[19] = {0, 1, -1, 0, 0, 0, 0, 1, -1, 1, -1, 1, -1, 0, 0, 1, -1, 0, 0};

__device__ float weight(int q) { return q == 0 ? 1.0f / 3.0f : q < 7 ? 1.0f / 18.0f : 1.0f / 36.0f; }

__global__ void lbm(int n, float omega, const float* __restrict__ src, float* __restrict__ dst) {
    int x = threadIdx.x;
    int y = blockIdx.x;
    int z = blockIdx.y;
    float f[19];
    float rho = 0.0f, ux = 0.0f, uy = 0.0f, uz = 0.0f;
    for (int q = 0; q < 19; q++) {
        int sx = (x + n - CX[q]) % n;
        int sy = (y + n - CY[q]) % n;
        int sz = (z + n - CZ[q]) % n;
        f[q] = src[((q * n + sz) * n + sy) * n + sx];
        rho += f[q];
        ux += CX[q] * f[q];
        uy += CY[q] * f[q];
        uz += CZ[q] * f[q];
    }
    ux /= rho;
    uy /= rho;
    uz /= rho;
    float u2 = 1.5f * (ux * ux + uy * uy + uz * uz);
    for (int q = 0; q < 19; q++) {
        float cu = 3.0f * (CX[q] * ux + CY[q] * uy + CZ[q] * uz);
        float equilibrium = weight(q) * rho * (1.0f + cu + 0.5f * cu * cu - u2);
        dst[((q * n + z) * n + y) * n + x] = f[q] + omega * (equilibrium - f[q]);
    }
}

void launch(size_t n, const Arrays& arrays) {
    lbm<<<dim3(n, n), n>>>(n, 1.5f, arrays.get<float>(0), arrays.get<float>(1));
}
