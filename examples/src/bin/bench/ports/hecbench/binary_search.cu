// The original of `binary_search.rs`.

#include "twin.cuh"

__global__ void binary_search(int n, int size, const float* __restrict__ table,
                              const float* __restrict__ keys, int* __restrict__ places) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        float key = keys[i];
        int low = 0;
        int high = size;
        while (low < high) {
            int middle = low + (high - low) / 2;
            if (table[middle] < key) low = middle + 1;
            else high = middle;
        }
        places[i] = low;
    }
}

void launch(size_t n, const Arrays& arrays) {
    binary_search<<<blocks(n, 256), 256>>>(
        n, arrays.length<float>(0), arrays.get<float>(0), arrays.get<float>(1), arrays.get<int>(2));
}
