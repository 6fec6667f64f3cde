#include <variant>

#include "kernels/cuda/launch.cuh"
#include "kernels/grouping/cuda/tuned.cuh"
#include "kernels/grouping/kernels.hpp"

namespace syncline::detail {

void CudaBackend::run(const GroupingKernel& kernel) {
  const DeviceScope scope(ordinal_);
  std::visit([&](const auto& chosen) { launch(*this, chosen); }, kernel);
}

}  // namespace syncline::detail
