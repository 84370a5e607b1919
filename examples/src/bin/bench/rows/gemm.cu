// The twin of `gemm`: the same two algorithms, one for Hopper and one for other GPUs from Ampere on.

#include "twin.cuh"
#include <cstdint>
#include <cuda.h>
#include <cudaTypedefs.h>

constexpr unsigned BAND = 8;
constexpr int THREADS = 384, CLUSTER = 2, STAGES = 4, WARPS = 8, DEPTH = 64;

extern __shared__ __align__(1024) char dynamic_shared[];

__device__ inline uint32_t shared_base() { return uint32_t(__cvta_generic_to_shared(dynamic_shared)); }

// Where a chunk is in a tile with the 128-byte swizzle.
__device__ inline uint32_t chunk(uint32_t tile, int row, int column) {
    return tile + row * 128 + ((column / 8) ^ (row % 8)) * 16;
}

__device__ inline uint32_t pair(float low, float high) {
    uint32_t bits;
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(bits) : "f"(high), "f"(low));
    return bits;
}

template <typename Work>
__device__ inline void for_each_tile(unsigned n, unsigned height, unsigned width, unsigned worker, unsigned workers, Work work) {
    const unsigned down = (n + height - 1) / height, across = (n + width - 1) / width;
    for (unsigned tile = worker; tile < down * across; tile += workers) {
        const unsigned top = tile / (BAND * across) * BAND, within = tile % (BAND * across), band = min(down - top, BAND);
        work((top + within % band) * height, within / band * width);
    }
}

namespace ampere {

constexpr int A_BYTES = 192 * 128, STAGE = A_BYTES + 128 * 128;

template <int ROWS>
__device__ inline void load(uint32_t tile, const uint16_t* __restrict__ matrix, unsigned n, unsigned top, unsigned left) {
    const unsigned first = threadIdx.x / 8, column = threadIdx.x % 8 * 8;
    if (left + column >= n) {
        for (unsigned row = first; row < ROWS; row += 48) {
            asm volatile("st.shared.v4.u32 [%0], {0, 0, 0, 0};" ::"r"(chunk(tile, row, column)));
        }
        return;
    }
#pragma unroll
    for (int pass = 0; pass < (ROWS + 47) / 48; pass++) {
        const unsigned row = pass * 48 + first;
        const uint16_t* source = matrix + size_t(min(top + row, n - 1)) * n + left + column;
        if (48 * (pass + 1) <= ROWS || row < ROWS) {
            asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(chunk(tile, row, column)), "l"(source));
        }
    }
}

__device__ inline void ldmatrix(uint32_t* words, uint32_t row) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3]) : "r"(row));
}

__global__ void __launch_bounds__(THREADS, 1)
gemm(unsigned n, unsigned ahead, const uint16_t* __restrict__ a, const uint16_t* __restrict__ b, uint32_t* __restrict__ c) {
    const unsigned lane = threadIdx.x % 32, top = threadIdx.x / 128 * 64, left = threadIdx.x / 32 % 4 * 32;
    const unsigned steps = (n + DEPTH - 1) / DEPTH;
    for_each_tile(n, 192, 128, blockIdx.x, gridDim.x, [&](unsigned row, unsigned column) {
        float sums[4][4][4] = {};
        for (unsigned step = 0; step < steps + ahead; step++) {
            if (ahead == 3) asm volatile("cp.async.wait_group 2;");
            else asm volatile("cp.async.wait_group 0;");
            __syncthreads();
            if (step < steps) {
                const uint32_t stage = shared_base() + (step & ahead) * STAGE;
                load<192>(stage, a, n, row, step * DEPTH);
                load<128>(stage + A_BYTES, b, n, column, step * DEPTH);
            }
            asm volatile("cp.async.commit_group;");
            if (step < ahead || row + top >= n || column + left >= n) continue;
            const uint32_t a_tile = shared_base() + ((step - ahead) & ahead) * STAGE, b_tile = a_tile + A_BYTES;
#pragma unroll
            for (int k = 0; k < DEPTH; k += 16) {
                uint32_t x[4], y[8];
                ldmatrix(y, chunk(b_tile, left + lane % 8 + lane / 16 * 8, k + lane / 8 % 2 * 8));
                ldmatrix(y + 4, chunk(b_tile, left + 16 + lane % 8 + lane / 16 * 8, k + lane / 8 % 2 * 8));
#pragma unroll
                for (int i = 0; i < 4; i++) {
                    ldmatrix(x, chunk(a_tile, top + 16 * i + lane % 16, k + lane / 16 * 8));
#pragma unroll
                    for (int j = 0; j < 4; j++) {
                        float* d = sums[i][j];
                        asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0, %1, %2, %3}, "
                                     "{%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                                     : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
                                     : "r"(x[0]), "r"(x[1]), "r"(x[2]), "r"(x[3]), "r"(y[2 * j]), "r"(y[2 * j + 1]));
                    }
                }
            }
        }
#pragma unroll
        for (int i = 0; i < 32; i++) {
            const unsigned y = row + top + i / 8 * 16 + i % 2 * 8 + lane / 4, x = column + left + i / 2 % 4 * 8 + lane % 4 * 2;
            const float* d = sums[i / 8][i / 2 % 4] + i % 2 * 2;
            if (y < n && x < n) c[(size_t(y) * n + x) / 2] = pair(d[0], d[1]);
        }
    });
}

} // namespace ampere

