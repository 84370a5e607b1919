// The original of `sobel.rs`.

#include "twin.cuh"

__global__ void sobel(int width, int height, const unsigned char* __restrict__ image,
                      unsigned char* __restrict__ edges) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x > 0 && x < width - 1 && y > 0 && y < height - 1) {
        int nw = image[(y - 1) * width + x - 1];
        int n = image[(y - 1) * width + x];
        int ne = image[(y - 1) * width + x + 1];
        int w = image[y * width + x - 1];
        int e = image[y * width + x + 1];
        int sw = image[(y + 1) * width + x - 1];
        int s = image[(y + 1) * width + x];
        int se = image[(y + 1) * width + x + 1];
        int gx = ne + 2 * e + se - nw - 2 * w - sw;
        int gy = sw + 2 * s + se - nw - 2 * n - ne;
        edges[y * width + x] = min(abs(gx) + abs(gy), 255);
    }
}

void launch(size_t n, const Arrays& arrays) {
    sobel<<<dim3(blocks(n, 16), blocks(n, 16)), dim3(16, 16)>>>(
        n, n, arrays.get<unsigned char>(0), arrays.get<unsigned char>(1));
}
