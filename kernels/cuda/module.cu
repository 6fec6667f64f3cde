#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kernels/cuda/check.cuh"
#include "kernels/cuda/cuda_backend.cuh"
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda_module.hpp"
#include "kernels/enumerate.hpp"

namespace syncline::detail {
namespace {

int count_gpus() {
  int count = 0;
  check(cudaGetDeviceCount(&count), "looking for GPUs");
  return count;
}

std::vector<GpuInfo> list_gpus() {
  std::vector<GpuInfo> gpus;
  for (int ordinal = 0, count = count_gpus(); ordinal < count; ++ordinal) {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, ordinal), "describing a GPU");
    gpus.push_back({.name = properties.name,
                    .memory_bytes = static_cast<std::int64_t>(properties.totalGlobalMem),
                    .compute_capability = (10 * properties.major) + properties.minor});
  }
  return gpus;
}

std::unique_ptr<Backend> open(int ordinal, std::optional<void*> stream) {
  if (const int count = count_gpus(); ordinal < 0 || ordinal >= count) {
    throw DeviceError("the GPUs here are numbered below " + std::to_string(count));
  }
  auto gpu = std::make_unique<CudaBackend>(ordinal, stream);
  // A GPU that this build has no code for must fail here, where `auto` can still take the CPU.
  const DeviceScope scope(ordinal);
  const Buffer<std::int32_t> probe(*gpu, 1);
  try {
    launch(*gpu, Enumerate{.size = 1, .values = probe.data()});
  } catch (const DeviceError& error) {
    const GpuInfo info = list_gpus()[ordinal];
    throw DeviceError(std::string(error.what()) + "; to build for this " + info.name +
                      ", set CUDAARCHS=" + std::to_string(info.compute_capability));
  }
  return gpu;
}

}  // namespace
}  // namespace syncline::detail

const syncline::detail::CudaModule* syncline_cuda_module() {
  using namespace syncline::detail;
  static constexpr CudaModule module{
      .version = SYNCLINE_VERSION, .list_gpus = list_gpus, .open = syncline::detail::open};
  return &module;
}
