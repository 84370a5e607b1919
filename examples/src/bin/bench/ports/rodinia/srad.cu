// The original of `srad.rs`.

#include "twin.cuh"

__global__ void srad(int rows, int cells, float q0sqr, const int* __restrict__ north,
                     const int* __restrict__ south, const int* __restrict__ west,
                     const int* __restrict__ east, const float* __restrict__ image, float* __restrict__ d_n,
                     float* __restrict__ d_s, float* __restrict__ d_w, float* __restrict__ d_e,
                     float* __restrict__ c) {
    int ei = blockIdx.x * blockDim.x + threadIdx.x;
    if (ei < cells) {
        int row = ei % rows;
        int col = ei / rows;
        float jc = image[ei];
        float n = image[north[row] + rows * col] - jc;
        float s = image[south[row] + rows * col] - jc;
        float w = image[row + rows * west[col]] - jc;
        float e = image[row + rows * east[col]] - jc;
        float g2 = (n * n + s * s + w * w + e * e) / (jc * jc);
        float l = (n + s + w + e) / jc;
        float num = 0.5f * g2 - 0.0625f * (l * l);
        float den = 1.0f + 0.25f * l;
        float qsqr = num / (den * den);
        float excess = (qsqr - q0sqr) / (q0sqr * (1.0f + q0sqr));
        d_n[ei] = n;
        d_s[ei] = s;
        d_w[ei] = w;
        d_e[ei] = e;
        float coefficient = 1.0f / (1.0f + excess);
        c[ei] = coefficient < 0.0f ? 0.0f : coefficient > 1.0f ? 1.0f : coefficient;
    }
}

void launch(size_t n, const Arrays& arrays) {
    int cells = n * n;
    float* out = arrays.get<float>(5);
    srad<<<blocks(cells, 512), 512>>>(
        n, cells, 0.05f, arrays.get<int>(0), arrays.get<int>(1), arrays.get<int>(2), arrays.get<int>(3),
        arrays.get<float>(4), out, out + cells, out + 2 * cells, out + 3 * cells, out + 4 * cells);
}
