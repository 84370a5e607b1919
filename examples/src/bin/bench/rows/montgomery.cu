// The twin of the kernel in `montgomery.rs`.

#include "twin.cuh"
#include <cstdint>

constexpr int LIMBS = 12, ROUNDS = 32;

struct alignas(16) Number {
    uint32_t word[LIMBS];
};

// The low word of `a * b + addend + carry`. The high one is left in `carry`.
__device__ uint32_t mul_add(uint32_t a, uint32_t b, uint32_t addend, uint32_t& carry) {
    const uint64_t result = uint64_t(a) * b + addend + carry;
    carry = result >> 32;
    return result;
}

__device__ Number multiply(const Number& a, const Number& b) {
    constexpr uint32_t PRIME[LIMBS] = {0xffffaaab, 0xb9feffff, 0xb153ffff, 0x1eabfffe, 0xf6b0f624, 0x6730d2a0,
                                       0xf38512bf, 0x64774b84, 0x434bacd7, 0x4b1ba7b6, 0x397fe69a, 0x1a0111ea};
    Number sum = {}, reduced;
#pragma unroll
    for (const uint32_t word : b.word) {
        uint32_t carry = 0, shifted = 0;
        const uint32_t low = mul_add(a.word[0], word, sum.word[0], carry), multiple = low * 0xfffcfffd;
        mul_add(multiple, PRIME[0], low, shifted);
#pragma unroll
        for (int k = 1; k < LIMBS; k++) {
            sum.word[k - 1] = mul_add(multiple, PRIME[k], mul_add(a.word[k], word, sum.word[k], carry), shifted);
        }
        sum.word[LIMBS - 1] = carry + shifted;
    }
    bool borrow = false;
#pragma unroll
    for (int k = 0; k < LIMBS; k++) {
        const uint64_t difference = uint64_t(sum.word[k]) - PRIME[k] - borrow;
        reduced.word[k] = difference;
        borrow = difference >> 32;
    }
    return borrow ? sum : reduced;
}

__global__ void __launch_bounds__(128)
    products(int n, const Number* __restrict__ a, const Number* __restrict__ b, Number* __restrict__ out) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    Number product = a[i];
    const Number factor = b[i];
    for (int round = 0; round < ROUNDS; round++) product = multiply(product, factor);
    out[i] = product;
}

void launch(size_t n, const Arrays& arrays) {
    products<<<blocks(n, 128), 128>>>(n, arrays.get<Number>(0), arrays.get<Number>(1), arrays.get<Number>(2));
}
