#pragma once

// The part of cuBLAS that Syncline uses. The names are cuBLAS's.

#include <cuda_runtime.h>

enum cublasStatus_t {
  CUBLAS_STATUS_SUCCESS,
  CUBLAS_STATUS_ALLOC_FAILED,
  CUBLAS_STATUS_INVALID_VALUE,
};
enum cublasOperation_t { CUBLAS_OP_N, CUBLAS_OP_T };
enum cublasFillMode_t { CUBLAS_FILL_MODE_LOWER };
enum cublasSideMode_t { CUBLAS_SIDE_LEFT, CUBLAS_SIDE_RIGHT };
enum cublasDiagType_t { CUBLAS_DIAG_NON_UNIT };
enum cublasComputeType_t { CUBLAS_COMPUTE_32F, CUBLAS_COMPUTE_32F_FAST_TF32 };
enum cublasGemmAlgo_t { CUBLAS_GEMM_DEFAULT };
enum cudaDataType { CUDA_R_16F, CUDA_R_32F, CUDA_R_64F };

struct EmulatedBlas {
  cudaStream_t stream = nullptr;
};
using cublasHandle_t = EmulatedBlas*;

const char* cublasGetStatusString(cublasStatus_t status);
cublasStatus_t cublasCreate(cublasHandle_t* handle);
cublasStatus_t cublasDestroy(cublasHandle_t handle);
cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream);
cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t a_operation,
                            cublasOperation_t b_operation, int m, int n, int k, const void* alpha,
                            const void* a, cudaDataType a_type, int lda, const void* b,
                            cudaDataType b_type, int ldb, const void* beta, void* c,
                            cudaDataType c_type, int ldc, cublasComputeType_t compute,
                            cublasGemmAlgo_t algorithm);

cublasStatus_t cublasDgemm_64(cublasHandle_t handle, cublasOperation_t a_operation,
                              cublasOperation_t b_operation, std::int64_t m, std::int64_t n,
                              std::int64_t k, const double* alpha, const double* a,
                              std::int64_t lda, const double* b, std::int64_t ldb,
                              const double* beta, double* c, std::int64_t ldc);
cublasStatus_t cublasDsyrk_64(cublasHandle_t handle, cublasFillMode_t lower,
                              cublasOperation_t operation, std::int64_t n, std::int64_t k,
                              const double* alpha, const double* a, std::int64_t lda,
                              const double* beta, double* c, std::int64_t ldc);
cublasStatus_t cublasDtrsm_64(cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t lower,
                              cublasOperation_t operation, cublasDiagType_t non_unit,
                              std::int64_t m, std::int64_t n, const double* alpha, const double* a,
                              std::int64_t lda, double* b, std::int64_t ldb);
cublasStatus_t cublasDtrmm_64(cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t lower,
                              cublasOperation_t operation, cublasDiagType_t non_unit,
                              std::int64_t m, std::int64_t n, const double* alpha, const double* a,
                              std::int64_t lda, const double* b, std::int64_t ldb, double* c,
                              std::int64_t ldc);
