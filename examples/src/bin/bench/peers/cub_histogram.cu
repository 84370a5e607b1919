// CUB's histogram of bytes.

#include "twin.cuh"
#include <cub/device/device_histogram.cuh>

void launch(size_t n, const Arrays& arrays) {
    with_workspace([&](void* workspace, size_t& bytes) {
        return cub::DeviceHistogram::HistogramEven(workspace, bytes, arrays.get<const unsigned char>(0),
                                                   arrays.get<unsigned>(1), 257, 0, 256, int(n));
    });
}
