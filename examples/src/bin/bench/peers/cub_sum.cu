// CUB's sum of `float`s.

#include "twin.cuh"
#include <cub/device/device_reduce.cuh>

void launch(size_t n, const Arrays& arrays) {
    with_workspace([&](void* workspace, size_t& bytes) {
        return cub::DeviceReduce::Sum(workspace, bytes, arrays.get<const float>(0), arrays.get<float>(1), int(n));
    });
}
