// The original of `mandelbrot.rs`.

#include "twin.cuh"

__device__ int escape(int limit, float step, int col, int row) {
    float cx = fmaf((float)col, step, -2.0f);
    float cy = fmaf((float)row, step, -1.5f);
    float x = 0.0f;
    float y = 0.0f;
    int count = 0;
    while (count < limit && fmaf(x, x, y * y) <= 4.0f) {
        float next = fmaf(x, x, fmaf(-y, y, cx));
        y = fmaf(2.0f * x, y, cy);
        x = next;
        count++;
    }
    return count;
}

__global__ void mandelbrot(int width, int height, int limit, float step, int* __restrict__ counts) {
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    if (col < width && row < height) counts[row * width + col] = escape(limit, step, col, row);
}

void launch(size_t n, const Arrays& arrays) {
    mandelbrot<<<dim3(blocks(n, 16), blocks(n, 16)), dim3(16, 16)>>>(n, n, 256, 3.0f / n, arrays.get<int>(0));
}
