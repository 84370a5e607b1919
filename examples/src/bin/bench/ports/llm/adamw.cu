// The original of `adamw.rs`.

#include "twin.cuh"

struct Settings {
    float rate, beta1, beta2, correction1, correction2, eps, decay;
};

__global__ void adamw(int n, Settings s, const float* __restrict__ grads, float* __restrict__ params,
                      float* __restrict__ ms, float* __restrict__ vs) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float grad = grads[i];
    float m = s.beta1 * ms[i] + (1.0f - s.beta1) * grad;
    float v = s.beta2 * vs[i] + (1.0f - s.beta2) * grad * grad;
    ms[i] = m;
    vs[i] = v;
    float m_hat = m / s.correction1;
    float v_hat = v / s.correction2;
    params[i] -= s.rate * (m_hat / (sqrtf(v_hat) + s.eps) + s.decay * params[i]);
}

void launch(size_t n, const Arrays& arrays) {
    Settings settings = {0.01f, 0.9f, 0.95f, 0.19f, 0.0975f, 1e-8f, 0.1f};
    float* state = arrays.get<float>(1);
    adamw<<<blocks(n, 512), 512>>>(n, settings, arrays.get<float>(0), state, state + n, state + 2 * n);
}
