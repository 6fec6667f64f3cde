#include <variant>

#include "kernels/cpu/cpu_backend.hpp"
#include "kernels/cpu/launch.hpp"
#include "kernels/sparse/cpu/gather.hpp"
#include "kernels/sparse/kernels.hpp"

namespace syncline::detail {

void CpuBackend::run(const SparseKernel& kernel) {
  std::visit([&](const auto& chosen) { launch(threads_, chosen); }, kernel);
}

}  // namespace syncline::detail
