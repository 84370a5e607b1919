// The original of `lavamd.rs`.

#include "twin.cuh"

constexpr int PARTICLES = 100, THREADS = 128;

struct FourVector {
    float v, x, y, z;
};

struct Region {
    int offset, count, neighbours[26];
};

__global__ void lavamd(float alpha, const Region* __restrict__ boxes, const FourVector* __restrict__ rv,
                       const float* __restrict__ qv, FourVector* __restrict__ fv) {
    __shared__ FourVector ra[PARTICLES];
    __shared__ FourVector rb[PARTICLES];
    __shared__ float qb[PARTICLES];
    int bx = blockIdx.x;
    int tx = threadIdx.x;
    float a2 = 2.0f * alpha * alpha;
    int first_i = boxes[bx].offset;
    for (int w = tx; w < PARTICLES; w += THREADS) ra[w] = rv[first_i + w];
    __syncthreads();
    for (int k = 0; k < 1 + boxes[bx].count; k++) {
        int other = k == 0 ? bx : boxes[bx].neighbours[k - 1];
        int first_j = boxes[other].offset;
        for (int w = tx; w < PARTICLES; w += THREADS) {
            rb[w] = rv[first_j + w];
            qb[w] = qv[first_j + w];
        }
        __syncthreads();
        for (int w = tx; w < PARTICLES; w += THREADS) {
            for (int j = 0; j < PARTICLES; j++) {
                float r2 = ra[w].v + rb[j].v - (ra[w].x * rb[j].x + ra[w].y * rb[j].y + ra[w].z * rb[j].z);
                float vij = expf(-a2 * r2);
                float fs = 2.0f * vij;
                fv[first_i + w].v += qb[j] * vij;
                fv[first_i + w].x += qb[j] * (fs * (ra[w].x - rb[j].x));
                fv[first_i + w].y += qb[j] * (fs * (ra[w].y - rb[j].y));
                fv[first_i + w].z += qb[j] * (fs * (ra[w].z - rb[j].z));
            }
        }
        __syncthreads();
    }
}

void launch(size_t n, const Arrays& arrays) {
    lavamd<<<n, THREADS>>>(
        0.5f, arrays.get<Region>(0), arrays.get<FourVector>(1), arrays.get<float>(2), arrays.get<FourVector>(3));
}
