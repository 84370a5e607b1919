// CUB's inclusive sums of 32-bit words.

#include "twin.cuh"
#include <cub/device/device_scan.cuh>

void launch(size_t n, const Arrays& arrays) {
    with_workspace([&](void* workspace, size_t& bytes) {
        return cub::DeviceScan::InclusiveSum(workspace, bytes, arrays.get<const unsigned>(0), arrays.get<unsigned>(1), int(n));
    });
}
