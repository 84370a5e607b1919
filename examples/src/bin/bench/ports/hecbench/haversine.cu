// The original of `haversine.rs`.

#include "twin.cuh"

#include <cfloat>

__global__ void haversine(int n, int cities, const float* __restrict__ lat, const float* __restrict__ lon,
                          const float* __restrict__ city_lat, const float* __restrict__ city_lon,
                          float* __restrict__ nearest) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        float best = FLT_MAX;
        for (int j = 0; j < cities; j++) {
            float north = sinf(0.5f * (city_lat[j] - lat[i]));
            float east = sinf(0.5f * (city_lon[j] - lon[i]));
            float a = north * north + cosf(lat[i]) * cosf(city_lat[j]) * east * east;
            best = fminf(best, 2.0f * 6371.0f * asinf(sqrtf(a)));
        }
        nearest[i] = best;
    }
}

void launch(size_t n, const Arrays& arrays) {
    haversine<<<blocks(n, 256), 256>>>(
        n, arrays.length<float>(2), arrays.get<float>(0), arrays.get<float>(1), arrays.get<float>(2),
        arrays.get<float>(3), arrays.get<float>(4));
}
