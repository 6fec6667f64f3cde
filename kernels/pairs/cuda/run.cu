#include <variant>

#include "kernels/cuda/launch.cuh"
#include "kernels/pairs/kernels.hpp"

namespace syncline::detail {

void CudaBackend::run(const PairKernel& kernel) {
  const DeviceScope scope(ordinal_);
  std::visit([&](const auto& chosen) { launch(*this, chosen); }, kernel);
}

}  // namespace syncline::detail