namespace hopper {

constexpr int TILE = 128 * 128, STAGE = 3 * TILE, RESULT = 16 * 128;
constexpr int RESULTS = STAGES * STAGE, FULL = RESULTS + 2 * WARPS * RESULT, EMPTY = FULL + 8 * STAGES;
constexpr int SHARED_BYTES = EMPTY + 8 * STAGES;

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
__device__ inline void wait(uint32_t barrier, unsigned phase) {
    asm volatile("{ .reg .pred ended; again: mbarrier.try_wait.parity.shared.b64 ended, [%0], %1; @!ended bra again; }"
                 ::"r"(barrier), "r"(phase & 1) : "memory");
}

__device__ inline uint64_t descriptor(uint32_t address) {
    return 1ull << 62 | 64ull << 32 | 1 << 16 | (address >> 4 & 0x3fff);
}

#define SUMS4(i) "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3])
#define SUMS16(i) SUMS4(i), SUMS4(i + 4), SUMS4(i + 8), SUMS4(i + 12)
#define SUMS SUMS16(0), SUMS16(16), SUMS16(32), SUMS16(48), SUMS16(64), SUMS16(80), SUMS16(96), SUMS16(112)
#define TEN(t) "%" #t "0, %" #t "1, %" #t "2, %" #t "3, %" #t "4, %" #t "5, %" #t "6, %" #t "7, %" #t "8, %" #t "9, "

__device__ inline void wgmma(float* d, uint32_t a, uint32_t b, bool add) {
    asm volatile("{ .reg .pred add; setp.ne.u32 add, %130, 0; wgmma.mma_async.sync.aligned.m64n256k16.f32.bf16.bf16 {"
                 TEN() TEN(1) TEN(2) TEN(3) TEN(4) TEN(5) TEN(6) TEN(7) TEN(8) TEN(9) TEN(10) TEN(11)
                 "%120, %121, %122, %123, %124, %125, %126, %127}, %128, %129, add, 1, 1, 0, 0; }"
                 : SUMS : "l"(descriptor(a)), "l"(descriptor(b)), "r"(int(add)) : "memory");
}

__device__ inline void store(const float* d, uint32_t tiles, const CUtensorMap& c, unsigned row, unsigned column) {
    const unsigned lane = threadIdx.x % 32;
#pragma unroll
    for (int quarter = 0; quarter < 4; quarter++) {
        const uint32_t tile = tiles + quarter % 2 * RESULT;
        asm volatile("cp.async.bulk.wait_group.read 1;" ::: "memory");
        __syncwarp();
#pragma unroll
        for (int i = 0; i < 4; i++) {
            const float* s = d + 32 * quarter + 8 * i;
            asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};"
                         ::"r"(chunk(tile, lane % 16, 16 * i + lane / 16 * 8)), "r"(pair(s[0], s[1])), "r"(pair(s[2], s[3])),
                         "r"(pair(s[4], s[5])), "r"(pair(s[6], s[7])) : "memory");
        }
        asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
        __syncwarp();
        if (lane == 0) {
            asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3]; cp.async.bulk.commit_group;"
                         ::"l"(&c), "r"(column + 64 * quarter), "r"(row), "r"(tile) : "memory");
        }
    }
}
#endif

