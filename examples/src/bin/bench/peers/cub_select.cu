// CUB's selection of the words below 2^31.

#include "twin.cuh"
#include <cub/device/device_select.cuh>

struct IsLow {
    __device__ bool operator()(unsigned word) const { return word < 1u << 31; }
};

void launch(size_t n, const Arrays& arrays) {
    static int* count = allocate<int>(1);
    with_workspace([&](void* workspace, size_t& bytes) {
        return cub::DeviceSelect::If(workspace, bytes, arrays.get<const unsigned>(0), arrays.get<unsigned>(1), count, int(n), IsLow{});
    });
}
