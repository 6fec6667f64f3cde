#include <variant>

#include "kernels/cuda/launch.cuh"
#include "kernels/regression/kernels.hpp"

namespace syncline::detail {

void CudaBackend::run(const RegressionKernel& kernel) {
  const DeviceScope scope(ordinal_);
  std::visit([&](const auto& chosen) { launch(*this, chosen); }, kernel);
}

}  // namespace syncline::detail
