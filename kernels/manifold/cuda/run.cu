#include <variant>

#include "kernels/cuda/packs.cuh"
#include "kernels/manifold/kernels.hpp"
#include "kernels/manifold/smoothing-inl.hpp"

namespace syncline::detail {
namespace {

static_assert(PointTiles::size == WarpTeam::size);

template <class Kernel>
__global__ void __launch_bounds__(block_threads) run_tiles(const Kernel kernel) {
  if (const Index job = kernel.jobs.begin + (thread_index() / WarpTeam::size);
      job < kernel.jobs.end)
    in_warps::work(kernel, job, static_cast<int>(threadIdx.x % WarpTeam::size));
}

template <TileKernel Kernel>
void launch(CudaBackend& gpu, const Kernel& kernel) {
  launch_blocks(gpu, ceil_div(kernel.jobs.size() * WarpTeam::size, block_threads),
                run_tiles<Kernel>, kernel);
}

}  // namespace

void CudaBackend::run(const ManifoldKernel& kernel) {
  const DeviceScope scope(ordinal_);
  std::visit([&](const auto& chosen) { launch(*this, chosen); }, kernel);
}

}  // namespace syncline::detail
