// The twin of the kernel in `philox.rs`, which defines AT_ONCE. It needs cuRAND's headers, but not its library.

#include "twin.cuh"
#include <curand_kernel.h>

constexpr int WORDS = 2048;

__global__ void __launch_bounds__(256) sum_of_words(size_t n, unsigned long long seed, unsigned* __restrict__ sums) {
    const size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (i < n) {
        curandStatePhilox4_32_10_t state;
        curand_init(seed, i, 0, &state);
        unsigned sum = 0;
        for (int call = 0; call < WORDS / AT_ONCE; call++) {
            const uint4 words = AT_ONCE == 4 ? curand4(&state) : make_uint4(curand(&state), 0, 0, 0);
            sum += words.x + words.y + words.z + words.w;
        }
        sums[i] = sum;
    }
}

void launch(size_t n, const Arrays& arrays) {
    sum_of_words<<<blocks(n, 256), 256>>>(n, n, arrays.get<unsigned>(0));
}
