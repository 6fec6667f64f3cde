#include <variant>

#include "kernels/cuda/launch.cuh"
#include "kernels/sparse/cuda/gather.cuh"
#include "kernels/sparse/kernels.hpp"

namespace syncline::detail {

void CudaBackend::run(const SparseKernel& kernel) {
  const DeviceScope scope(ordinal_);
  std::visit([&](const auto& chosen) { launch(*this, chosen); }, kernel);
}

}  // namespace syncline::detail
