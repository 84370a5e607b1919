// The twin of `histogram`. Its loads are widened by hand, which our compiler does for `grid_stride`.

#include "twin.cuh"

constexpr int THREADS = 1024, SHARE = 512;

__global__ void __launch_bounds__(THREADS)
    histogram(size_t n, const unsigned char* __restrict__ bytes, unsigned* __restrict__ bins) {
    __shared__ unsigned counts[256][32];
    const unsigned thread = threadIdx.x, lane = thread % 32;
    for (int pass = 0; pass < 256 * 32 / THREADS; pass++) counts[(pass * THREADS + thread) / 32][lane] = 0;
    __syncthreads();

    const size_t first = size_t(blockIdx.x) * THREADS + thread, step = size_t(gridDim.x) * THREADS;
    for (size_t i = first; i < n / 16; i += step) {
        const uint4 part = reinterpret_cast<const uint4*>(bytes)[i];
        const unsigned words[] = {part.x, part.y, part.z, part.w};
        for (const unsigned word : words) {
            for (int shift = 0; shift < 32; shift += 8) atomicAdd(&counts[word >> shift & 255][lane], 1);
        }
    }
    if (first < n % 16) atomicAdd(&counts[bytes[n / 16 * 16 + first]][lane], 1);
    __syncthreads();

    if (thread < 256) {
        unsigned count = 0;
        for (int column = 0; column < 32; column++) count += counts[thread][column ^ lane];
        atomicAdd(&bins[thread], count);
    }
}

void launch(size_t n, const Arrays& arrays) {
    check(cudaMemsetAsync(arrays.get<unsigned>(1), 0, 256 * sizeof(unsigned)));
    histogram<<<blocks(n, THREADS * SHARE), THREADS>>>(n, arrays.get<unsigned char>(0), arrays.get<unsigned>(1));
}
