#pragma once

#include <variant>

#include "kernels/objectives/coefficients.hpp"
#include "kernels/objectives/reductions.hpp"
#include "kernels/objectives/slopes.hpp"

namespace syncline::detail {

/// Any kernel of inverse feedback learning.
struct ObjectiveKernel : std::variant<FindSlopes, ReduceTasks, ProjectTasks, SolveCoefficients,
                                      WeighTasks, SpreadKronecker> {
  using variant::variant;
};

}  // namespace syncline::detail
