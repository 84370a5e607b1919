// The original of `gelu_backward.rs`.

#include "twin.cuh"

__global__ void gelu_backward(int n, const float* __restrict__ inp, const float* __restrict__ dout,
                              float* __restrict__ dinp) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        float x = inp[i];
        float arg = 0.7978846f * (x + 0.044715f * x * x * x);
        float cosh = coshf(arg);
        float sech2 = 1.0f / (cosh * cosh);
        float slope = 0.5f * (1.0f + tanhf(arg)) + x * 0.5f * sech2 * 0.7978846f * (1.0f + 3.0f * 0.044715f * x * x);
        dinp[i] = slope * dout[i];
    }
}

void launch(size_t n, const Arrays& arrays) {
    gelu_backward<<<blocks(n, 128), 128>>>(
        n, arrays.get<float>(0), arrays.get<float>(1), arrays.get<float>(2));
}
