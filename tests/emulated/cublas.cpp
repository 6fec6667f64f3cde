// cuBLAS on the CPU: column-major like the original, and with its rounding to TF32.

#include <cublas_v2.h>

#include <Eigen/Core>
#include <algorithm>

namespace {

template <class T>
using Stored =
    Eigen::Map<Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>, 0, Eigen::OuterStride<>>;

struct Argument {
  const void* data;
  cudaDataType type;
  int rows;
  int columns;
  int stride;

  [[nodiscard]] bool is_valid() const {
    const std::size_t entries = (static_cast<std::size_t>(stride) * (columns - 1)) + rows;
    return rows > 0 && columns > 0 && stride >= rows &&
           emulated::is_device_memory(data, entries * (type == CUDA_R_16F ? 2 : 4));
  }

  template <class T>
  [[nodiscard]] Stored<T> as() const {
    return {static_cast<T*>(const_cast<void*>(data)), rows, columns, Eigen::OuterStride<>(stride)};
  }

  [[nodiscard]] Eigen::MatrixXf read(cublasComputeType_t compute) const {
    if (type == CUDA_R_16F) return as<Eigen::half>().cast<float>();
    const unsigned kept_bits = compute == CUBLAS_COMPUTE_32F_FAST_TF32 ? 0xffffe000U : 0xffffffffU;
    return as<float>().unaryExpr(
        [=](float value) { return __uint_as_float(std::bit_cast<unsigned>(value) & kept_bits); });
  }
};

}  // namespace

const char* cublasGetStatusString(cublasStatus_t status) {
  return status == CUBLAS_STATUS_SUCCESS ? "success" : "invalid argument";
}

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  *handle = new EmulatedBlas;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  delete handle;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t /*a_operation*/,
                            cublasOperation_t /*b_operation*/, int m, int n, int k,
                            const void* alpha, const void* a, cudaDataType a_type, int lda,
                            const void* b, cudaDataType b_type, int ldb, const void* beta, void* c,
                            cudaDataType c_type, int ldc, cublasComputeType_t compute,
                            cublasGemmAlgo_t /*algorithm*/) {
  const Argument left{.data = a, .type = a_type, .rows = m, .columns = k, .stride = lda};
  const Argument right{.data = b, .type = b_type, .rows = k, .columns = n, .stride = ldb};
  const Argument result{.data = c, .type = c_type, .rows = m, .columns = n, .stride = ldc};
  const cudaError_t status = emulated::on_stream(handle->stream, [&] {
    if (!left.is_valid() || !right.is_valid() || !result.is_valid() || a_type != b_type ||
        c_type != CUDA_R_32F) {
      return cudaErrorInvalidValue;
    }
    Eigen::MatrixXf product =
        *static_cast<const float*>(alpha) * left.read(compute) * right.read(compute);
    // With a beta of 0, the result is not read.
    if (const float kept = *static_cast<const float*>(beta); kept != 0)
      product += kept * result.as<float>();
    result.as<float>() = product;
    return cudaSuccess;
  });
  return status == cudaSuccess ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}
