#include <variant>

#include "kernels/cpu/cpu_backend.hpp"
#include "kernels/cpu/launch.hpp"
#include "kernels/grouping/cpu/tuned.hpp"
#include "kernels/grouping/kernels.hpp"

namespace syncline::detail {

void CpuBackend::run(const GroupingKernel& kernel) {
  std::visit([&](const auto& chosen) { launch(threads_, chosen); }, kernel);
}

}  // namespace syncline::detail
