// CUB's radix sort of 32-bit keys and values. The output has the keys, and then the values.

#include "twin.cuh"
#include <cub/device/device_radix_sort.cuh>

void launch(size_t n, const Arrays& arrays) {
    unsigned* sorted = arrays.get<unsigned>(2);
    with_workspace([&](void* workspace, size_t& bytes) {
        return cub::DeviceRadixSort::SortPairs(workspace, bytes, arrays.get<const unsigned>(0), sorted,
                                               arrays.get<const unsigned>(1), sorted + n, int(n));
    });
}