__global__ void __launch_bounds__(THREADS, 1)
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
__cluster_dims__(CLUSTER, 1, 1)
#endif
gemm(unsigned n, const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b, const __grid_constant__ CUtensorMap c) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    const uint32_t base = shared_base(), full = base + FULL, empty = base + EMPTY;
    const unsigned group = __shfl_sync(~0u, threadIdx.x / 128, 0), rank = blockIdx.x % CLUSTER, steps = (n + DEPTH - 1) / DEPTH;
    const auto for_each_part = [&](auto work) {
        for_each_tile(n, 128 * CLUSTER, 256, blockIdx.x / CLUSTER, gridDim.x / CLUSTER,
                      [&](unsigned row, unsigned column) { work(row + 128 * rank, column); });
    };
    if (threadIdx.x == 0) {
        for (int stage = 0; stage < STAGES; stage++) {
            asm volatile("mbarrier.init.shared.b64 [%0], 1; mbarrier.init.shared.b64 [%1], %2;"
                         ::"r"(full + 8 * stage), "r"(empty + 8 * stage), "n"(CLUSTER * WARPS));
        }
        asm volatile("fence.mbarrier_init.release.cluster; fence.proxy.async.shared::cta;");
    }
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");

    unsigned turn = 0;
    if (group == 0) {
        asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
        if (threadIdx.x != 0) return;
        for_each_part([&](unsigned row, unsigned column) {
            for (unsigned step = 0; step < steps; step++, turn++) {
                const uint32_t stage = base + turn % STAGES * STAGE, done = full + turn % STAGES * 8;
                wait(empty + turn % STAGES * 8, turn / STAGES + 1);
                asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(done), "n"(STAGE));
                asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];"
                             ::"r"(stage), "l"(&a), "r"(step * DEPTH), "r"(row), "r"(done) : "memory");
                asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster "
                             "[%0], [%1, {%2, %3}], [%4], 3;"
                             ::"r"(stage + TILE + rank * TILE), "l"(&b), "r"(step * DEPTH), "r"(column + 128 * rank), "r"(done) : "memory");
            }
        });
        for (int last = 0; last < STAGES; last++, turn++) wait(empty + turn % STAGES * 8, turn / STAGES + 1);
    } else {
        asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
        const unsigned half = group - 1, warp = half * 4 + threadIdx.x / 32 % 4, lane = threadIdx.x % 32;
        const auto release = [&](unsigned turn) {
            if (lane >= CLUSTER) return;
            asm volatile("{ .reg .b32 there; mapa.shared::cluster.u32 there, %0, %1; mbarrier.arrive.shared::cluster.b64 _, [there]; }"
                         ::"r"(empty + turn % STAGES * 8), "r"(lane) : "memory");
        };
        float d[128] = {};
        for_each_part([&](unsigned row, unsigned column) {
            for (unsigned step = 0; step < steps; step++, turn++) {
                const uint32_t stage = base + turn % STAGES * STAGE;
                wait(full + turn % STAGES * 8, turn / STAGES);
                asm volatile("wgmma.fence.sync.aligned;" : SUMS::"memory");
#pragma unroll
                for (int k = 0; k < DEPTH; k += 16) wgmma(d, stage + half * TILE / 2 + 2 * k, stage + TILE + 2 * k, step > 0 || k > 0);
                asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 1;" : SUMS::"memory");
                if (step > 0) release(turn - 1);
            }
            asm volatile("wgmma.wait_group.sync.aligned 0;" : SUMS::"memory");
            release(turn - 1);
            store(d, base + RESULTS + warp * 2 * RESULT, c, row + 16 * warp, column);
        });
        asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
    }
#endif
}

CUtensorMap map(void* matrix, cuuint64_t n, cuuint32_t tile_rows) {
    static PFN_cuTensorMapEncodeTiled_v12000 encode;
    if (!encode) {
        check(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", reinterpret_cast<void**>(&encode), 12000, cudaEnableDefault));
    }
    const cuuint64_t sides[] = {n, n}, stride = 2 * n;
    const cuuint32_t tile[] = {DEPTH, tile_rows}, steps[] = {1, 1};
    CUtensorMap map;
    if (encode(&map, CU_TENSOR_MAP_DATA_TYPE_UINT16, 2, matrix, sides, &stride, tile, steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
               CU_TENSOR_MAP_SWIZZLE_128B, CU_TENSOR_MAP_L2_PROMOTION_L2_256B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE)) {
        throw std::runtime_error("cannot make a tensor map");
    }
    return map;
}

} // namespace hopper

void launch(size_t n, const Arrays& arrays) {
    static int major, multiprocessors, stages;
    if (!major) {
        check(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0));
        check(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
        // The twin follows our kernel when that is held to a lower variant.
        if (const char* target = getenv("KERNEL_TARGET"); target && *target && std::string(target) != "sm_90a") major = 8;
        int room;
        check(cudaDeviceGetAttribute(&room, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0));
        stages = room >= 4 * ampere::STAGE ? 4 : 2;
        const auto limit = cudaFuncAttributeMaxDynamicSharedMemorySize;
        check(major == 9 ? cudaFuncSetAttribute(hopper::gemm, limit, hopper::SHARED_BYTES)
                         : cudaFuncSetAttribute(ampere::gemm, limit, stages * ampere::STAGE));
    }
    const int blocks = multiprocessors / CLUSTER * CLUSTER;
    const auto a = arrays.get<uint16_t>(0), b = arrays.get<uint16_t>(1);
    const auto c = arrays.get<uint32_t>(2);
    if (major == 9) {
        hopper::gemm<<<blocks, THREADS, hopper::SHARED_BYTES>>>(n, hopper::map(a, n, 128), hopper::map(b, n, 128), hopper::map(c, n, 16));
    } else {
        ampere::gemm<<<blocks, THREADS, stages * ampere::STAGE>>>(n, stages - 1, a, b, c);
    }
}
