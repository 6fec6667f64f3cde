#pragma once

#include <variant>

#include "kernels/regression/covariance.hpp"
#include "kernels/regression/expansions.hpp"

namespace syncline::detail {

/// Any kernel of the regression family.
struct RegressionKernel : std::variant<EvaluateKernel, DifferentiateKernel, MultiplyInputs,
                                       FilterInputs, ActivateFeatures> {
  using variant::variant;
};

}  // namespace syncline::detail
