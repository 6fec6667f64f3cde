#include <span>
#include <variant>

#include "kernels/cuda/packs.cuh"
#include "kernels/motion/kernels.hpp"
#include "kernels/motion/noise-inl.hpp"
#include "kernels/motion/rollouts-inl.hpp"

namespace syncline::detail {
namespace {

using in_warps::Joint;

struct RollOutJob {
  RollOut kernel;
  /// A block's threads are this many teams on the same rollouts. All draw, and the first goes on.
  int teams;
  Joint* joints;  ///< For more than the registers hold.
};

template <int Capacity>
__global__ void __launch_bounds__(block_threads) roll_out(const RollOutJob job) {
  const Rollouts& batch = job.kernel.batch;
  const int width = block_threads / job.teams;
  const int team = static_cast<int>(threadIdx.x) / width;
  const Index rollout = (Index{blockIdx.x} * width) + (threadIdx.x % width);
  for (int j = team; j < batch.joints && rollout < batch.pitch; j += job.teams)
    in_warps::draw_candidates(batch, job.kernel.noise, j, rollout);
  __syncthreads();
  if (team > 0 || !job.kernel.integrated.contains(rollout)) return;
  std::array<Joint, std::max(Capacity, 1)> registers;
  in_warps::roll_out<Capacity>(
      job.kernel, rollout, Capacity > 0 ? registers.data() : job.joints + (rollout * batch.joints),
      [](const auto& /*springs*/, int /*step*/, float sum) { return sum; });
}

void launch(CudaBackend& gpu, const RollOut& kernel) {
  const Rollouts& batch = kernel.batch;
  constexpr Index few_rollouts = 8192;
  RollOutJob job{.kernel = kernel,
                 .teams = batch.pitch <= few_rollouts ? block_threads / WarpTeam::size : 1,
                 .joints = nullptr};
  void (*chosen)(RollOutJob) = roll_out<0>;
  if (batch.joints <= 3) {
    chosen = roll_out<3>;
  } else if (batch.joints <= 7) {
    chosen = roll_out<7>;
  } else if (batch.joints <= 14) {
    chosen = roll_out<14>;
  } else {
    job.joints =
        reinterpret_cast<Joint*>(gpu.scratch(batch.pitch * batch.joints * Index{sizeof(Joint)}));
  }
  launch_blocks(gpu, ceil_div(batch.pitch * job.teams, block_threads), chosen, job);
  for (const auto& [weight, cost] : std::span(kernel.inline_costs, kernel.inline_count)) {
    check(static_cast<cudaError_t>(cost->on_gpu(cost->function.get(), batch, weight, gpu.stream())),
          "launching an inlined cost");
  }
}

}  // namespace

void CudaBackend::run(const MotionKernel& kernel) {
  const DeviceScope scope(ordinal_);
  std::visit([&](const auto& chosen) { launch(*this, chosen); }, kernel);
}

}  // namespace syncline::detail
