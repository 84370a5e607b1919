// The original of `kmeans.rs`.

#include "twin.cuh"

#include <cfloat>

__global__ void kmeans(int npoints, int nfeatures, int nclusters, const float* __restrict__ features,
                       const float* __restrict__ clusters, int* __restrict__ membership) {
    int point = blockIdx.x * blockDim.x + threadIdx.x;
    if (point < npoints) {
        int index = -1;
        float min_dist = FLT_MAX;
        for (int i = 0; i < nclusters; i++) {
            float dist = 0.0f;
            for (int d = 0; d < nfeatures; d++) {
                float diff = features[d * npoints + point] - clusters[i * nfeatures + d];
                dist += diff * diff;
            }
            if (dist < min_dist) {
                min_dist = dist;
                index = i;
            }
        }
        membership[point] = index;
    }
}

void launch(size_t n, const Arrays& arrays) {
    int nfeatures = arrays.length<float>(0) / n;
    int nclusters = arrays.length<float>(1) / nfeatures;
    kmeans<<<blocks(n, 256), 256>>>(
        n, nfeatures, nclusters, arrays.get<float>(0), arrays.get<float>(1), arrays.get<int>(2));
}
