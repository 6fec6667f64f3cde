#pragma once

#include <cstdint>
#include <vector>

#include "syncline/costs.hpp"
#include "syncline/detail/rollouts.hpp"

namespace syncline::detail {

enum class CostKind : std::uint8_t {
  via_point,
  goal,
  obstacle,
  acceleration,
  joint_limits,
  deviation,
  of_batches,
  inlined,
};

/// A cost as the user stated it.
struct CostTerm {
  CostKind kind = CostKind::acceleration;
  std::vector<double> position{};  ///< Or the lower limits.
  std::vector<double> upper{};
  double time = 0;
  double radius = 0;
  Arm arm{};
  BatchCost batches{};
  InlineCost inlined{};
};

}  // namespace syncline::detail
