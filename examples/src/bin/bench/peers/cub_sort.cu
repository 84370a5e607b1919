// CUB's radix sort of 32-bit keys.

#include "twin.cuh"
#include <cub/device/device_radix_sort.cuh>

void launch(size_t n, const Arrays& arrays) {
    with_workspace([&](void* workspace, size_t& bytes) {
        return cub::DeviceRadixSort::SortKeys(workspace, bytes, arrays.get<const unsigned>(0), arrays.get<unsigned>(1), int(n));
    });
}
