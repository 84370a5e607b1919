// The twin of `scan`.

#include "twin.cuh"

constexpr int THREADS = 384, QUADS = 12;

using State = unsigned long long;
constexpr State OWN_SUM = 1ull << 32, SUM_SO_FAR = 2ull << 32;

__device__ unsigned warp_reduce(unsigned value) {
    for (int step = 1; step < 32; step *= 2) value += __shfl_xor_sync(~0u, value, step);
    return value;
}

__device__ unsigned warp_scan(unsigned value, int lane) {
    for (int step = 1; step < 32; step *= 2) {
        const unsigned below = __shfl_up_sync(~0u, value, step);
        if (lane >= step) value += below;
    }
    return value;
}

__device__ unsigned look_back(volatile State* states, int tile, unsigned own_sum, int lane) {
    if (lane == 0) states[tile] = OWN_SUM | own_sum;
    unsigned before = 0;
    for (int end = tile;;) {
        State state = SUM_SO_FAR;
        if (lane < end) state = states[end - 1 - lane];
        const unsigned finished = __ballot_sync(~0u, state >= SUM_SO_FAR);
        const bool needed = lane <= __clz(__brev(finished));
        if (__any_sync(~0u, needed && state == 0)) continue;
        before += warp_reduce(needed ? unsigned(state) : 0);
        if (finished) break;
        end -= 32;
    }
    if (lane == 0) states[tile] = SUM_SO_FAR | (before + own_sum);
    return before;
}

__global__ void __launch_bounds__(THREADS, 2)
    scan(int count, const uint4* __restrict__ x, State* states, uint4* __restrict__ sums) {
    __shared__ unsigned ticket, warp_sums[THREADS / 32];
    const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;

    if (threadIdx.x == 0) ticket = atomicAdd(&states[gridDim.x], 1);
    __syncthreads();
    const int tile = ticket, first = (tile * THREADS + warp * 32) * QUADS + lane;

    uint4 quads[QUADS];
#pragma unroll
    for (int i = 0; i < QUADS; i++) quads[i] = first + i * 32 < count ? x[first + i * 32] : uint4{};
    unsigned own_sum = 0;
#pragma unroll
    for (const uint4& quad : quads) own_sum += quad.x + quad.y + quad.z + quad.w;
    const unsigned warp_sum = warp_reduce(own_sum);
    if (lane == 0) warp_sums[warp] = warp_sum;
    __syncthreads();

    if (warp == 0) {
        const unsigned own = lane < THREADS / 32 ? warp_sums[lane] : 0, so_far = warp_scan(own, lane);
        const unsigned before = look_back(states, tile, __shfl_sync(~0u, so_far, 31), lane);
        if (lane < THREADS / 32) warp_sums[lane] = before + so_far - own;
    }
    __syncthreads();

    unsigned before = warp_sums[warp];
#pragma unroll
    for (int i = 0; i < QUADS; i++) {
        uint4 quad = quads[i];
        quad.y += quad.x, quad.z += quad.y, quad.w += quad.z;
        const unsigned end = before + warp_scan(quad.w, lane), start = end - quad.w;
        if (first + i * 32 < count) sums[first + i * 32] = {start + quad.x, start + quad.y, start + quad.z, end};
        before = __shfl_sync(~0u, end, 31);
    }
}

void launch(size_t n, const Arrays& arrays) {
    const unsigned tiles = blocks(n, THREADS * QUADS * 4);
    static State* states = allocate<State>(tiles + 1);
    check(cudaMemsetAsync(states, 0, (tiles + 1) * sizeof(State)));
    scan<<<tiles, THREADS>>>(n / 4, arrays.get<uint4>(0), states, arrays.get<uint4>(1));
}
