// The twin of the kernel in `nbody.rs`.

#include "twin.cuh"

constexpr int TILE = 256;

__global__ void __launch_bounds__(TILE) pulls(int n, const float4* __restrict__ bodies, float* __restrict__ out) {
    __shared__ float4 tile[TILE];
    const int i = blockIdx.x * TILE + threadIdx.x;
    const auto body = [&](int index) { return index < n ? bodies[index] : float4{}; };
    const float4 me = body(i);
    float pull[3] = {};
    for (int start = 0; start < n; start += TILE) {
        tile[threadIdx.x] = body(start + threadIdx.x);
        __syncthreads();
#pragma unroll 8
        for (const float4 other : tile) {
            const float to[3] = {other.x - me.x, other.y - me.y, other.z - me.z};
            const float inverse = rsqrtf(0.01f + to[0] * to[0] + to[1] * to[1] + to[2] * to[2]);
            const float strength = other.w * inverse * inverse * inverse;
            for (int axis = 0; axis < 3; axis++) pull[axis] += to[axis] * strength;
        }
        __syncthreads();
    }
    if (i < n) {
        for (int axis = 0; axis < 3; axis++) out[3 * i + axis] = pull[axis];
    }
}

void launch(size_t n, const Arrays& arrays) {
    pulls<<<blocks(n, TILE), TILE>>>(n, arrays.get<float4>(0), arrays.get<float>(1));
}
