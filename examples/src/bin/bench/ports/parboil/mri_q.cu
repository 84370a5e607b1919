// The original of `mri_q.rs`.

#include "twin.cuh"

struct Sample {
    float kx, ky, kz, phi;
};

__global__ void mri_q(int num_x, int num_k, const Sample* __restrict__ samples, const float* __restrict__ x,
                      const float* __restrict__ y, const float* __restrict__ z, float* __restrict__ qr,
                      float* __restrict__ qi) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < num_x) {
        float real = 0.0f;
        float imaginary = 0.0f;
        for (int k = 0; k < num_k; k++) {
            float angle = 6.2831853072f * (samples[k].kx * x[i] + samples[k].ky * y[i] + samples[k].kz * z[i]);
            real += samples[k].phi * cosf(angle);
            imaginary += samples[k].phi * sinf(angle);
        }
        qr[i] = real;
        qi[i] = imaginary;
    }
}

void launch(size_t n, const Arrays& arrays) {
    mri_q<<<blocks(n, 256), 256>>>(
        n, arrays.length<Sample>(0), arrays.get<Sample>(0), arrays.get<float>(1), arrays.get<float>(2),
        arrays.get<float>(3), arrays.get<float>(4), arrays.get<float>(4) + n);
}
