// cuBLAS and cuSOLVER in float64, as plain loops that share nothing with the CPU's back end.

#include <cusolverDn.h>

#include <cmath>

struct EmulatedSolver {
  cudaStream_t stream = nullptr;
};

namespace {

using Size = std::int64_t;

constexpr std::size_t workspace_bytes = 256;

/// A column-major argument after its operation, with these rows and columns.
struct Operand {
  const double* data;
  Size lead;
  Size rows;
  Size columns;
  bool transposed = false;

  double& operator()(Size r, Size c) const {
    return const_cast<double&>(transposed ? data[c + (r * lead)] : data[r + (c * lead)]);
  }
  [[nodiscard]] Operand flipped() const { return {data, lead, columns, rows, !transposed}; }

  [[nodiscard]] bool is_valid() const {
    if (transposed) return flipped().is_valid();
    return rows > 0 && columns > 0 && lead >= rows &&
           emulated::is_device_memory(data, ((lead * (columns - 1)) + rows) * sizeof(double));
  }
};

template <class Work>
cublasStatus_t run(cublasHandle_t handle, std::initializer_list<Operand> operands,
                   const Work& work) {
  const cudaError_t status = emulated::on_stream(handle->stream, [&] {
    for (const Operand& operand : operands) {
      if (!operand.is_valid()) return cudaErrorInvalidValue;
    }
    work();
    return cudaSuccess;
  });
  return status == cudaSuccess ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}

cublasStatus_t multiply(cublasHandle_t handle, Operand a, Operand b, Operand c, double alpha,
                        double beta, bool lower) {
  return run(handle, {a, b, c}, [&] {
    for (Size j = 0; j < c.columns; ++j) {
      for (Size i = lower ? j : 0; i < c.rows; ++i) {
        double sum = 0;
        for (Size k = 0; k < a.columns; ++k) sum += a(i, k) * b(k, j);
        c(i, j) = (alpha * sum) + (beta != 0 ? beta * c(i, j) : 0);
      }
    }
  });
}

void apply_to_column(const Operand& t, const Operand& b, Size j, double alpha, bool inverse) {
  for (Size step = 0; step < b.rows; ++step) {
    const Size i = t.transposed == inverse ? b.rows - 1 - step : step;
    double others = 0;
    for (Size k = t.transposed ? i + 1 : 0; k < (t.transposed ? b.rows : i); ++k)
      others += t(i, k) * b(k, j);
    b(i, j) =
        inverse ? ((alpha * b(i, j)) - others) / t(i, i) : alpha * ((t(i, i) * b(i, j)) + others);
  }
}

cublasStatus_t apply_lower(cublasHandle_t handle, cublasSideMode_t side,
                           cublasOperation_t operation, const double* data, Size lead, Operand b,
                           double alpha, bool inverse) {
  const bool right = side == CUBLAS_SIDE_RIGHT;
  if (right) b = b.flipped();
  const Operand t{data, lead, b.rows, b.rows, (operation == CUBLAS_OP_T) != right};
  return run(handle, {t, b}, [&] {
    for (Size j = 0; j < b.columns; ++j) apply_to_column(t, b, j, alpha, inverse);
  });
}

/// Returns 0, or the number of the pivot that is not positive.
int factorize(const Operand& a) {
  for (Size j = 0; j < a.rows; ++j) {
    for (Size i = j; i < a.rows; ++i) {
      double rest = a(i, j);
      for (Size k = 0; k < j; ++k) rest -= a(i, k) * a(j, k);
      if (i == j && !(rest > 0)) return static_cast<int>(j + 1);
      a(i, j) = i == j ? std::sqrt(rest) : rest / a(j, j);
    }
  }
  return 0;
}

}  // namespace

// NOLINTBEGIN(readability-non-const-parameter): the signatures are cuBLAS's.
cublasStatus_t cublasDgemm_64(cublasHandle_t handle, cublasOperation_t a_operation,
                              cublasOperation_t b_operation, Size m, Size n, Size k,
                              const double* alpha, const double* a, Size lda, const double* b,
                              Size ldb, const double* beta, double* c, Size ldc) {
  return multiply(handle, {a, lda, m, k, a_operation == CUBLAS_OP_T},
                  {b, ldb, k, n, b_operation == CUBLAS_OP_T}, {c, ldc, m, n}, *alpha, *beta, false);
}

cublasStatus_t cublasDsyrk_64(cublasHandle_t handle, cublasFillMode_t /*lower*/,
                              cublasOperation_t operation, Size n, Size k, const double* alpha,
                              const double* a, Size lda, const double* beta, double* c, Size ldc) {
  const Operand left{a, lda, n, k, operation == CUBLAS_OP_T};
  return multiply(handle, left, left.flipped(), {c, ldc, n, n}, *alpha, *beta, true);
}

cublasStatus_t cublasDtrsm_64(cublasHandle_t handle, cublasSideMode_t side,
                              cublasFillMode_t /*lower*/, cublasOperation_t operation,
                              cublasDiagType_t /*non_unit*/, Size m, Size n, const double* alpha,
                              const double* a, Size lda, double* b, Size ldb) {
  return apply_lower(handle, side, operation, a, lda, {b, ldb, m, n}, *alpha, true);
}

cublasStatus_t cublasDtrmm_64(cublasHandle_t handle, cublasSideMode_t side,
                              cublasFillMode_t /*lower*/, cublasOperation_t operation,
                              cublasDiagType_t /*non_unit*/, Size m, Size n, const double* alpha,
                              const double* a, Size lda, const double* b, Size ldb, double* c,
                              Size ldc) {
  if (b != c || ldb != ldc)
    return CUBLAS_STATUS_INVALID_VALUE;  // Only the form in place is emulated.
  return apply_lower(handle, side, operation, a, lda, {c, ldc, m, n}, *alpha, false);
}
// NOLINTEND(readability-non-const-parameter)

cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t* handle) {
  *handle = new EmulatedSolver;
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnDestroy(cusolverDnHandle_t handle) {
  delete handle;
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnSetStream(cusolverDnHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnXpotrf_bufferSize(cusolverDnHandle_t /*handle*/, void* /*parameters*/,
                                             cublasFillMode_t /*lower*/, Size /*n*/,
                                             cudaDataType /*type*/, const void* /*a*/, Size /*lda*/,
                                             cudaDataType /*compute*/, std::size_t* device_bytes,
                                             std::size_t* host_bytes) {
  *device_bytes = *host_bytes = workspace_bytes;
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnXpotrf(cusolverDnHandle_t handle, void* /*parameters*/,
                                  cublasFillMode_t /*lower*/, Size n, cudaDataType type, void* a,
                                  Size lda, cudaDataType /*compute*/, void* device_space,
                                  std::size_t device_bytes, void* /*host_space*/,
                                  std::size_t host_bytes, int* info) {
  const Operand matrix{static_cast<double*>(a), lda, n, n};
  const cudaError_t status = emulated::on_stream(handle->stream, [&] {
    const bool has_room = std::min(device_bytes, host_bytes) >= workspace_bytes &&
                          emulated::is_device_memory(device_space, device_bytes) &&
                          emulated::is_device_memory(info, sizeof(int));
    if (type != CUDA_R_64F || !matrix.is_valid() || !has_room) return cudaErrorInvalidValue;
    *info = factorize(matrix);
    return cudaSuccess;
  });
  return status == cudaSuccess ? CUSOLVER_STATUS_SUCCESS : CUSOLVER_STATUS_INVALID_VALUE;
}
