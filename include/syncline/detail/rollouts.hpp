#pragma once

// What the library's rollout kernel shares with one that is compiled around a user's cost.

#include <memory>

#include "syncline/array.hpp"
#include "syncline/detail/host_device.hpp"

namespace syncline::detail {

/// A batch of movements in float32, in the time that counts durations. A pointer's comment gives
/// its axes. Rollouts lie side by side, `pitch` of them with the padding.
struct Rollouts {
  Index pitch = 0;
  int joints = 0;
  int bases = 0;
  int spans = 0;
  int parameters = 0;  ///< Of a joint: its bases, perhaps its goal, and padding.
  bool learns_goal = false;
  int steps = 0;
  int steps_per_sample = 0;
  float seconds_per_step = 0;
  float per_second = 0;  ///< The reciprocal of the duration.
  /// What a step adds to the offset for a unit of pull and of velocity, and then to the velocity.
  Fixed<float, 4> transition{};

  const float* starts = nullptr;    ///< [joint][offset from the goal, velocity, goal]
  const float* weights = nullptr;   ///< [joint][basis]
  const float* approach = nullptr;  ///< [basis]: what moving the goal by 1 adds to the weights.
  const float* active = nullptr;    ///< [step, and one more][the four bases that act in its middle]
  const int* span_ends = nullptr;   ///< [span]: the first step of the next one.
  float* candidates = nullptr;      ///< [joint][parameter][rollout]: what each adds to the DMP's.

  bool costs_each_sample = false;
  double* costs = nullptr;  ///< [sample, or only one][rollout]
};

/// Arrays of [joint][rollout], at one time or at each sample.
struct Samples {
  float* positions = nullptr;
  float* velocities = nullptr;
  float* accelerations = nullptr;
  Index pitch = 0;
};

/// A user's cost, with the code that their compiler made around it.
struct InlineCost {
  std::shared_ptr<const void> function;
  int joints = 0;
  /// Writes a cost for each of the `now.pitch` rollouts.
  void (*on_cpu)(const void* function, const Rollouts&, int step, const Samples& now,
                 float* costs) = nullptr;
  /// Adds to the batch's costs, and returns a `cudaError_t`. It is null without nvcc.
  int (*on_gpu)(const void* function, const Rollouts&, float weight, void* stream) = nullptr;
};

}  // namespace syncline::detail
