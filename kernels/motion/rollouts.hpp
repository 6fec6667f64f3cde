#pragma once

// The arguments of the kernel that draws a batch's noise, integrates it and sums its costs.

#include "kernels/random.hpp"
#include "syncline/detail/rollouts.hpp"

namespace syncline::detail {

/// A parameter's place in the space of policies. Those that end at rest are orthogonal to two
/// vectors, which are orthonormal.
struct alignas(16) ParameterShape {
  float is_used = 0;
  float end_position = 0;
  float end_velocity = 0;
  float unused = 0;
};

struct PolicyNoise {
  RandomStream random;
  float scale = 0;
  const float* deviations = nullptr;       ///< [joint]
  const float* mean = nullptr;             ///< [joint][parameter]
  const ParameterShape* shapes = nullptr;  ///< [parameter]
  const float* factors = nullptr;  ///< [joint][column][row], lower triangular. It may be null.
};

enum class TermKind : std::uint8_t { via_point, obstacle, joint_limits, deviation };

/// Its numbers are pairs: a coordinate and whether it counts, or two limits. Those of a deviation
/// are the path, as [step][joint].
struct alignas(16) PackedTerm {
  TermKind kind = TermKind::via_point;
  int numbers = 0;  ///< Where they begin.
  int arm = 0;      ///< Where its links begin among the numbers.
  int links = 0;    ///< 0 if it is on the joints.
  float weight = 0;
  float radius = 0;
  int step = 0;    ///< After which a via point counts.
  float lead = 0;  ///< The seconds from there to its time.
};

/// A link is its length, offset, angle and padding, and then the cosine and sine of its twist.
inline constexpr int numbers_per_link = 8;

struct PackedCost {
  const float* numbers = nullptr;
  const PackedTerm* via_points = nullptr;  ///< By their step. One past the end closes them.
  const PackedTerm* running = nullptr;     ///< Those of one arm are together.
  int running_count = 0;
  float squared_change = 0;  ///< The weight of that of the velocity in a step.
};

struct WeightedInlineCost {
  float weight = 0;
  const InlineCost* cost = nullptr;
};

struct RollOut {
  Rollouts batch;
  Range integrated;  ///< Whole warps of them. The others are only drawn, as other ranks have them.
  PolicyNoise noise;
  PackedCost cost;
  Samples samples;  ///< Null if none are wanted.
  // On the host.
  const WeightedInlineCost* inline_costs = nullptr;
  int inline_count = 0;
};

}  // namespace syncline::detail
