// The functions that foreign.rs declares.
#include <cuda_fp16.h>

struct Bytes { unsigned char r, g, b; };
struct Mixed { short tag; double value; float *out; };
struct alignas(16) Row { float lanes[5]; };

extern "C" {
__device__ double scalars(signed char a, unsigned short b, bool c, int d, long long e, float f, double g) {
    return a + 2.0 * b + (c ? 3 : 0) + 4.0 * d + 5.0 * e + 6.0 * f + 7.0 * g;
}
__device__ signed char negate(signed char a) { return -a; }
__device__ bool is_odd(unsigned n) { return n & 1; }
__device__ Bytes rotate(Bytes in) { return {in.g, in.b, in.r}; }
__device__ Mixed scale(Mixed in) { *in.out = in.tag; return {short(in.tag + 1), in.value * 2, in.out}; }
__device__ Row reverse(Row in) { return {{in.lanes[4], in.lanes[3], in.lanes[2], in.lanes[1], in.lanes[0]}}; }
__device__ __half twice(__half x) { return __float2half(2 * __half2float(x)); }
__device__ __int128 triple(__int128 x) { return 3 * x; }
__device__ float *add_to(float *to, const float *from, size_t count) {
    for (size_t i = 0; i < count; i++) to[i] += from[i];
    return to + count - 1;
}
__device__ void wait_for_block() { __syncthreads(); }
}

// Its symbol is mangled.
__device__ float halve(float x) { return x / 2; }
