// The twin of `heat::step`. Its indices are `int`, as is usual in CUDA C++.

#include "twin.cuh"

__global__ void __launch_bounds__(256)
    heat(int size, const float* __restrict__ power, const float* __restrict__ temperature, float* __restrict__ next) {
    const int col = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    if (col < size && row < size) {
        const int cell = row * size + col;
        const float t = temperature[cell];
        const float north = temperature[row > 0 ? cell - size : cell];
        const float south = temperature[row + 1 < size ? cell + size : cell];
        const float west = temperature[col > 0 ? cell - 1 : cell];
        const float east = temperature[col + 1 < size ? cell + 1 : cell];

        const float vertical = 0.1f * (north + south - 2.0f * t);
        const float horizontal = 0.1f * (east + west - 2.0f * t);
        next[cell] = t + 0.34133333f * (power[cell] + vertical + horizontal + 1.953125e-4f * (80.0f - t));
    }
}

void launch(size_t n, const Arrays& arrays) {
    heat<<<dim3(blocks(n, 32), blocks(n, 8)), dim3(32, 8)>>>(
        n, arrays.get<float>(0), arrays.get<float>(1), arrays.get<float>(2));
}
