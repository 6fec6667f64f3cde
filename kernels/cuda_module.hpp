#pragma once

// The one symbol through which the library reaches the CUDA module.

#include <memory>
#include <optional>
#include <vector>

#include "kernels/backend.hpp"
#include "syncline/context.hpp"
#include "syncline/export.hpp"

namespace syncline::detail {

struct CudaModule {
  /// Must be the library's own: the two share C++ types. Stays the first member in every release.
  const char* version;
  std::vector<GpuInfo> (*list_gpus)();
  std::unique_ptr<Backend> (*open)(int ordinal, std::optional<void*> stream);
};

}  // namespace syncline::detail

extern "C" SYNCLINE_API const syncline::detail::CudaModule* syncline_cuda_module();
