// Float64 algebra on a GPU, by cuBLAS and cuSOLVER.

#include <variant>
#include <vector>

#include "kernels/algebra/kernels.hpp"
#include "kernels/cuda/launch.cuh"

namespace syncline::detail {
namespace {

constexpr cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER;

cublasOperation_t flag(bool transposed) { return transposed ? CUBLAS_OP_T : CUBLAS_OP_N; }

void launch(CudaBackend& gpu, const Multiply& kernel) {
  const Multiply product = kernel.upright();
  const BlasMatrix a(product.left);
  const BlasMatrix b(product.right);
  const BlasMatrix c(product.result);
  check(cublasDgemm_64(gpu.blas(), flag(a.transposed), flag(b.transposed), product.result.rows,
                       product.result.columns, product.left.columns, &product.factor, a.data,
                       a.lead, b.data, b.lead, &product.kept, c.data, c.lead),
        "a matrix product");
}

void launch(CudaBackend& gpu, const MultiplySelf& kernel) {
  const BlasMatrix a(kernel.left);
  const BlasMatrix c(kernel.result);
  check(cublasDsyrk_64(gpu.blas(), lower, flag(a.transposed), kernel.left.rows, kernel.left.columns,
                       &kernel.factor, a.data, a.lead, &kernel.kept, c.data, c.lead),
        "a symmetric product");
}

void launch(CudaBackend& gpu, const ApplyTriangle& kernel) {
  const double one = 1;
  const Block target = kernel.stored_target();
  const BlasMatrix a(kernel.triangle);
  const BlasMatrix b(target);
  const cublasSideMode_t side = kernel.from_right() ? CUBLAS_SIDE_RIGHT : CUBLAS_SIDE_LEFT;
  const cublasOperation_t operation = flag(kernel.transposes());
  check(kernel.inverse
            ? cublasDtrsm_64(gpu.blas(), side, lower, operation, CUBLAS_DIAG_NON_UNIT, target.rows,
                             target.columns, &one, a.data, a.lead, b.data, b.lead)
            : cublasDtrmm_64(gpu.blas(), side, lower, operation, CUBLAS_DIAG_NON_UNIT, target.rows,
                             target.columns, &one, a.data, a.lead, b.data, b.lead, b.data, b.lead),
        "a triangular product");
}

void launch(CudaBackend& gpu, const Factorize& kernel) {
  const BlasMatrix a(kernel.matrix);
  const Index size = kernel.matrix.rows;
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  check(cusolverDnXpotrf_bufferSize(gpu.solver(), nullptr, lower, size, CUDA_R_64F, a.data, a.lead,
                                    CUDA_R_64F, &device_bytes, &host_bytes),
        "planning a Cholesky factorisation");
  const Buffer<std::byte> device_space(gpu, static_cast<Index>(device_bytes));
  std::vector<std::byte> host_space(host_bytes);
  const Buffer<int> info(gpu, 1);
  check(cusolverDnXpotrf(gpu.solver(), nullptr, lower, size, CUDA_R_64F, a.data, a.lead, CUDA_R_64F,
                         device_space.data(), device_bytes, host_space.data(), host_bytes,
                         info.data()),
        "a Cholesky factorisation");
  *kernel.host_succeeded = info.download(0) == 0;
}

}  // namespace

void CudaBackend::run(const AlgebraKernel& kernel) {
  const DeviceScope scope(ordinal_);
  std::visit([&](const auto& chosen) { launch(*this, chosen); }, kernel);
}

}  // namespace syncline::detail
