// cuBLAS's product of square matrices that are stored row by row. The arrays are `a`, `b` and `c`.
//
// INPUT and OUTPUT are their types, such as CUDA_R_32F or CUDA_R_16BF. Sums are in `float`, and TF32 is off.
// With TRANSPOSED_B, `b` is stored column by column.

#include "twin.cuh"
#include <cublas_v2.h>

static void check(cublasStatus_t status) {
    if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error(cublasGetStatusString(status));
}

void launch(size_t n, const Arrays& arrays) {
    static cublasHandle_t handle;
    if (!handle) {
        check(cublasCreate(&handle));
        // What NVIDIA recommends for Hopper.
        constexpr size_t WORKSPACE = 32 << 20;
        check(cublasSetWorkspace(handle, allocate<char>(WORKSPACE), WORKSPACE));
    }
#ifdef TRANSPOSED_B
    const cublasOperation_t on_b = CUBLAS_OP_T;
#else
    const cublasOperation_t on_b = CUBLAS_OP_N;
#endif
    const float one = 1.0f, zero = 0.0f;
    // cuBLAS stores columns, so it is asked for the transpose: b' * a'.
    check(cublasGemmEx(handle, on_b, CUBLAS_OP_N, n, n, n, &one, arrays.get<void>(1), INPUT, n, arrays.get<void>(0), INPUT, n,
                       &zero, arrays.get<void>(2), OUTPUT, n, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
}
