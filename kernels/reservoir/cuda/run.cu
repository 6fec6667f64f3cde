#include <variant>

#include "kernels/cuda/launch.cuh"
#include "kernels/reservoir/cuda/drive.cuh"
#include "kernels/reservoir/kernels.hpp"

namespace syncline::detail {

void CudaBackend::run(const ReservoirKernel& kernel) {
  const DeviceScope scope(ordinal_);
  std::visit([&](const auto& chosen) { launch(*this, chosen); }, kernel);
}

}  // namespace syncline::detail
