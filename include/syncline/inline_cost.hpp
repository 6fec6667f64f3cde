#pragma once

// A cost of your own, inlined into the loop over rollouts. Any C++ compiler makes it for the CPU,
// and nvcc for the GPU as well.
//
//     struct Speed {
//       SYNCLINE_HD float operator()(const syncline::RolloutState<2>& now) const {
//         return now.velocity[0] * now.velocity[0] * now.time_step;
//       }
//     };
//     syncline::Cost cost = syncline::costs::inlined<2>(Speed{});

#include <memory>
#include <type_traits>

#include "syncline/costs.hpp"
#include "syncline/detail/rollouts.hpp"

#ifdef __CUDACC__
#include "syncline/detail/thread_packs.cuh"
// It needs the packs.
#include "syncline/detail/springs-inl.hpp"
#endif

namespace syncline {

/// A rollout after one of the integrator's steps.
template <int Joints>
struct RolloutState {
  float time;
  float time_step;
  bool is_last;
  detail::Fixed<float, Joints> position;
  detail::Fixed<float, Joints> velocity;
  detail::Fixed<float, Joints> acceleration;
};

namespace detail {

template <int Joints>
SYNCLINE_HD RolloutState<Joints> state_after(const Rollouts& batch, int step) {
  return {.time = static_cast<float>(step) * batch.seconds_per_step,
          .time_step = batch.seconds_per_step,
          .is_last = step == batch.steps,
          .position = {},
          .velocity = {},
          .acceleration = {}};
}

template <int Joints, class Function>
[[gnu::flatten]] void cost_on_cpu(const void* function, const Rollouts& batch, int step,
                                  const Samples& now, float* __restrict costs) {
  const Function cost = *static_cast<const Function*>(function);
  const RolloutState<Joints> moment = state_after<Joints>(batch, step);
  const Samples at = now;
  for (Index k = 0; k < at.pitch; ++k) {
    RolloutState<Joints> state = moment;
    for (int j = 0; j < Joints; ++j) {
      state.position[j] = at.positions[(j * at.pitch) + k];
      state.velocity[j] = at.velocities[(j * at.pitch) + k];
      state.acceleration[j] = at.accelerations[(j * at.pitch) + k];
    }
    costs[k] = cost(state);
  }
}

#ifdef __CUDACC__
template <int Joints, class Function>
__global__ void add_inline_cost(const Function cost, const Rollouts batch, float weight) {
  const Index k = (Index{blockIdx.x} * blockDim.x) + threadIdx.x;
  if (k >= batch.pitch) return;
  Fixed<in_warps::Joint, Joints> joints;
  const in_warps::Springs<Joints> springs(batch, k, joints.values);
  const int interval = batch.costs_each_sample ? batch.steps_per_sample : batch.steps;
  double* row = batch.costs + (batch.costs_each_sample ? batch.pitch : 0);
  int due = interval;
  float sum = 0;
  springs.run([&](int step, float /*squares*/) {
    RolloutState<Joints> state = state_after<Joints>(batch, step);
    SYNCLINE_UNROLL
    for (int j = 0; j < Joints; ++j) {
      state.position[j] = springs.position(j);
      state.velocity[j] = springs.velocity(j);
      state.acceleration[j] = springs.acceleration(j);
    }
    sum += cost(state);
    if (step < due) return;
    row[k] += weight * sum;
    row += batch.pitch;
    due += interval;
    sum = 0;
  });
}

template <int Joints, class Function>
int cost_on_gpu(const void* function, const Rollouts& batch, float weight, void* stream) {
  cudaLaunchConfig_t config{};
  config.blockDim = dim3(128);
  config.gridDim = dim3(static_cast<unsigned>((batch.pitch + 127) / 128));
  config.stream = static_cast<cudaStream_t>(stream);
  return cudaLaunchKernelEx(&config, add_inline_cost<Joints, Function>,
                            *static_cast<const Function*>(function), batch, weight);
}
#endif

}  // namespace detail

namespace costs {
// So that the linker never takes one compiler's version for the other's.
#ifdef __CUDACC__
inline namespace with_gpu {
#endif

/// The sum of `function(state)` over the steps. Several threads call copies of it at once.
template <int Joints, class Function>
  requires std::is_trivially_copyable_v<Function>
Cost inlined(const Function& function) {
  detail::InlineCost cost{.function = std::make_shared<Function>(function),
                          .joints = Joints,
                          .on_cpu = detail::cost_on_cpu<Joints, Function>};
#ifdef __CUDACC__
  cost.on_gpu = detail::cost_on_gpu<Joints, Function>;
#endif
  return Cost(std::move(cost));
}

#ifdef __CUDACC__
}
#endif
}  // namespace costs
}  // namespace syncline
